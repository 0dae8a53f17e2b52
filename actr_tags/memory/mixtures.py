"""Between activations and shares: `log`, `share`, `softmax`, and mixtures of shares."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.algebra import Model
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Expression, Function, Sum, Weighted, an_expression
from actr_tags.memory.parameters import (
    Found,
    Mechanism,
    Path,
    parameter,
)
from actr_tags.memory.requests import Requests
from actr_tags.memory.score_arithmetic import added, ln, shares, weighed


@attrs.frozen(repr=False)
class Mix(Expression):
    """beta * first + (1 - beta) * second: the hybrids of Kowald (2017), chapter 6."""

    first: Expression = attrs.field(validator=an_expression)
    second: Expression = attrs.field(validator=an_expression)
    beta: float = parameter(0.5, low=0, high=1)

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.first, self.second

    @property
    def is_share(self) -> bool:
        return self.first.is_share and self.second.is_share

    def scores(self, requests: Requests) -> Scores:
        weighted = zip(self.parts, (self.beta, 1 - self.beta), strict=True)
        return added(
            (weighed(part.cached_scores(requests), weight) for part, weight in weighted), requests
        )


@attrs.frozen(repr=False)
class OfStrengths(Function):
    """A function of non-negative values. A fit keeps the weights of their parts non-negative."""

    def _walk(self, path: Path, holder: str) -> Iterator[Found]:
        weights = set(_weights_in(self.of, (*path, "of")))
        for found in Mechanism._walk(self, path, holder):
            limits = attrs.evolve(found.limits, low=0.0) if found.path in weights else found.limits
            yield found._replace(limits=limits)


@attrs.frozen(repr=False)
class Log(OfStrengths):
    """ln x: from a strength, a count or a probability to the scale of activation."""

    def scores(self, requests: Requests) -> Scores:
        candidates, values, rest = _not_negative(self, self.of.cached_scores(requests))
        if callable(rest):
            return Scores(candidates, ln(values), lambda chunks: self._logs(chunks, rest(chunks)))
        return Scores(candidates, ln(values), math.log(rest) if rest else -math.inf)

    def _logs(self, chunks: Candidates, values: Floats) -> Floats:
        return ln(_not_negative(self, Scores(chunks, values, 0.0)).values)

    def for_best(self, best: int) -> Expression:
        return Log(self.of.for_best(best))


@attrs.frozen(repr=False, cache_hash=True)
class Share(OfStrengths):
    """x / sum(x) over the candidates of a request; 0 where that sum is 0."""

    compares = is_share = True

    def scores(self, requests: Requests) -> Scores:
        return shares(_not_negative(self, self.of.cached_scores(requests)))


@attrs.frozen(repr=False)
class Softmax(Function):
    """exp(x) / sum(exp(x)) over the candidates of a request: from activations to shares."""

    compares = is_share = True

    def scores(self, requests: Requests) -> Scores:
        candidates, values, _ = self.of.cached_scores(requests)
        peak = np.maximum(candidates.across(np.maximum, values), np.finfo(float).min)
        return shares(Scores(candidates, np.exp(values - peak), 0.0))


# Each takes any model, and then gives a model of the same kind.
log: Callable[[Model], Any] = Log  # type: ignore[assignment]
share: Callable[[Model], Any] = Share  # type: ignore[assignment]
softmax: Callable[[Model], Any] = Softmax  # type: ignore[assignment]


def _weights_in(expression: Mechanism, path: Path) -> Iterator[Path]:
    """Find the weights on which the sign of a sum depends, unless they already subtract."""
    if isinstance(expression, Weighted) and expression.weight >= 0:
        yield (*path, "weight")
    if isinstance(expression, Sum | Mix):
        for step, part in expression._parts():
            yield from _weights_in(part, (*path, *step))


def _not_negative(function: Function, scores: Scores) -> Scores:
    _, values, rest = scores
    if (not callable(rest) and rest < 0) or (len(values) and values[values.argmin()] < 0):
        raise ModelError(
            f"{function} needs values of at least 0, but {function.of} can be negative. "
            "An activation is already a logarithm: at.softmax() turns it into shares."
        )
    return scores
