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

    @classmethod
    def of(cls, model: Retrieve, bounds: Mapping[str, tuple[float, float]], prior: bool) -> Space:
        """With `prior`, parameters that declare a `spread` are held near their present values."""
        limits, values = model.limits, model.parameters
        spreads = np.array([(prior and limits[name].spread) or np.inf for name in bounds], float)
        low, high = np.array(list(bounds.values()), float).reshape(-1, 2).T
        centre = np.clip([float(values[name]) for name in bounds], low, high)
        return cls(list(bounds), low, high, centre, spreads**-2)

    @property
    def scales(self) -> Bools:
        """Parameters that are above 0 and have no other limit. They move by factors."""
        return (self.low > 0) & (self.low <= 1e-12) & (self.high == np.inf)

    def moved(self, values: Floats, step: Floats) -> Floats:
        scales, moved = self.scales, values + step
        moved[scales] = values[scales] * np.exp(np.minimum(step[scales] / values[scales], 10))
        return moved

    def room(self, values: Floats) -> list[Floats]:
        """The least and the greatest step."""
        down = np.maximum(
            np.log(np.maximum(self.low, 1e-300) / np.where(self.scales, values, 1)), -5
        )
        return [np.where(self.scales, values * down, self.low - values), self.high - values]

    def without(self, names: Sequence[str]) -> Space:
        kept = [at for at, name in enumerate(self.names) if name not in names]
        columns = (column[kept] for column in (self.low, self.high, self.centre, self.precision))
        return Space([self.names[at] for at in kept], *columns)
