"""The choice rule: the probability of every observed tag, under any model.

The chunks of an episode are drawn one at a time, without replacement. Each draw first picks a
source among those that have anything left, in proportion to the weights of a `Backoff`:

1. the model's candidates of finite activation, by softmax(activation / temperature);
2. the user's other chunks, by the user's own counts;
3. all other known chunks, by everyone's counts;
4. a chunk that no one has used.

The sources do not overlap, so the likelihood is the probability of the source times the probability
within it. Only the first source depends on the model's parameters, and the order of its draws is
not used.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, picked
from actr_tags.choice.draws import Draws, Slopes
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import OWN
from actr_tags.memory.retrieval import Retrieve

MODEL, OWN_TAGS, OTHERS, NEW = range(4)


class Examples(NamedTuple):
    """Requests, and what was chosen in answer to each."""

    requests: Batch
    chosen: Candidates


class Sources(NamedTuple):
    """For each draw: its source, which sources had anything left, and ln P(chunk | source)."""

    source: Ints
    available: Bools
    within: Floats


@attrs.frozen
class Backoff:
    """The weights of the four sources of a draw, which sum to 1."""

    model: float
    own: float
    others: float
    new: float

    @classmethod
    def estimate(cls, sources: Sources) -> Backoff:
        """Estimate by maximum likelihood, adding half a draw per source so that none is 0.

        The iteration is the MM algorithm of Hunter (2004), Annals of Statistics 32, 384-406.
        """
        taken = np.bincount(sources.source, minlength=4) + 0.5
        patterns = (np.arange(1, 16)[:, None] >> np.arange(4)) & 1
        offered = np.bincount(sources.available @ (1 << np.arange(4)), minlength=16)[1:] * 1.0
        offered[-1] += 2
        ever, weights = sources.available.any(axis=0), np.ones(4)
        for _ in range(300):
            weights = taken / (offered / (patterns @ weights) @ patterns)
            weights /= weights.sum()
        weights[~ever] = 0.5 / taken.sum()
        return cls(*(weights / weights.sum()).tolist())

    def log_probabilities(self, sources: Sources) -> Floats:
        weights = np.array(attrs.astuple(self))
        return np.log(weights[sources.source] / (sources.available @ weights)) + sources.within


class Choices:
    """A block of requests, and the chunks that were chosen in answer to each, in order."""

    def __init__(self, requests: Batch, chosen: Candidates, model: Retrieve) -> None:
        self.requests, self.chosen = requests, chosen
        requests.cache_size = 5 + model.activation.cache_size
        self._draws: Draws | None = None
        self._barred = False  # whether `_draws` left out a candidate of minus infinity
        self._in_model: Bools = np.zeros(0, bool)

    def log_probabilities(self, model: Retrieve) -> tuple[Floats, Ints]:
        """Return ln P(chunk | source is the model) for the model's draws, and their requests."""
        draws, activations = self._score(model)
        return draws.log_probabilities(activations), draws.request

    def activations(self, model: Retrieve) -> Floats:
        """Return the candidates' activations, divided by the temperature."""
        return _tempered(model.activation.scores(self.requests).values, model)

    def centred(self, model: Retrieve) -> Floats:
        """Return the activations less the mean of their request, with 0 for minus infinity."""
        candidates, values, _ = model.activation.scores(self.requests)
        finite = values > -np.inf
        values = np.where(finite, _tempered(values, model), 0)
        counts = np.maximum(candidates.across(np.add, finite.astype(float)), 1)
        return (values - candidates.across(np.add, values) / counts) * finite

    def slopes(
        self,
        model: Retrieve,
        names: Sequence[str],
        nudged: Mapping[str, tuple[Retrieve, float]],
        weights: Floats,
    ) -> tuple[Slopes, Ints]:
        """Differentiate by finite differences for `nudged` parameters, and exactly for the rest."""
        draws, activations = self._score(model)
        linear = model.activation.columns(self.requests) if len(nudged) < len(names) else {}
        jacobian = np.empty((len(names), len(activations)), np.float32 if linear else float)
        for row, name in zip(jacobian, names, strict=True):
            if name in nudged:
                other, step = nudged[name]
                change = difference(self.activations(other), activations)
                row[:] = change / step if _matters(draws.candidates, change, activations) else 0
            else:
                row[:] = linear[name] / model.temperature
        return draws.slopes(activations, jacobian, weights), draws.request

    def sources(self, model: Retrieve) -> Sources:
        draws, activations = self._score(model)
        requests, chosen, candidates = self.requests, self.chosen, draws.candidates
        finite, own = activations > -np.inf, requests.uses(OWN, timed=False)
        outside = picked(finite, requests.align(own.candidates, candidates), 0) == 0
        place = requests.align(chosen, own.candidates)
        uses = requests.everyones_counts(chosen)
        source = np.select([self._in_model, place >= 0, uses > 0], [MODEL, OWN_TAGS, OTHERS], NEW)

        # What each source holds at first, and what each draw takes out of it.
        in_model = candidates.per_request(np.add, requests.everyones_counts(candidates) * finite)
        in_own = own.candidates.per_request(
            np.add, requests.everyones_counts(own.candidates) * outside
        )
        held = [
            candidates.per_request(np.add, finite.astype(float)),
            own.candidates.per_request(np.add, (own.count * outside).astype(float)),
            requests.log.offsets[requests.horizon] - in_model - in_own,
        ]
        taken = [np.ones(len(chosen)), picked(own.count, place, 0), uses]
        available, within = np.ones((len(chosen), 4), bool), np.zeros(len(chosen))
        for kind in MODEL, OWN_TAGS, OTHERS:
            mine = source == kind
            left = left_over(held[kind], taken[kind] * mine, chosen)
            available[:, kind] = left > 0
            within[mine] = np.log(taken[kind][mine] / left[mine])
        within[self._in_model] = draws.log_probabilities(activations)
        return Sources(source, available, within)

    def release(self) -> None:
        """Let go of what was gathered. It is gathered again when needed."""
        self.requests.release()
        self._draws = None

    def _score(self, model: Retrieve) -> tuple[Draws, Floats]:
        candidates, values, _ = model.activation.scores(self.requests)
        barred = len(values) > 0 and values.item(values.argmin()) == -np.inf
        draws = self._draws
        if draws is None or draws.candidates is not candidates or barred or self._barred:
            place = self.requests.align(self.chosen, candidates)
            self._in_model = picked(values, place, -np.inf) > -np.inf
            draws = self._draws = Draws(candidates, place[self._in_model])
            self._barred = barred
        return draws, _tempered(values, model)


def left_over(held: Floats | Ints, taken: Floats | Bools, chosen: Candidates) -> Floats:
    """Return what the source has left before each draw: `held`, less what was `taken` earlier."""
    before = offsets_of(taken.astype(np.int64))
    return held[chosen.request] - before[:-1] + before[chosen.offsets[chosen.request]]


def _tempered(activations: Floats, model: Retrieve) -> Floats:
    return activations / model.temperature if model.noise else activations


def difference(after: Floats, before: Floats) -> Floats:
    """Return how activations moved, with 0 for those that are minus infinity."""
    with np.errstate(invalid="ignore"):
        change = after - before
    return change if np.isfinite(change.sum()) else np.where(np.isfinite(change), change, 0)


def _matters(candidates: Candidates, change: Floats, activations: Floats) -> bool:
    """Whether a change does more than round, or shift all of a request's candidates alike."""
    finite = activations > -np.inf
    if not finite.all():
        candidates, change, activations = (
            candidates.where(finite),
            change[finite],
            activations[finite],
        )
    widths = candidates.per_request(np.maximum, change) - candidates.per_request(np.minimum, change)
    return bool(widths.max(initial=0) > 1e-14 * max(abs(activations).max(initial=0), 10))
