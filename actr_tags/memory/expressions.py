"""Expressions, and what the operators make of them: sums, weights and NumPy's functions.

An expression scores its own candidates, and states the value of every other chunk: minus
infinity for a base level, 0 for a count, and for spreading whatever its rule gives that chunk.
A sum has the candidates of all its parts.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from numbers import Real
from typing import Any, ClassVar

import attrs
import numpy as np

from actr_tags.arrays import Floats, picked
from actr_tags.errors import ModelError, suggest
from actr_tags.memory.algebra import Model, combine, require_model
from actr_tags.memory.candidates import Candidates, Scores, rest_of
from actr_tags.memory.parameters import (
    Found,
    Mechanism,
    Parameter,
    Path,
    parameter,
    replaced,
    snake_case,
)
from actr_tags.memory.requests import EVERYONE, OWN, Population, Requests
from actr_tags.memory.score_arithmetic import added, times, weighed, widened

_STEP = 1e-5


class Expression(Model, Mechanism, ABC):
    """Anything that gives chunks an activation, or a part of one."""

    __slots__ = ()

    walks_log: ClassVar[bool] = False
    """Whether each block of requests costs a walk over much of a shared log."""

    is_elementwise: ClassVar[bool] = False
    """Whether a chunk's value follows from the values that its `parts` give that chunk."""
    kind_of_sum: ClassVar[type[Sum] | None] = None
    """The class of a sum that has this addend, if it is not `Sum`."""

    def __new__(cls, *fields: Any, **named: Any) -> Any:
        """A field for an expression takes any model, and the result is then such a model."""
        given: dict[Any, Any] = {**dict(enumerate(fields)), **named}
        models = {key: x for key, x in given.items() if isinstance(x, Model)}
        if all(isinstance(model, Expression) for model in models.values()):
            return super().__new__(cls)

        def build(*expressions: Expression) -> Expression:
            made = given | dict(zip(models, expressions, strict=True))
            return cls(
                *(made[at] for at in range(len(fields))), **{key: made[key] for key in named}
            )

        return combine(build, *models.values())

    @abstractmethod
    def scores(self, requests: Requests) -> Scores:
        """The candidates of each request, and their values."""

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        """The value of each of these chunks. `known` holds those of expressions that were asked."""
        candidates, values, rest = self.cached_scores(requests)
        if candidates is chunks:
            return values
        places = requests.places(chunks, candidates)
        if not callable(rest):
            return picked(values, places, rest)
        return np.where(places < 0, rest(chunks), picked(values, places, 0))

    def shared_values(
        self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]
    ) -> Floats:
        """`values`, which are computed once however many expressions have this one as a part."""
        try:
            values = known.get(self)
        except TypeError:  # A user's term may have a field that cannot be hashed.
            return self.values(requests, chunks, known)
        if values is None:
            values = known[self] = self.values(requests, chunks, known)
        return values

    def proposals(self, requests: Requests, best: int) -> Scores:
        """Scores that include the `best` chunks of each request, for a shortlist."""
        return self.for_best(best).scores(requests)

    @property
    def cache_size(self) -> int:
        """The results that a fit keeps: of each term as it stands, and with parameters nudged."""
        return sum(part.cache_size for part in self.parts) or 3

    @property
    def steady_parts(self) -> tuple[Expression, ...]:
        """The largest parts whose values can be kept: those that are ours and have no parameter."""
        if self.is_built_in and next(self._walk((), ""), None) is None:
            return (self,)
        parts = self.parts if self.is_elementwise else ()
        return tuple(steady for part in parts for steady in part.steady_parts)

    @property
    def heading(self) -> str:
        """The name of its column in an explanation."""
        kind = snake_case(type(self).__name__)
        if len(self.parts) == 1:
            return f"{kind}({self.parts[0].heading})"
        owner = getattr(self, "of", OWN)
        return kind if owner == OWN else f"{owner}_{kind}"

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

    @property
    def linear_parameters(self) -> tuple[str, ...]:
        """The weights of sums with a shortlist. A fit takes their slopes from `columns`."""
        return tuple(self._weight_places)

    @property
    def _weight_places(self) -> dict[str, list[tuple[Path, int]]]:
        """For each such weight: the sums that it is in, and the number of its addend there."""
        sums = {path for path, _ in self._weighted_sums(())}
        return {
            name: [(path[:-3], int(path[-2])) for path in paths]
            for name, paths in (self._paths() if sums else {}).items()
            if all(path[:-3] in sums and path[-3::2] == ("addends", "weight") for path in paths)
        }

    def _weighted_sums(self, path: Path) -> Iterator[tuple[Path, Any]]:
        for step, part in self._parts() if self.parts else ():
            if isinstance(part, Expression):
                yield from part._weighted_sums((*path, *step))

    def columns(self, requests: Requests) -> Mapping[str, Floats]:
        """The slope of each candidate's value in each of the `linear_parameters`.

        A sum knows its own slopes. Those of the expression around it are central differences, for
        which the sum is not scored again.
        """
        sums = dict(self._weighted_sums(()))
        scores = {path: inner.scores(requests) for path, inner in sums.items()}
        addends = {path: inner.addend_values(requests) for path, inner in sums.items()}

        def moved(places: list[tuple[Path, int]], step: float) -> Floats:
            values = {path: found.values for path, found in scores.items()}
            for path, at in places:
                values[path] = values[path] + step * addends[path][at].astype(float)
            given = {path: Given(scores[path]._replace(values=x)) for path, x in values.items()}
            return replaced(self, given).scores(requests).values

        with np.errstate(invalid="ignore"):
            return {
                name: np.nan_to_num((moved(x, _STEP) - moved(x, -_STEP)) / (2 * _STEP), nan=0)
                for name, x in self._weight_places.items()
            }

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
        """The form in which it is fitted to data that has these memories."""
        return self.with_parts(lambda x: x.suited(memories) if isinstance(x, Expression) else x)

    def for_best(self, best: int) -> Expression:
        """An expression with the same `best` leading candidates, which may leave out the others."""
        return self

    def _applied(self, function: np.ufunc, inputs: Sequence[Any]) -> Expression:
        """What a NumPy function makes of expressions, of which this is one, and numbers."""
        numbers = [x for x in inputs if isinstance(x, Real)]
        if function is np.add and not numbers:
            return summed(inputs)
        if function is np.subtract and not numbers:
            return summed([inputs[0], inputs[1]._weighted(-1)])
        if function is np.negative or (function is np.multiply and numbers):
            return self._weighted(numbers[0] if numbers else -1)  # type: ignore[arg-type]
        return Apply(function.__name__, tuple(inputs))

    def _weighted(self, weight: float) -> Expression:
        return Weighted(self, weight)

    def _edited(self, changes: Mapping[str, Expression | None]) -> Expression:
        """With other terms, or none, under the weights that have these names."""
        known = dict.fromkeys(x for weight in _weights(self) for x in (weight.name, weight.group))
        for name in (name for name in changes if name not in known):
            raise ModelError(
                f"The model has no weight called {name!r}. "
                + (suggest(name, filter(None, known)) if known else "Name one with at.Parameter.")
            )
        if (edited := _edit(self, changes)) is None:
            raise ModelError(f"Without {', '.join(changes)}, the model has no term left.")
        return edited


