"""The parameters that a fit moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from actr_tags.arrays import Bools, Floats
from actr_tags.memory.retrieval import Retrieve


@attrs.frozen(eq=False)
class Space:
    """The free parameters: their names, bounds, and optionally a normal prior for each."""

    names: list[str]
    low: Floats
    high: Floats
    centre: Floats
    precision: Floats
    auxiliary: Bools

    @classmethod
    def of(cls, model: Retrieve, bounds: Mapping[str, tuple[float, float]], prior: bool) -> Space:
        """Build the space. With `prior`, a parameter with a `spread` is held near its value."""
        limits, values = model.limits, model.parameters
        spreads = np.array([(prior and limits[name].spread) or np.inf for name in bounds], float)
        low, high = np.array(list(bounds.values()), float).reshape(-1, 2).T
        centre = np.clip([float(values[name]) for name in bounds], low, high)
        auxiliary = np.array([limits[name].role == "auxiliary" for name in bounds], bool)
        return cls(list(bounds), low, high, centre, spreads**-2, auxiliary)

    @property
    def neutral(self) -> Floats:
        """A start that depends on the bounds alone: half a unit from 0, or from the nearest bound.

        An auxiliary parameter is at 0 itself, and one with a prior is at the prior's centre.
        """
        origin = np.clip(0, self.low, self.high)
        room = np.where(self.high > origin, self.high, self.low) - origin
        inside = origin + np.clip(room, -1, 1) / 2 * ~self.auxiliary
        return np.where(self.precision > 0, self.centre, inside)

    def without(self, names: Sequence[str]) -> Space:
        kept = [at for at, name in enumerate(self.names) if name not in names]
        columns = (column[kept] for column in attrs.astuple(self, recurse=False)[1:])
        return Space([self.names[at] for at in kept], *columns)
