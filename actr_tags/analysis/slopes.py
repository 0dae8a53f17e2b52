"""The log-log slope of a table of rates, with its margin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from actr_tags.analysis.lines import power_line
from actr_tags.analysis.margins import if_alike, jackknife
from actr_tags.analysis.rates import solid
from actr_tags.phrases import NO_DIFFERENCE, signed


class Slope(NamedTuple):
    value: float
    margin: float
    """Half the slope's 95% interval, or NaN if all the cases are in one group."""

    @classmethod
    def of(cls, table: pl.DataFrame, groups: Sequence[pl.DataFrame], x: str, y: str) -> Slope:
        """Fit the slope of `y`, a rate or odds, with a jackknife margin over the groups."""
        bins = solid(table).filter(pl.col(x) > 0, pl.col(y) > 0)
        whole, slopes = bins.select("cases", "reuses").to_numpy(), []
        for group in groups:
            part = bins.select("low").join(group, "low", "left", maintain_order="left")
            if (counts := part.select("cases", "reuses").fill_null(0).to_numpy()).any():
                cases, reuses = (whole - counts).T
                others = cases - reuses if y == "odds" else cases
                rates = np.divide(reuses, others, out=np.zeros(len(bins)), where=others > 0)
                slopes.append(power_line(bins[x], rates).slope)
        return cls(power_line(bins[x], bins[y]).slope, jackknife(slopes))

    def __str__(self) -> str:
        return signed(self.value) + f" ± {self.margin:.2f}" * (not math.isnan(self.margin))

    def beside(self, real: Slope) -> str:
        """Format this slope of a null, and say if the real slope is within their margins of it."""
        if math.isnan(difference := real.value - self.value):
            return str(self)
        return str(self) + if_alike(difference, real.margin, self.margin)

    def trend(self, factor: str) -> str:
        """Return a sentence that says whether the rate rises or falls with the factor."""
        if math.isnan(self.value):
            return "There are too few points for a slope."
        if math.isnan(self.margin):
            return f"The log-log slope is {self}. There are too few users for a margin."
        if abs(self.value) <= self.margin:
            return f"On the whole {factor} makes {NO_DIFFERENCE}: the log-log slope is {self}."
        verb = "rises" if self.value > 0 else "falls"
        return f"On the whole the rate {verb} with {factor}, at a log-log slope of {self}."
