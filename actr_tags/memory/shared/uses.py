"""Gathering what each request may see of one memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.requests import Clock, Uses
from actr_tags.memory.shared.compiling import kernel
from actr_tags.memory.shared.lists import BEGIN, SIZE, Lists, count_below
from actr_tags.memory.shared.log import Index, Log


class LoggedUses(Uses):
    """The uses in the first `bound` episodes of each request's `owner`. Nothing is copied.

    `shortlist`, if given, stands in for the owners' lists of entries.
    """

    def __init__(
        self,
        log: Log,
        index: Index,
        now: Floats,
        owner: Ints,
        bound: Ints,
        shortlist: Lists | None = None,
    ) -> None:
        self._log, self._index, self._now, self._owner, self.bound = log, index, now, owner, bound
        entries = shortlist or index.entries
        room = int(np.minimum(entries.table[owner, SIZE], bound * np.int64(log.widest)).sum())
        chunk, entry, count = (np.empty(room, np.int32) for _ in range(3))
        offsets = np.zeros(len(owner) + 1, np.int64)
        _gather(
            (entries.table, entries.items, index.uses.table, index.uses.items, index.chunk_of),
            owner,
            bound,
            log.rank is None,
            (chunk, entry, count),
            offsets,
        )
        self.candidates = Candidates(offsets, chunk[: offsets[-1]])
        self._entry, self._count = entry[: offsets[-1]], count[: offsets[-1]]

    @property
    def count(self) -> Ints:
        return self._count

    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        return self._ages(clock, *self._ordinals(skip, take))

    def places(self, skip: Ints, take: Ints) -> Ints:
        episodes = self._episodes(*self._ordinals(skip, take))
        return _find(
            self._log.offsets, self._log.chunk, episodes, self.candidates.chunk.repeat(take)
        )

    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        ordinals = ranges(np.zeros_like(self.bound), self.bound)
        strengths = np.ascontiguousarray(strength(self._ages(clock, self.bound, ordinals)), float)
        uses, totals = self._index.uses, np.empty(len(self._count))
        _sum_by_candidate(
            (uses.table, uses.items, self._entry, self._count, self.bound),
            self.candidates.offsets,
            strengths,
            totals,
        )
        return totals

    def _ordinals(self, skip: Ints, take: Ints) -> tuple[Ints, Ints]:
        """How many of the chosen uses each request has, and their ordinals."""
        uses = self._index.uses
        ordinals = uses.items[ranges(uses.table[self._entry, BEGIN] + skip, take)]
        return np.diff(offsets_of(take)[self.candidates.offsets]), ordinals

    def _episodes(self, sizes: Ints, ordinals: Ints) -> Ints:
        episodes = self._index.episodes
        return episodes.items[episodes.table[self._owner, BEGIN].repeat(sizes) + ordinals]

    def _ages(self, clock: Clock, sizes: Ints, ordinals: Ints) -> Floats:
        if clock == "events":
            return (self.bound.repeat(sizes) - ordinals).astype(float)
        return self._now.repeat(sizes) - self._log.time[self._episodes(sizes, ordinals)]


@kernel
def _gather(
    index: tuple[Ints, ...],
    owner: Ints,
    bound: Ints,
    met_in_time_order: bool,
    out: tuple[Ints, ...],
    offsets: Ints,
) -> None:
    entry_table, entries, use_table, uses, chunk_of = index
    chunk, entry_out, count = out
    n = 0
    for request in range(len(owner)):
        begin = entry_table[owner[request], BEGIN]
        for position in range(begin, begin + entry_table[owner[request], SIZE]):
            entry = entries[position]
            seen = count_below(
                uses, use_table[entry, BEGIN], use_table[entry, SIZE], bound[request]
            )
            if seen:
                chunk[n], entry_out[n], count[n] = chunk_of[entry], entry, seen
                n += 1
            elif met_in_time_order:
                break
        offsets[request + 1] = n


@kernel
def _sum_by_candidate(
    view: tuple[Ints, ...], offsets: Ints, by_episode: Floats, totals: Floats
) -> None:
    table, uses, entry, count, bound = view
    first = 0
    for request in range(len(bound)):
        for candidate in range(offsets[request], offsets[request + 1]):
            begin, total = table[entry[candidate], BEGIN], 0.0
            for position in range(begin, begin + count[candidate]):
                total += by_episode[first + uses[position]]
            totals[candidate] = total
        first += bound[request]


@kernel
def _find(offsets: Ints, chunks: Ints, episodes: Ints, wanted: Ints) -> Ints:
    """The position of each wanted chunk in its episode."""
    places = np.zeros(len(episodes), np.int64)
    for i in range(len(episodes)):
        while chunks[offsets[episodes[i]] + places[i]] != wanted[i]:
            places[i] += 1
    return places
