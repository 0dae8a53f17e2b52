"""Who has which resources, under which tags."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from actr_tags.arrays import Ints
from actr_tags.data.posts import Posts, encode
from actr_tags.memory.candidates import Candidates

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Library:
    """Training posts, numbered by first appearance, so that no other post leaves a trace.

    `users` and `resources` lead back to the ids of the data set. One more user, the `newcomer`,
    has nothing, and stands for whoever has no post here.
    """

    def __init__(self, train: Posts, seed: int) -> None:
        self.posts, self.seed = train, seed
        self.user, self.users = _by_appearance(train.user)
        self.resource, self.resources = _by_appearance(train.resource)
        self.newcomer, self.size = len(self.users), len(self.resources)

    @cached_property
    def holdings(self) -> csr_array:
        """Users by resources: 1 where she has a post on it."""
        from scipy.sparse import csr_array

        shape = self.newcomer + 1, self.size
        return csr_array((np.ones(len(self.user)), (self.user, self.resource)), shape).sign()

    def held_by(self, users: Ints) -> Candidates:
        held = self.holdings[users]
        return Candidates(held.indptr.astype(np.int64), held.indices.astype(np.int32))


def _by_appearance(ids: Ints) -> tuple[Ints, Ints]:
    new, old = encode(pl.Series(ids))
    return new, old.to_numpy(writable=True)
