"""A new term: a tag that came back on many occasions is a habit, and one long burst is not."""

import attrs
import numpy as np

import actr_tags as at


@attrs.frozen
class Sessions(at.Term):
    """ln(the number of sessions with a use), where a pause of `pause` seconds ends a session."""

    pause: float = at.parameter(3600.0, low=0, free=False)  # a fit cannot climb a step

    def __call__(self, traces: at.Traces) -> at.Floats:
        return np.log(traces.sum(traces.gaps > self.pause))


model = at.BaseLevel(offset=1) + 0.5 * Sessions()
