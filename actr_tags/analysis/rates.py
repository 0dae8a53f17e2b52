"""Tables of cases, and of how many of them were reused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints

FEWEST_CASES = 20
"""A bin with fewer cases appears in the tables, but is neither drawn nor fitted."""


def with_rates(
    keys: Mapping[str, Any], cases: Floats | Ints, reuses: Floats | Ints
) -> pl.DataFrame:
    table = pl.DataFrame({**keys, "cases": cases.astype(int), "reuses": reuses.astype(int)})
    rate = pl.col("reuses") / pl.col("cases")
    return table.with_columns(rate=rate.fill_nan(None))


def in_doubling_bins(name: str, values: Any, cases: Any, reuses: Any) -> pl.DataFrame:
    """Tabulate rates in the bins 0, 1, 2 to 3, 4 to 7, …, named by their geometric middle.

    >>> in_doubling_bins("uses", [1, 2, 3], [10, 3, 1], [1, 1, 1]).select("low", "rate").rows()
    [(1, 0.1), (2, 0.5)]
    """
    place = np.frexp(np.asarray(values, float))[1]
    high = 2 ** np.arange(place.max(initial=0) + 1)
    keys = {name: np.sqrt(high // 2 * (high - 1.0)), "low": high // 2, "high": high}
    counts = (np.bincount(place, weights, len(high)) for weights in (cases, reuses))
    return with_rates(keys, *counts).filter(pl.col("cases") > 0)


def solid(table: pl.DataFrame) -> pl.DataFrame:
    """Return the rows with enough cases to show a rate."""
    return table.filter(pl.col("cases") >= FEWEST_CASES)
