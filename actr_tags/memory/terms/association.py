"""Association rules: how strongly a cue brings a chunk to mind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.parameters import Mechanism, choice, parameter
from actr_tags.memory.requests import Links


class Association(Mechanism, ABC):
    """An association rule. A subclass defines `__call__`, from counts to strengths."""

    __slots__ = ()
    used_in: ClassVar[str] = "Spreading"
    links: ClassVar[Links] = "episodes"
    """What a lone memory counts: uses (`"episodes"`), or its distinct chunks' `"slots"`."""

    @abstractmethod
    def __call__(self, both: Floats, n_cue: Floats, n_chunk: Floats, total: Floats) -> Floats:
        """The strength S_ji of each pair of a cue j and a chunk i that have occurred together.

        Out of `total` episodes, `n_cue` hold the cue, `n_chunk` hold the chunk, and `both`, which
        is above 0, hold the two together.
        """

    def unpaired(self, n_cue: Floats, total: Floats) -> Floats:
        """Return each cue's strength to a chunk that it has never occurred with."""
        return np.zeros(len(n_cue))

    def _label(self) -> None:
        return None


@attrs.frozen(repr=False)
class Jaccard(Association):
    """S_ji = n_ij / (n_j + n_i - n_ij). The rule of BLL_AC: Kowald (2017), chapter 5."""

    def __call__(self, both: Floats, n_cue: Floats, n_chunk: Floats, total: Floats) -> Floats:
        return both / (n_cue + n_chunk - both)


@attrs.frozen(repr=False)
class PMI(Association):
    """S_ji = ln((smoothing + n_ij * N / n_i) / (smoothing + n_j)): pointwise mutual information.

    It is the log likelihood ratio of Anderson's rational analysis, with `smoothing` imaginary
    sightings of the cue at which the chunk is as likely as usual. Without smoothing, a pair that
    never occurred has strength 0, as in Stanley and Byrne (2016), rather than minus infinity.
    """

    smoothing: float = parameter(1.0, low=0)

    def __call__(self, both: Floats, n_cue: Floats, n_chunk: Floats, total: Floats) -> Floats:
        return np.log((self.smoothing + both * total / n_chunk) / (self.smoothing + n_cue))

    def unpaired(self, n_cue: Floats, total: Floats) -> Floats:
        zero = np.zeros(len(n_cue))
        return self(zero, n_cue, zero + 1, total) if self.smoothing else zero


@attrs.frozen(repr=False)
class Fan(Association):
    """S_ji = S - ln(fan_ji), with fan_ji = (1 + n_j) / n_ij: ACT-R's own rule.

    In a lone memory, n_j counts the slots that hold j, and n_ij those of chunk i, plus 1 if i is
    j. With tags they count posts. Anderson and Reder (1999), JEP: General 128, 186-197.

    Args:
        strength: S, the maximum associative strength.
        clamp: Whether negative strengths become 0.
    """

    strength: float = parameter(2.0)
    clamp: bool = choice(True, False)

    links = "slots"

    def __call__(self, both: Floats, n_cue: Floats, n_chunk: Floats, total: Floats) -> Floats:
        strengths = self.strength - np.log((1 + n_cue) / both)
        return np.maximum(strengths, 0) if self.clamp else strengths
