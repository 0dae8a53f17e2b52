"""Gathering what each request may see of one memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges, rows_of
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.index import Index
from actr_tags.memory.population.lists import BEGIN, SIZE, Lists, count_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.selecting import align
from actr_tags.memory.requests import Clock, Uses


class LoggedUses(Uses):
    """The uses in the first `bound` episodes of each request's `owner`. Nothing is copied.

    If `shortlists` is given, each request reads the list under its `key` instead of all its owner's
    entries.
    """

    def __init__(
        self,
        log: EpisodeLog,
        index: Index,
        now: Floats,
        owner: Ints,
        bound: Ints,
        shortlists: Lists | None = None,
        key: Ints | None = None,
    ) -> None:
        self.log, self._index, self._now, self._owner, self.bound = log, index, now, owner, bound
        entries, key = shortlists or index.entries, owner if key is None else key
        room = int(np.minimum(entries.table[key, SIZE], bound * np.int64(log.widest)).sum())
        chunk, entry, count = (np.empty(room, np.int32) for _ in range(3))
        offsets = np.zeros(len(owner) + 1, np.int64)
        _gather(
            (entries.table, entries.items, index.uses.table, index.uses.items, index.chunk_of),
            key,
            bound,
            log.rank is None,
            (chunk, entry, count),
            offsets,
        )
        self._episode_ages: dict[Clock, tuple[Floats, Ints | None]] = {}
        self.candidates = Candidates(offsets, chunk[: offsets[-1]])
        self.entry, self._count = entry[: offsets[-1]], count[: offsets[-1]]

    @property
    def count(self) -> Ints:
        return self._count

    def times(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        ordinals, episodes = self._choose(skip, take)
        return ordinals.astype(float) if clock == "events" else self.log.time[episodes]

    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        ages, time = np.empty(take.sum()), self.log.time if clock == "seconds" else None
        _age_chosen(*self._chosen(skip, take), self._present(clock), time, ages)
        return ages

    def places(self, skip: Ints, take: Ints) -> Ints:
        return self.ids(skip, take) - self.log.offsets[self._choose(skip, take)[1]]

    def ids(self, skip: Ints, take: Ints) -> Ints:
        starts = self.log.offsets[self._choose(skip, take)[1]]
        _advance_to(self.log.chunk, starts, self.candidates.chunk.repeat(take))
        return starts

    def memo(self, key: Hashable) -> Floats:
        return self._index.memos.column(key, self.log.offsets[self.log.size])

    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        if clock not in self._episode_ages:
            self._episode_ages[clock] = self._distinct_ages(clock)
        ages, repeats = self._episode_ages[clock]
        strengths = np.ascontiguousarray(strength(ages), float)
        if strengths.shape != ages.shape:
            raise ValueError(
                f"expected a value for each of {len(ages)} lags, not {strengths.shape}"
            )
        return self.sum_by_episode(strengths if repeats is None else strengths.repeat(repeats))

    def sum_by_episode(self, values: Floats, latest: Ints | None = None) -> Floats:
        """For each candidate, sum over its uses a value given per request and episode.

        If `latest` is given, only that many of each request's newest episodes have a value.
        """
        valued = self.bound if latest is None else latest
        uses, totals = self._index.uses, np.empty(len(self._count))
        view = uses.table, uses.items, self.entry, self._count, self.bound, valued
        _sum_by_candidate(view, self.candidates.offsets, values, totals)
        return totals

    @property
    def request_times(self) -> Floats:
        return self._now

    @property
    def episode_counts(self) -> Ints:
        return self.bound

    def describe_episodes(self, request: Ints, ordinals: Ints) -> tuple[Ints, Floats, Ints]:
        episodes = self._index.episodes
        return self.log.describe(
            episodes.items[episodes.table[self._owner, BEGIN][request] + ordinals]
        )

    def members(self, latest: Ints) -> tuple[Ints, Ints]:
        ordinals = ranges(self.bound - latest, latest)
        chunks = self.log.contents(self.describe_episodes(rows_of(latest), ordinals)[0])
        by_request = chunks.joined(offsets_of(latest))
        return chunks.request, align(by_request, self.candidates, len(self.log.names))

    def _distinct_ages(self, clock: Clock) -> tuple[Floats, Ints | None]:
        """Return the episodes' ages. If most are tied, return each run's age and length instead."""
        episodes, bound = self._index.episodes, self.bound
        if clock == "events":
            return self._present(clock).repeat(bound) - ranges(np.zeros_like(bound), bound), None
        ages = np.empty(bound.sum())
        _age(
            episodes.items,
            episodes.table[self._owner, BEGIN],
            bound,
            self.log.time,
            self._now,
            ages,
        )
        changes = ages[1:] != ages[:-1]
        if 2 * np.count_nonzero(changes) >= len(changes):
            return ages, None
        starts = np.append(0, np.flatnonzero(changes) + 1)
        return ages[starts], np.diff(starts, append=len(ages))

    def _present(self, clock: Clock) -> Floats:
        return self.bound.astype(float) if clock == "events" else self._now

    def _choose(self, skip: Ints, take: Ints) -> tuple[Ints, Ints]:
        chosen = np.empty((2, take.sum()), np.int32)
        _choose(*self._chosen(skip, take), chosen)
        return chosen[0], chosen[1]

    def _chosen(self, skip: Ints, take: Ints) -> tuple[tuple[Ints, ...], Ints, tuple[Ints, ...]]:
        episodes, uses = self._index.episodes, self._index.uses
        return (
            (uses.table, uses.items, episodes.table[self._owner, BEGIN], episodes.items),
            self.candidates.offsets,
            (self.entry, np.asarray(skip, np.int32), np.asarray(take, np.int32)),
        )


@kernel
def entries_below(index: tuple[Ints, ...], owner: Ints, bound: Ints) -> Ints:
    """Count the chunks in each owner's first `bound` episodes, which must be in time order."""
    entry_table, entries, use_table, uses = index
    counts = np.empty(len(owner), np.int32)
    for request, holder in enumerate(owner):
        low, high = 0, entry_table[holder, SIZE]
        while low < high:
            middle = (low + high) >> 1
            if (
                uses[use_table[entries[entry_table[holder, BEGIN] + middle], BEGIN]]
                < bound[request]
            ):
                low = middle + 1
            else:
                high = middle
        counts[request] = low
    return counts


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
        # After a request by the same owner, a count has grown by at most the episodes in between.
        again = request > 0 and met_in_time_order and owner[request] == owner[request - 1]
        between = bound[request] - bound[request - 1]
        known = offsets[request] - offsets[request - 1] if again and between >= 0 else 0
        for i in range(entry_table[owner[request], SIZE]):
            entry = entries[begin + i]
            seen, size = 0, use_table[entry, SIZE]
            if i < known:
                seen = count[n - known]
                size = min(size - seen, between)
            seen += count_below(uses, use_table[entry, BEGIN] + seen, size, bound[request])
            if seen:
                chunk[n], entry_out[n], count[n] = chunk_of[entry], entry, seen
                n += 1
            elif met_in_time_order:
                break
        offsets[request + 1] = n


