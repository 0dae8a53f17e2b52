"""`fit`: maximum likelihood of the tags that people chose."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints
from actr_tags.choice.choices import MODEL, Backoff
from actr_tags.data.reading import read
from actr_tags.errors import ModelError
from actr_tags.evaluation.stream import Ties
from actr_tags.evaluation.tables import Shown, with_interval
from actr_tags.fitting.observed import (
    Observed,
    by_post,
    require_choices,
    require_independence,
    sources_of,
)
from actr_tags.fitting.starts import Start, clocks_of, prepare
from actr_tags.fitting.uncertainty import (
    REJECTING_LOSS,
    Estimate,
    estimates,
    redundant,
    tabulate,
)
from actr_tags.likelihood.estimation import Likelihood
from actr_tags.likelihood.search import TIE, Optimum, find_optimum
from actr_tags.memory.algebra import Model
from actr_tags.memory.parameters import Bounds
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import fit_files, registry
from actr_tags.models.idle_terms import idle_terms
from actr_tags.models.leak_guard import Origin
from actr_tags.models.runs import Progress


@attrs.frozen(repr=False, kw_only=True)
class Fit(Model):
    """A fitted model, with its estimates. It can be used wherever a model can.

    Where it would predict posts that it was fitted to, it is fitted again on the training data.
    """

    name: str
    model: Retrieve
    estimates: dict[str, Estimate]
    backoff: Backoff
    log_likelihood: float
    n_parameters: int
    """The number of identified parameters, plus the free weights of the back-off."""
    posts: int
    choices: int
    covered: int
    """How many choices were among the model's candidates. Only those inform its parameters."""
    converged: bool
    notes: tuple[str, ...]
    data: dict[str, Any]
    """The `name` and `digest` of the data, how `ties` were treated, and if the posts are a sample,
    how many they were `sampled_from`."""

    def _operand(self) -> Model:
        return self.model

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.choices) * self.n_parameters - 2 * self.log_likelihood

    def table(self) -> pl.DataFrame:
        """Return a row per estimate."""
        return tabulate(self.estimates)

    def log_likelihoods(self, posts: Any) -> Floats:
        """Return each post's log probability, given the posts before it, in file order.

        The estimates are used as they are. On the posts of the fit, the values add up to
        `log_likelihood`, which is not a held-out score. Use `compare` for held-out scores.
        """
        posts = read(posts)
        observed = Observed(posts, [self.model], self.data["ties"], None, len(posts))
        logs = np.empty(len(posts))
        logs[posts.time_order()] = score(self, observed, observed.rows)
        return logs

    def to_dict(self) -> dict[str, Any]:
        """Return a dict for JSON, in which an infinite limit of an interval is null."""
        parameters = {
            name: {
                key: None if x in (math.inf, -math.inf) else x
                for key, x in estimate._asdict().items()
            }
            for name, estimate in self.estimates.items()
        }
        apart = attrs.filters.exclude("name", "model", "estimates")
        plain = attrs.asdict(self, filter=apart)
        return {
            "model": self.name,
            "formula": str(self.model),
            "parameters": parameters,
            **plain,
            "backoff": attrs.asdict(self.backoff),
            "aic": self.aic,
            "bic": self.bic,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file, which `at.load` and `--model` read."""
        if os.fspath(path).lower().endswith(".py"):
            raise ModelError(
                f"A fit is JSON, and {path} would be taken for a script. Name it .json."
            )
        fit_files.write(path, self.model, {"fit": self.to_dict()})

    @property
    def clock(self) -> str:
        """The unit of the model's lags: `seconds`, `posts`, both, or "" if it has no lags."""
        return " and ".join(sorted(clocks_of(self.model), reverse=True)).replace("events", "posts")

    def shown(self, digits: int = 3) -> Shown:
        return side_by_side({self.name: self}, digits)

    def __repr__(self) -> str:
        return str(self.shown(4))


def fit(
    posts: Any,
    model: registry.Model = "bll",
    *,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    bounds: Bounds | None = None,
    network: Any = None,
    ties: Ties = "hidden",
    where: Any = None,
    sample: int | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Estimate a model's parameters from the tags that people chose, each given what preceded it.

    The result does not depend on the free parameters' values in the model.
    `docs/fitting.md` states the choice rule.

    Args:
        posts: `Posts`, or anything that `read` takes.
        model: A model, or its name.
        free: The parameters to estimate. By default, the decays, offsets and weights of the
            activation. Naming `noise` estimates the temperature, which is otherwise fixed.
        fixed: Parameters to hold constant, or a mapping that also sets their values.
        bounds: A lower and an upper limit for some parameters, which are then free. None means no
            limit.
        network, ties: As in a replay.
        where: A mask of the posts to explain. The others are still remembered.
        sample: At most how many posts to explain. By default all, unless the data is very large.
        progress: Called with a label, the steps taken, and 0, since their total is not known.
    """
    posts = read(posts, network=network)
    start = prepare(model, posts, free, fixed, bounds)
    observed = Observed(posts, [start.model], ties, where, sample)
    return fit_rows(registry.label(model), start, observed, observed.rows, progress)


@np.errstate(all="ignore")  # the optimum may lie where a law of the user's underflows
def fit_rows(
    name: str, start: Start, observed: Observed, rows: Ints, progress: Progress | None
) -> Fit:
    space = start.space
    likelihood = observed.likelihood(start.model, space, rows)
    if progress:
        steps, label = itertools.count(1), f"Fitting {name} to {len(rows):,} posts"
        likelihood.on_step = lambda: progress(label, next(steps), 0)
    optimum = find_optimum(likelihood)
    if space.names:
        require_choices(likelihood.value(optimum.values).covered, observed.posts)
    require_independence(likelihood, optimum.values)
    _refuse_cut_off(likelihood, optimum.values)
    likelihood, (values, converged, others), held = _hold_redundant(likelihood, optimum)
    model = likelihood.at(values)
    cluster, by_user = observed.clusters(rows)
    found, rank, distant = estimates(likelihood, values, cluster)
    plain, peak = dict(found), likelihood.value(values)
    rivals = [x for x in others if likelihood.objective(x).plus(REJECTING_LOSS) > peak]
    for rival in *rivals, *distant:
        for (key, x), value in zip(list(found.items()), rival.tolist(), strict=True):
            found[key] = x._replace(low=min(x.low, value), high=max(x.high, value))
    sources, sizes = sources_of(likelihood, model)
    backoff = Backoff.estimate(sources)

    remarks = {
        "at bound": "is on a bound, so the best value may lie beyond it, and its interval is rough",
        "not identified": "is not identified: it changes no choice, or others can mimic it. "
        "Hold it constant with `fixed` or --fix",
    }
    notes = [f"{key} {remarks[x.status]}." for key, x in found.items() if x.status in remarks]
    notes += [
        f"{key} is not identified beside the others, so it was held at {x.value:g}."
        for key, x in held.items()
    ]
    if found != plain:
        notes.append(
            "Distant values fit about as well. The intervals reach them, and may be wider still."
        )
    if space.precision.any():
        notes.append(
            "A prior holds the estimates near their starting values, and counts in the intervals."
        )
    if not converged:
        notes.append(
            "The fit did not converge, so do not trust it. Hold a parameter constant, or bound it."
        )
    if found and not by_user:
        notes.append(
            "There are too few users to resample: the intervals hold for these users only."
        )
    if observed.sampled_from:
        notes += observed.sampling
    elif len(rows) < len(observed.posts):
        notes.append(
            f"The figures come from {len(rows):,} of the {len(observed.posts):,} posts. "
            "Each is explained from all the posts before it."
        )
    notes += idle_terms(model, observed.stream.requests(rows))
    origin = Origin.of(start.model, space, model, observed.seen(model, rows))
    return Fit(
        name=name,
        model=attrs.evolve(model, origin=origin),
        estimates=found | held,
        backoff=backoff,
        log_likelihood=float(by_post(backoff, sources, sizes).sum()),
        n_parameters=rank + int(sources.available.any(axis=0).sum()) - 1,
        posts=len(rows),
        choices=len(sources.source),
        covered=int((sources.source == MODEL).sum()),
        converged=converged,
        notes=tuple(notes),
        data={
            "name": observed.posts.name,
            "digest": observed.posts.digest,
            "ties": observed.stream.ties,
            "sampled_from": observed.sampled_from,
        },
    )


def _refuse_cut_off(likelihood: Likelihood, values: Floats) -> None:
    if name := likelihood.cut_off(values):
        raise ModelError(
            f"{name} sets which tags have no strength at all, so the likelihood jumps with it and "
            "cannot be climbed. Give the strength a floor above 0, or fix it and compare its "
            f"values: sweep --task fit --grid {name}=..."
        )


def _hold_redundant(
    likelihood: Likelihood, optimum: Optimum
) -> tuple[Likelihood, Optimum, dict[str, Estimate]]:
    """Hold redundant parameters constant. Return the likelihood, its optimum, and those held.

    They are held at the model's values, or else at 0, unless that costs likelihood.
    """
    space, values = likelihood.space, optimum.values
    names, peak = redundant(likelihood, values), likelihood.value(values)
    # The optimum may lie so far along their ridge that the other parameters no longer matter.
    suspects = names or redundant(likelihood, space.neutral)
    is_held = np.isin(space.names, suspects)
    for wanted in dict.fromkeys(tuple(x[is_held]) for x in (space.centre, space.neutral)):
        moved = values.copy()
        moved[is_held] = wanted
        if not suspects or (names and np.array_equal(moved, values)):
            break
        found = find_optimum(likelihood.holding(suspects, moved))
        moved[~is_held] = found.values
        if (
            likelihood.objective(moved).plus(TIE) > peak
            and redundant(likelihood, moved) == suspects
        ):
            names, values, optimum = suspects, moved, found
            break
    moving = np.isin(space.names, names, invert=True)
    if len(optimum.values) > moving.sum():
        optimum = Optimum(values[moving], optimum.converged, [x[moving] for x in optimum.others])
    held = {}
    for at in np.flatnonzero(~moving):
        value, low, high = (float(column[at]) for column in (values, space.low, space.high))
        held[space.names[at]] = Estimate(value, low, high, "not identified")
    return likelihood.holding(names, values), optimum, held


def score(fit: Fit, observed: Observed, rows: Ints) -> Floats:
    """Return the log probability of each of these posts."""
    return by_post(fit.backoff, *sources_of(observed.likelihood(fit.model, rows=rows), fit.model))


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Read what `Fit.save` wrote. No code is run, so a user's own classes must be defined first."""
    with fit_files.reading(path) as (model, content):
        saved = content["fit"]
        found = {
            name: Estimate(
                x["value"],
                -math.inf if x["low"] is None else x["low"],
                math.inf if x["high"] is None else x["high"],
                x["status"],
            )
            for name, x in saved["parameters"].items()
        }
        rest: dict[str, Any] = {field.name: saved.get(field.name) for field in attrs.fields(Fit)}
        rest |= {"name": saved["model"], "model": model, "estimates": found}
        rest |= {"backoff": Backoff(**saved["backoff"]), "notes": tuple(saved["notes"])}
        return Fit(**rest)


def show_estimate(x: Estimate, digits: int = 3) -> str:
    return with_interval(x.value, x.low, x.high, digits) + f", {x.status}" * (x.status != "free")


def comparable(fits: Collection[Fit]) -> bool:
    """Return whether all fits to one data set explain the same numbers of posts and choices."""
    samples = {(fit.data["digest"], fit.posts, fit.choices) for fit in fits}
    return len(samples) == len({digest for digest, *_ in samples})


def side_by_side(fits: Mapping[str, Fit], digits: int = 3) -> Shown:
    """Return a column for each fit: its estimates with 95% intervals, and how well it fits."""
    every = list(fits.values())
    rows = [
        [
            name,
            *(
                show_estimate(x.estimates[name], digits) if name in x.estimates else ""
                for x in every
            ),
        ]
        for name in dict.fromkeys(name for fit in every for name in fit.estimates)
    ]
    rows += [
        ["ln L", *(f"{fit.log_likelihood:,.1f}" for fit in every)],
        ["AIC", *(f"{fit.aic:,.1f}" for fit in every)],
        ["BIC", *(f"{fit.bic:,.1f}" for fit in every)],
    ] * comparable(every)
    rows += [
        ["posts", *(f"{fit.posts:,}" for fit in every)],
        ["choices", *(f"{fit.choices:,}" for fit in every)],
        ["among its candidates", *(f"{fit.covered:,}" for fit in every)],
    ]
    if any(fit.model.noise for fit in every):
        rows.append(["temperature", *(f"{fit.model.temperature:.3g}" for fit in every)])
    headings = [name + f" (lags in {fit.clock})" * bool(fit.clock) for name, fit in fits.items()]
    notes = [
        "These fits explain different posts of the same data, so their likelihoods are left out. "
        "Give them the same `sample`, or use compare."
    ] * (not comparable(every))
    for note in dict.fromkeys(note for fit in every for note in fit.notes):
        whose = [name for name, fit in fits.items() if note in fit.notes]
        notes.append(f"{', '.join(whose)}: " * (len(whose) < len(fits)) + note)
    sources = " and ".join(dict.fromkeys(fit.data["name"] for fit in every))
    return Shown(f"Fitted to {sources}, with 95% intervals", ["", *headings], rows, notes)


def labelled(given: Any) -> dict[str, Fit] | None:
    """Return the fits in a fit, list, mapping or comparison by name, or else None."""
    given = getattr(given, "fits", getattr(given, "pooled", given))
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [given]
        given = dict(
            zip(registry.distinct(getattr(x, "name", "") for x in listed), listed, strict=True)
        )
    are_fits = given and all(isinstance(fit, Fit) for fit in given.values())
    return {str(name): fit for name, fit in given.items()} if are_fits else None
