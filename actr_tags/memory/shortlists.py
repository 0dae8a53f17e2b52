"""Sums of many terms that score only a shortlist of candidates."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Expression, Function, Sum, Weighted
from actr_tags.memory.parameters import Found, Parameter, Path
from actr_tags.memory.requests import OWN, Population, Requests
from actr_tags.memory.score_arithmetic import times
from actr_tags.phrases import counted

_LOAD_PER_CANDIDATE = 5
_MOST_SHOWN = 12


class _Gathered(NamedTuple):
    """What a block of requests keeps, since it depends on no parameter."""

    candidates: Candidates
    rows: Any
    """The values of each term that has no parameter."""
    barred: Floats | None
    """Minus infinity where one of those terms is, and otherwise 0."""
    known: dict[Expression, Floats]
    """The values of the parts without parameters within the other terms."""


@attrs.frozen(repr=False)
class ShortlistSum(Sum):
    """A sum with a `Shortlist` among its addends. It is linear in the weights of the others."""

    compares = True
    is_elementwise = False
    heading = "sum"

    @cached_property
    def _terms(self) -> dict[int, tuple[Expression, float]]:
        """Each term that is scored and its weight, by the number of its addend."""
        return {
            at: (x.of, x.weight) if isinstance(x, Weighted) else (x, 1.0)
            for at, x in enumerate(self.addends)
            if not isinstance(x, Shortlist | IfPresent)
        }

    @cached_property
    def _plan(self) -> _Plan:
        lists = tuple(x for x in self.addends if isinstance(x, Shortlist))
        parts = {at: term.steady_parts for at, (term, _) in self._terms.items()}
        steady = {at: x for at, (x, _) in self._terms.items() if parts[at] and parts[at][0] is x}
        shared = dict.fromkeys(x for at, of in parts.items() if at not in steady for x in of)
        return _Plan(lists, tuple(steady), tuple(steady.values()), tuple(shared))

    @cached_property
    def _varying(self) -> list[int]:
        return [at for at in self._terms if at not in self._plan.places]

    @cached_property
    def _steady_weights(self) -> tuple[float, ...]:
        return tuple(float(self._terms[at][1]) for at in self._plan.places)

    @cached_property
    def _weight_places(self) -> dict[str, list[tuple[Path, int]]]:
        return Expression._weight_places.fget(self)  # type: ignore[attr-defined]

    def _weighted_sums(self, path: Path) -> Iterator[tuple[Path, Any]]:
        yield path, self

    @cached_property
    def cache_size(self) -> int:
        leaves = {id(x) for at in self._varying for x in self._terms[at][0].terms() if x.parameters}
        return 2 + 2 * (len(self._varying) + len(leaves))

    @np.errstate(all="ignore")
    def scores(self, requests: Requests) -> Scores:
        gathered, weights = self._gather(requests), self._steady_weights
        values = requests.cached(
            (self._plan, weights), lambda: np.einsum("i,ij->j", weights, gathered.rows, dtype=float)
        )
        for at, column in self._varying_columns(requests, gathered).items():
            values = values + times(column, self._terms[at][1])
        if gathered.barred is not None:
            values = values + gathered.barred
        return Scores(gathered.candidates, values, -math.inf)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return Expression.values(self, requests, chunks, known)

    def columns(self, requests: Requests) -> Mapping[str, Floats]:
        values = self.addend_values(requests)
        return {
            name: reduce(np.add, (values[at] for _, at in places))
            for name, places in self._weight_places.items()
        }

    def addend_values(self, requests: Requests) -> dict[int, Floats]:
        """The values that each addend's weight multiplies, with 0 for a barred candidate."""
        columns = self._columns(requests)
        for at in self._varying:
            if not math.isfinite(columns[at].sum()):
                columns[at] = np.where(columns[at] > -np.inf, columns[at], 0)
        return columns

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        totals, columns = defaultdict[str, Any](float), self._columns(request)
        for at, (term, weight) in self._terms.items():
            name = (weight.group or weight.name) if isinstance(weight, Parameter) else term.heading
            totals[name] += times(columns[at].astype(float), weight)
        return totals

    def evidence(self, requests: Population) -> list[Floats]:
        """The values from which the terms are computed, for each candidate."""
        candidates = self._gather(requests).candidates
        known = requests.gathered.setdefault(candidates, {})
        sources = dict.fromkeys(x for term, _ in self._terms.values() for x in _sources(term))
        return [source.shared_values(requests, candidates, known) for source in sources]

    def load(self, requests: Population) -> Floats | float:
        # The terms read the same few memories, so the largest load stands for them all.
        loads = [term.load(requests) for term in self._distinct_terms]
        listed = sum(shortlist.size for shortlist in self._plan.shortlists)
        return reduce(np.maximum, loads) + _LOAD_PER_CANDIDATE * listed

    @cached_property
    def _distinct_terms(self) -> list[Expression]:
        kinds = {
            (type(x), getattr(x, "of", None), getattr(x, "window", 0)): x for x in self.terms()
        }
        return list(kinds.values())

    def _gather(self, requests: Requests) -> _Gathered:
        if not isinstance(requests, Population):
            raise ModelError(
                "A lone Memory scores all of its chunks, so its model can have no Shortlist. Use "
                "this model in a replay, in at.evaluate, or in at.Recommender."
            )
        if (gathered := requests.gathered.get(self._plan)) is None:
            # A fit keeps many blocks, so what is read on the way is read in a copy of the block.
            reading = requests.part(slice(None)) if requests.cache_size else requests
            gathered = requests.gathered[self._plan] = self._plan.gather(reading)
        return gathered

    def _varying_columns(self, requests: Requests, gathered: _Gathered) -> dict[int, Floats]:
        chunks, known, columns = gathered.candidates, dict(gathered.known), {}
        for at in self._varying:
            term = self._terms[at][0]
            columns[at] = requests.cached(
                (term, chunks),
                lambda term=term: term.values(requests, chunks, known),  # type: ignore[misc]
            )
        return columns

    @np.errstate(all="ignore")
    def _columns(self, requests: Requests) -> dict[int, Floats]:
        gathered = self._gather(requests)
        steady = dict(zip(self._plan.places, gathered.rows, strict=True))
        return steady | self._varying_columns(requests, gathered)

    def _weighted(self, weight: float) -> Expression:
        return Weighted(self, weight)

    def __str__(self) -> str:
        def kind(addend: Expression) -> str:
            if isinstance(addend, Weighted) and isinstance(addend.weight, Parameter):
                return "named term"
            return "shortlist" if isinstance(addend, Shortlist) else ""

        addends = [x for x in self.addends if not isinstance(x, IfPresent)]
        if len(addends) <= _MOST_SHOWN:
            return " + ".join(map(str, addends))
        counts = (counted(n, name) for name, n in Counter(map(kind, addends)).items() if name)
        return " + ".join([*counts, *(str(x) for x in addends if not kind(x))])


