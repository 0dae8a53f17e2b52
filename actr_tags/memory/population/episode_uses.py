"""The uses in a list of episodes, for memories that have no index of their own."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges, stable_order
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.feeds import Feed
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import Clock, Memos, Uses


class EpisodeUses(Uses):
    """The uses in each request's `feed`. Lags and places need the feed to be in log order."""

    def __init__(self, log: EpisodeLog, now: Floats, feed: Feed) -> None:
        self._log, self._now, self._feed = log, now, feed
        self._sizes = np.diff(feed.offsets)
        place = np.empty(len(log.names), np.int64)
        offsets, chunk, self._count, self._candidate, self._slot = _tally(
            log.offsets, log.chunk, feed.offsets, feed.episode, place
        )
        self.candidates, self._memos = Candidates(offsets, chunk), Memos()

    @property
    def count(self) -> Ints:
        return self._count

    @property
    def mass(self) -> Floats:
        weights = self._feed.weight
        return super().mass if weights is None else self.sum_by_episode(weights)

    def weights(self, skip: Ints, take: Ints) -> Floats | None:
        weights = self._feed.weight
        return None if weights is None else weights[self._slot[self.ids(skip, take)]]

    def times(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        return self._times(clock)[self._slot[self.ids(skip, take)]]

    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        return self.episode_ages(clock)[self._slot[self.ids(skip, take)]]

    def places(self, skip: Ints, take: Ints) -> Ints:
        ids = self.ids(skip, take)
        return ids - self._slot.searchsorted(self._slot[ids])

    def ids(self, skip: Ints, take: Ints) -> Ints:
        return self._by_candidate[ranges(offsets_of(self._count)[:-1] + skip, take)]

    def memo(self, key: Hashable) -> Floats:
        return self._memos.column(key, len(self._slot))

    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        strengths, weights = strength(self.episode_ages(clock)), self._feed.weight
        return self.sum_by_episode(strengths if weights is None else strengths * weights)

    @property
    def request_times(self) -> Floats:
        return self._now

    @property
    def episode_counts(self) -> Ints:
        return self._sizes

    def describe_episodes(self, request: Ints, ordinals: Ints) -> tuple[Ints, Floats, Ints]:
        return self._log.describe(self._feed.episode[self._feed.offsets[request] + ordinals])

    def members(self, latest: Ints) -> tuple[Ints, Ints]:
        is_all = latest.sum() == len(self._feed.episode)
        return (self._slot, self._candidate) if is_all else super().members(latest)

    def sum_by_episode(self, values: Floats, latest: Ints | None = None) -> Floats:
        slot, candidate = (self._slot, self._candidate) if latest is None else self.members(latest)
        return _sum(candidate, slot, values, len(self._count))

    def max_by_episode(self, values: Floats) -> Floats:
        """Return each candidate's largest value over its episodes. Values must be at least 0."""
        peaks = np.zeros(len(self._count))
        np.maximum.at(peaks, self._candidate, values[self._slot])
        return peaks

    @cached_property
    def _by_candidate(self) -> Ints:
        return stable_order(self._candidate)

    def _times(self, clock: Clock) -> Floats:
        if clock == "events":
            return ranges(np.zeros_like(self._sizes), self._sizes).astype(float)
        return self._log.time[self._feed.episode]

    def episode_ages(self, clock: Clock) -> Floats:
        present = self._sizes if clock == "events" else self._now
        return present.repeat(self._sizes) - self._times(clock)


@kernel
def _tally(
    bounds: Ints, chunks: Ints, feed: Ints, episodes: Ints, place: Ints
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Return each request's distinct chunks and counts, and each use's candidate and episode."""
    uses = 0
    for episode in episodes:
        uses += bounds[episode + 1] - bounds[episode]
    offsets = np.zeros(len(feed), np.int64)
    distinct, count = np.empty(uses, np.int32), np.empty(uses, np.int32)
    candidate, slots = np.empty(uses, np.int32), np.empty(uses, np.int32)
    n = use = 0
    for request in range(len(feed) - 1):
        first = n
        for slot in range(feed[request], feed[request + 1]):
            for position in range(bounds[episodes[slot]], bounds[episodes[slot] + 1]):
                chunk = chunks[position]
                at = place[chunk]
                if not (first <= at < n and distinct[at] == chunk):
                    at = place[chunk] = n
                    distinct[n], count[n] = chunk, 0
                    n += 1
                count[at] += 1
                candidate[use], slots[use] = at, slot
                use += 1
        offsets[request + 1] = n
    return offsets, distinct[:n], count[:n], candidate, slots


@kernel
def _sum(candidate: Ints, slots: Ints, values: Floats, size: int) -> Floats:
    totals = np.zeros(size)
    for use in range(len(slots)):
        totals[candidate[use]] += values[slots[use]]
    return totals
