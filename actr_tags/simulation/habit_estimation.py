"""Estimating `Habits` from the source of every observed tag."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from actr_tags.analysis.summary import is_first
from actr_tags.arrays import Bools, Floats, Ints, offsets_of, pack, ranges
from actr_tags.choice.choices import left_over
from actr_tags.choice.draws import Draws
from actr_tags.choice.habits import (
    APPEAL,
    BORROW,
    CIRCUMSTANCES,
    COIN,
    IMITATE,
    RETRIEVE,
    SOURCES,
    Habits,
    Pools,
    attractions,
)
from actr_tags.evaluation.stream import Stream
from actr_tags.fitting.uncertainty import Estimate
from actr_tags.likelihood.optimiser import Problem, maximise, one_thread
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.holder_counts import HolderCounts
from actr_tags.memory.requests import OWN
from actr_tags.memory.retrieval import Retrieve

_RATE_PRIOR, _SLOPE_PRIOR = 10.0, 1.0  # standard deviations, which matter only in tiny data
_MOST_STEPS, _TOLERANCE = 60, 1e-5
_MOST_OFFERS = 2**22  # tags on the resources of the posts from which appeal is estimated


class ObservedSources(NamedTuple):
    """For each observed tag: its post's user and circumstances, and where it came from."""

    user: Ints
    circumstances: Floats
    source: Ints
    available: Bools
    borrowing: Floats
    """The tag's users, and the total users and the number of the tags that could be borrowed."""
    on_offer: Ints
    """For a sample of the posts with an imitation: how many tags it could have imitated."""
    attractions: Floats
    imitated: Bools
    """`attractions` and `imitated` have a row for each of the tags on offer."""


class Estimated(NamedTuple):
    habits: Habits
    estimates: dict[str, Estimate]
    """The estimates, in which rates and slopes are relative to those of `retrieve`."""
    factors: Floats
    """Each user's factors, with a row per user and a column per source."""
    spread: Floats
    """For each source, the standard deviation of the logarithms of the factors."""


def observe_choices(stream: Stream, rows: Ints, model: Retrieve) -> ObservedSources:
    posts, holder_counts = stream.posts, HolderCounts(stream.log(), OWN)
    adoptions = offsets_of(is_first(pack(posts.user.repeat(posts.sizes), posts.tag)))
    vocabulary = offsets_of(is_first(posts.tag))
    everything, all_chosen = stream.examples(rows)
    in_view, parts = everything.load(everything.context, 0), []
    stride = 1 + int(in_view.sum()) // _MOST_OFFERS
    loads = np.maximum(model.load(everything, None), in_view + everything.load(OWN, 0))
    for block in everything.blocks(loads):
        requests, chosen = everything.part(block), all_chosen.part(block)
        pools = Pools(requests, model.activation.scores(requests))
        at_hand, request = pools.tags, chosen.request
        seen = posts.offsets[requests.horizon]
        users = holder_counts.holders(chosen.chunk, requests.horizon[request])
        place = requests.align(chosen, at_hand)
        position = place - at_hand.offsets[request]
        local = (position >= pools.ends[:, request]).sum(axis=0)
        source = np.select([position >= 0, users > 0], [local, BORROW], COIN)
        held = [*np.diff(pools.ends, axis=0, prepend=0), vocabulary[seen] - at_hand.sizes]
        left = [left_over(held[kind], source == kind, chosen) for kind in range(COIN)]
        near = holder_counts.holders(at_hand.chunk, requests.horizon[at_hand.request])
        pool = adoptions[seen] - at_hand.per_request(np.add, near.astype(float))
        imitating = np.unique(request[source == IMITATE])
        imitating = imitating[(block.start + imitating) % stride == 0]
        on_offer = held[IMITATE][imitating]
        offered = ranges((at_hand.offsets[:-1] + held[RETRIEVE])[imitating], on_offer)
        counts = pools.on_resource[offered], pools.own_uses[offered], near[offered]
        parts.append(
            (
                requests.owners[OWN][request],
                pools.circumstances(seen, chosen.sizes)[request],
                source,
                np.column_stack([*left, np.ones(len(source))]) > 0,
                np.column_stack(
                    [users, left_over(pool, users * (source == BORROW), chosen), left[-1]]
                ),
                on_offer,
                np.column_stack(attractions(*counts)),
                np.isin(offered, place),
            )
        )
    return ObservedSources(*map(np.concatenate, zip(*parts, strict=True)))


