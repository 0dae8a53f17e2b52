"""Retrieving a tag suppresses its competitors: Anderson, Bjork and Bjork (1994)."""

import attrs
import numpy as np

import actr_tags as at


@attrs.frozen
class Competition(at.Term):
    """ln(1 + n) for a tag that the previous post left out, and that met its tags n times."""

    unused = 0.0

    def __call__(self, traces: at.Traces) -> at.Floats:
        posts = traces.posts(50)
        retrieved = posts.total(posts.ago == 1)
        together = posts.total(posts.of_tags(retrieved))
        return np.log1p(together) * (retrieved == 0)


model = at.BaseLevel(offset=1) - 0.3 * Competition()
