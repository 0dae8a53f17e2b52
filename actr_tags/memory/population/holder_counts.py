"""Counts across the memories of one role: who holds a chunk, and what two memories share."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, stable_order
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.lists import BEGIN, SIZE, Lists, count_below, counts_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.selecting import contenders
from actr_tags.memory.requests import EVERYONE


class HolderCounts:
    """Running totals across all the memories of one role."""

    def __init__(self, log: EpisodeLog, role: str) -> None:
        self._log, self._role = log, role
        self._size = self._entries = 0
        self._adopted = Lists()  # chunk -> the public episodes in which some memory first had it
        self._bar = 0, 0, 0  # number of leaders, horizon, fewest holders among those leaders
        self._founded = Lists()  # one list: the episodes that began a memory
        self._uses_until: Ints = np.zeros(0, np.int32)  # episode -> its owner's uses up to it
        self._uses: Ints = np.zeros(0, np.int32)  # owner -> number of uses

    def holders(self, chunks: Ints, horizon: Ints | int) -> Ints:
        """Return how many memories hold each chunk, by its horizon."""
        self.catch_up()
        if isinstance(horizon, int):
            horizon = np.full(len(chunks), horizon, np.int32)
        return counts_below(self._adopted.table, self._adopted.items, chunks, horizon)

    def leaders(self, horizon: Ints, best: int) -> Ints:
        """Return chunks, in the order met, that include the `best` most widely held per horizon."""
        self.catch_up()
        everyone, first = self._log.index(EVERYONE), int(horizon.min())
        if not (self._bar[0] == best and self._bar[1] <= first <= 1.05 * self._bar[1]):
            counts = self.holders(everyone.chunk_of[: everyone.n_entries], first)
            self._bar = best, first, int(np.sort(counts)[-best]) if len(counts) > best else 0
        # Counts only grow, so an earlier threshold still rules most chunks out.
        chunks: Ints = np.flatnonzero(self._adopted.table[:, SIZE] >= max(self._bar[2], 1))
        chunks = everyone.chunk_of[np.sort(everyone.entry_of[chunks])]
        return chunks[contenders(lambda limit: self.holders(chunks, limit), horizon, best)]

    def memories(self, horizon: Ints) -> Ints:
        """Return how many memories have any episode, by each horizon."""
        self.catch_up()
        return self._founded[0].searchsorted(horizon)

    def counts(self, owners: Ints, chunks: Ints, horizon: Ints) -> Ints:
        """Return the uses of each chunk in each owner's memory, by its horizon."""
        index, counts = self._log.index(self._role, complete=True), np.zeros(len(chunks), np.int32)
        _count(
            (index.episodes.table, index.episodes.items, index.entries.table, index.entries.items),
            (index.uses.table, index.uses.items, index.chunk_of),
            (owners, chunks, horizon),
            counts,
        )
        return counts

    def overlaps(self, query: Scores, others: Candidates, horizon: Ints) -> Floats:
        """For each of a request's other memories, sum query * sqrt(share there) over the chunks."""
        self.catch_up()
        index, overlaps = self._log.index(self._role, complete=True), np.zeros(len(others))
        _overlap(
            (index.episodes.table, index.episodes.items, index.entries.table, index.entries.items),
            (index.uses.table, index.uses.items, index.chunk_of, self._uses_until),
            (query.candidates.offsets, query.candidates.chunk, query.values),
            (others.offsets, others.chunk, horizon),
            self._log.rank is None,
            np.zeros(len(self._log.names)),
            overlaps,
        )
        return overlaps

    def catch_up(self) -> None:
        log = self._log
        self._adopted.allow(len(log.names))
        if self._size == log.size:
            return
        index, owners = log.index(self._role, complete=True), log.owners[self._role]
        new = slice(self._entries, index.n_entries)
        ordinals = index.uses.items[index.uses.table[new, BEGIN]]
        firsts = index.episodes.items[index.episodes.table[index.owner_of[new], BEGIN] + ordinals]
        order = stable_order(firsts)
        order = order[log.owners[EVERYONE][firsts[order]] != NOBODY]
        self._adopted.extend(index.chunk_of[new][order], firsts[order])
        founding = np.unique(firsts[ordinals == 0])
        self._founded.extend(np.zeros_like(founding), founding)
        self._uses_until = grown(self._uses_until, log.size)
        self._uses = grown(self._uses, len(index.episodes.table))
        _accumulate(log.offsets, owners, self._size, log.size, self._uses, self._uses_until)
        self._size, self._entries = log.size, index.n_entries


@kernel
def _accumulate(
    offsets: Ints, owners: Ints, first: int, last: int, uses: Ints, until: Ints
) -> None:
    for episode in range(first, last):
        if owners[episode] != NOBODY:
            uses[owners[episode]] += offsets[episode + 1] - offsets[episode]
            until[episode] = uses[owners[episode]]


@kernel
def _count(
    owners: tuple[Ints, ...], entries: tuple[Ints, ...], asked: tuple[Ints, ...], counts: Ints
) -> None:
    episode_table, episodes, entry_table, entry_items = owners
    use_table, uses, chunk_of = entries
    others, chunks, horizon = asked
    for i in range(len(others)):
        other = others[i]
        if other == NOBODY:
            continue
        first, size = episode_table[other, BEGIN], episode_table[other, SIZE]
        bound, begin = count_below(episodes, first, size, horizon[i]), entry_table[other, BEGIN]
        for entry in entry_items[begin : begin + entry_table[other, SIZE]]:
            if chunk_of[entry] == chunks[i]:
                counts[i] = count_below(
                    uses, use_table[entry, BEGIN], use_table[entry, SIZE], bound
                )
                break


@kernel
def _overlap(
    owners: tuple[Ints, ...],
    entries: tuple[Ints, ...],
    query: tuple[Ints, Ints, Floats],
    pairs: tuple[Ints, ...],
    met_in_time_order: bool,
    dense: Floats,
    overlaps: Floats,
) -> None:
    episode_table, episodes, entry_table, entry_items = owners
    use_table, uses, chunk_of, uses_until = entries
    query_offsets, query_chunks, query_values = query
    offsets, others, horizon = pairs
    for request in range(len(horizon)):
        if query_offsets[request] == query_offsets[request + 1]:
            continue
        for i in range(query_offsets[request], query_offsets[request + 1]):
            dense[query_chunks[i]] = query_values[i]
        for pair in range(offsets[request], offsets[request + 1]):
            other = others[pair]
            if other == NOBODY:
                continue
            first = episode_table[other, BEGIN]
            bound = count_below(episodes, first, episode_table[other, SIZE], horizon[request])
            n_uses, total = uses_until[episodes[first + bound - 1]], 0.0
            n_entries = entry_table[other, SIZE]
            begin = entry_table[other, BEGIN]
            for position in range(
                begin, begin + (min(n_entries, n_uses) if met_in_time_order else n_entries)
            ):
                entry = np.uint32(entry_items[np.uint32(position)])
                weight = dense[np.uint32(chunk_of[entry])]
                if weight:
                    count = count_below(
                        uses, use_table[entry, BEGIN], use_table[entry, SIZE], bound
                    )
                    total += weight * np.sqrt(count)
            overlaps[pair] = total / np.sqrt(n_uses)
        for i in range(query_offsets[request], query_offsets[request + 1]):
            dense[query_chunks[i]] = 0
