"""The log of episodes, and an index of it for each kind of owner."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, offsets_of, pack, ranges, stable_order, written
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.memory.requests import FOLLOWEES, Memos
from actr_tags.memory.shared.compiling import kernel
from actr_tags.memory.shared.feeds import Links
from actr_tags.memory.shared.lists import BEGIN, SIZE, Lists
from actr_tags.memory.shared.texts import Texts

MAX_USES = 500_000_000
"""Positions are 32-bit, and a list may leave three times its size behind as it grows."""
NOBODY = -1
Derived = TypeVar("Derived")


class Log:
    """Episodes in time order. Each is a time, a set of chunk ids, and an owner in each role.

    A role is a kind of memory: an agent's own, a situation's, everyone's. An episode enters the
    memory of its owner in every role, or none where the owner is `NOBODY`.

    Args:
        names: The chunk that each id stands for.
        roles: The kinds of memory, with `OWN` and `EVERYONE` among them.
        context: The role whose chunks are the cues of a request.
        spell: From a name as a modeller may write it to the name as it is stored.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        roles: Sequence[str],
        context: str,
        spell: Callable[[str], str],
    ) -> None:
        self.names, self.spell = names, spell
        self.context = context
        self.size = 0
        self.widest = 0
        self.time: Floats = np.zeros(0)
        self.offsets: Ints = np.zeros(1, np.int64)
        self.chunk: Ints = np.zeros(0, np.int32)
        self.owners: dict[str, Ints] = {role: np.zeros(0, np.int32) for role in roles}
        self.rank: Ints | None = None
        """In a log that is filled once: when each episode counts as met, if not by time."""
        self.asked: dict[str, Ints] = {}
        """In such a log: the only owners in a role whose memories requests will name."""
        self.links: Links | None = None
        """Who follows whom. In the role `FOLLOWEES`, an episode's owner is its author."""
        self.texts: Texts | None = None
        """In the role `TEXT`, an episode's owner is its text among these."""
        self._ids: dict[Hashable, int] = {}
        self._derived: dict[Hashable, Any] = {}
        self._indexes: defaultdict[tuple[str, bool], Index] = defaultdict(Index)

    def extend(self, time: Floats, sizes: Ints, chunk: Ints, owners: Mapping[str, Ints]) -> None:
        """Append episodes, which are in time order and no earlier than those already here."""
        first, last = self.size, self.size + len(time)
        start = int(self.offsets[first])
        if start + len(chunk) > MAX_USES:
            raise Error(f"A shared memory holds at most {MAX_USES:,} uses of chunks.")
        self.time = written(self.time, first, time)
        self.offsets = written(self.offsets, first, start + offsets_of(sizes))
        self.chunk = written(self.chunk, start, chunk)
        for role, column in self.owners.items():
            self.owners[role] = written(column, first, owners[role])
        self.size = last
        self.widest = max(self.widest, int(sizes.max(initial=0)))

    def before(self, time: Floats, inclusive: bool = False) -> Ints:
        """The number of episodes that precede each time."""
        side = "right" if inclusive else "left"
        return self.time[: self.size].searchsorted(time, side).astype(np.int32)  # type: ignore[call-overload]

    def catch_up(self) -> None:
        """Bring the indexes that are in use up to date now, rather than at the next request."""
        for role, partial in self._indexes:
            self.index(role, complete=not partial)
        for derived in list(self._derived.values()):
            derived.catch_up()

    def derived(self, kind: Callable[..., Derived], *settings: Hashable) -> Derived:
        """`kind(log, *settings)`, which is made once and kept up to date by its `catch_up`."""
        if (kind, settings) not in self._derived:
            self._derived[kind, settings] = kind(self, *settings)
        self._derived[kind, settings].catch_up()
        return self._derived[kind, settings]

    def id_of(self, name: Hashable) -> int:
        """The id of a chunk, or -1. `names` may have grown since the last call."""
        if (known := len(self._ids)) < len(self.names):
            self._ids.update((name, id) for id, name in enumerate(self.names[known:], known))
        return self._ids.get(name, -1)

    def index(self, role: str, complete: bool = False) -> Index:
        """The index of a role, which is built and kept up only if someone asks for it.

        Unless it must be `complete`, it leaves out owners that are not among the role's `asked`.
        """
        if role == FOLLOWEES and self.links is None:
            raise ModelError(
                "This model reads what followees posted, but there is no network. "
                "Give one with --network FILE (in Python, network=)."
            )
        if role not in self.owners:
            raise ModelError(f"There is no memory of {role!r}. {suggest(role, self.owners)}")
        partial = role in self.asked and not complete
        index = self._indexes[role, partial]
        if index.size < self.size:
            owners = self.owners[role]
            if partial:
                owners = np.where(np.isin(owners, self.asked[role], kind="table"), owners, NOBODY)
            index.catch_up(self, owners)
        return index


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

    def catch_up(self, log: Log, owners: Ints) -> None:
        new = self.size + np.flatnonzero(owners[self.size : log.size] != NOBODY)
        alone = len(new) == 1  # as in a generative run, where the calls cost more than their work
        new = new if alone else new[stable_order(owners[new])]
        owner, starts = owners[new], log.offsets[new]
        sizes = log.offsets[new + 1] - starts
        self.allow(owner)
        ordinals = self.episodes.extend(owner, new.astype(np.int32))

        met = np.arange(len(new))
        if log.rank is not None:
            met = np.argsort(pack(owner, log.rank[new]))
        bounds = offsets_of(sizes)
        uses = np.arange(starts[0], starts[0] + sizes[0]) if alone else ranges(starts, sizes)
        entries = log.chunk[uses]  # chunks for now
        known = self.n_entries
        self.chunk_of = grown(self.chunk_of, known + len(entries))
        self.owner_of = grown(self.owner_of, known + len(entries))
        self.entry_of = grown(self.entry_of, len(log.names), fill=-1)
        self.n_entries = _enter(
            (self.entries.table, self.entries.items, self.chunk_of, self.owner_of, self.entry_of),
            known,
            (met, owner, bounds),
            entries,
        )
        if self.n_entries > known:
            created = np.arange(known, self.n_entries, dtype=np.int32)
            self.entries.extend(self.owner_of[known : self.n_entries], created)
            self.uses.allow(self.n_entries)
        self.uses.extend(entries, ordinals.repeat(sizes))
        self.size = log.size


@kernel
def _enter(index: tuple[Ints, ...], known: int, episodes: tuple[Ints, ...], uses: Ints) -> int:
    """Replace the chunk of each use by its entry, taking episodes by owner and then as met.

    New entries are numbered from `known`. Returns the number of entries afterwards.
    """
    table, items, chunk_of, owner_of, entry_of = index
    met, owners, offsets = episodes
    owner = NOBODY
    for episode in met:
        if owners[episode] != owner:
            owner = owners[episode]
            if table[owner, SIZE] < known:  # otherwise she is alone, and `entry_of` is hers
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