def estimate_habits(choices: ObservedSources, users: int) -> Estimated:
    """Estimate the habits. The choice of a source and the choices within it are fitted apart."""
    within = {"discount": _discount(*choices.borrowing[choices.source == BORROW].T)}
    within |= _appeal(choices)
    with one_thread():
        among = _sources(choices, users)
    habits = among.habits.with_parameters({name: x.value for name, x in within.items()})
    return among._replace(habits=habits, estimates=among.estimates | within)


def _sources(draws: ObservedSources, users: int) -> Estimated:
    """Fit a multinomial logit of the source, with a log-normal factor per user and rate.

    The factors are too many for the optimiser to move one by one. So in each round it moves the
    slopes, which the factors follow, and all factors together in the direction of their own peak.
    The factors' spread comes from the fixed point of MacKay (1992), Neural Computation 4, 415-447.
    """
    centre = draws.circumstances.mean(axis=0)
    design = np.column_stack([np.ones(len(draws.user)), draws.circumstances - centre])
    alike = np.column_stack([draws.user, design, draws.available])  # as most of a post's draws are
    starts = np.flatnonzero(np.append(True, (alike[1:] != alike[:-1]).any(axis=1)))
    counts = np.add.reduceat(np.eye(5)[draws.source], starts)
    user, design = draws.user[starts], design[starts]
    barred, totals = np.where(draws.available[starts], 0, -np.inf), counts.sum(axis=1)
    width, rows = design.shape[1], np.arange(len(user))
    by_user = [sparse.csr_array((column, (user, rows)), (users, len(rows))) for column in design.T]
    prior = np.tile([_RATE_PRIOR] + [_SLOPE_PRIOR] * (width - 1), 5) ** -2

    def log_chances(shared: Floats, own: Floats) -> Floats:
        logits = design @ shared.reshape(5, width).T + own[user] + barred
        return special.log_softmax(logits, axis=1)

    def slopes_at(shared: Floats, own: Floats, chances: Floats) -> tuple[Floats, Floats]:
        errors = counts - totals[:, None] * chances
        return (errors.T @ design).ravel() - prior * shared, by_user[0] @ errors - own / variance

    def moved(step: Floats) -> tuple[Floats, Floats]:
        followed = (coupling @ step[:-1]).reshape(-1, 5)
        return shared + step[:-1], own + step[-1] * own_step - followed

    def posterior(step: Floats) -> float:
        shared, own = moved(step)
        penalty = prior @ shared**2 + (own**2 / variance).sum()
        return (counts * np.maximum(log_chances(shared, own), -1e300)).sum() - penalty / 2

    def derivatives(step: Floats) -> tuple[Floats, Floats]:
        point = moved(step)
        slope, own_slope = slopes_at(*point, np.exp(log_chances(*point)) if step.any() else chances)
        along = (own_slope * own_step).sum()
        return np.append(slope - own_slope.ravel() @ coupling, along), information

    shared, own, variance = np.zeros(5 * width), np.zeros((users, 5)), np.full(5, 0.5)
    for _ in range(_MOST_STEPS):
        chances = np.exp(log_chances(shared, own))
        bends = (totals[:, None] * chances)[:, :, None] * (np.eye(5) - chances[:, None, :])
        bends = bends.reshape(-1, 25)
        cross = np.stack([by @ bends for by in by_user], axis=2).reshape(users, 5, 5 * width)
        inverse = np.linalg.inv(cross[:, :, ::width] + np.diag(1 / variance))
        curvature = np.array([(design * column[:, None]).T @ bends for column in design.T])
        curvature = curvature.reshape(width, width, 5, 5).transpose(2, 0, 3, 1)
        coupling = (inverse @ cross).reshape(5 * users, -1)
        curvature = curvature.reshape(5 * width, -1) + np.diag(prior)
        curvature -= cross.reshape(5 * users, -1).T @ coupling
        own_slope = slopes_at(shared, own, chances)[1]
        own_step = (inverse @ own_slope[:, :, None])[:, :, 0]
        information = linalg.block_diag(curvature, (own_slope * own_step).sum())
        problem = Problem.of_weights(posterior, derivatives, len(information))
        step, settled = maximise(problem, np.zeros(len(information)), 0.01, 3)
        shared, own = moved(step)
        determined = (1 - inverse.diagonal(axis1=1, axis2=2) / variance).sum(axis=0)
        if settled and not step.any():
            break
        variance = ((own**2).sum(axis=0) + 0.25) / (determined + 1)

    # From centred circumstances to plain ones, and to ratios with the first source.
    covariance, uncentre = np.linalg.inv(curvature), np.eye(width)
    uncentre[0, 1:] = -centre
    contrast = np.kron(np.eye(5) - np.eye(5)[0], uncentre)
    values = (contrast @ shared).reshape(5, width)
    margins = 1.96 * np.sqrt(np.diag(contrast @ covariance @ contrast.T)).reshape(5, width)
    estimates: dict[str, Estimate] = {}
    offered = np.any(draws.available, axis=0)
    for source in np.flatnonzero(offered[1:]) + 1:
        bounds = values[source] + np.outer([0, -1, 1], margins[source])
        bounds[:, 0] = np.exp(bounds[:, 0])
        names = SOURCES[source], *(f"{SOURCES[source]}.{name}" for name in CIRCUMSTANCES)
        for name, (value, low, high) in zip(names, bounds.T.tolist(), strict=True):
            estimates[name] = Estimate(value, low, high, "free")
    rates = dict(zip(SOURCES, (np.exp(values[:, 0]) * offered).tolist(), strict=True))
    slopes = np.clip(values[:, 1:], -8, 8) * offered[:, None]
    habits = Habits(**rates, slopes=slopes)
    return Estimated(habits, estimates, np.exp(own), np.sqrt(variance))


