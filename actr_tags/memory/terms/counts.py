"""Terms that need no lags: counts of uses, and constants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats, locate
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.chunks import Stated, stated
from actr_tags.memory.expressions import Expression, Pointwise
from actr_tags.memory.parameters import parameter
from actr_tags.memory.requests import FOLLOWEES, OWN, Population, Requests
from actr_tags.memory.terms.stated_index import StatedIndex
from actr_tags.memory.terms.top_k import TopK


@attrs.frozen(repr=False)
class Frequency(Expression):
    """The number of uses in the memory `of`. It reads running counts rather than traces."""

    of: str = OWN

    reads = 0

    def scores(self, requests: Requests) -> Scores:
        uses = requests.uses(self.of, timed=False)
        return Scores(uses.candidates, uses.mass, 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, 0)

    def for_best(self, best: int) -> Expression:
        return TopK(self, False, best) if self._ours and self.of != FOLLOWEES else self


@attrs.frozen(repr=False)
class Unseen(Expression):
    """Bars the chunks of the memory `of` from a sum: they get minus infinity, and others get 0."""

    of: str

    def scores(self, requests: Requests) -> Scores:
        candidates = requests.uses(self.of, timed=False).candidates
        return Scores(candidates, np.full(len(candidates), -np.inf), 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, 0)


def _by_chunk(levels: Mapping[Any, float] | Iterable[tuple[Any, float]]) -> Stated:
    return stated(levels.items() if isinstance(levels, Mapping) else levels, chunks=1)


@attrs.frozen(repr=False)
class Constant(Pointwise):
    """A constant activation, beta, for each chunk that has no value of its own in `levels`.

    Alone, it is ACT-R with base-level learning off. Added to a base level, it is `:blc`.

    Args:
        constant: beta.
        levels: A mapping from chunks to values, or pairs of them.
    """

    constant: float = parameter(0.0, free=False)
    levels: Stated = attrs.field(default=Stated(), converter=_by_chunk)

    memories = frozenset([OWN])

    def scores(self, requests: Requests) -> Scores:
        scores = Pointwise.scores(self, requests)
        return scores if self.levels else scores._replace(rest=self.constant)

    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        levels = self._table.about(requests, chunks.chunk)
        ids = np.array([requests.id_of(chunk) for chunk, _ in levels], np.int64)
        values = np.array([*(value for _, value in levels), self.constant], float)
        return values[locate(ids, chunks.chunk)]

    @cached_property
    def _table(self) -> StatedIndex:
        return StatedIndex(self.levels)
