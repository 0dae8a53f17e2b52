"""What a lone memory knows of which cues go with which chunks."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Number
from typing import Any, TypeAlias

import attrs
import numpy as np

from actr_tags.errors import Error
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.chunks import Chunk, identity
from actr_tags.memory.parameters import parameter
from actr_tags.memory.requests import Cues, Links, Pairs
from actr_tags.memory.single.store import ChunkStore
from actr_tags.seeds import in_order


@attrs.frozen
class Context:
    """Cues that share the source activation `weight`, as a buffer's do in ACT-R.

    `cues` is a list of cues, a single cue, or a mapping such as a goal, whose slot values are the
    cues. As in ACT-R, a number in a slot is no cue.
    """

    cues: Any
    weight: float = parameter(1.0, low=0)


Cued: TypeAlias = Context | Mapping[str, Any] | Iterable[Any] | str | None
"""Cues as a `Context` takes them, or a `Context`, or a list of `Context`s or dicts."""


def attention_in(context: Cued) -> dict[Hashable, float]:
    """Return W_j, the source activation of each cue."""
    if isinstance(context, Mapping):
        parts = _symbols(context)
        if not parts and any(isinstance(value, float) for value in context.values()):
            raise Error(
                f"A mapping's cues are its values other than numbers, and {context!r} has none. "
                "To weigh cues, write [at.Context('sax', 0.7), at.Context('bar', 0.3)]."
            )
    elif isinstance(context, str | Context):
        parts = [context]
    elif isinstance(context, Iterable):
        parts = [Context(part) if type(part) is dict else part for part in in_order(context)]
    else:
        raise Error(f"A context is a list of cues or a mapping of slots, but got {context!r}.")
    attention: defaultdict[Hashable, float] = defaultdict(float)
    plain = [identity(part) for part in parts if not isinstance(part, Context)]
    for cue in plain:
        attention[cue] += 1 / len(plain)
    for part in parts:
        if isinstance(part, Context):
            for cue, share in attention_in(part.cues).items():
                attention[cue] += part.weight * share
    return attention


def _symbols(slots: Mapping[str, Any]) -> list[Hashable]:
    values = slots.values()
    return [identity(value) for value in values if not isinstance(value, Number | None)]


class Linkage:
    """Counts that link cues to chunks. They are brought up to date only when read.

    With `"slots"`, a cue is linked to itself, and to a chunk once for each slot that holds it. With
    `"episodes"`, it is linked to a chunk at each use at which it was present: as a chunk learnt at
    that time, in a slot of such a chunk, or in the context.
    """

    def __init__(self, store: ChunkStore) -> None:
        self._store = store
        self.contexts: dict[int, list[Hashable]] = {}
        """The cues that were present in an event, for events that had any."""
        self._both: dict[Links, defaultdict[Hashable, Counter[int]]] = {
            "slots": defaultdict(Counter),
            "episodes": defaultdict(Counter),
        }
        self._n_cue: dict[Links, Counter[Hashable]] = {"slots": Counter(), "episodes": Counter()}
        self._held: list[list[Hashable]] = []  # per chunk: itself, then the cues in its slots
        self._uses_counted = 0

    def cues(self, attention: Mapping[Hashable, float], links: Links) -> Cues:
        self._count_slots()
        if links == "episodes":
            self._count_episodes()
        store, both, n_cue = self._store, self._both[links], self._n_cue[links]

        def pairs(among: Candidates) -> Iterator[Pairs]:
            for position, cue in enumerate(attention):
                linked: Mapping[int, int] = both.get(cue, {})
                if len(among) < len(linked):
                    linked = {id: linked[id] for id in among.chunk.tolist() if id in linked}
                if linked and len(among):
                    chunk = np.fromiter(linked, np.intp, len(linked))
                    counts = np.fromiter(linked.values(), float, len(linked))
                    place = np.minimum(among.chunk.searchsorted(chunk), len(among) - 1)
                    kept = among.chunk[place] == chunk
                    chunk = chunk[kept]
                    n_chunk = store.count[chunk] if links == "episodes" else np.ones(len(chunk))
                    cues = np.full(len(chunk), position)
                    yield Pairs(cues, place[kept], counts[kept], n_chunk.astype(float))

        positions = {cue: position for position, cue in enumerate(attention)}
        total = store.events if links == "episodes" else len(store.chunks)
        return Cues(
            request=np.zeros(len(attention), np.intp),
            id=np.arange(len(attention)),
            id_of=lambda cue: positions.get(cue, -1),
            attention=np.array(list(attention.values()), float),
            n_cue=np.array([n_cue[cue] for cue in attention], float),
            total=np.full(len(attention), float(total)),
            pairs=pairs,
        )

    def _count_slots(self) -> None:
        for id in range(len(self._held), len(self._store.chunks)):
            chunk = self._store.chunks[id]
            in_slots = _symbols(chunk) if isinstance(chunk, Chunk) else []
            self._held.append([identity(chunk), *in_slots])
            self._n_cue["slots"].update(in_slots)
            for cue in self._held[id]:
                self._both["slots"][cue][id] += 1

    def _count_episodes(self) -> None:
        store = self._store
        for event, _, ids in store.episodes(self._uses_counted):
            present = {cue for id in ids for cue in self._held[id]}
            present.update(self.contexts.get(event, ()))
            self._n_cue["episodes"].update(present)
            for cue in present:
                self._both["episodes"][cue].update(ids)
        self._uses_counted = store.size
