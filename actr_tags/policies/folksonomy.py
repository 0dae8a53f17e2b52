"""Tagging in the terms of memory.

A post is an episode and its tags are chunks. It enters three memories: its user's own, its
resource's, and everyone's. The tags in the resource's memory are the cues of a request.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from actr_tags.arrays import Ints, ranges, stable_order
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.posts import Posts
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN
from actr_tags.memory.shared.batch import Batch
from actr_tags.memory.shared.feeds import Links
from actr_tags.memory.shared.log import Log
from actr_tags.memory.shared.streams import Streams

RESOURCE = "resource"


def new_log(tags: Sequence[Hashable], links: Links | None = None) -> Log:
    roles = (OWN, RESOURCE, EVERYONE, *([FOLLOWEES] if links else []))
    log = Log(tags, roles, context=RESOURCE, spell=clean_tag)
    log.links = links
    return log


def held_out_requests(train: Posts, test: Posts, seed: int) -> Batch:
    """A request for each test post, which sees all of `train`, met in the order of its file."""
    order = train.time_order()
    log, train = new_log(train.tags), train.take(order)  # type: ignore[arg-type]
    log.extend(train.time, train.sizes, train.tag, memories(train.user, train.resource))
    log.rank, log.asked = order, {RESOURCE: test.resource}
    horizon = np.full(len(test), log.size, np.int32)
    return Batch(
        log, test.time, horizon, memories(test.user, test.resource), noise_streams(test, seed)
    )


def chosen_in(posts: Posts) -> Candidates:
    """The tags of each post."""
    return Candidates(posts.offsets, posts.tag)


def memories(own: Ints, resource: Ints, user: Ints | None = None) -> dict[str, Ints]:
    """Whose memory, in each role, a post enters or a request reads.

    A `user` who has forgotten has another memory of her `own`, but keeps her place in a network.
    """
    user = own if user is None else user
    return {OWN: own, RESOURCE: resource, EVERYONE: np.zeros(len(own), np.int32), FOLLOWEES: user}


def noise_streams(posts: Posts, seed: int) -> Streams:
    """The noise of each post depends on its user's name, and on its number among her posts."""
    order, sizes = stable_order(posts.user), np.bincount(posts.user)
    number = np.empty(len(posts), np.int32)
    number[order] = ranges(np.zeros_like(sizes), sizes)
    return Streams(seed, posts.users, posts.user, number)  # type: ignore[arg-type]
