"""Format numbers for use in sentences."""

from __future__ import annotations

import math
from typing import Any

SPANS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "month": 2_629_800,
    "year": 31_557_600,
}
SYNTHETIC = "This data set is synthetic"
"""How the note on a generated data set begins."""
NO_DIFFERENCE = "no difference"
"""What every table and sentence calls a difference that is within its margin."""


def counted(number: Any, noun: str) -> str:
    """
    >>> counted(1, "tag"), counted(1200, "tag")
    ('1 tag', '1,200 tags')
    """
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"


def rounded(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")


def duration(seconds: float) -> str:
    """
    >>> duration(0.5), duration(5400)
    ('0.5 seconds', '1.5 hours')
    """
    name = next((name for name in reversed(SPANS) if seconds >= SPANS[name]), "second")
    return counted(rounded(seconds / SPANS[name]), name)


def percent(share: float) -> str:
    """Format a share with two digits, or with more if it would otherwise round up to 100%.

    >>> percent(0.00114), percent(0.9996), percent(1)
    ('0.11%', '99.96%', '100%')
    """
    digits = math.ceil(-math.log10(1 - share)) if 0.99 < share < 1 else 2
    return f"{rounded(100 * share, digits):.12g}%"


def signed(value: float, decimals: int = 2) -> str:
    return "too few cases" if math.isnan(value) else f"{value:z,.{decimals}f}".replace("-", "−")


def p_value(p: float) -> str:
    """
    >>> p_value(0.4), p_value(0.0004)
    ('p = .400', 'p < .001')
    """
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")
