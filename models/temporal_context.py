"""A drifting context cues the tags that were used in one like it: Howard and Kahana (2002)."""

import attrs
import numpy as np

import actr_tags as at


@attrs.frozen
class ContextMatch(at.Term):
    """ln(1 + 100 * sum_p c_p . c_now), where c_p = (1 - drift) * c_(p-1) + drift * (p's tags)."""

    drift: float = at.parameter(0.3, low=0.01, high=1)
    unused = 0.0

    def __call__(self, traces: at.Traces) -> at.Floats:
        posts, drift = traces.posts(30), self.drift
        now = posts.total(drift * (1 - drift) ** (posts.ago - 1) / posts.size)
        inputs = posts.of_tags(now) / posts.size
        match = posts.carry(lambda context, new: (1 - drift) * context + drift * new, inputs)
        return np.log1p(100 * posts.total(match))


model = at.BaseLevel(offset=1) + 0.5 * ContextMatch()