@attrs.frozen(cache_hash=True)
class _Plan:
    """The parts of a sum that no parameter changes. Equal plans share what they gather."""

    shortlists: tuple[Shortlist, ...] = attrs.field(hash=False)
    places: tuple[int, ...]
    steady: tuple[Expression, ...]
    shared: tuple[Expression, ...]

    @np.errstate(all="ignore")
    def gather(self, requests: Population) -> _Gathered:
        lists = (shortlist.scores(requests).candidates for shortlist in self.shortlists)
        chunks = reduce(lambda first, second: requests.unite(first, second)[0], lists)
        known = requests.gathered.setdefault(chunks, {})
        rows, barred = np.empty((len(self.steady), len(chunks)), np.float32), None
        for row, term in zip(rows, self.steady, strict=True):
            row[:] = term.values(requests, chunks, known)
        if not math.isfinite(rows.sum()):
            barred = np.where((rows == -np.inf).any(axis=0), -np.inf, 0)
            rows[rows == -np.inf] = 0
        shared = {part: part.shared_values(requests, chunks, known) for part in self.shared}
        return _Gathered(chunks, rows, barred, shared)


@attrs.frozen(repr=False)
class Shortlist(Function):
    """Adding this to a sum makes the `size` best chunks by `of` its candidates.

    A sum that has shortlists scores the chunks that are on any of them, and no others. That bounds
    the cost of a request, however many terms the sum has. A fit leaves a shortlist as it is.
    """

    size: int = attrs.field(default=50)

    compares = True
    stands_alone = False
    kind_of_sum = ShortlistSum

    @size.validator
    def _check_size(self, field: object, size: object) -> None:
        if not isinstance(size, int) or size < 1:
            raise ModelError(f"A Shortlist's size must be a whole number from 1, but got {size!r}.")

    def scores(self, requests: Requests) -> Scores:
        if not isinstance(requests, Population):
            return ShortlistSum((self,)).scores(requests)
        best = requests.best(self.of.proposals(requests, self.size), self.size).candidates
        return Scores(best, np.zeros(len(best)), -math.inf)

    def _walk(self, path: Path, holder: str) -> Iterator[Found]:
        return iter(())

    def __str__(self) -> str:
        return f"Shortlist({self.of}, {self.size})"


@attrs.frozen(repr=False)
class IfPresent(Function):
    """Terms that join a sum when it is fitted to data that has the memory `needs`.

    Until then they add nothing. `needs` is `"text"` or `"followees"`.
    """

    needs: str = attrs.field(default="text", validator=attrs.validators.in_(["text", "followees"]))

    parts = ()
    memories = frozenset([OWN])
    stands_alone = True

    def scores(self, requests: Requests) -> Scores:
        candidates = requests.uses(OWN, timed=False).candidates
        return Scores(candidates, np.zeros(len(candidates)), 0.0)

    def suited(self, memories: Collection[str]) -> Expression:
        return self.of.suited(memories) if self.needs in memories else self

    def _walk(self, path: Path, holder: str) -> Iterator[Found]:
        return iter(())


def _sources(term: Expression) -> Iterator[Expression]:
    if not term.is_elementwise:
        yield term
    for part in term.parts if term.is_elementwise else ():
        yield from _sources(part)
