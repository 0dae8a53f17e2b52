"""An index of the log for one kind of owner."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Ints, grown, pack, stable_order
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.lists import BEGIN, SIZE, Lists
from actr_tags.memory.requests import Memos

NOBODY = -1


class Index:
    """Each owner's episodes, chunks and uses, in contiguous lists.

    An *entry* is one chunk in one owner's memory. A use is stored as the *ordinal* of its episode
    among the owner's, so what a request may see is every ordinal below some bound.
    """

    def __init__(self) -> None:
        self.size = 0
        self.episodes = Lists()  # owner -> episode ids
        self.entries = Lists()  # owner -> entry ids, in the order met
        self.uses = Lists()  # entry -> ordinals
        self.chunk_of: Ints = np.zeros(0, np.int32)  # entry -> chunk
        self.entry_of: Ints = np.zeros(0, np.int32)  # chunk -> entry, for the owner last indexed
        self.owner_of: Ints = np.zeros(0, np.int32)
        self.n_entries = 0
        self.memos = Memos()

    def allow(self, owners: Ints) -> None:
        """Make these owners valid, with empty memories if they are new."""
        self.episodes.allow(owners.item(owners.argmax()) + 1 if len(owners) else 1)
        self.entries.allow(len(self.episodes.table))

    def catch_up(
        self, owners: Ints, contents: Callable[[Ints], Candidates], chunks: int, rank: Ints | None
    ) -> None:
        """Enter a log's new episodes, given the owner of each episode and the number of chunks."""
        new = (owners[self.size :] != NOBODY).nonzero()[0].astype(np.int32)
        new += self.size
        if len(new) > 1:
            new = new[stable_order(owners[new])]
        owner, uses = owners[new], contents(new)
        self.allow(owner)
        ordinals = self.episodes.extend(owner, new)

        met = np.arange(len(new)) if rank is None else np.argsort(pack(owner, rank[new]))
        entries = uses.chunk  # chunks for now
        known = self.n_entries
        self.chunk_of = grown(self.chunk_of, known + len(entries))
        self.owner_of = grown(self.owner_of, known + len(entries))
        self.entry_of = grown(self.entry_of, chunks, fill=-1)
        self.n_entries = _enter(
            (self.entries.table, self.entries.items, self.chunk_of, self.owner_of, self.entry_of),
            known,
            (met, owner, uses.offsets),
            entries,
        )
        if self.n_entries > known:
            created = np.arange(known, self.n_entries, dtype=np.int32)
            self.entries.extend(self.owner_of[known : self.n_entries], created)
            self.uses.allow(self.n_entries)
        self.uses.extend(entries, ordinals.repeat(uses.sizes))
        self.size = len(owners)


@kernel
def _enter(index: tuple[Ints, ...], known: int, episodes: tuple[Ints, ...], uses: Ints) -> int:
    """Replace each use's chunk by its entry, going through episodes by owner, in the order met.

    New entries are numbered from `known`. Returns the number of entries afterwards.
    """
    table, items, chunk_of, owner_of, entry_of = index
    met, owners, offsets = episodes
    owner = NOBODY
    for episode in met:
        if owners[episode] != owner:
            owner = owners[episode]
            if table[owner, SIZE] < known:  # otherwise `entry_of` is already this sole owner's
                for j in range(table[owner, SIZE]):
                    entry = items[table[owner, BEGIN] + j]
                    entry_of[chunk_of[entry]] = entry
        for use in range(offsets[episode], offsets[episode + 1]):
            chunk = uses[use]
            entry = entry_of[chunk]
            if entry < 0 or owner_of[entry] != owner:
                entry = entry_of[chunk] = known
                chunk_of[entry], owner_of[entry] = chunk, owner
                known += 1
            uses[use] = entry
    return known
