"""Base-level activation: how often and how lately a chunk was used."""

from __future__ import annotations

import attrs

from actr_tags.arrays import Floats
from actr_tags.memory.decay import Decay, PowerLaw
from actr_tags.memory.expressions import ln
from actr_tags.memory.terms import Term
from actr_tags.memory.traces import Traces


def _as_law(decay: Decay | float) -> Decay:
    return decay if isinstance(decay, Decay) else PowerLaw(decay)


@attrs.frozen(repr=False)
class BaseLevel(Term):
    """B = ln(sum_j decay(t_j)), where t_j is the lag of use j.

    A number d for `decay` stands for ACT-R's power law, t ** -d.
    Anderson and Lebiere (1998), The Atomic Components of Thought, chapter 4.
    """

    decay: Decay = attrs.field(default=PowerLaw(), converter=_as_law)

    def __call__(self, traces: Traces) -> Floats:
        return ln(traces.decayed(self.decay))
