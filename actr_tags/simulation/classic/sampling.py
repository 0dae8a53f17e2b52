"""What the processes share: random numbers, word distributions, and filling a post."""

from __future__ import annotations

import random
from bisect import bisect
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from actr_tags.arrays import Floats
from actr_tags.data.posts import Posts

Uniform: TypeAlias = Callable[[], float]
MAX_WORDS = 10_000_000
_PATIENCE = 200


def uniform_from(rng: np.random.Generator) -> Uniform:
    """Return a source of single uniform numbers, for which Python's generator is faster."""
    return random.Random(int(rng.integers(2**63))).random


def turns(schedule: Posts, of: str) -> Iterator[tuple[int, int]]:
    """Yield the stream that each post belongs to, and its number of tags."""
    streams = schedule.resource.tolist() if of == "resource" else [0] * len(schedule)
    return zip(streams, schedule.sizes.tolist(), strict=True)


def zipf_weights(words: int, exponent: float) -> Floats:
    return np.arange(1.0, words + 1) ** -exponent


def pick(cumulative: Sequence[float], uniform: Uniform) -> int:
    """Draw a position, with weights that are given as running sums."""
    return bisect(cumulative, uniform() * cumulative[-1], hi=len(cumulative) - 1)


def coined() -> Hashable:
    """Return a new word that equals no other."""
    return object()


def distinct(draw: Callable[[], Hashable], size: int) -> Iterator[Hashable]:
    """Draw a post's distinct words. A repeat is redrawn, and endless repeats coin a new word."""
    words: set[Hashable] = set()
    for _ in range(size):
        for _ in range(_PATIENCE):
            if (word := draw()) not in words:
                break
        else:
            word = coined()
        words.add(word)
        yield word
