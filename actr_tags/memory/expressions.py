"""The algebra of activation: sums, weights, mixtures, `log`, `share` and `softmax`.

An expression scores its own candidates, and states the value of every other chunk: minus
infinity for a base level, 0 for a count, and for spreading whatever its rule gives that chunk.
A sum has the candidates of all its parts.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, ClassVar

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Rest, Scores, rest_of
from actr_tags.memory.parameters import Found, Mechanism, Path, parameter
from actr_tags.memory.requests import EVERYONE, OWN, Population, Requests


class Expression(Mechanism, ABC):
    """Anything that gives chunks an activation, or a part of one."""

    __slots__ = ()
    __array_ufunc__ = None  # so that a NumPy number times an expression reaches __rmul__

    linear_parameters: ClassVar[tuple[str, ...]] = ()
    """Parameters that each weigh one of the `columns`, which saves a fit from nudging them."""
    walks_log: ClassVar[bool] = False
    """Whether each block of requests costs a walk over much of a shared log."""

    @abstractmethod
    def scores(self, requests: Requests) -> Scores:
        """The candidates of each request, and their values."""

    def cached_scores(self, requests: Requests) -> Scores:
        """`scores`, which a fit does not recompute for terms whose parameters have not moved."""
        if requests.cache_size and not self.parts:
            return requests.cached(self, lambda: self.scores(requests))
        return self.scores(requests)

    @property
    def parts(self) -> tuple[Expression, ...]:
        """The expressions that this one is made of."""
        return ()

    @property
    def compares(self) -> bool:
        """Whether a candidate's value depends on which others there are, as a share does."""
        return any(part.compares for part in self.parts)

    @property
    def is_share(self) -> bool:
        """Whether its values are shares of 1, rather than on the scale of activation."""
        return False

    @property
    def memories(self) -> frozenset[str]:
        """The memories that it reads. One that does not say may read any, as `EVERYONE` does."""
        if self.parts:
            return frozenset().union(*(part.memories for part in self.parts))
        return frozenset([getattr(self, "of", EVERYONE)])

    @property
    def stands_alone(self) -> bool:
        """Whether it reads the asker's own memory only."""
        return (
            all(part.stands_alone for part in self.parts)
            if self.parts
            else getattr(self, "of", OWN) == OWN and not getattr(self, "window", None)
        )

    def columns(self, requests: Requests) -> Mapping[str, Floats]:
        """The values that the `linear_parameters` weigh."""
        return {}

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        """For a term that is itself a sum: the addends that an explanation shows."""
        return {}

    def terms(self) -> Iterator[Expression]:
        """The expressions at the bottom of this one."""
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.terms()

    def load(self, requests: Population) -> Floats | float:
        """Roughly how many numbers each request needs, which sets the size of a block."""
        return sum(part.load(requests) for part in self.parts)

    def suited(self, memories: Collection[str]) -> Expression:
        """Itself or, if it adapts before it is fitted, a form for data with these memories."""
        return self

    def for_best(self, best: int) -> Expression:
        """An expression with the same `best` leading candidates, which may leave out the others."""
        return self

    def __add__(self, other: Expression) -> Expression:
        require_expression("A sum", other)
        return Sum((*_addends(self), *_addends(other)))

    def __mul__(self, weight: float) -> Expression:
        return Weighted(self, weight) if isinstance(weight, Real) else NotImplemented

    __rmul__ = __mul__

    def __neg__(self) -> Expression:
        return -1 * self

    def __sub__(self, other: Expression) -> Expression:
        return self + -other


def an_expression(owner: object, field: attrs.Attribute[Any], value: object) -> None:
    """An attrs validator for a field that holds an expression."""
    require_expression(type(owner).__name__, value)


def require_expression(owner: str, value: object) -> None:
    if hasattr(value, "train"):
        raise ModelError(
            f"{value} is trained on many users' posts, so it cannot be a term or serve a lone "
            "Memory. Use it in evaluate, replay or a Recommender."
        )
    if not isinstance(value, Expression):
        hint = "at.BaseLevel(), at.Spreading(rule) or at.Constant(number)"
        if isinstance(value, Mechanism | type) and hasattr(value, "used_in"):
            kind = value if isinstance(value, type) else type(value)
            hint = f"at.{value.used_in}({kind.__name__}())"
        elif isinstance(value, type):
            hint = f"{value.__name__}(), with the brackets"
        elif isinstance(value, str):
            hint = f"at.model({value!r})"
        got = repr(value) if len(repr(value)) < 60 else f"a {type(value).__name__}"
        raise ModelError(f"{owner} needs a term such as {hint}, but got {got}.")


