"""The likelihood of choices, as a function of a model's parameters."""

from __future__ import annotations

import contextlib
import copy
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges, spread_over
from actr_tags.choice.choices import Choices, Examples, difference
from actr_tags.errors import ModelError
from actr_tags.likelihood.optimiser import Problem, maximise, one_thread
from actr_tags.likelihood.space import Space
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import BLOCK_LOAD, Batch
from actr_tags.memory.retrieval import Retrieve

KEPT_LOAD = 40_000_000
"""Up to this load, about a gigabyte, is gathered once and kept. The rest is gathered each time."""
FIRST_STEPS, _MOST_STEPS = 12, 150
_FAR = 1e15
"""The optimiser stops at this value if the likelihood keeps rising with a parameter."""
_SAMPLE_DRAWS, _SAMPLE_LOAD, _FEWEST_SAMPLED = 3000, 300_000, 200


def total_load(model: Retrieve, requests: Batch) -> float:
    return (
        float((np.ones(len(requests)) + model.load(requests, None)).sum()) if len(requests) else 0
    )


class Gradient(NamedTuple):
    total: Floats
    information: Floats
    by_request: Floats
    """The gradient of each request, with a row per parameter."""
    draws: Ints
    """How many of each request's draws were the model's."""


class Objective(NamedTuple):
    """How many draws a model covers, and their log probability with that of the prior.

    They are compared in that order, so no fit gains by pushing a hard draw out of the model.
    """

    covered: int
    total: float

    def plus(self, gain: float) -> Objective:
        return Objective(self.covered, self.total + gain)


