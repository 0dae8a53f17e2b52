"""`Memory`: one agent's declarative memory, on its own."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from actr_tags.errors import Error
from actr_tags.memory.base_level import BaseLevel
from actr_tags.memory.chunks import identity
from actr_tags.memory.expressions import Expression
from actr_tags.memory.links import Context, Linkage, attention_in
from actr_tags.memory.probe import Probe
from actr_tags.memory.retrieval import Retrieval, Retrieve, as_model
from actr_tags.memory.seeds import settle_seed
from actr_tags.memory.store import Store

_NUMBERS: tuple[Any, ...] = (float, int, Real)  # Real alone is slow to test for


class Memory:
    """Chunks with their usage traces, retrieved by a model.

    A chunk is a mapping of slots, or any hashable. Times are in seconds, and default to that of
    the latest use.

    Args:
        model: A term, an expression of terms or a `Retrieve`. The default is `BaseLevel()`.
        seed: Fixes the noise. Without one, `memory.seed` tells which was picked.
        parameters: Any of the model's, such as `noise`, `threshold` or `decay`.

    >>> memory = Memory(BaseLevel(decay=0.5))
    >>> for time in 0, 3, 8:
    ...     memory.learn({"word": "jazz"}, time=time)
    >>> memory.retrieve(time=10)
    Retrieval(chunk={'word': 'jazz'}, activation=0.3373..., latency=0.7136...)
    """

    def __init__(
        self,
        model: Expression | Retrieve | None = None,
        *,
        seed: int | None = None,
        **parameters: Any,
    ) -> None:
        self.model = as_model(BaseLevel() if model is None else model).with_parameters(parameters)
        self.seed = settle_seed(seed)
        self._rng = np.random.default_rng(self.seed)
        self.forget()

    def __len__(self) -> int:
        return len(self._store.chunks)

    def __contains__(self, chunk: object) -> bool:
        return self._store.find(chunk) is not None

    def __repr__(self) -> str:
        return f"<Memory: {len(self):,} chunks, {self._store.size:,} uses, {self.model}>"

    @property
    def chunks(self) -> list[Any]:
        """The chunks, in order of creation."""
        return list(self._store.chunks)

    def uses(self, chunk: object) -> list[float]:
        """The times at which a chunk was used, oldest first."""
        id = self._store.find(chunk)
        return [] if id is None else self._store.time[self._store.uses_of(id)].tolist()

    def learn(self, chunk: object, time: float | None = None, *, context: Context = None) -> None:
        """Add a use of a chunk, creating it if it is new. Cues in `context` become linked to it."""
        store, time, key = self._store, self._checked(time), identity(chunk)
        if context is not None:
            self._linkage.contexts[store.events] = attention_in(context)
        store.add_use(store.enter(chunk, key), time)
        store.events += 1
        self._latest = time

    def forget(self) -> None:
        """Empty the memory."""
        self._store = Store()
        self._linkage = Linkage(self._store)
        self._latest = -math.inf

    def activation(
        self, chunk: object, time: float | None = None, *, context: Context = None
    ) -> float:
        """A chunk's activation without transient noise. Minus infinity if it was never learnt."""
        probe, id = self._probe(time, context), self._store.find(chunk)
        return self.model.activation_of(-1 if id is None else id, probe)

    def retrieve(self, *, time: float | None = None, context: Context = None) -> Retrieval:
        """The most active chunk, with noise, if it reaches the threshold. This adds no use."""
        return self.model.retrieve(self._probe(time, context))

    def _probe(self, time: float | None, context: Context) -> Probe:
        store, now = self._store, self._checked(time)
        return Probe(store, self._linkage, self._rng, store.everything(), now, context)

    def _checked(self, time: Any) -> float:
        if time is None:
            return self._latest if self._store.size else 0.0
        if not (isinstance(time, _NUMBERS) and -1e18 < time < 1e18):
            raise Error(f"A time must be a finite number of seconds, but got {time!r}.")
        if time < self._latest:
            raise Error(
                f"Time cannot run backwards: {time} is before the latest use, at {self._latest}. "
                "Learn and retrieve in time order."
            )
        return float(time)