def _weights(part: Mechanism) -> Iterator[Parameter]:
    if isinstance(part, Weighted) and isinstance(part.weight, Parameter):
        yield part.weight
    for _, inner in part._parts():
        yield from _weights(inner)


def _edit(part: Any, changes: Mapping[str, Expression | None]) -> Any:
    if isinstance(part, Weighted) and isinstance(weight := part.weight, Parameter):
        if (term := changes.get(weight.name)) is not None:
            return attrs.evolve(part, of=term)
        if weight.name in changes or changes.get(weight.group or "", part) is None:
            return None
    if isinstance(part, Sum):
        addends = [x for addend in part.addends if (x := _edit(addend, changes)) is not None]
        return summed(addends) if addends else None
    return part.with_parts(
        lambda inner: Weighted(inner, 0) if (new := _edit(inner, changes)) is None else new
    )


@attrs.frozen(eq=False)
class Given(Expression):
    """Scores that are already known, in the place of the expression that gave them."""

    known: Scores

    def scores(self, requests: Requests) -> Scores:
        return self.known

    cached_scores = scores


class Pointwise(Expression):
    """A term that can score any chunk. Its own candidates are the asker's chunks."""

    __slots__ = ()

    @abstractmethod
    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        """The value of each of these chunks."""

    def scores(self, requests: Requests) -> Scores:
        own = requests.uses(OWN, timed=False).candidates
        return Scores(own, self.of_chunks(requests, own), partial(self.of_chunks, requests))

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return self.of_chunks(requests, chunks)

    def load(self, requests: Population) -> Floats:
        return requests.load(OWN, 0)