@kernel
def _age(episodes: Ints, first: Ints, bound: Ints, time: Floats, now: Floats, ages: Floats) -> None:
    n = 0
    for request in range(len(bound)):
        for episode in episodes[first[request] : first[request] + bound[request]]:
            ages[n] = now[request] - time[episode]
            n += 1


@kernel
def _sum_by_candidate(
    view: tuple[Ints, ...], offsets: Ints, by_episode: Floats, totals: Floats
) -> None:
    table, uses, entry, count, bound, valued = view
    first = 0
    for request in range(len(bound)):
        skipped = bound[request] - valued[request]
        for candidate in range(offsets[request], offsets[request + 1]):
            begin, total = table[entry[candidate], BEGIN], 0.0
            old = count_below(uses, begin, count[candidate], skipped) if skipped else 0
            for position in range(begin + old, begin + count[candidate]):
                total += by_episode[np.uint64(first - skipped + uses[np.uint32(position)])]
            totals[candidate] = total
        first += valued[request]


@kernel
def _choose(index: tuple[Ints, ...], offsets: Ints, spans: tuple[Ints, ...], chosen: Ints) -> None:
    table, uses, first_episode, episodes = index
    entry, skip, take = spans
    n = 0
    for request in range(len(offsets) - 1):
        for candidate in range(offsets[request], offsets[request + 1]):
            begin = table[entry[candidate], BEGIN] + skip[candidate]
            for position in range(begin, begin + take[candidate]):
                chosen[0, n] = uses[position]
                chosen[1, n] = episodes[first_episode[request] + uses[position]]
                n += 1


@kernel
def _age_chosen(
    index: tuple[Ints, ...],
    offsets: Ints,
    spans: tuple[Ints, ...],
    now: Floats,
    time: Floats | None,
    ages: Floats,
) -> None:
    """Compute ages, in events if `time` is None. Unsigned positions avoid a wraparound check."""
    table, uses, first_episode, episodes = index
    entry, skip, take = spans
    n = 0
    for request in range(len(offsets) - 1):
        present, first = now[request], first_episode[request]
        for candidate in range(offsets[request], offsets[request + 1]):
            begin = table[entry[candidate], BEGIN] + skip[candidate]
            for position in range(begin, begin + take[candidate]):
                use = uses[np.uint32(position)]
                then = use if time is None else time[np.uint32(episodes[np.uint32(first + use)])]
                ages[np.uint64(n)] = present - then
                n += 1


@kernel
def _advance_to(chunks: Ints, positions: Ints, wanted: Ints) -> None:
    for i in range(len(positions)):
        while chunks[positions[i]] != wanted[i]:
            positions[i] += 1