def _appeal(choices: ObservedSources) -> dict[str, Estimate]:
    """Fit the appeal by a conditional logit, with a weak prior around plain counts."""
    offers = Candidates(offsets_of(choices.on_offer), np.zeros(len(choices.imitated), np.int32))
    draws, columns = Draws(offers, np.flatnonzero(choices.imitated)), choices.attractions.T
    centre = np.array([getattr(Habits(), name) for name in APPEAL])
    prior, weights = np.eye(len(APPEAL)) / (2 * _SLOPE_PRIOR) ** 2, np.ones(len(offers.sizes))

    def posterior(values: Floats) -> float:
        penalty = (values - centre) @ prior @ (values - centre)
        return draws.log_probabilities(values @ columns).sum() - penalty / 2

    def derivatives(values: Floats) -> tuple[Floats, Floats]:
        scores, information = draws.slopes(values @ columns, columns.copy(), weights)
        return scores.sum(axis=1) - prior @ (values - centre), information + prior

    problem = Problem.of_weights(posterior, derivatives, len(centre))
    values = maximise(problem, centre, _TOLERANCE, _MOST_STEPS)[0]
    covariance = np.linalg.inv(derivatives(values)[1])
    margins = 1.96 * np.sqrt(np.diag(covariance))
    return {
        name: Estimate(value, value - margin, value + margin, "free")
        for name, value, margin, column in zip(
            APPEAL, values.tolist(), margins.tolist(), columns, strict=True
        )
        if column.any()
    }


def _discount(users: Floats, pool: Floats, tags: Floats) -> Estimate:
    """P(tag) = (its users - discount) / (all users of the tags - discount * their number)."""

    def value(discount: Floats) -> float:
        return np.log((users - discount) / (pool - discount * tags)).sum()

    def derivatives(discount: Floats) -> tuple[Floats, Floats]:
        scores = (tags / (pool - discount * tags) - 1 / (users - discount))[None]
        return scores.sum(axis=1), scores @ scores.T

    limits = Habits().limits["discount"]
    low, high = limits.low, limits.high
    if len(users) < 2:
        return Estimate(0.0, low, high, "not identified")
    problem = Problem(value, derivatives, np.array([low]), np.array([high]), np.array([False]))
    found = maximise(problem, np.zeros(1), _TOLERANCE, _MOST_STEPS)[0]
    best, margin = found.item(), 1.96 / max(derivatives(found)[1].item() ** 0.5, 1e-9)
    status = "free" if 0.999 * low < best < 0.999 * high else "at bound"
    return Estimate(best, max(best - margin, low), min(best + margin, high), status)