def an_expression(owner: object, field: attrs.Attribute[Any], value: object) -> None:
    """An attrs validator for a field that holds an expression."""
    require_expression(type(owner).__name__, value)


def require_expression(owner: str, value: object) -> None:
    if hasattr(value, "train"):
        raise ModelError(
            f"{value} is trained on many users' posts, so it cannot serve a lone Memory. "
            "Use it in evaluate, replay or a Recommender."
        )
    require_model(owner, value)
    if not isinstance(value, Expression):
        raise ModelError(f"{owner} needs a bare expression, such as a model's `activation`.")


def summed(parts: Iterable[Expression]) -> Expression:
    """One flat sum of these expressions."""
    addends = tuple(
        x for part in parts for x in (part.addends if isinstance(part, Sum) else [part])
    )
    kind = next((x.kind_of_sum for x in addends if x.kind_of_sum), Sum)
    return kind(addends) if len(addends) > 1 else addends[0]


@attrs.frozen(repr=False, cache_hash=True)
class Sum(Expression):
    """What `a + b` makes."""

    addends: tuple[Expression, ...]

    is_elementwise = True

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.addends

    @property
    def is_share(self) -> bool:
        return all(part.is_share for part in self.addends)

    def scores(self, requests: Requests) -> Scores:
        return added((part.cached_scores(requests) for part in self.addends), requests)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return reduce(np.add, [x.shared_values(requests, chunks, known) for x in self.addends])

    def with_parts(self, change: Any) -> Any:
        return summed(map(change, self.addends))

    def _weighted(self, weight: float) -> Expression:
        """A weight goes into those of the addends, unless that would add more weights."""
        if isinstance(weight, Parameter) or sum(not _has_weight(x) for x in self.addends) > (
            weight < 0
        ):
            return Weighted(self, weight)
        return summed(addend._weighted(weight) for addend in self.addends)

    def __str__(self) -> str:
        return " + ".join(map(str, self.addends))


@attrs.frozen(repr=False, cache_hash=True)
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


@attrs.frozen(repr=False, cache_hash=True)
class Weighted(Function):
    """What `weight * term` makes."""

    weight: float = parameter(1.0)

    is_elementwise = True

    @property
    def heading(self) -> str:
        return self.weight.name if isinstance(self.weight, Parameter) else self.of.heading

    def scores(self, requests: Requests) -> Scores:
        return weighed(self.of.cached_scores(requests), self.weight)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return times(self.of.shared_values(requests, chunks, known), self.weight)

    def _weighted(self, weight: float) -> Expression:
        if isinstance(weight, Parameter) or not _has_weight(self):
            return Weighted(self, weight)
        return Weighted(self.of, weight * self.weight)

    def _anchor(self, field: str) -> object:
        return id(self.of)

    def __str__(self) -> str:
        return f"{self.weight:g} * {_bracketed(self.of)}"


def _has_weight(expression: Expression) -> bool:
    """Whether it has a weight into which another can be multiplied."""
    return isinstance(expression, Weighted) and not isinstance(expression.weight, Parameter)


def _bracketed(operand: Expression | float) -> str:
    if not isinstance(operand, Expression):
        return f"{operand:g}"
    operand = operand.of if isinstance(operand, Fixed) else operand
    infix = isinstance(operand, Sum) or (isinstance(operand, Apply) and operand.function in _SIGNS)
    return f"({operand})" if infix else str(operand)


