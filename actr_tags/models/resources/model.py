"""The base class of resource recommenders."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from actr_tags.arrays import Floats, Ints, locate
from actr_tags.data.posts import Posts
from actr_tags.memory.candidates import Scores
from actr_tags.memory.parameters import Mechanism
from actr_tags.memory.population import selecting
from actr_tags.models.resources.library import Library


class ResourceModel(Mechanism, ABC):
    """Ranks the resources that a user does not have yet. A subclass defines `scores`."""

    __slots__ = ()

    @abstractmethod
    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        """Yield the scored resources for consecutive blocks of `users`, in the library's ids.

        They must include the `best` that each user does not have. A tie goes to the one listed
        later.
        """

    def rank(self, train: Posts, users: Ints, now: Floats, best: int, seed: int) -> Ints:
        """Rank resource ids for each of `users` at their time `now`, best first, padded with -1.

        A user's row holds only resources that have a post in `train`, but none by that user.
        """
        ranked = np.full((len(users), best), -1, np.int32)
        if not ranked.size or not len(train):
            return ranked
        library, start = Library(train, seed), 0
        askers = locate(library.users, users)
        askers[askers < 0] = library.newcomer
        for candidates, values, _ in self.scores(library, askers, now, best, seed):
            rows = slice(start, start := start + len(candidates.sizes))
            new = selecting.align(candidates, library.held_by(askers[rows]), library.size) < 0
            found = selecting.top(Scores(candidates.where(new), values[new], 0.0), best, -np.inf)
            ranked[rows] = np.where(found.chunk < 0, -1, library.resources[found.chunk])
        return ranked
