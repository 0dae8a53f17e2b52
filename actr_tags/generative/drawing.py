"""Drawing the tags of posts from their sources, one post after another."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, grown
from actr_tags.likelihood.habits import BORROW, COIN, RETRIEVE, Pools
from actr_tags.memory.shared.compiling import kernel
from actr_tags.memory.shared.streams import Keys, branch, uniform

_BALLS, _PUBLIC, _TAGS = range(3)
_ADOPT, _SUGGESTION, _SOURCE, _TAG, _PURPOSES = range(5)


class Urges(NamedTuple):
    """For each post: the weights of the sources, and what else its tagger brings to a draw."""

    weights: Floats
    discount: Floats
    threshold: Floats
    """Tempered, as the activations are."""
    adoption: Floats
    suggested: Ints
    """A row of tags, padded with -1."""


class Vocabulary:
    """The tags in use. An urn holds a ball for each user of each, and marks the first as ~tag."""

    def __init__(self) -> None:
        self._urn: Ints = np.zeros(0, np.int32)
        self._users: Ints = np.zeros(0, np.int32)
        self._place: Ints = np.zeros(0, np.int64)
        self._sizes = np.zeros(3, np.int64)

    def draw(self, pools: Pools, urges: Urges, keys: Keys, offsets: Ints, known: int) -> Ints:
        """The tags of consecutive posts, whose `offsets` start at 0. New ids start at `known`."""
        tags = np.empty(offsets[-1], np.int32)
        self._sizes[_TAGS] = known
        self._urn = grown(self._urn, self._sizes[_BALLS] + len(tags))
        self._users = grown(self._users, known + len(tags))
        self._place = grown(self._place, known + len(tags))
        at_hand = pools.tags.offsets, pools.tags.chunk, pools.ends, pools.hers, pools.values
        state = self._urn, self._users, self._place, self._sizes
        _draw(at_hand, tuple(urges), state, keys, offsets, tags)
        return tags


@kernel
def _draw(
    pools: tuple[Any, ...],
    urges: tuple[Any, ...],
    state: tuple[Ints, ...],
    keys: Keys,
    offsets: Ints,
    out: Ints,
) -> None:
    """Each random number is a hash of its post, its draw and its purpose.

    So runs that differ in an intervention share their random numbers, draw by draw.
    """
    bounds, tags, ends, hers, values = pools
    weights, discount, threshold, adoption, suggested = urges
    urn, users, place, sizes = state
    is_hers, taken = np.zeros(len(tags), np.bool_), np.zeros(len(tags), np.bool_)
    is_hers[hers] = True
    left, chances = np.empty(5, np.int64), np.empty(max(len(tags), 5))
    for post in range(len(keys)):
        first, last, start = bounds[post], bounds[post + 1], offsets[post]
        edges = (first, first + ends[0, post], first + ends[1, post], last)
        for source in range(3):
            left[source] = edges[source + 1] - edges[source]
        left[BORROW], left[COIN] = sizes[_PUBLIC], 1
        for at in range(first, last):
            place[tags[at]] = at
            left[BORROW] -= users[tags[at]] > 0

        for slot in range(start, offsets[post + 1]):
            key, tag, so_far = branch(keys[post], slot - start), -1, out[start:slot]
            if uniform(branch(key, _ADOPT)) < adoption[post]:
                tag = _adopt(suggested[post], so_far, uniform(branch(key, _SUGGESTION)))
            attempt = 0
            while tag < 0:  # again only after a retrieval that failed
                for source in range(5):
                    chances[source] = weights[post, source] * (left[source] > 0)
                source = _pick(chances[:5], uniform(branch(key, _SOURCE + attempt)))
                luck, attempt = branch(key, _TAG + attempt), attempt + _PURPOSES
                if source in (COIN, -1):
                    tag = sizes[_TAGS]
                    sizes[_TAGS] += 1
                elif source == BORROW:
                    tries = 0
                    while tag < 0 or _at(tag, place, tags, first, last) >= 0 or tag in so_far:
                        tag = urn[int(uniform(branch(luck, tries)) * sizes[_BALLS])]
                        if tag < 0 and uniform(branch(luck, tries + 1)) >= discount[post]:
                            tag = ~tag
                        tries += 2
                else:
                    low, high = edges[source], edges[source + 1]
                    limit = threshold[post] if source == RETRIEVE else np.nan
                    at = _within(values[low:high], taken[low:high], limit, chances, uniform(luck))
                    if at < 0:
                        left[RETRIEVE] = 0
                    else:
                        tag = tags[low + at]
            out[slot], at = tag, _at(tag, place, tags, first, last)
            if at >= 0:
                taken[at] = True
                left[(at >= edges[1]) + (at >= edges[2])] -= 1
            else:
                left[BORROW] -= users[tag] > 0

        for tag in out[start : offsets[post + 1]]:
            at = _at(tag, place, tags, first, last)
            if at < 0 or not is_hers[at]:
                urn[sizes[_BALLS]] = tag if users[tag] else ~tag
                sizes[_BALLS] += 1
                sizes[_PUBLIC] += users[tag] == 0
                users[tag] += 1


@kernel
def _at(tag: int, place: Ints, tags: Ints, first: int, last: int) -> int:
    """Where a tag is among those at hand, or -1."""
    return place[tag] if first <= place[tag] < last and tags[place[tag]] == tag else -1


@kernel
def _adopt(suggested: Ints, so_far: Ints, luck: float) -> int:
    """Any of the suggestions that the post does not have yet, or -1."""
    chances = np.array([1.0 * (tag >= 0 and tag not in so_far) for tag in suggested])
    at = _pick(chances, luck)
    return suggested[at] if at >= 0 else -1


@kernel
def _within(values: Floats, taken: Ints, threshold: float, chances: Floats, luck: float) -> int:
    """One that is not taken: by count if the threshold is NaN, or by softmax. Failure is -1."""
    chances = chances[: len(values)]
    if np.isnan(threshold):
        for i in range(len(values)):
            chances[i] = 0 if taken[i] else values[i]
        return _pick(chances, luck)
    peak = threshold
    for i in range(len(values)):
        peak = peak if taken[i] else max(peak, values[i])
    for i in range(len(values)):
        chances[i] = 0 if taken[i] else np.exp(values[i] - peak)
    success = chances.sum() / (chances.sum() + np.exp(threshold - peak))
    return _pick(chances, luck / success) if luck < success else -1


@kernel
def _pick(chances: Floats, luck: float) -> int:
    """A position in proportion to its chance, or -1 if none has any."""
    rest, found = luck * chances.sum(), -1
    for i in range(len(chances)):
        if chances[i] > 0:
            found, rest = i, rest - chances[i]
            if rest < 0:
                break
    return found