@attrs.frozen(repr=False, cache_hash=True)
class Fixed(Function):
    """An expression whose parameters are constants, except for any `Parameter` in it."""

    is_elementwise = True

    @property
    def heading(self) -> str:
        return self.of.heading

    @cached_property
    def steady_parts(self) -> tuple[Expression, ...]:
        return Expression.steady_parts.fget(self)  # type: ignore[attr-defined]

    @property
    def is_share(self) -> bool:
        return self.of.is_share

    def scores(self, requests: Requests) -> Scores:
        return self.of.cached_scores(requests)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return self.of.shared_values(requests, chunks, known)

    def proposals(self, requests: Requests, best: int) -> Scores:
        return self.of.proposals(requests, best)

    def _walk(self, path: Path, holder: str) -> Iterator[Found]:
        return (found for found in Mechanism._walk(self, path, holder) if not found.label)

    def __str__(self) -> str:
        return str(self.of)


_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}


@attrs.frozen(repr=False, cache_hash=True)
class Apply(Expression):
    """One of NumPy's elementwise functions, by its name, of expressions and numbers.

    It has the candidates of all its operands. A chunk that an operand bars stays barred, unless
    the function gives it a finite value, as `exp` does. 0 / 0 is 0, and a comparison is 1 or 0.
    """

    function: str = attrs.field()
    operands: tuple[Expression | float, ...]

    is_elementwise = True

    @function.validator
    def _check_function(self, field: object, name: str) -> None:
        found = vars(np).get(name)
        if not (isinstance(found, np.ufunc) and found.nout == 1 and found.signature is None):
            raise ModelError(f"{name!r} is none of NumPy's elementwise functions.")

    @cached_property
    def parts(self) -> tuple[Expression, ...]:
        return tuple(x for x in self.operands if isinstance(x, Expression))

    @cached_property
    def _call(self) -> tuple[np.ufunc, tuple[Any, ...], tuple[Any, ...]]:
        """The function, and any number that comes before or after the expressions."""
        ends = self.operands[0], self.operands[-1]
        before, after = (() if isinstance(x, Expression) else (x,) for x in ends)
        return getattr(np, self.function), before, after

    @property
    def heading(self) -> str:
        return f"{self.function}({', '.join(part.heading for part in self.parts)})"

    @np.errstate(all="ignore")
    def scores(self, requests: Requests) -> Scores:
        parts = [part.cached_scores(requests) for part in self.parts]
        candidates, columns = parts[0].candidates, [part.values for part in parts]
        if parts[-1].candidates is not candidates:  # No function has more than two operands.
            candidates, *places = requests.unite(candidates, parts[-1].candidates)
            columns = [
                widened(x.values, at, x.rest, candidates)
                for x, at in zip(parts, places, strict=True)
            ]

        @np.errstate(all="ignore")
        def rest(chunks: Candidates) -> Floats:
            return self._of([rest_of(part.rest, chunks) for part in parts], strict=False)

        if any(callable(part.rest) for part in parts):
            return Scores(candidates, self._of(columns), rest)
        constant = self._of([np.array([part.rest]) for part in parts], strict=False).item()
        return Scores(candidates, self._of(columns), constant)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return self._of([part.shared_values(requests, chunks, known) for part in self.parts])

    def _of(self, columns: Sequence[Floats], strict: bool = True) -> Floats:
        """Where the function is undefined, a chunk that is no candidate is barred."""
        function, before, after = self._call
        result = function(*(inputs := (*before, *columns, *after))).astype(float, copy=False)
        if not len(result) or result.item(result.argmax()) < math.inf:  # argmax finds a NaN too.
            return result
        if self.function == "divide":
            result[(inputs[0] == 0) & (inputs[1] == 0)] = 0
        undefined = ~(result < math.inf)
        barred = reduce(np.logical_or, [column == -math.inf for column in columns])
        if strict and len(bad := np.flatnonzero(undefined & ~barred)):
            given = " and ".join(f"{column[bad[0]]:g}" for column in columns)
            raise ModelError(f"{self} is undefined or infinite for a tag, where it gets {given}.")
        return np.where(undefined, -math.inf, result)

    def _label(self) -> str | None:
        return self.parts[0]._label()

    def __str__(self) -> str:
        if self.function in _SIGNS:
            return f" {_SIGNS[self.function]} ".join(map(_bracketed, self.operands))
        return f"{self.function}({', '.join(map(str, self.operands))})"


fixed: Callable[[Model], Any] = Fixed  # type: ignore[assignment]
