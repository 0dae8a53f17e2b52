"""The training posts, for models that read them all at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints
from actr_tags.data.posts import encode
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import EVERYONE, OWN


class TrainingPosts(NamedTuple):
    """Training posts, in file order under the last-post protocol and in time order in a replay.

    `user`, `resource` and `tag` count from 0 by first appearance here, so they say nothing of any
    other post. `users`, `resources` and `tags` lead back to the ids that requests use.
    """

    user: Ints
    resource: Ints
    time: Floats
    offsets: Ints
    tag: Ints
    users: Ints
    resources: Ints
    tags: Ints

    @classmethod
    def of(cls, log: EpisodeLog, horizon: int) -> TrainingPosts:
        rows = np.flatnonzero(log.owners[EVERYONE][:horizon] != NOBODY)
        if log.rank is not None:
            rows = rows[log.rank[rows].argsort()]
        user, users = by_appearance(log.owners[OWN][rows])
        resource, resources = by_appearance(log.owners[RESOURCE][rows])
        given = log.contents(rows)
        tag, tags = by_appearance(given.chunk)
        return cls(user, resource, log.time[rows], given.offsets, tag, users, resources, tags)


def by_appearance(ids: Ints) -> tuple[Ints, Ints]:
    new, old = encode(pl.Series(ids))
    return new, old.to_numpy(writable=True)
