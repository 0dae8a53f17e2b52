"""Finsts: markers on the chunks that were retrieved lately."""

from __future__ import annotations

import numpy as np

from actr_tags.errors import ModelError
from actr_tags.memory.parameters import Limits
from actr_tags.saving import checks
from actr_tags.saving.checks import State


class Finsts:
    """At most `capacity` markers, each of which lasts until its age exceeds `span` seconds."""

    def __init__(self, capacity: int, span: float) -> None:
        for name, value, limits in (
            ("finsts", capacity, Limits(low=0, whole=True)),
            ("finst_span", span, Limits(low=0)),
        ):
            if not limits.admit(value):
                raise ModelError(f"Memory's {name} must be {limits}, but got {value!r}.")
        self._capacity, self._span = capacity, span
        self._marked: dict[int, float] = {}

    def mark(self, id: int, time: float) -> None:
        marked = self._marked
        marked.pop(id, None)
        marked[id] = time
        if len(marked) > self._capacity:
            del marked[next(iter(marked))]

    def marked(self, now: float) -> list[int]:
        return [id for id, time in self._marked.items() if 0 <= now - time <= self._span]

    def clear(self) -> None:
        self._marked.clear()

    def state(self) -> State:
        marked = self._marked
        return {
            "capacity": int(self._capacity),
            "span": float(self._span),
            "chunk": np.array(list(marked), np.int32),
            "time": np.array(list(marked.values()), float),
        }

    @classmethod
    def restored(cls, state: State, chunks: int) -> Finsts:
        finsts, ids = cls(state["capacity"], state["span"]), checks.ids(state["chunk"], chunks)
        for id, time in zip(ids.tolist(), checks.floats(state["time"]).tolist(), strict=True):
            finsts.mark(id, time)
        return finsts
