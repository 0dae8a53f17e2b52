"""Rivals of ACT-R's base level, as compared by Anderson, Betts, Byrne, Schooler and Stanley (2023),
The environmental basis of memory, Psychological Review 130. Each gives a log strength.
"""

from __future__ import annotations

import math

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.parameters import parameter
from actr_tags.memory.terms.decay import PowerLaw
from actr_tags.memory.terms.term import Term
from actr_tags.memory.traces import Traces


@attrs.frozen(repr=False)
class GPE(Term):
    """c ln(n) - d ln(t), for n uses of which the latest has the lag t.

    The General Performance Equation. The defaults are the 2023 fit, whose clock counted texts.

    Args:
        practice: c.
        decay: d.
    """

    practice: float = parameter(0.575, low=0)
    decay: float = parameter(0.608, low=0, role="main")

    reads = 1
    sinks = True

    def __call__(self, traces: Traces) -> Floats:
        return self.practice * np.log(traces.count) - self.decay * np.log(traces.newest)


@attrs.frozen(repr=False)
class PPE(Term):
    """c ln(n) - d ln(T): the Predictive Performance Equation. The defaults are only examples.

    T = sum(t_j ** (1 - x)) / sum(t_j ** -x) is a mean lag that favours recent uses.
    d = b + m * mean(1 / ln(gap + e)) over the gaps between uses, so massed practice fades faster.

    Args:
        practice: c.
        recency: x.
        intercept: b.
        scale: m.
    """

    practice: float = parameter(0.1, low=0)
    recency: float = parameter(0.6, low=0, high=20)
    intercept: float = parameter(0.04, low=0)
    scale: float = parameter(0.08, low=0)

    def __call__(self, traces: Traces) -> Floats:
        weight = PowerLaw(self.recency)
        elapsed = traces.decayed(lambda lags: lags * weight(lags)) / traces.decayed(weight)
        decay = self.intercept + self.scale * traces.cached(_massing)
        return self.practice * np.log(traces.count) - decay * np.log(elapsed)


def _massing(traces: Traces) -> Floats:
    return traces.sum(1 / np.log(traces.gaps + math.e)) / np.maximum(traces.count - 1, 1)


@attrs.frozen(repr=False)
class AMPE(Term):
    """ln(a n / M) - (b / M) ln(T): the AMPE model of the 2023 paper.

    T = 1 + the harmonic mean of the lags together with a prior lag tP.
    M = (G + gP) / 2, where G = 1 + the time from the first use to the latest.
    The defaults are the 2023 fit, whose clock counted texts.

    Args:
        desirability: a.
        decay: b.
        prior_lag: tP.
        prior_span: gP.
    """

    desirability: float = parameter(214.0, above=0, free=False)
    decay: float = parameter(1401.0, low=0, role="main")
    prior_lag: float = parameter(15.18, above=0)
    prior_span: float = parameter(1565.0, low=0)

    def __call__(self, traces: Traces) -> Floats:
        count = traces.count
        currency = 1 + (count + 1) / (traces.decayed(np.reciprocal) + 1 / self.prior_lag)
        span = (traces.oldest - traces.newest + 1 + self.prior_span) / 2
        return np.log(self.desirability * count / span) - self.decay / span * np.log(currency)
