"""The 95% margins within which the analyses call a difference no difference."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from actr_tags.phrases import NO_DIFFERENCE


def margin_of_mean(values: Any) -> float:
    """Return the margin of the mean of independent values. It is NaN for fewer than two."""
    from scipy.special import stdtrit

    if (n := len(values)) < 2:
        return math.nan
    return float(stdtrit(n - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(n))


def jackknife(values: Any) -> float:
    """Return a statistic's margin, from its values with each group left out in turn."""
    known = [value for value in values if math.isfinite(value)]
    return (len(known) - 1) * margin_of_mean(known)


def margin_of_median(values: Any) -> float:
    """Return half the width of the interval between the quantiles 0.5 ± 0.98 / √n."""
    if (reach := 0.98 / math.sqrt(len(values))) > 0.4:
        return math.nan
    return float(np.ptp(np.quantile(values, [0.5 - reach, 0.5 + reach])) / 2)


def if_alike(difference: float, *margins: float) -> str:
    """End a sentence that compares two independent figures. It is "" if they clearly differ.

    >>> if_alike(0.4, 0.3, 0.3), if_alike(0.5, 0.3, 0.3)
    (', which is no difference', '')
    """
    if math.isnan(margin := math.hypot(*margins)):
        return ", but there are too few cases for a margin"
    return f", which is {NO_DIFFERENCE}" * bool(abs(difference) <= margin)


class Gap(NamedTuple):
    """How far the mean of some replications is from a value, as a share of that value.

    The `margin` is that of one more replication, which the value would be if the model were true.
    A single replication has none.
    """

    difference: float
    margin: float

    @classmethod
    def of(cls, value: float, replications: Any) -> Gap:
        if not value:
            return cls(math.nan, math.nan)
        n = len(replications)
        margin = margin_of_mean(replications) * math.sqrt(n + 1)
        return cls(float(np.mean(replications)) / value - 1, margin / abs(value))

    def shown(self) -> str:
        """
        >>> Gap(0.2, 0.1).shown(), Gap(0.02, 0.1).shown()
        ('+20% ± 10%', 'no difference (+2% ± 10%)')
        """
        if math.isnan(self.difference):
            return "–"
        text = f"{self.difference:+z.0%}".replace("-", "−")
        text += "" if math.isnan(self.margin) else f" ± {self.margin:.0%}"
        return f"{NO_DIFFERENCE} ({text})" if abs(self.difference) <= self.margin else text


def about_margins(replications: int) -> str:
    """Return the note under a table of gaps."""
    if replications > 1:
        return "The margins are at the 95% level. More replications would narrow them."
    return "These differences may be chance. Several replications would give their margins."
