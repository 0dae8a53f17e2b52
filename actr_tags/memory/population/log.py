"""The log of episodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, written
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.feeds import FollowLinks
from actr_tags.memory.population.index import NOBODY, Index
from actr_tags.memory.population.texts import Texts
from actr_tags.memory.requests import FOLLOWEES

MAX_USES = 500_000_000
"""Positions are 32-bit, and a list may leave three times its size behind as it grows."""
Derived = TypeVar("Derived")


class EpisodeLog:
    """Episodes in time order. Each is a time, a set of chunk ids, and an owner in each role.

    A role is a kind of memory: an agent's own, a situation's, everyone's. An episode enters the
    memory of its owner in every role, or none where the owner is `NOBODY`.

    Args:
        names: The chunk that each id stands for.
        roles: The kinds of memory, with `OWN` and `EVERYONE` among them.
        context: The role whose chunks are the cues of a request.
        spell: Converts a name as a modeller may write it to its stored form.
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
        """The order in which episodes count as met, if a log is filled once and not by time."""
        self.asked: dict[str, Ints] = {}
        """If the log is filled once, the only owners in each role that requests will ask for."""
        self.links: FollowLinks | None = None
        """Who follows whom. In the role `FOLLOWEES`, an episode's owner is its author."""
        self.texts: Texts | None = None
        """The texts. In the role `TEXT`, the owner of an episode is the number of its text."""
        self.context_names: Any = ()
        """The name of each owner in the role `context`, in the order of their ids."""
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

    def contents(self, episodes: Ints) -> Candidates:
        """Return the chunks of each of these episodes."""
        return Candidates(
            *_contents(self.offsets, self.chunk, episodes.astype(np.int32, copy=False))
        )

    def describe(self, episodes: Ints) -> tuple[Ints, Floats, Ints]:
        """Return these episodes, their times and their numbers of chunks."""
        return episodes, self.time[episodes], self.offsets[episodes + 1] - self.offsets[episodes]

    def before(self, time: Floats, inclusive: bool = False) -> Ints:
        """Return the number of episodes that precede each time."""
        side = "right" if inclusive else "left"
        return self.time[: self.size].searchsorted(time, side).astype(np.int32)  # type: ignore[call-overload]

    def catch_up(self) -> None:
        """Bring the indexes that are in use up to date now, rather than at the next request."""
        for role, partial in self._indexes:
            self.index(role, complete=not partial)
        for derived in list(self._derived.values()):
            derived.catch_up()

    def derived(self, kind: Callable[..., Derived], *settings: Hashable) -> Derived:
        """Return `kind(log, *settings)`, which is built once and updated by its `catch_up`."""
        if (kind, settings) not in self._derived:
            self._derived[kind, settings] = kind(self, *settings)
        self._derived[kind, settings].catch_up()
        return self._derived[kind, settings]

    def id_of(self, name: Hashable) -> int:
        """Return the id of a chunk, or -1. `names` may have grown since the last call."""
        if (known := len(self._ids)) < len(self.names):
            self._ids.update((name, id) for id, name in enumerate(self.names[known:], known))
        return self._ids.get(name, -1)

    def enrolled(self, names: Iterable[Hashable]) -> list[int]:
        """Return the ids of distinct chunks, and append new ones to `names`, which is a list."""
        wanted = list(names)
        self.names += [name for name in wanted if self.id_of(name) < 0]  # type: ignore[operator]
        return [self.id_of(name) for name in wanted]

    def index(self, role: str, complete: bool = False) -> Index:
        """Return the index of a role. It is built and updated only on demand.

        Unless `complete` is true, it covers only the owners listed in `asked` for that role.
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
            index.catch_up(owners[: self.size], self.contents, len(self.names), self.rank)
        return index


@kernel
def _contents(bounds: Ints, chunks: Ints, episodes: Ints) -> tuple[Ints, Ints]:
    offsets = np.zeros(len(episodes) + 1, np.int64)
    for i in range(len(episodes)):
        offsets[i + 1] = offsets[i] + bounds[episodes[i] + 1] - bounds[episodes[i]]
    found = np.empty(offsets[-1], np.int32)
    for i in range(len(episodes)):
        for j in range(offsets[i + 1] - offsets[i]):
            found[offsets[i] + j] = chunks[bounds[episodes[i]] + j]
    return offsets, found
