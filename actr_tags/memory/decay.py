"""Decay laws: how the strength of one use fades."""

from __future__ import annotations

from abc import ABC, abstractmethod

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.parameters import Mechanism, parameter


class Decay(Mechanism, ABC):
    """A decay law. A subclass defines `__call__`, from lags to strengths."""

    __slots__ = ()

    @abstractmethod
    def __call__(self, lags: Floats) -> Floats:
        """The strength, at least 0, of a use after each lag. Lags are above 0."""

    def _label(self) -> None:
        return None


@attrs.frozen(repr=False)
class PowerLaw(Decay):
    """t ** -decay. Anderson and Schooler (1991), Psychological Science 2, 396-408.

    The upper limit on `decay` keeps every strength within floating point.

    >>> PowerLaw(0.5)(np.array([4.0, 100.0])).tolist()
    [0.5, 0.1]
    """

    decay: float = parameter(0.5, low=0, high=20)

    def __call__(self, lags: Floats) -> Floats:
        return np.reciprocal(lags) ** self.decay  # NumPy is quick with powers of 0.5, 1 and 2
