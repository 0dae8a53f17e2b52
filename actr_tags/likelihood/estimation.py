"""Maximising the likelihood of choices over a model's parameters."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.errors import ModelError
from actr_tags.likelihood.choices import Choices, Examples, difference
from actr_tags.likelihood.space import Space
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shared.batch import BLOCK_LOAD, Batch

KEPT_LOAD = 40_000_000
"""So much is gathered once and kept, which takes about a gigabyte. The rest is gathered anew."""
_FIRST_STEPS, _MOST_STEPS, _CRAWL = 12, 60, 3


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """For small matrices. With BLAS' threads they take 20 times as long if a core is busy."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


def total_load(model: Retrieve, requests: Batch) -> float:
    return (
        float((np.ones(len(requests)) + model.load(requests, None)).sum()) if len(requests) else 0
    )


class Gradient(NamedTuple):
    total: Floats
    information: Floats
    by_request: Floats
    """A row per parameter."""
    draws: Ints
    """How many of each request's draws were the model's."""


class Optimum(NamedTuple):
    values: Floats
    model: Retrieve
    converged: bool
    rivals: list[Floats]
    """Where other starts ended, if a likelihood-ratio test at 5% could not reject them."""


class Likelihood:
    """The log probability of the draws that a model's candidates cover, as a function of it.

    Args:
        per_post: Whether a request of k draws weighs k ** -0.7 each, about as it does in nDCG.
    """

    def __init__(
        self, model: Retrieve, examples: Sequence[Examples], space: Space, per_post: bool = False
    ) -> None:
        if "noise" not in space.names:
            model.require_logarithms()
        self.model, self.space, self._per_post = model, space, per_post
        self.blocks: list[Choices] = []
        self._kept, load = 0, 0.0
        for requests, chosen in examples:
            if not len(requests):
                continue
            loads = np.ones(len(requests)) + model.load(requests, None)
            # Modest data is split too, so that a part of it can give the start.
            finer = (
                max(1, 10 * BLOCK_LOAD / loads.sum())
                if len(examples) == 1 and len(loads) > 3000
                else 1
            )
            for rows in requests.blocks(loads * finer):
                self.blocks.append(Choices(requests.part(rows), chosen.part(rows)))
                load += loads[rows].sum()
                self._kept += load <= KEPT_LOAD
        self.on_step: Callable[[], None] = lambda: None
        self._steps = dict.fromkeys(space.names, 1e-13)

    @property
    def posts(self) -> int:
        return sum(len(block.requests) for block in self.blocks)

    def at(self, values: Floats) -> Retrieve:
        return self.model.with_parameters(dict(zip(self.space.names, values.tolist(), strict=True)))

    def visit(self, stride: int = 1) -> Iterator[Choices]:
        for number in range(len(self.blocks) - 1, -1, -stride)[::-1]:
            yield self.blocks[number]
            if number >= self._kept:
                self.blocks[number].release()

    def value(self, values: Floats, stride: int = 1) -> tuple[int, float]:
        """How many draws the model covers, and their log probability with that of the prior.

        Pairs compare in that order, so a fit cannot gain by pushing a hard draw out of the model.
        """
        model, covered, total = self.at(values), 0, 0.0
        for block in self.visit(stride):
            logs, request = block.log_probabilities(model)
            covered += len(logs)
            total += float((logs * self._weights(block)[request]).sum())
        return covered, total - float(self.space.precision @ (values - self.space.centre) ** 2) / 2

    @one_thread()
    def gradient(self, values: Floats, stride: int = 1) -> Gradient:
        self.on_step()
        model, space = self.at(values), self.space
        exact = model.activation.linear_parameters
        nudged = {name: self._nudge(values, name) for name in space.names if name not in exact}
        information, by_request, draws = np.diag(space.precision), [], []
        for block in self.visit(stride):
            slopes, request = block.slopes(model, space.names, nudged, self._weights(block))
            information = information + slopes.information
            size = len(block.requests)
            by_request.append([np.bincount(request, row, size) for row in slopes.scores])
            draws.append(np.bincount(request, minlength=size))
        scores = np.concatenate(by_request, axis=1)
        total = scores.sum(axis=1) - space.precision * (values - space.centre)
        return Gradient(total, information, scores, np.concatenate(draws))

    def maximise(self, tolerance: float = 1e-3) -> Optimum:
        """Until a step promises less than `tolerance`. A part of the data gives the start."""
        if not self.space.names:
            return Optimum(self.space.centre, self.model, True, [])
        peaks = [self._climb(start, self._stride, 0.5, _FIRST_STEPS)[0] for start in self._starts()]
        if len(peaks) == 1:
            values, converged = self._climb(peaks[0], 1, tolerance, _MOST_STEPS)
            return Optimum(values, self.at(values), converged, [])
        heights = [self._try(peak, 1)[1] for peak in peaks]
        # Another start takes over only if it is clearly better, on all of the data.
        best = (
            heights.index(max(heights))
            if max(heights) > (heights[0][0], heights[0][1] + 0.5)
            else 0
        )
        values, converged = self._climb(peaks[best], 1, tolerance, _MOST_STEPS)
        covered, total = self.value(values)
        rivals = [
            x for x, height in zip(peaks, heights, strict=True) if height > (covered, total - 1.92)
        ]
        return Optimum(values, self.at(values), converged, rivals)

    def maximise_weights(self, tolerance: float) -> Retrieve:
        """The same for a sum of many terms, but only its weights go on to all of the data.

        Each other parameter would cost a rescoring at every step. This narrows the `space`.
        """
        space, linear = self.space, self.model.activation.linear_parameters
        weights = [name in linear for name in space.names]
        if not any(weights) or self._stride == 1:
            return self.maximise(tolerance).model
        values = self._climb(space.centre, self._stride, tolerance, _FIRST_STEPS)[0]
        self.model = self.at(values)
        self.space = space.without([name for name in space.names if name not in linear])
        return self.at(self._climb(values[weights], 1, tolerance, _MOST_STEPS)[0])

    def profile(self, values: Floats, position: int) -> tuple[Floats, tuple[int, float]]:
        """The best values with the one at `position` held, and their `value`."""
        values, height = self._try(values, 1)
        if height[0] < 0 or len(values) == 1:
            return values, height
        others = copy.copy(self)
        others.model, others.space = (
            self.at(values),
            self.space.without([self.space.names[position]]),
        )
        rest = others._climb(np.delete(values, position), 1, 0.2, _FIRST_STEPS)[0]
        return self._try(np.insert(rest, position, values[position]), 1)

    def cut_off(self, values: Floats) -> str | None:
        """A parameter of the user's with which a term bars more or fewer chunks, if any."""
        if self.model.is_built_in:
            return None
        space, requests = self.space, self.blocks[self._kept - 1].requests

        def barred(values: Floats) -> float:
            """NaN if strengths come so near to 0 that they may only underflow."""
            terms = (x for x in self.at(values).activation.terms() if not x.is_built_in)
            levels = np.concatenate([[], *(term.scores(requests).values for term in terms)])
            finite = levels[levels > -np.inf]
            return len(levels) - len(finite) if len(finite) and finite.min() > -100 else np.nan

        with contextlib.suppress(ModelError), np.errstate(all="ignore"):
            here = barred(values)
            for (at, name), factor in itertools.product(enumerate(space.names), (0.5, 2)):
                moved = values * np.where(np.arange(len(values)) == at, factor, 1)
                if self._inside(moved)[at] and abs(barred(moved) - here) > 0:
                    return name
        return None

    @property
    def _stride(self) -> int:
        return max(len(self.blocks) // 5, 3) if len(self.blocks) > 8 else 1

    def _starts(self) -> Iterator[Floats]:
        """The given values, and other orders of magnitude for each scale that has no prior.

        An offset often has one peak near 0 and a higher one at days, with a valley between.
        """
        space = self.space
        yield space.centre
        for at, (name, value) in enumerate(zip(space.names, space.centre, strict=True)):
            is_scale = space.low[at] >= 0 and space.high[at] > 100 and not space.precision[at]
            if name.endswith("offset"):
                others = [1e3, 1e6]
            elif name.endswith("rate"):  # whose unit is the clock's
                others = [value / 1e3, value / 1e6, value * 1e3]
            else:
                others = [] if self.model.is_built_in else [value / 1e3, value * 1e3]
            for other in others if is_scale and others[:1] != [value] else []:
                start = space.centre.copy()
                start[at] = other
                start, (covered, _) = self._try(start, len(self.blocks))
                if covered >= 0:
                    yield start

    def _climb(
        self, values: Floats, stride: int, tolerance: float, steps: int
    ) -> tuple[Floats, bool]:
        """Fisher scoring within the bounds, which does not mind that an offset is a million times
        a decay. The damping of Levenberg and Marquardt shortens steps that do not gain.
        """
        current, damping, crawled = self.value(values, stride), 0.0, 0
        for _ in range(steps):
            gradient, information, *_ = self.gradient(values, stride)
            step = self._step(values, gradient, information, 0)
            promised = gradient @ step - step @ information @ step / 2
            if promised < tolerance:
                flat = np.diag(information) <= 1e-12 * gradient**2  # saturated, if it has a slope
                return values, not (
                    flat & (gradient != 0) & (step == 0) & self._inside(values)
                ).any()
            if crawled >= _CRAWL:  # along a curved ridge: leap off it, and climb back on
                crawled, (leap, height) = 0, self._try(self.space.moved(values, step), stride)
                if height[0] == current[0]:
                    leap, height = self._try(
                        self._climb(leap, stride, tolerance, _CRAWL)[0], stride
                    )
                if height > current:
                    values, current, crawled = leap, height, _CRAWL
                    continue
            while True:
                step = self._step(values, gradient, information, damping)
                better, reached = self._try(self.space.moved(values, step), stride)
                if reached > current:
                    break
                damping = max(10 * damping, 1e-3)
                if damping > 1e8:  # nothing is better, even close by
                    return values, bool(promised < 100 * tolerance)
            if reached[1] - current[1] > 1.3 * promised:  # as when an offset has far to grow
                while (further := self._try(self.space.moved(values, step := 2 * step), stride))[
                    1
                ] > reached:
                    better, reached = further
            crawled = crawled + 1 if damping else 0
            values, current, damping = better, reached, damping / 10 * (damping > 1e-3)
        return values, False

    def _inside(self, values: Floats) -> Bools:
        return (values > self.space.low) & (values < self.space.high)

    def _try(self, values: Floats, stride: int) -> tuple[Floats, tuple[int, float]]:
        values = np.clip(values, self.space.low, self.space.high)
        try:
            with np.errstate(all="ignore"):
                covered, total = self.value(values, stride)
        except ModelError:  # a trial step went where the model breaks down
            return values, (-1, 0.0)
        return values, (covered if np.isfinite(total) else -1, total)

    @one_thread()
    def _step(
        self, values: Floats, gradient: Floats, information: Floats, damping: float
    ) -> Floats:
        """The best step of the quadratic model that stays within the bounds."""
        from scipy.optimize import lsq_linear  # slow to import, and most runs fit nothing

        scale = np.sqrt(np.maximum(np.diag(information), 0))
        live = scale > 0
        step = np.zeros(len(values))
        if live.any():
            scale = scale[live]
            curvature = information[np.ix_(live, live)] / np.outer(scale, scale)
            sizes, axes = np.linalg.eigh(curvature)
            roots = np.sqrt(np.maximum(sizes, 0) + damping + 1e-7)
            room = [side[live] * scale for side in self.space.room(values)]
            target = axes.T @ (gradient[live] / scale) / roots
            step[live] = lsq_linear(roots[:, None] * axes.T, target, room, "bvls").x / scale
        return step

    def _nudge(self, values: Floats, name: str) -> tuple[Retrieve, float]:
        """The model a small step away in one parameter: small, but clear of rounding error."""
        space, position = self.space, self.space.names.index(name)
        value, block = values[position], self.blocks[self._kept - 1]
        here = block.activations(self.at(values))
        clear = 1e-8 * max(abs(here[here > -np.inf]).max(initial=0), 10)
        least = max(1e-6 * abs(value), 1e-13 / 30)
        size, grown = max(least, self._steps[name] / 30), False
        while True:
            up, down = space.high[position] - value, value - space.low[position]
            step = min(size, up) if up >= min(size, down) else -min(size, down)
            moved = values.copy()
            moved[position] += step
            model = self.at(moved)
            change = abs(difference(block.activations(model), here)).max(initial=0)
            if change > 1e4 * clear and size > least and not grown:  # a size from far away
                size = least
                continue
            if change > clear or size > 1e3 * max(abs(value), 1):
                self._steps[name] = size if change > clear else 1e-13
                return model, moved[position] - value
            size, grown = size * 30, True

    def _weights(self, block: Choices) -> Floats:
        sizes = block.chosen.sizes
        return sizes.astype(float) ** (-0.7 if self._per_post else 0)
