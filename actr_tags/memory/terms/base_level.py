"""Base-level activation: how often and how lately a chunk was used."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import parameter
from actr_tags.memory.score_arithmetic import ln
from actr_tags.memory.terms.decay import Decay, PowerLaw
from actr_tags.memory.terms.term import Term
from actr_tags.memory.traces import Earlier, Traces


def _as_law(decay: Decay | float) -> Decay:
    if isinstance(decay, type):
        raise ModelError(f"BaseLevel needs a law such as {decay.__name__}(), with the brackets.")
    if callable(decay) and not isinstance(decay, Decay):
        raise ModelError("BaseLevel needs a number or an at.Decay. Make the function its __call__.")
    return decay if isinstance(decay, Decay) else PowerLaw(decay)


@attrs.frozen(repr=False)
class BaseLevel(Term):
    """B = ln(sum_j decay(t_j)), where t_j is the lag of use j.

    With `keep`, only that many of the newest uses count exactly. The others are taken to be spread
    evenly between the chunk's creation and the oldest kept use, so the cost of a retrieval does not
    grow with the number of uses. That is the hybrid of Petrov (2006), and with `keep=0` it is
    ACT-R's optimized learning: for the power law, B = ln(n / (1 - d)) - d ln(lifetime). Anderson
    and Lebiere (1998), The Atomic Components of Thought.

    Args:
        decay: A `Decay`, or a number d for ACT-R's power law, t ** -d.
        keep: How many of the newest uses count exactly, or None for all of them.
    """

    decay: Decay = attrs.field(default=PowerLaw(), converter=_as_law)
    keep: int | None = parameter(None, low=0, whole=True)

    def __attrs_post_init__(self) -> None:
        if self.keep == 0:  # so that a law that cannot be integrated from 0 is refused at once
            self._law.log_mean(np.array([float(self.offset)]), np.array([self.offset + 1.0]))

    def __call__(self, traces: Traces) -> Floats:
        if self.keep is None:
            return self._exact(traces)
        if self.keep == 0:
            lifetime = traces.oldest
            now = np.full(len(traces), float(self.offset))
            return ln(traces.mass) + self._law.log_mean(now, lifetime)
        kept = traces.latest(self.keep)
        level, dropped = self._exact(kept), traces.mass - kept.mass
        old = np.flatnonzero((dropped > 0) & (traces.count > self.keep))
        tail = np.log(dropped[old]) + self._law.log_mean(kept.oldest[old], traces.oldest[old])
        level[old] = np.logaddexp(level[old], tail)
        return level

    @property
    def reads(self) -> int | None:
        return None if self.keep is None else self.keep + 1

    @property
    def sinks(self) -> bool:
        return self.decay.sinks

    @cached_property
    def _law(self) -> Decay:
        return self.decay.without_underflow()

    def _exact(self, traces: Traces) -> Floats:
        law = self._law
        if type(law).log is Decay.log:
            return ln(traces.decayed(law.strengths))
        return traces.log_sum_exp(traces.weighted(law.log_strengths(traces.lags)))


@attrs.frozen(repr=False)
class Strength(Term):
    """sum_j decay(t_j): the base level before its logarithm, which is 0 for an unused chunk.

    If `unit` is given, the sum is divided by the strength of one use that happened `unit` ago.
    """

    decay: Decay = attrs.field(default=PowerLaw(), converter=_as_law)
    unit: float | None = parameter(None, above=0, free=False)

    unused = 0.0

    def __call__(self, traces: Traces) -> Floats:
        strengths = traces.decayed(self.decay.strengths)
        if self.unit is None:
            return strengths
        return strengths / self.decay.strengths(np.array([self.unit + self.offset]))


@attrs.frozen(repr=False)
class Spacing(Term):
    """B = ln(sum_j t_j ** -d_j), where a use made while the chunk is strong fades faster.

    d_1 = intercept, and d_j = intercept + scale * exp(B at the time of use j, from earlier uses).
    Pavlik and Anderson (2005), Cognitive Science 29, 559-586.
    """

    scale: float = parameter(0.217, low=0)
    intercept: float = parameter(0.177, low=0, high=20)

    def __call__(self, traces: Traces) -> Floats:
        return traces.log_sum_exp(traces.weighted(-self.decays(traces) * np.log(traces.lags)))

    def decays(self, traces: Traces) -> Floats:
        """Return d_j, the decay of each use."""
        return traces.fixed_at_use(self, self.intercept, self._next_decay)

    def _next_decay(self, earlier: Earlier) -> Floats:
        level = earlier.log_sum_exp(-earlier.values * np.log(earlier.lags))
        # Below a lag of 1, decay strengthens a use, and uses that close would feed on each other
        # until they overflowed. They stop at the steepest decay that a power law may have.
        return np.minimum(self.intercept + self.scale * np.exp(np.minimum(level, 100)), 20)


@attrs.frozen(repr=False)
class Inhibition(Term):
    """I = -ln(1 + (t / scale) ** -steepness), where t is the lag of the latest use.

    It briefly suppresses a chunk that was just used. Lebiere and Best (2009), Proceedings of the
    31st Annual Conference of the Cognitive Science Society.
    """

    scale: float = parameter(5.0, above=0)
    steepness: float = parameter(1.0, low=0)

    unused = 0.0
    reads = 1

    def __call__(self, traces: Traces) -> Floats:
        return -np.logaddexp(0, -self.steepness * np.log(traces.newest / self.scale))


@attrs.frozen(repr=False)
class Recency(Term):
    """-ln(t), where t is the lag of the latest use: the most recent chunk wins.

    On the event clock, the chunks of one episode keep their order, the first being the strongest:
    place p adds p / (p + 1) to the lag. That is MR_u of Kowald (2017), chapter 5.
    """

    reads = 1
    sinks = True

    def __call__(self, traces: Traces) -> Floats:
        place = traces.place if self.clock == "events" else 0
        return -np.log(traces.newest + place / (place + 1))
