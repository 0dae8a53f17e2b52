"""Least-squares lines through logarithms."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from actr_tags.analysis.margins import margin_of_mean


class Line(NamedTuple):
    """ln y = intercept + slope · x, or · ln x. With under three points, all of it is NaN."""

    slope: float
    intercept: float
    r2: float
    points: int
    unexplained: Any = ()
    """Each point's part of 1 - R²."""


def exponential_line(x: Any, y: Any) -> Line:
    """Return the line of ln y on x, through the points with y > 0, unweighted."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    x, y = x[y > 0], np.log(y[y > 0])
    if len(x) < 3 or not np.ptp(x):
        return Line(math.nan, math.nan, math.nan, len(x))
    if not np.ptp(y):
        return Line(0.0, float(y[0]), math.nan, len(x))
    across, up = x - x.mean(), y - y.mean()
    both = (across * up).sum()
    slope = both / (across**2).sum()
    r2 = slope * both / (up**2).sum()
    unexplained = (up - slope * across) ** 2 / (up**2).sum()
    return Line(float(slope), float(y.mean() - slope * x.mean()), float(r2), len(x), unexplained)


def power_line(x: Any, y: Any) -> Line:
    """Return the line of ln y on ln x, through the points where both are positive.

    >>> round(power_line([1, 2, 4, 0], [8, 2, 0.5, 3]).slope, 9)
    -2.0
    """
    x, y = np.asarray(x, float), np.asarray(y, float)
    return exponential_line(np.log(x[x > 0]), y[x > 0])


def margin_of_r2(first: Line, second: Line) -> float:
    """Return the 95% margin of the difference in R² between two lines through the same points."""
    return first.points * margin_of_mean(np.subtract(first.unexplained, second.unexplained))
