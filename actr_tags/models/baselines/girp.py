"""GIRP and GIRPTM: frequency, weighted by the first and the last use."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.expressions import Expression
from actr_tags.memory.mixtures import Mix, log, share
from actr_tags.memory.parameters import choice
from actr_tags.memory.requests import Clock
from actr_tags.memory.terms.counts import Frequency
from actr_tags.memory.terms.term import Term
from actr_tags.memory.traces import Traces


@attrs.frozen(kw_only=True, repr=False)
class Girp(Term):
    """f * a * b^-a, where f is the tag's share of all uses in the memory.

    a and b are ln(1 + lag) of its first and its last use, with lags in posts.
    Zhang, Tang and Zhang (2012), with the logarithms that Kowald (2017) computed it with.
    """

    clock: Clock = choice("events", "seconds")

    unused = 0.0
    compares = True

    def __call__(self, traces: Traces) -> Floats:
        count, first, last = traces.count, np.log1p(traces.oldest), np.log1p(traces.newest)
        return count / traces.candidates.across(np.add, count) * first * last**-first

    @property
    def reads(self) -> int:
        return 2


TABLE: dict[str, tuple[str, Expression]] = {
    "girp": ("the user's counts, weighted by first and last use", log(Girp())),
    "girptm": ("girp mixed with mp_r", log(Mix(Girp(), share(Frequency(RESOURCE))))),
}