class Likelihood:
    """The log probability of the draws among a model's candidates, as its parameters vary.

    Args:
        per_post: Whether a request of k draws weighs k ** -0.7 each, about as it does in nDCG.
    """

    def __init__(
        self, model: Retrieve, examples: Sequence[Examples], space: Space, per_post: bool = False
    ) -> None:
        if model.name_of("noise") not in space.names:
            model.require_logarithms()
        self.model, self.space, self._per_post = model, space, per_post
        self._examples = [example for example in examples if len(example.requests)]
        self.blocks: list[Choices] = []
        self._kept, load = 0, 0.0
        for requests, chosen in self._examples:
            loads = np.ones(len(requests)) + model.load(requests, None)
            # Modest data is split too, so that a part of it can give the start.
            finer = (
                max(1, 10 * BLOCK_LOAD / loads.sum())
                if len(examples) == 1 and len(loads) > 3000
                else 1
            )
            for rows in requests.blocks(loads * finer):
                self.blocks.append(Choices(requests.part(rows), chosen.part(rows), model))
                load += loads[rows].sum()
                self._kept += load <= KEPT_LOAD
        self.on_step: Callable[[], None] = lambda: None
        self._varying = model.varying(space.names)
        self._steps = dict.fromkeys(space.names, 1e-13)

    @property
    def posts(self) -> int:
        return sum(len(block.requests) for block in self.blocks)

    def at(self, values: Floats) -> Retrieve:
        return self._varying(values.tolist())

    def visit(self) -> Iterator[Choices]:
        for number, block in enumerate(self.blocks):
            yield block
            if number >= self._kept:
                block.release()

    def holding(self, names: Sequence[str], values: Floats) -> Likelihood:
        """Return the likelihood of the other parameters, with `names` held as in `values`."""
        narrowed = copy.copy(self)
        narrowed.model, narrowed.space = self.at(values), self.space.without(names)
        narrowed._varying = narrowed.model.varying(narrowed.space.names)
        return narrowed

    def part(self) -> Likelihood:
        """Return the likelihood of about a fifth of the blocks, or of all if there are few."""
        if len(self.blocks) <= 8:
            return self
        part, stride = copy.copy(self), max(len(self.blocks) // 5, 3)
        numbers = range(len(self.blocks) - 1, -1, -stride)[::-1]
        part.blocks = [self.blocks[number] for number in numbers]
        part._kept = max(sum(number < self._kept for number in numbers), 1)
        return part

    def sample(self) -> Likelihood:
        """Return the likelihood of evenly spread posts, few enough to score hundreds of times."""
        draws = sum(len(block.chosen) for block in self.blocks)
        load = sum(total_load(self.model, block.requests) for block in self.blocks)
        share = max(min(_SAMPLE_DRAWS / draws, _SAMPLE_LOAD / load), _FEWEST_SAMPLED / self.posts)
        if share > 0.5:
            return self
        examples = []
        for requests, chosen in self._examples:
            rows = spread_over(len(requests), math.ceil(share * len(requests)))
            sizes = chosen.sizes[rows]
            tags = Candidates(offsets_of(sizes), chosen.chunk[ranges(chosen.offsets[rows], sizes)])
            examples.append(Examples(requests.part(rows), tags))
        sample = Likelihood(self.model, examples, self.space, self._per_post)
        sample.on_step = self.on_step
        return sample

    def value(self, values: Floats) -> Objective:
        model, covered, total = self.at(values), 0, 0.0
        for block in self.visit():
            logs, request = block.log_probabilities(model)
            covered += len(logs)
            total += float((logs * self._weights(block)[request]).sum())
        prior = float(self.space.precision @ (values - self.space.centre) ** 2) / 2
        return Objective(covered, total - prior)

    def objective(self, values: Floats) -> Objective:
        """Return `value`, or the lowest possible objective where the model breaks down."""
        with contextlib.suppress(ModelError), np.errstate(all="ignore"):
            if math.isfinite((objective := self.value(values)).total):
                return objective
        return Objective(-1, 0.0)

    @np.errstate(all="ignore")
    def activations(self, values: Floats) -> Floats | None:
        """Return the last block's activations, centred by request, or None if the model fails."""
        with contextlib.suppress(ModelError):
            if np.isfinite(centred := self.blocks[self._kept - 1].centred(self.at(values))).all():
                return centred
        return None

    def distance(self, values: Floats, others: Floats) -> float:
        """Return the sum of the squared differences of the draws' log probabilities.

        Near a peak it is about 1 for values that are a standard error apart.
        """
        models, total = (self.at(values), self.at(others)), 0.0
        with contextlib.suppress(ModelError), np.errstate(all="ignore"):
            for block in self.visit():
                first, second = (block.log_probabilities(model)[0] for model in models)
                total += ((first - second) ** 2).sum() if len(first) == len(second) else math.inf
            return total
        return math.inf

    @one_thread()
    def gradient(self, values: Floats) -> Gradient:
        self.on_step()
        model, space = self.at(values), self.space
        exact = model.activation.linear_parameters
        nudged = {name: self._nudge(values, name) for name in space.names if name not in exact}
        information, by_request, draws = np.diag(space.precision), [], []
        for block in self.visit():
            slopes, request = block.slopes(model, space.names, nudged, self._weights(block))
            information = information + slopes.information
            size = len(block.requests)
            by_request.append([np.bincount(request, row, size) for row in slopes.scores])
            draws.append(np.bincount(request, minlength=size))
        scores = np.concatenate(by_request, axis=1)
        total = scores.sum(axis=1) - space.precision * (values - space.centre)
        return Gradient(total, information, scores, np.concatenate(draws))

    @np.errstate(all="ignore")
    def derivatives(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the information, which are 0 where the model breaks down."""
        with contextlib.suppress(ModelError):
            gradient, information, *_ = self.gradient(values)
            if np.isfinite(gradient).all() and np.isfinite(information).all():
                return gradient, information
        return np.zeros(len(values)), np.zeros((len(values),) * 2)

    def climb(
        self, start: Floats, tolerance: float = 1e-3, steps: int | None = None
    ) -> tuple[Floats, bool]:
        """Climb to the peak nearest to `start`. Also return whether `steps` were enough."""
        space, first = self.space, self.objective(start)
        if first.covered < 0 or not space.names:
            return start, first.covered >= 0

        def value(values: Floats) -> float:
            covered, total = first if np.array_equal(values, start) else self.objective(values)
            return total if covered >= first.covered else -math.inf

        linear = np.isin(space.names, self.model.activation.linear_parameters)
        far = np.where(linear, np.inf, np.maximum(_FAR, abs(start)))
        low, high = np.maximum(space.low, -far), np.minimum(space.high, far)
        for at in np.flatnonzero((low < 0) & (high > 0) & ~linear & (start != 0)):
            if value(np.where(np.arange(len(start)) == at, 0, start)) == -math.inf:
                # A scale without declared limits, such as a divisor, cannot cross 0.
                side = low if start[at] > 0 else high
                side[at] = math.copysign(min(1 / _FAR, abs(start[at])), start[at])
        problem = Problem(value, self.derivatives, low, high, linear)
        return maximise(problem, start, tolerance, steps or _MOST_STEPS)

    def profile(self, values: Floats, position: int, tolerance: float) -> tuple[Floats, Objective]:
        """Return the best values nearby with the one at `position` held, and their objective."""
        values = np.clip(values, self.space.low, self.space.high)
        with contextlib.suppress(ModelError):
            others = self.holding([self.space.names[position]], values)
            rest = others.climb(np.delete(values, position), tolerance, 2 * FIRST_STEPS)[0]
            values = np.insert(rest, position, values[position])
        return values, self.objective(values)

    def cut_off(self, values: Floats) -> str | None:
        """Find a parameter of a user's term that changes how many chunks the term bars, if any."""
        if self.model.is_built_in:
            return None
        space, requests = self.space, self.blocks[self._kept - 1].requests

        def barred(values: Floats) -> float:
            """Count the barred chunks. Return NaN if tiny strengths may have underflowed."""
            terms = (x for x in self.at(values).activation.terms() if not x.is_built_in)
            levels = np.concatenate([[], *(term.cached_scores(requests).values for term in terms)])
            finite = levels[levels > -np.inf]
            return len(levels) - len(finite) if len(finite) and finite.min() > -100 else np.nan

        with contextlib.suppress(ModelError), np.errstate(all="ignore"):
            here = barred(values)
            for (at, name), factor in itertools.product(enumerate(space.names), (0.5, 2)):
                moved = values * np.where(np.arange(len(values)) == at, factor, 1)
                if space.low[at] < moved[at] < space.high[at] and abs(barred(moved) - here) > 0:
                    return name
        return None

    def _nudge(self, values: Floats, name: str) -> tuple[Retrieve, float]:
        """Move one parameter by a step that is small, but clear of rounding error."""
        space, position = self.space, self.space.names.index(name)
        value, block = values[position], self.blocks[self._kept - 1]
        here = block.activations(self.at(values))
        clear = 1e-8 * max(abs(here[here > -np.inf]).max(initial=0), 10)
        least = max(1e-6 * abs(value), 1e-13 / 30)
        size, grown = max(least, self._steps[name]), False
        while True:
            up, down = space.high[position] - value, value - space.low[position]
            step = min(size, up) if up >= min(size, down) else -min(size, down)
            moved = values.copy()
            moved[position] += step
            model = self.at(moved)
            change = abs(difference(block.activations(model), here)).max(initial=0)
            if change > 1e3 * clear and size > least and not grown:  # a size from far away
                size = least
                continue
            if change > clear or size > 1e3 * max(abs(value), 1):
                self._steps[name] = size if change > clear else 1e-13
                return model, moved[position] - value
            size, grown = size * 30, True

    def _weights(self, block: Choices) -> Floats:
        sizes = block.chosen.sizes
        return sizes.astype(float) ** (-0.7 if self._per_post else 0)
