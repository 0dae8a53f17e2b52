"""One request to a lone memory."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.links import Context, Linkage, attention_in
from actr_tags.memory.requests import EVERYONE, OWN, Cues, Links, Requests
from actr_tags.memory.store import Store, StoredUses


class Probe(Requests):
    """A batch of one, in which every term has the same candidates."""

    __slots__ = ("_context", "_linkage", "_rng", "_store", "_uses")

    def __init__(
        self,
        store: Store,
        linkage: Linkage,
        rng: np.random.Generator,
        candidates: Candidates,
        now: float,
        context: Context,
    ) -> None:
        self._store, self._linkage, self._rng = store, linkage, rng
        self._context = attention_in(context)
        self._uses = StoredUses(store, candidates, now)

    def uses(self, of: str, timed: bool) -> StoredUses:
        if of != OWN and of != EVERYONE:
            raise ModelError(
                f"This model reads the memory of {of!r}, but a lone Memory has only its own. "
                "Use the model in a replay, where each agent's `memory` can be inspected."
            )
        return self._uses

    def cues(self, links: Links) -> Cues:
        return self._linkage.cues(self._context, links)

    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        raise ModelError("In a lone Memory, every term must score the candidates of the request.")

    def logistic(self, candidates: Candidates) -> Floats:
        return self._rng.logistic(size=len(candidates.chunk))

    def name(self, chunk: int) -> Hashable:
        return self._store.chunks[chunk]
