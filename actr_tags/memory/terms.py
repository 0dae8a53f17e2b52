"""Terms that read usage traces: the base class, and plain frequency and recency."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.requests import EVERYONE, OWN, Clock, Population, Requests
from actr_tags.memory.traces import Traces


@attrs.frozen(kw_only=True, repr=False)
class Term(Expression):
    """A part of the activation that depends on a chunk's past uses.

    A subclass defines `__call__`, from `Traces` to a value per candidate.

    Args:
        of: Whose uses: `"own"`, `"everyone"`, or in a replay `"resource"`.
        clock: Whether lags are in `"seconds"`, or in `"events"` of that memory (the latest is 1).
        offset: Added to every lag.
        min_lag: The shortest lag. ACT-R fixes it at 0.05 s.
    """

    of: str = OWN
    clock: Clock = choice("seconds", "events")
    offset: float = parameter(0.0, low=0)
    min_lag: float = parameter(0.05, low=1e-9)

    unused: ClassVar[float] = -math.inf
    """The value for a chunk that has no use in this memory. A bonus or a penalty sets it to 0."""

    @abstractmethod
    def __call__(self, traces: Traces) -> Floats:
        """The value of each candidate."""

    def scores(self, requests: Requests) -> Scores:
        uses = requests.uses(self.of, timed=True)
        traces = Traces(uses, self.clock, self.offset, self.min_lag)
        return Scores(uses.candidates, self(traces), self.unused)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, timed=True)


@attrs.frozen(repr=False)
class Recency(Term):
    """-ln(t), where t is the lag of the latest use: the most recent chunk wins.

    On the event clock, the chunks of one episode keep their order, the first being the strongest:
    place p adds p / (p + 1) to the lag. That is MR_u of Kowald (2017), chapter 5.
    """

    def __call__(self, traces: Traces) -> Floats:
        place = traces.place if self.clock == "events" else 0
        return -np.log(traces.newest + place / (place + 1))


@attrs.frozen(repr=False)
class Frequency(Expression):
    """n, the number of uses in the memory `of`. It reads running counts, and no traces."""

    of: str = OWN

    def scores(self, requests: Requests) -> Scores:
        uses = requests.uses(self.of, timed=False)
        return Scores(uses.candidates, uses.count.astype(float), 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, timed=False)

    def for_best(self, best: int) -> Expression:
        return _MostFrequent(best) if self.of == EVERYONE else self


@attrs.frozen(repr=False)
class _MostFrequent(Expression):
    """Everyone's frequency, without the chunks that cannot be among the `best`."""

    best: int

    def scores(self, requests: Requests) -> Scores:
        uses = requests.most_used(self.best)
        return Scores(uses.candidates, uses.count.astype(float), 0.0)

    def load(self, requests: Population) -> float:
        return 1000.0
