"""A lone memory's random draws."""

from __future__ import annotations

from typing import Any

import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.choice import logit
from actr_tags.saving import checks
from actr_tags.saving.checks import State

_AHEAD = 4096


class Noise:
    """Standard logistic draws from two streams, so that neither kind of noise shifts the other."""

    def __init__(self, seed: int) -> None:
        self._transient, self._permanent = np.random.default_rng(seed).spawn(2)
        self._ahead = self._by_chunk = np.zeros(0)
        self._used = 0

    def fresh(self, size: int) -> Floats:
        """Return the next draws. They are made in advance, as each call costs a microsecond."""
        if self._used + size > len(self._ahead):
            more = min(16 * size + len(self._ahead), _AHEAD)
            self._ahead, self._used = logit(self._transient.random(size + more)), 0
        self._used += size
        return self._ahead[self._used - size : self._used]

    def of_chunks(self, ids: Ints) -> Floats:
        missing = ids.max(initial=-1) + 1 - len(self._by_chunk)
        if missing > 0:
            draws = logit(self._permanent.random(missing + len(self._by_chunk)))
            self._by_chunk = np.append(self._by_chunk, draws)
        return self._by_chunk[ids]

    def forget_chunks(self) -> None:
        """Switch to a new stream, so that it does not matter how much of the old one was used."""
        self._by_chunk, [self._permanent] = np.zeros(0), self._permanent.spawn(1)

    def state(self) -> State:
        source: Any = self._permanent.bit_generator.seed_seq
        return {
            "seed": source.entropy,
            "forgotten": len(source.spawn_key) - 1,
            "generators": [rng.bit_generator.state for rng in (self._transient, self._permanent)],
            "ahead": self._ahead,
            "used": self._used,
            "by_chunk": self._by_chunk,
        }

    @classmethod
    def restored(cls, state: State) -> Noise:
        noise = cls(seed := checks.whole(state["seed"]))
        key = (1, *[0] * checks.whole(state["forgotten"], 10**7))
        noise._permanent = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
        generators = noise._transient.bit_generator, noise._permanent.bit_generator
        generators[0].state, generators[1].state = state["generators"]
        noise._ahead, noise._by_chunk = map(checks.floats, (state["ahead"], state["by_chunk"]))
        noise._used = checks.whole(state["used"], len(noise._ahead))
        return noise