@attrs.frozen(repr=False)
class Sum(Expression):
    """What `a + b` makes."""

    addends: tuple[Expression, ...]

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.addends

    @property
    def is_share(self) -> bool:
        return all(part.is_share for part in self.addends)

    def scores(self, requests: Requests) -> Scores:
        return _add((part.cached_scores(requests) for part in self.addends), requests)

    def __str__(self) -> str:
        return " + ".join(map(str, self.addends))


@attrs.frozen(repr=False)
class Function(Expression):
    """An expression that transforms the scores of another."""

    of: Expression = attrs.field(validator=an_expression)

    @property
    def parts(self) -> tuple[Expression, ...]:
        return (self.of,)

    def _label(self) -> str | None:
        return self.of._label()

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()}({self.of})"


@attrs.frozen(repr=False)
class Weighted(Function):
    """What `weight * term` makes."""

    weight: float = parameter(1.0)

    def scores(self, requests: Requests) -> Scores:
        return _weigh(self.of.cached_scores(requests), self.weight)

    def __str__(self) -> str:
        return f"{self.weight:g} * " + (
            f"({self.of})" if isinstance(self.of, Sum) else str(self.of)
        )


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
        return _add(
            (_weigh(part.cached_scores(requests), weight) for part, weight in weighted), requests
        )


@attrs.frozen(repr=False)
class OfStrengths(Function):
    """A function of values that are at least 0. A fit keeps the weights of their parts so."""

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


@attrs.frozen(repr=False)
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


log, share, softmax = Log, Share, Softmax


def ln(values: Floats) -> Floats:
    """The natural logarithm, with minus infinity for 0 and no warning."""
    if not len(values) or values[values.argmin()] > 0:  # quicker than errstate on few values
        return np.log(values)
    with np.errstate(divide="ignore"):
        return np.log(values)


def _weights_in(expression: Mechanism, path: Path) -> Iterator[Path]:
    """The weights whose sign the value of a sum depends on, unless they already subtract."""
    if isinstance(expression, Weighted) and expression.weight >= 0:
        yield (*path, "weight")
    if isinstance(expression, Sum | Mix):
        for step, part in expression._parts():
            yield from _weights_in(part, (*path, *step))


def _addends(expression: Expression) -> tuple[Expression, ...]:
    return expression.addends if isinstance(expression, Sum) else (expression,)


def _add(addends: Iterable[Scores], requests: Requests) -> Scores:
    remaining = iter(addends)
    candidates, values, rest = next(remaining)
    for other in remaining:
        if other.candidates is candidates:
            values = values + other.values
        else:
            candidates, mine, theirs = requests.unite(candidates, other.candidates)
            values = _widened(values, mine, rest, candidates)
            values += _widened(other.values, theirs, other.rest, candidates)
        rest = _added(rest, other.rest)
    return Scores(candidates, values, rest)


def _widened(values: Floats, places: Ints, rest: Rest, union: Candidates) -> Floats:
    """A value for each chunk of a union, in which a part's own candidates have these places."""
    widened = rest_of(rest if len(places) < len(union) else 0.0, union)
    widened[places] = values
    return widened


def _added(first: Rest, second: Rest) -> Rest:
    if callable(first) or callable(second):
        return lambda chunks: rest_of(first, chunks) + rest_of(second, chunks)
    return first + second


def _weigh(scores: Scores, weight: float) -> Scores:
    candidates, values, rest = scores
    if weight == 0:  # it removes the term
        return Scores(candidates, np.zeros(len(values)), 0.0)
    if callable(rest):
        return Scores(candidates, _times(values, weight), lambda x: _times(rest(x), weight))
    return Scores(candidates, _times(values, weight), float(_times(rest, weight)))


def _times(values: Any, weight: float) -> Any:
    """Multiply by a weight. Under a negative one, what cannot be retrieved stays so."""
    return weight * values if weight > 0 else np.where(values > -np.inf, weight * values, -np.inf)


def shares(scores: Scores) -> Scores:
    """Values as shares of their request's total."""
    totals = scores.candidates.across(np.add, scores.values)
    return Scores(scores.candidates, scores.values / np.maximum(totals, 5e-324), 0.0)


def _not_negative(function: Function, scores: Scores) -> Scores:
    _, values, rest = scores
    if (not callable(rest) and rest < 0) or (len(values) and values[values.argmin()] < 0):
        raise ModelError(
            f"{function} needs values of at least 0, but {function.of} can be negative. "
            "An activation is already a logarithm: at.softmax() turns it into shares."
        )
    return scores
