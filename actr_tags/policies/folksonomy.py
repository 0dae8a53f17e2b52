"""Tagging in the terms of memory.

A post is an episode and its tags are chunks. It enters three memories: its user's own, its
resource's, and everyone's. The tags in the resource's memory are the cues of a request.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from actr_tags.arrays import Ints, ranges, stable_order
from actr_tags.data.posts import Posts
from actr_tags.memory.requests import EVERYONE, OWN
from actr_tags.memory.shared.log import NOBODY, Log
from actr_tags.memory.shared.streams import Streams

RESOURCE = "resource"


def new_log(tags: Sequence[Hashable]) -> Log:
    return Log(tags, roles=(OWN, RESOURCE, EVERYONE), context=RESOURCE)


def training_log(posts: Posts, asked: Posts) -> Log:
    """A log of training posts, in which tags count as met in the order of the file.

    Only the resources that will be `asked` about get a memory.
    """
    order = posts.time_order()
    log, posts = new_log(posts.tags), posts.take(order)  # type: ignore[arg-type]
    needed = np.where(np.isin(posts.resource, asked.resource, kind="table"), posts.resource, NOBODY)
    log.extend(posts.time, posts.sizes, posts.tag, memories(posts.user, needed))
    log.rank = order
    return log


def memories(own: Ints, resource: Ints) -> dict[str, Ints]:
    """Whose memory, in each role, a post enters or a request reads."""
    return {OWN: own, RESOURCE: resource, EVERYONE: np.zeros_like(own)}


def noise_streams(posts: Posts, seed: int) -> Streams:
    """The noise of each post depends on its user's name, and on its number among her posts."""
    order, sizes = stable_order(posts.user), np.bincount(posts.user)
    number = np.empty(len(posts), np.int32)
    number[order] = ranges(np.zeros_like(sizes), sizes)
    return Streams(seed, posts.users, posts.user, number)  # type: ignore[arg-type]
