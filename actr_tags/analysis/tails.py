"""Power law or exponential? The test of Clauset, Shalizi and Newman (2009), SIAM Review 51."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import spread_over

FEWEST_VALUES = 10
_MOST_STARTS = 2000


class Tail(NamedTuple):
    """Fits to the `n` values from `x_min` up, with densities ∝ x^-alpha and ∝ exp(-rate · x)."""

    x_min: float = math.nan
    n: int = 0
    alpha: float = math.nan
    rate: float = math.nan
    distance: float = math.nan
    """The Kolmogorov-Smirnov distance of the values from the power law."""
    ratio: float = math.nan
    """R, the log likelihood of the power law less that of the exponential."""
    normalised: float = math.nan
    """R / (s · √n), where s is the standard deviation of the terms of R."""
    p: float = math.nan
    """The probability that chance would give an R this far from 0."""


def fit_tail(sample: Any) -> Tail:
    """Fit the continuous laws to the positive values, from the x_min that suits a power law best.

    alpha = 1 + n / Σ ln(x / x_min), and rate = 1 / mean(x - x_min). A tail needs ten values, three
    of them distinct; without one the result is NaN.
    """
    sample = np.asarray(sample, float)
    values, counts = np.unique(sample[sample > 0], return_counts=True)
    logs, above = np.log(values), counts[::-1].cumsum()[::-1]
    starts = np.flatnonzero(above[:-2] >= FEWEST_VALUES)
    if not len(starts):
        return Tail()

    def power_law(start: int) -> tuple[float, float, int]:
        excess = logs[start:] - logs[start]
        alpha = 1 + above[start] / (counts[start:] * excess).sum()
        distance = np.abs(above[start:] / above[start] - np.exp((1 - alpha) * excess)).max()
        return float(distance), float(alpha), start

    distance, alpha, start = min(map(power_law, starts[spread_over(len(starts), _MOST_STARTS)]))
    x, weights, n = values[start:], counts[start:], int(above[start])
    rate = float(1 / np.average(x - x[0], weights=weights))
    terms = np.log((alpha - 1) / x[0] / rate) - alpha * np.log(x / x[0]) + rate * (x - x[0])
    ratio = float((weights * terms).sum())
    normalised = ratio / math.sqrt((weights * (terms - ratio / n) ** 2).sum())
    p = math.erfc(abs(normalised) / math.sqrt(2))
    return Tail(float(x[0]), n, alpha, rate, distance, ratio, normalised, p)
