"""Drawing the tags of posts from their sources, one post after another."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, grown
from actr_tags.choice.habits import (
    APPEAL,
    BORROW,
    COIN,
    IMITATE,
    REPEAT,
    RETRIEVE,
    Pools,
    attractions,
    crowding,
)
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.random_keys import Keys, branch, uniform
from actr_tags.simulation.taggers import Tagger

_BALLS, _PUBLIC, _TAGS, _ASSIGNMENTS = range(4)
_USERS, _USES, _PLACE = range(3)
_ADOPT, _SUGGESTION, _SOURCE, _TAG, _PURPOSES = range(5)
_THRESHOLD, _DISCOUNT, _CAPACITY, _APPEAL = range(4)


def traits_of(tagger: Tagger) -> list[float]:
    """Return what a draw needs to know of a tagger, in the order of the constants above."""
    model, habits = tagger.model, tagger.habits
    appeal = [getattr(habits, name) for name in APPEAL]
    return [model.floor / model.temperature, habits.discount, habits.capacity or np.inf, *appeal]


class SourceWeights(NamedTuple):
    """A row for each post: the weights of the sources, `traits_of` its tagger, and suggestions."""

    weights: Floats
    traits: Floats
    suggested: Ints
    """The suggested tags of each post, padded with -1."""
    adoption: float


class Vocabulary:
    """The tags in use. An urn holds a ball per user of each tag, and stores the first as ~tag."""

    def __init__(self) -> None:
        self._urn: Ints = np.zeros(0, np.int32)
        self._table: Ints = np.zeros((0, 3), np.int32)
        self._sizes = np.zeros(4, np.int64)

    @classmethod
    def after(cls, tags: Ints, new_to_user: Bools, known: int) -> Vocabulary:
        """Rebuild the vocabulary as it was after these tags were drawn, in this order."""
        self, balls = cls(), tags[new_to_user]
        public, firsts = np.unique(balls, return_index=True)
        self._table = np.zeros((known, 3), np.int32)
        self._table[:, _USERS] = np.bincount(balls, minlength=known)
        self._table[:, _USES] = np.bincount(tags, minlength=known)
        balls[firsts] = ~public
        self._urn, self._sizes[:] = balls, (len(balls), len(public), known, len(tags))
        return self

    def draw(
        self, pools: Pools, source_weights: SourceWeights, keys: Keys, offsets: Ints, known: int
    ) -> Ints:
        """Draw tags for consecutive posts, with `offsets` from 0 and new ids from `known`."""
        tags = np.empty(offsets[-1], np.int32)
        self._sizes[_TAGS] = known
        self._urn = grown(self._urn, self._sizes[_BALLS] + len(tags))
        self._table = grown(self._table, known + len(tags))
        values = pools.activation, pools.on_resource, pools.own_uses
        at_hand = pools.tags.offsets, pools.tags.chunk, pools.ends, *values
        _draw(
            at_hand,
            tuple(source_weights),
            (self._urn, self._table, self._sizes),
            keys,
            offsets,
            tags,
        )
        return tags


@kernel
def _draw(
    pools: tuple[Any, ...],
    source_weights: tuple[Any, ...],
    state: tuple[Ints, ...],
    keys: Keys,
    offsets: Ints,
    out: Ints,
) -> None:
    """Draw the tags of posts. Each random number is a hash of its post, draw and purpose.

    So runs that differ in an intervention share their random numbers, draw by draw.
    """
    bounds, tags, ends, activation, on_resource, own_uses = pools
    weights, traits, suggested, adoption = source_weights
    urn, table, sizes = state
    logs, left, chances = activation.copy(), np.empty(5, np.int64), np.empty(5)
    for post in range(len(keys)):
        first, last, start, own_traits = bounds[post], bounds[post + 1], offsets[post], traits[post]
        edges = (first, first + ends[0, post], first + ends[1, post], last)
        for source in range(3):
            left[source] = edges[source + 1] - edges[source]
        left[BORROW], left[COIN] = sizes[_PUBLIC], 1
        for at in range(first, last):
            known = table[tags[at]]
            known[_PLACE] = at
            left[BORROW] -= known[_USERS] > 0
            if at >= edges[REPEAT]:
                logs[at] = np.log(own_uses[at])
            elif at >= edges[IMITATE]:
                logs[at] = -crowding(known[_USES], sizes[_ASSIGNMENTS], own_traits[_CAPACITY])
                for i, value in enumerate(
                    attractions(on_resource[at], own_uses[at], known[_USERS])
                ):
                    logs[at] += own_traits[_APPEAL + i] * value

        for slot in range(start, offsets[post + 1]):
            key, tag, so_far = branch(keys[post], slot - start), -1, out[start:slot]
            if uniform(branch(key, _ADOPT)) < adoption:
                tag = _adopt(suggested[post], so_far, uniform(branch(key, _SUGGESTION)))
            attempt = 0
            while tag < 0:  # again only after a retrieval that failed
                for source in range(5):
                    chances[source] = weights[post, source] * (left[source] > 0)
                source = _pick(chances, uniform(branch(key, _SOURCE + attempt)))
                draw_key, attempt = branch(key, _TAG + attempt), attempt + _PURPOSES
                if source == COIN or source < 0:
                    tag = sizes[_TAGS]
                    sizes[_TAGS] += 1
                elif source == BORROW:
                    while tag < 0 or _at(tag, table, tags, first, last) >= 0 or tag in so_far:
                        tag, draw_key = _borrow(state, own_traits, draw_key), branch(draw_key, 1)
                else:
                    threshold = own_traits[_THRESHOLD] if source == RETRIEVE else -np.inf
                    at = _softmax(
                        logs[edges[source] : edges[source + 1]], threshold, uniform(draw_key)
                    )
                    if at < 0:
                        left[RETRIEVE] = 0
                    else:
                        tag = tags[edges[source] + at]
            out[slot], at = tag, _at(tag, table, tags, first, last)
            if at >= 0:
                logs[at] = -np.inf
                left[(at >= edges[IMITATE]) + (at >= edges[REPEAT])] -= 1
            else:
                left[BORROW] -= table[tag, _USERS] > 0

        for tag in out[start : offsets[post + 1]]:
            at, known = _at(tag, table, tags, first, last), table[tag]
            known[_USES] += 1
            sizes[_ASSIGNMENTS] += 1
            if at < 0 or not own_uses[at]:
                urn[sizes[_BALLS]] = tag if known[_USERS] else ~tag
                sizes[_BALLS] += 1
                sizes[_PUBLIC] += known[_USERS] == 0
                known[_USERS] += 1


@kernel
def _at(tag: int, table: Ints, tags: Ints, first: int, last: int) -> int:
    at = table[tag, _PLACE]
    return at if first <= at < last and tags[at] == tag else -1


@kernel
def _borrow(state: tuple[Ints, ...], own_traits: Floats, draw_key: Any) -> int:
    """Draw a tag from the urn, or return -1 if the discount or crowding rejects it.

    A negative discount acts as that many extra balls for every tag.
    """
    urn, table, sizes = state
    extra = max(-own_traits[_DISCOUNT], 0)
    at = uniform(draw_key) * (sizes[_BALLS] + extra * sizes[_TAGS])
    if at < sizes[_BALLS]:
        ball = urn[int(at)]
        tag, worth = (~ball, 1 - own_traits[_DISCOUNT] - extra) if ball < 0 else (ball, 1.0)
    else:
        tag = min(int((at - sizes[_BALLS]) / extra), sizes[_TAGS] - 1)
        worth = 1.0 * (table[tag, _USERS] > 0)
    worth *= np.exp(-crowding(table[tag, _USES], sizes[_ASSIGNMENTS], own_traits[_CAPACITY]))
    return tag if uniform(branch(draw_key, 0)) < worth else -1


@kernel
def _adopt(suggested: Ints, so_far: Ints, quantile: float) -> int:
    """Pick a random suggestion that the post does not have yet, or return -1."""
    chances = np.array([1.0 * (tag >= 0 and tag not in so_far) for tag in suggested])
    at = _pick(chances, quantile)
    return suggested[at] if at >= 0 else -1


@kernel
def _softmax(logs: Floats, threshold: float, quantile: float) -> int:
    """Return a position in proportion to exp(log), or -1 if the threshold wins in their place."""
    peak = max(threshold, logs.max())
    chances = np.exp(logs - peak)
    success = chances.sum() / (chances.sum() + np.exp(threshold - peak))
    return _pick(chances, quantile / success) if quantile < success else -1


@kernel
def _pick(chances: Floats, quantile: float) -> int:
    """Return a position in proportion to its chance, or -1 if none has any."""
    rest, found = quantile * chances.sum(), -1
    for i in range(len(chances)):
        if chances[i] > 0:
            found, rest = i, rest - chances[i]
            if rest < 0:
                break
    return found
