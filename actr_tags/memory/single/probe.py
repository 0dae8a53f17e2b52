"""One request to a lone memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, locate
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.chunks import identity
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.requests import (
    EVERYONE,
    OWN,
    SESSION,
    SESSION_EPISODES,
    Compare,
    Cues,
    CueSource,
    Links,
    Requests,
)
from actr_tags.memory.single.links import Cued, Linkage, attention_in
from actr_tags.memory.single.noise import Noise
from actr_tags.memory.single.slots import Request, Slots
from actr_tags.memory.single.store import ChunkStore, StoredUses, select
from actr_tags.saving import checks
from actr_tags.saving.checks import State


class Episode(NamedTuple):
    chunks: dict[Hashable, Any]
    time: float
    context: Cued


class Contents:
    """All that a lone memory holds: the store, and the indexes that follow it."""

    def __init__(self) -> None:
        self.store = ChunkStore()
        self.linkage = Linkage(self.store)
        self.slots = Slots(self.store)

    def episodes(self) -> Iterator[Episode]:
        """Yield the episodes in the order in which they were learnt."""
        store = self.store
        for event, time, ids in store.episodes(0):
            chunks = {identity(store.chunks[id]): store.chunks[id] for id in ids}
            yield Episode(chunks, time, self.linkage.contexts.get(event))

    def state(self, codec: Codec) -> State:
        store = self.store
        offsets = store.event[: store.size].searchsorted(np.arange(store.events + 1))
        return {
            "chunks": codec.encode(tuple(store.chunks)),
            "time": store.time[offsets[:-1]],
            "offsets": offsets,
            "chunk": store.chunk[: store.size].astype(np.int32),
            "contexts": [[at, codec.encode(tuple(x))] for at, x in self.linkage.contexts.items()],
        }

    @classmethod
    def restored(cls, state: State, codec: Codec) -> Contents:
        contents, chunks = cls(), list(codec.decode(state["chunks"]))
        time, chunk = checks.floats(state["time"]), checks.ids(state["chunk"], len(chunks))
        offsets = checks.offsets(state["offsets"], len(chunk), len(time) + 1, least=1)
        checks.ordered(time, "times")
        checks.require(np.bincount(chunk, minlength=len(chunks)).all(), "chunks")
        contents.store.fill(chunks, time, np.diff(offsets), chunk)
        for event, cues in codec.decode(state["contexts"]):
            contents.linkage.contexts[checks.whole(event)] = list(map(identity, cues))
        return contents


class Probe(Requests):
    """A single request to a lone memory. Every term scores the same candidates."""

    __slots__ = ("_attention", "_contents", "_drawn", "_noise", "_request", "_uses", "now")

    def __init__(
        self,
        contents: Contents,
        noise: Noise,
        candidates: Candidates,
        now: float,
        request: Request,
        context: Cued,
    ) -> None:
        self._contents, self._noise, self._request, self.now = contents, noise, request, now
        self._attention = None if context is None else attention_in(context)
        self._uses = StoredUses(contents.store, candidates, now)
        self._drawn: Floats | None = None

    def uses(self, of: str, timed: bool) -> StoredUses:
        if of != OWN and of != EVERYONE:
            raise ModelError(
                f"This model reads the memory of {of!r}, but a lone Memory has only its own. "
                "Use the model in a replay, where each agent's `memory` can be inspected."
            )
        return self._uses

    def cues(self, links: Links, source: CueSource = "context") -> Cues:
        attention, store = self._attention if source == "context" else None, self._contents.store
        if source in ("previous", "session"):
            episodes = 1 if source == "previous" else SESSION_EPISODES
            uses = np.arange(
                store.event[: store.size].searchsorted(store.events - episodes), store.size
            )
            uses = uses[(self.now - store.time[uses] < SESSION) | (source == "previous")]
            attention = attention_in([store.chunks[id] for id in store.chunk[uses].tolist()])
        return self._contents.linkage.cues(attention or {}, links)

    def chosen(self) -> Candidates:
        return select(np.zeros(0, np.intp))

    def places(self, wanted: Candidates, among: Candidates) -> Ints:
        return locate(among.chunk, wanted.chunk)

    def comparisons(self, compare: Compare) -> Iterator[tuple[bool, Floats]]:
        ids = self._uses.candidates.chunk
        return self._contents.slots.comparisons(self._request or {}, ids, compare)

    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        raise ModelError("In a lone Memory, every term must score the candidates of the request.")

    def transient(self, candidates: Candidates, scale: float) -> Floats:
        if self._drawn is None:
            self._drawn = self._noise.fresh(len(candidates.chunk))
        return self._drawn * scale

    def permanent(self, candidates: Candidates, scale: float) -> Floats:
        return self._noise.of_chunks(candidates.chunk) * scale

    def name(self, chunk: int) -> Any:
        return self._contents.store.chunks[chunk]

    def id_of(self, identity: Hashable) -> int:
        return self._contents.store.ids.get(identity, -1)
