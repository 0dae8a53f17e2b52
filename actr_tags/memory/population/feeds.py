"""Merge the episodes of the agents that someone follows, when a request asks for them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.lists import BEGIN, SIZE, Lists, count_below


class FollowLinks(NamedTuple):
    """Whom each agent follows, as a ragged array, and the weight of each link."""

    offsets: Ints
    followee: Ints
    weight: Floats | None
    """The weight of each link, or None if all weigh 1."""


class Feed(NamedTuple):
    """For each request, some episodes and the weight of each if they differ."""

    offsets: Ints
    episode: Ints
    weight: Floats | None


def feed_sizes(links: FollowLinks, episodes: Lists, follower: Ints, horizon: Ints) -> Ints:
    """Return how many episodes the followees of each request have by its horizon."""
    return _count(links.offsets, links.followee, episodes.table, episodes.items, follower, horizon)


def merge(links: FollowLinks, episodes: Lists, follower: Ints, horizon: Ints, sizes: Ints) -> Feed:
    """Return the latest `sizes` episodes of each follower's followees. Nothing is stored."""
    offsets = offsets_of(sizes)
    episode, link = np.empty((2, offsets[-1]), np.int32)
    lists = links.offsets, links.followee, episodes.table, episodes.items
    _merge(lists, follower, horizon, offsets, episode, link)
    return Feed(offsets, episode, None if links.weight is None else links.weight[link])


@kernel
def _count(
    offsets: Ints, followee: Ints, table: Ints, items: Ints, follower: Ints, horizon: Ints
) -> Ints:
    sizes = np.zeros(len(follower), np.int32)
    for request, agent in enumerate(follower):
        for other in followee[offsets[agent] : offsets[agent + 1]]:
            begin, length = table[other, BEGIN], table[other, SIZE]
            sizes[request] += count_below(items, begin, length, horizon[request])
    return sizes


@kernel
def _merge(
    lists: tuple[Ints, ...], follower: Ints, horizon: Ints, offsets: Ints, episode: Ints, link: Ints
) -> None:
    bounds, followee, table, items = lists
    for request, agent in enumerate(follower):
        first, degree = bounds[agent], bounds[agent + 1] - bounds[agent]
        heap, left = np.full(2 * degree + 1, -1, np.int64), np.empty(degree, np.int64)
        for i in range(degree):
            begin, length = table[followee[first + i], BEGIN], table[followee[first + i], SIZE]
            left[i] = count_below(items, begin, length, horizon[request])
            if left[i]:
                heap[i] = np.int64(items[begin + left[i] - 1]) << 32 | i
        for i in range(degree // 2, -1, -1):
            _sift(heap, i, heap[i])
        for slot in range(offsets[request + 1] - 1, offsets[request] - 1, -1):
            i = heap[0] & 0xFFFFFFFF
            episode[slot], link[slot] = heap[0] >> 32, first + i
            left[i] -= 1
            position = table[followee[first + i], BEGIN] + left[i] - 1
            _sift(heap, 0, np.int64(items[position]) << 32 | i if left[i] else -1)


@kernel
def _sift(heap: Ints, at: int, key: int) -> None:
    """Sink a key into a max-heap whose second half is padding of -1."""
    while 2 * at + 2 < len(heap):
        child = 2 * at + 1
        child += heap[child + 1] > heap[child]
        if heap[child] <= key:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = key
