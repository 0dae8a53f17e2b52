"""Ranking by a term without scoring all that a memory holds."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.requests import Population, Requests

_LOAD = 64.0


@attrs.frozen(repr=False)
class TopK(Expression):
    """The `best` candidates of a term under which a chunk never rises between its uses.

    Args:
        term: A term that reads one indexed memory, and a bounded number of each chunk's uses.
        timed: The value of `timed` that the term passes to `Requests.uses`.
    """

    term: Any
    timed: bool
    best: int

    def scores(self, requests: Requests) -> Scores:
        # A lone Memory never ranks this way, and should not have to load numba.
        from actr_tags.memory.population.batch import Batch
        from actr_tags.memory.population.top_k_pruning import Wanted, top_k

        return top_k(Batch.of(requests), Wanted(self.term, self.timed, self.best))

    def load(self, requests: Population) -> Floats:
        return np.minimum(self.term.load(requests), _LOAD)
