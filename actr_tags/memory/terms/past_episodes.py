"""Terms that read a memory's latest episodes as wholes."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.episodes import episodes_in
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import parameter
from actr_tags.memory.requests import OWN, Population, Requests


@attrs.frozen(repr=False)
class Lately(Expression):
    """How many of the latest `window` posts of the memory `of` hold the tag.

    With `seconds`, only the posts of the last `seconds` seconds count. `Lately(window=1)` is 1 for
    the tags of the agent's previous post.
    """

    of: str = OWN
    window: int = parameter(200, low=1, high=10**9, whole=True)
    seconds: float | None = parameter(None, above=0, free=False)

    @property
    def stands_alone(self) -> bool:
        return self.of == OWN

    def scores(self, requests: Requests) -> Scores:
        posts = episodes_in(requests, self.of, self.window)
        within = (posts.seconds >= 0) & (posts.seconds < (self.seconds or np.inf))
        return Scores(posts.uses.candidates, posts.total(within), 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, self.window)
