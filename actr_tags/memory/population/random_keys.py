"""Random draws that depend only on which agent asks, and on how often it has asked before.

A draw is a hash of its coordinates (SplitMix64: Steele, Lea and Flood 2014), so it is the same
however requests are batched and whoever else is in the run, and there is no state to save.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.choice import logit

Keys: TypeAlias = NDArray[np.uint64]


class RandomKeys(NamedTuple):
    """Identifies the noise of each request by its agent and its number among that agent's."""

    seed: int
    names: Sequence[Any]
    agent: Ints
    number: Ints

    def part(self, rows: slice | Ints) -> RandomKeys:
        return self._replace(agent=self.agent[rows], number=self.number[rows])

    def keys(self, purpose: str) -> Keys:
        """Return the key of a random stream for each request."""
        agents = keys_of(self.names, self.agent, f"{self.seed} {purpose}")
        return branch(agents, self.number)

    def transient(self, candidates: Candidates) -> Floats:
        request = candidates.request
        position = np.arange(len(candidates)) - candidates.offsets[request]
        return _logistic(branch(self.keys("transient")[request], position))

    def permanent(self, candidates: Candidates, chunks: Sequence[Any]) -> Floats:
        keys = keys_of(self.names, self.agent, f"{self.seed} permanent")
        return _logistic(branch(keys[candidates.request], keys_of(chunks, candidates.chunk, "")))


def keys_of(names: Sequence[Any], ids: Ints, purpose: str) -> Keys:
    """Return a hash of the name of each id."""
    distinct = np.flatnonzero(np.bincount(ids))
    texts = (f"{purpose}:{names[id]}".encode() for id in distinct.tolist())
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    keys = np.empty(distinct.max(initial=0) + 1, np.uint64)
    keys[distinct] = np.frombuffer(digests, "<u8")
    return keys[ids]


@register_jitable
def branch(keys: Any, counters: Any) -> Any:
    """Derive a new key from each key and counter. Kernels call this on single numbers."""
    word = np.uint64
    bits = keys + (word(counters) + word(1)) * word(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> word(30))) * word(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> word(27))) * word(0x94D049BB133111EB)
    return bits ^ (bits >> word(31))


@register_jitable
def uniform(keys: Any) -> Any:
    """Return a number in [0, 1) for each key."""
    return (keys >> np.uint64(11)) / 2.0**53


def _logistic(keys: Keys) -> Floats:
    return logit(uniform(keys))
