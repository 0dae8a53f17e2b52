"""The base class of terms that read usage traces."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import attrs

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.requests import FOLLOWEES, OWN, Clock, Population, Requests
from actr_tags.memory.terms.top_k import TopK
from actr_tags.memory.traces import Traces
from actr_tags.memory.user_code_errors import call


@attrs.frozen(kw_only=True, repr=False)
class Term(Expression):
    """A part of the activation that depends on a chunk's past uses.

    A subclass defines `__call__`, from `Traces` to a value per candidate.

    Args:
        of: Whose uses to read: `"own"`, `"everyone"`, or in a replay `"resource"` or `"followees"`.
        clock: Whether lags are in `"seconds"`, or in `"events"` of that memory (the latest is 1).
        offset: Added to every lag.
        min_lag: The shortest lag. ACT-R fixes it at 0.05 s.
        window: How many of that memory's latest posts count. None reads them all.
    """

    of: str = OWN
    clock: Clock = choice("seconds", "events")
    offset: float = parameter(0.0, low=0, role="auxiliary")
    min_lag: float = parameter(0.05, low=1e-6, free=False)
    window: int | None = parameter(None, low=1, high=10**9, whole=True)

    unused: ClassVar[float] = -math.inf
    """The value for a chunk that has no use in this memory. A bonus or a penalty sets it to 0."""

    @abstractmethod
    def __call__(self, traces: Traces) -> Floats:
        """Return the value of each candidate."""

    @property
    def reads(self) -> int | None:
        """How many uses of a chunk this term reads, or None for all. It only affects speed."""
        return None

    @property
    def sinks(self) -> bool:
        """Whether a chunk's value is known never to rise between its uses."""
        return False

    @property
    def compares(self) -> bool:
        """Whether it may compare candidates. A user's term may, unless it declares `sinks`."""
        return not (self._ours or self._promises_to_sink)

    @property
    def _promises_to_sink(self) -> bool:
        """Whether `sinks` holds. A subclass that overrides `__call__` must declare it again."""
        own = next(vars(x) for x in type(self).__mro__ if {"sinks", "__call__"} & {*vars(x)})
        return "sinks" in own and self.sinks

    @property
    def inputs(self) -> list[Expression]:
        """The expressions in its fields, whose values it reads with `traces.values_of`."""
        return [part for _, part in self._parts() if isinstance(part, Expression)]

    @property
    def memories(self) -> frozenset[str]:
        return frozenset([self.of]).union(*(part.memories for part in self.inputs))

    @property
    def stands_alone(self) -> bool:
        return self.of == OWN and not self.window and all(part.stands_alone for part in self.inputs)

    def terms(self) -> Iterator[Expression]:
        yield self
        for part in self.inputs:
            yield from part.terms()

    def for_best(self, best: int) -> Expression:
        listed = self.window or self.of == FOLLOWEES
        prunes = self._promises_to_sink and self.reads and not (listed or self.inputs)
        return TopK(self, True, best) if prunes else self

    def traces(self, requests: Requests) -> Traces:
        uses = (
            requests.recent(self.of, self.window) if self.window else requests.uses(self.of, True)
        )
        return Traces(uses, self.clock, self.offset, self.min_lag, None, requests, self)

    def scores(self, requests: Requests) -> Scores:
        traces = self.traces(requests)
        values = (
            self(traces) if self._ours else call(self, traces, size=len(traces), each="candidate")
        )
        return Scores(traces.candidates, values, self.unused)

    def load(self, requests: Population) -> Floats | float:
        own = 2.0 * min(self.window, 10_000) if self.window else requests.load(self.of, self.reads)
        return own + sum(part.load(requests) for part in self.inputs)
