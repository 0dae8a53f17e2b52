"""The resource recommenders that treat all users alike."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.models.resources.library import Library
from actr_tags.models.resources.model import ResourceModel


@attrs.frozen(repr=False)
class MostPopular(ResourceModel):
    """score(i) = the number of posts on resource i."""

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        posts, sizes = np.bincount(library.resource), _enough(library, users, best)
        leaders = posts.argsort(kind="stable").astype(np.int32)[ranges(library.size - sizes, sizes)]
        yield Scores(Candidates(offsets_of(sizes), leaders), posts[leaders].astype(float), 0.0)


@attrs.frozen(repr=False)
class Random(ResourceModel):
    """Ranks the resources in a uniformly random order. Each user has a separate random stream."""

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        sizes = _enough(library, users, best)
        drawn = [
            np.random.default_rng([seed, user]).choice(library.size, size, replace=False)
            for user, size in zip(users.tolist(), sizes.tolist(), strict=True)
        ]
        candidates = Candidates(offsets_of(sizes), np.concatenate(drawn, dtype=np.int32))
        yield Scores(candidates, np.zeros(len(candidates)), 0.0)


def _enough(library: Library, users: Ints, best: int) -> Ints:
    """Return how many resources surely include `best` that each user does not have."""
    return np.minimum(library.held_by(users).sizes + best, library.size)
