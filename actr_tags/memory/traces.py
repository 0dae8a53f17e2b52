"""Usage traces, as a term sees them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of
from actr_tags.memory.requests import Clock, Uses


class Traces:
    """The past uses of every candidate in a batch of requests, as flat arrays.

    An array has either a value per candidate or a value per use. Uses are grouped by candidate,
    oldest first, and every candidate has at least one. `sum`, `min` and `max` lead from uses to
    candidates, and `each` leads back.
    """

    __slots__ = ("_clock", "_lags", "_min_lag", "_offset", "_uses")

    def __init__(self, uses: Uses, clock: Clock, offset: float, min_lag: float) -> None:
        self._uses = uses
        self._clock = clock
        self._offset = offset
        self._min_lag = min_lag
        self._lags: Floats | None = None

    def __len__(self) -> int:
        """The number of candidates."""
        return len(self._uses.candidates.chunk)

    @property
    def count(self) -> Ints:
        """Per candidate: the number of uses."""
        return self._uses.count

    @property
    def lags(self) -> Floats:
        """Per use: max(now - then + offset, min_lag)."""
        if self._lags is None:
            self._lags = self._select(np.zeros_like(self.count), self.count)
        return self._lags

    @property
    def newest(self) -> Floats:
        """Per candidate: the lag of the latest use."""
        return self._select(self.count - 1, np.ones_like(self.count))

    @property
    def oldest(self) -> Floats:
        """Per candidate: the lag of the first use, which is the chunk's lifetime."""
        return self._select(np.zeros_like(self.count), np.ones_like(self.count))

    @property
    def place(self) -> Ints:
        """Per candidate: its position, from 0, in the latest episode that held it."""
        return self._uses.places(self.count - 1, np.ones_like(self.count))

    def decayed(self, law: Callable[[Floats], Floats]) -> Floats:
        """Per candidate: `sum(law(lags))`, with the law applied once to each episode."""
        return self._uses.total(self._clock, lambda ages: law(self._as_lags(ages)))

    def sum(self, values: Floats) -> Floats:
        """Per candidate: the sum of a value over its uses."""
        return self._reduce(np.add, values)

    def min(self, values: Floats) -> Floats:
        """Per candidate: the least of a value over its uses."""
        return self._reduce(np.minimum, values)

    def max(self, values: Floats) -> Floats:
        """Per candidate: the greatest of a value over its uses."""
        return self._reduce(np.maximum, values)

    def each(self, values: Floats) -> Floats:
        """Per use: the value of its candidate."""
        return values.repeat(self.count)

    def _reduce(self, reduction: np.ufunc, values: Floats) -> Floats:
        offsets = offsets_of(self.count)
        if np.shape(values) != (offsets[-1],):
            raise ValueError(
                f"expected a value for each of {offsets[-1]} uses, not {np.shape(values)}"
            )
        return reduction.reduceat(values, offsets[:-1], dtype=float)

    def _select(self, skip: Ints, take: Ints) -> Floats:
        return self._as_lags(self._uses.ages(self._clock, skip, take))

    def _as_lags(self, ages: Floats) -> Floats:
        if self._offset:
            ages = ages + self._offset
        return ages if self._offset >= self._min_lag else np.maximum(ages, self._min_lag)
