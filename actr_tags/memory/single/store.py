"""The columns of a lone memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, offsets_of, ranges, rows_of, stable_order
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.chunks import Chunk, has_slots, identity
from actr_tags.memory.requests import Clock, Memos, Uses


class ChunkStore:
    """Chunks, numbered by creation, and their uses, numbered by time.

    Each chunk also has a contiguous list of its uses, `listed[begin[i]:][:count[i]]`, which moves
    and doubles when it is full. So adding a use takes constant time on average, and reading a few
    chunks does not touch the rest.
    """

    def __init__(self) -> None:
        self.chunks: list[Any] = []
        self.ids: dict[Hashable, int] = {}
        self.size = 0
        self.events = 0
        self.time: Floats = np.zeros(64)
        self.event: Floats = np.zeros(64)
        self.chunk: Ints = np.zeros(64, np.intp)
        self.begin: Ints = np.zeros(64, np.intp)
        self.count: Ints = np.zeros(64, np.intp)
        self.listed: Ints = np.zeros(64, np.intp)
        self._listed_end = 0
        self._numbers = np.arange(0)
        self._everything = select(self._numbers)
        self.memos = Memos()

    def find(self, chunk: object) -> int:
        """Return the id of a chunk, or -1."""
        return self.ids.get(identity(chunk), -1)

    def add_use(self, key: Hashable, chunk: Any, time: float) -> None:
        """Record a use, in the current event, of the chunk whose identity is `key`."""
        id = self.ids.get(key)
        if id is None:
            id = self.ids[key] = len(self.chunks)
            self.chunks.append(Chunk(chunk) if has_slots(chunk) else chunk)
            if id == len(self.count):
                self.begin, self.count = grown(self.begin, id + 1), grown(self.count, id + 1)
        use, count = self.size, self.count.item(id)
        if use == len(self.time):
            columns = (grown(column, use + 1) for column in (self.time, self.event, self.chunk))
            self.time, self.event, self.chunk = columns
        if not count & (count - 1):  # a list is full when its length is 0 or a power of two
            self._move(id, count)
        self.time[use], self.event[use], self.chunk[use] = time, self.events, id
        self.listed[self.begin.item(id) + count] = use
        self.count[id] = count + 1
        self.size = use + 1

    def everything(self) -> Candidates:
        if len(self._everything.chunk) != len(self.chunks):
            if len(self._numbers) < len(self.chunks):
                self._numbers = np.arange(2 * len(self.chunks))
            self._everything = select(self._numbers[: len(self.chunks)])
        return self._everything

    def uses_of(self, id: int) -> Ints:
        return self.listed[self.begin[id] : self.begin[id] + self.count[id]]

    def episodes(self, first_use: int) -> Iterator[tuple[int, float, list[int]]]:
        """Yield the number, time and chunk ids of each event, starting at the use `first_use`."""
        columns = (
            column[first_use : self.size].tolist() for column in (self.event, self.time, self.chunk)
        )
        for (event, time), uses in groupby(zip(*columns, strict=True), key=lambda use: use[:2]):
            yield int(event), time, [use[2] for use in uses]

    def fill(self, chunks: list[Any], time: Floats, sizes: Ints, chunk: Ints) -> None:
        """Fill an empty store with events, given their times, their sizes and their chunk ids."""
        if not chunks:
            return
        self.chunks += chunks
        self.ids.update((identity(chunk), id) for id, chunk in enumerate(chunks))
        self.size, self.events = len(chunk), len(time)
        self.time, self.event = time.repeat(sizes), rows_of(sizes).astype(float)
        self.chunk, self.count = chunk.astype(np.intp), np.bincount(chunk)
        ends = offsets_of(2 ** np.frexp(self.count - 1)[1].astype(np.intp))
        self.begin, self._listed_end = ends[:-1].copy(), int(ends[-1])
        self.listed = np.zeros(self._listed_end, np.intp)
        self.listed[ranges(self.begin, self.count)] = stable_order(chunk)

    def _move(self, id: int, count: int) -> None:
        begin = self._listed_end
        self._listed_end += 2 * count or 1
        self.listed = grown(self.listed, self._listed_end)
        if count:
            old = self.begin.item(id)
            self.listed[begin : begin + count] = self.listed[old : old + count]
        self.begin[id] = begin


def select(ids: Ints) -> Candidates:
    return Candidates(np.array([0, len(ids)]), ids)


class StoredUses(Uses):
    """The uses of some of a store's chunks, as seen at the time `now`."""

    __slots__ = ("_now", "_store", "candidates")

    def __init__(self, store: ChunkStore, candidates: Candidates, now: float) -> None:
        self._store, self.candidates, self._now = store, candidates, now

    @property
    def count(self) -> Ints:
        return self._store.count[self.candidates.chunk]

    def times(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        return (self._store.event if clock == "events" else self._store.time)[self.ids(skip, take)]

    def memo(self, key: Hashable) -> Floats:
        return self._store.memos.column(key, self._store.size)

    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        return self._ages(clock, self.ids(skip, take))

    def places(self, skip: Ints, take: Ints) -> Ints:
        uses, event = self.ids(skip, take), self._store.event[: self._store.size]
        return uses - event.searchsorted(event[uses])

    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        store, n = self._store, len(self.candidates.chunk)
        if n == len(store.chunks):
            holder, ages = store.chunk[: store.size], self._ages(clock, slice(store.size))
        else:
            count = self.count
            holder, ages = rows_of(count), self.ages(clock, np.zeros_like(count), count)
        return np.bincount(holder, strength(ages), n) if n else np.zeros(0)  # type: ignore[return-value]

    def ids(self, skip: Ints, take: Ints) -> Ints:
        return self._store.listed[ranges(self._store.begin[self.candidates.chunk] + skip, take)]

    @property
    def request_times(self) -> Floats:
        return np.array([self._now])

    @property
    def episode_counts(self) -> Ints:
        return np.array([self._store.events])

    def describe_episodes(self, request: Ints, ordinals: Ints) -> tuple[Ints, Floats, Ints]:
        events = self._store.event[: self._store.size]
        first = events.searchsorted(ordinals)
        return ordinals, self._store.time[first], events.searchsorted(ordinals, "right") - first

    def _ages(self, clock: Clock, uses: Ints | slice) -> Floats:
        if clock == "events":
            return self._store.events - self._store.event[uses]
        return self._now - self._store.time[uses]
