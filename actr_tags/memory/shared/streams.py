"""Random draws that depend on who asks and for the how-manyth time, and on nothing else.

A draw is a hash of its coordinates (SplitMix64: Steele, Lea and Flood 2014), so it is the same
however requests are batched and whoever else is in the run, and there is no state to save.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from actr_tags.arrays import Floats, Ints

Keys: TypeAlias = NDArray[np.uint64]


def keys_for(names: Iterable[object], seed: int) -> Keys:
    """A stream for each name."""
    digests = (hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), "<u8")


def branch(keys: Keys, counters: Ints | Keys) -> Keys:
    """The stream that each counter picks within its key's."""
    bits: Any = keys + (counters.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


def logistic(keys: Keys) -> Floats:
    """A standard logistic draw from each stream."""
    uniform = ((keys >> 12) + 0.5) / 2**52
    return np.log(uniform / (1 - uniform))
