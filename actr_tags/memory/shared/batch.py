"""A batch of requests to a shared log."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from actr_tags.arrays import Floats, Ints, pack
from actr_tags.memory.candidates import Candidates, Ranking, Scores
from actr_tags.memory.requests import EVERYONE, Cues, Links, Population
from actr_tags.memory.shared import selecting
from actr_tags.memory.shared.cooccurrence import count_pairs
from actr_tags.memory.shared.lists import SIZE, Lists, counts_below
from actr_tags.memory.shared.log import Index, Log
from actr_tags.memory.shared.streams import Streams
from actr_tags.memory.shared.uses import LoggedUses

_BLOCK_LOAD = 1 << 19


class Batch(Population):
    """Requests that each see the first `horizon` episodes of the log, and nothing after them.

    Args:
        log: The episodes.
        time: When each request is made.
        horizon: How many episodes each may see.
        owners: For each role, whose memory each request reads.
        streams: Where the noise of each request comes from.
    """

    def __init__(
        self,
        log: Log,
        time: Floats,
        horizon: Ints,
        owners: Mapping[str, Ints],
        streams: Streams,
    ) -> None:
        self.log, self.time, self.horizon, self.owners = log, time, horizon, owners
        self.context = log.context
        self._streams = streams
        self._gathered: dict[str, list[LoggedUses]] = {}

    def __len__(self) -> int:
        return len(self.time)

    def blocks(self, load: Floats | float) -> Iterator[Batch]:
        """Consecutive parts, each with a bounded total load.

        The bound grows with the log, since counting co-occurrences walks much of it per block.
        """
        budget = max(_BLOCK_LOAD, 1.5 * self.log.offsets[self.log.size])
        block = (np.ones(len(self)) + load).cumsum() // budget
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(block)) + 1, len(self)]):
            yield self.part(slice(start, stop))

    def part(self, rows: slice) -> Batch:
        owners = {role: owner[rows] for role, owner in self.owners.items()}
        return Batch(
            self.log, self.time[rows], self.horizon[rows], owners, self._streams.part(rows)
        )

    def load(self, of: str, keep: int | None) -> Floats:
        index, owner = self._memory(of)
        mean_size = self.log.offsets[self.log.size] / max(self.log.size, 1)
        uses = self._bound(of, timed=False) * mean_size
        entries = np.minimum(index.entries.table[owner, SIZE], uses)
        return entries + (uses if keep is None else np.minimum(uses, entries * keep)) / 2

    def uses(self, of: str, timed: bool) -> LoggedUses:
        bound = self._bound(of, timed)
        gathered = self._gathered.setdefault(of, [])
        for uses in gathered:
            if np.array_equal(uses.bound, bound):
                return uses
        index, owner = self._memory(of)
        gathered.append(LoggedUses(self.log, index, self.time, owner, bound))
        return gathered[-1]

    def most_used(self, best: int) -> LoggedUses:
        """Counts only grow, so a leader must by the end pass the `best`-th of the beginning."""
        index, owner = self._memory(EVERYONE)
        bound, entries = self._bound(EVERYONE, timed=False), index.entries[0]

        def standing(limit: int) -> Ints:
            limits = np.full(len(entries), limit, np.int32)
            counts = counts_below(index.uses.table, index.uses.items, entries, limits)
            return np.where(counts > 0, pack(counts, entries), 0)

        bar = np.partition(standing(bound.min()), -best)[-best] if len(entries) > best else 0
        contenders = entries[standing(bound.max()) >= max(bar, 1)]
        shortlist = Lists()
        shortlist.extend(np.zeros_like(contenders), contenders)
        return LoggedUses(self.log, index, self.time, owner, bound, shortlist)

    def cues(self, links: Links) -> Cues:
        """An episode's chunks are also its slots, so both kinds of link have the same counts."""
        context = self.uses(self.context, timed=False)
        cues, counts = context.candidates, context.count.astype(float)
        index, bound = self.log.index(EVERYONE), self._bound(EVERYONE, timed=False)
        seen = bound[cues.request]
        n_cue = counts_below(index.uses.table, index.uses.items, index.entry_of[cues.chunk], seen)
        return Cues(
            request=cues.request,
            id=cues.chunk,
            id_of=self.id_of,
            attention=counts / cues.across(np.add, counts),
            n_cue=n_cue.astype(float),
            total=seen.astype(float),
            pairs=partial(count_pairs, self.log, bound, cues),
        )

    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        return selecting.unite(first, second, len(self.log.names))

    def top(self, scores: Scores, best: int, floor: float) -> Ranking:
        return selecting.top(scores, best, floor)

    def transient(self, candidates: Candidates, scale: float) -> Floats:
        return scale * self._streams.transient(candidates)

    def permanent(self, candidates: Candidates, scale: float) -> Floats:
        return scale * self._streams.permanent(candidates, self.log.names)

    def id_of(self, identity: Hashable) -> int:
        return self.log.id_of(identity)

    def name(self, chunk: int) -> Hashable:
        return self.log.names[chunk]

    def _memory(self, of: str) -> tuple[Index, Ints]:
        index = self.log.index(of)
        index.allow(self.owners[of])
        return index, self.owners[of]

    def _bound(self, of: str, timed: bool) -> Ints:
        """How many of its owner's episodes each request sees."""
        index, owner = self._memory(of)
        horizon = self.horizon
        if timed:
            horizon = np.minimum(horizon, self.log.before(self.time, inclusive=True))
        return counts_below(index.episodes.table, index.episodes.items, owner, horizon)
