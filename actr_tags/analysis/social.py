"""Usage types, and individual and social recency: chapter 7 of Kowald (2017).

Each table is made from `exposure.lags`. Whatever is social is given for each of `NETWORKS`.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from actr_tags.analysis.lines import exponential_line, power_line
from actr_tags.analysis.margins import margin_of_mean
from actr_tags.analysis.tails import fit_tail
from actr_tags.arrays import Floats, Ints
from actr_tags.phrases import SPANS

NETWORKS = "real", "rewired", "everyone"
TYPES = "individual", "both", "social", "network", "external"
LONGEST = 8_760
"""The lag, in hours, at which the thesis' curves stop."""

_OF_TAIL = "x_min", "n", "alpha", "ratio", "normalised", "p"
# Single hours for two days, which show the daily rhythm, and then bins that grow by a sixth.
_EDGES = np.append(np.arange(1, 49), np.geomspace(49, LONGEST + 1, 34).round()).astype(int)


def usage_types(lags: pl.DataFrame) -> pl.DataFrame:
    """Return the assignments of users who follow someone, by who had given the tag before."""
    known = lags.filter("follows").select(pl.all().is_not_null())
    own, anyone, rows = known["own"], known["everyone"], []
    for network in NETWORKS:
        seen = known[network]
        kinds = own & ~seen, own & seen, ~own & seen, ~own & ~seen & anyone, ~own & ~anyone
        rows += [(network, name, kind.sum()) for name, kind in zip(TYPES, kinds, strict=True)]
    table = pl.DataFrame(rows, ["network", "type", "assignments"], orient="row")
    return table.with_columns(share=(pl.col("assignments") / len(known)).fill_nan(None))


def exposure_gap(lags: pl.DataFrame) -> tuple[float, float]:
    """Return the real less the rewired share of tags that a followee had given, and its margin."""
    seen = [pl.col(network).is_not_null().cast(pl.Int64) for network in ("real", "rewired")]
    users = lags.filter("follows").group_by("user").agg(gap=(seen[0] - seen[1]).sum(), n=pl.len())
    gaps, sizes = (users.sort("user")[name].to_numpy() for name in ("gap", "n"))
    gap = gaps.sum() / sizes.sum()
    return float(gap), margin_of_mean((gaps - gap * sizes) / sizes.mean())


def hourly_lags(lags: pl.DataFrame) -> pl.DataFrame:
    """Return the `reuses` at each lag in `hours` that has any, by whose use came before.

    The first hour is 1, as in the thesis.
    """
    tables = []
    for whose in "own", *NETWORKS:
        whole = (_seconds(lags, whose) // SPANS["hour"]).astype(np.int64)
        hours, reuses = np.unique(whole + 1, return_counts=True)
        table = pl.DataFrame({"hours": hours, "reuses": reuses})
        tables.append(table.select(pl.lit(whose).alias("whose"), pl.all()))
    return pl.concat(tables)


def binned(hourly: pl.DataFrame, *sources: str) -> pl.DataFrame:
    """Return reuses from `low` up to `high` hours, and their mean `per_hour`."""
    low, high, tables = _EDGES[:-1], _EDGES[1:], []
    for whose in sources:
        hours, reuses = _of(hourly, whose)
        counts = np.histogram(hours, _EDGES - 0.5, weights=reuses)[0]
        bins = {"whose": whose, "hours": np.sqrt(low * (high - 1)), "low": low, "high": high}
        tables.append(pl.DataFrame({**bins, "reuses": counts, "per_hour": counts / (high - low)}))
    return pl.concat(tables)


def fits(lags: pl.DataFrame, hourly: pl.DataFrame, *sources: str) -> pl.DataFrame:
    """Test a power law against an exponential in two ways, and summarise the lags."""
    rows = []
    for whose in sources:
        seconds = _seconds(lags, whose)
        hours, reuses = _of(hourly, whose)
        points = hours[hours <= LONGEST], reuses[hours <= LONGEST]
        power, tail = power_line(*points), fit_tail(hours.repeat(reuses))
        rows.append(
            {
                "whose": whose,
                "reuses": len(seconds),
                "median_hours": np.median(seconds) / SPANS["hour"] if len(seconds) else np.nan,
                "within_a_day": np.mean(seconds < SPANS["day"]) if len(seconds) else np.nan,
                "slope": power.slope,
                "r2_power": power.r2,
                "r2_exponential": exponential_line(*points).r2,
                **{x: getattr(tail, x) for x in _OF_TAIL},
            }
        )
    return pl.DataFrame(rows)


def _seconds(lags: pl.DataFrame, whose: str) -> Floats:
    """Return the lags. Social ones cover the same users in each network: the real followers."""
    return (
        (lags[whose] if whose == "own" else lags[whose].filter(lags["follows"]))
        .drop_nulls()
        .to_numpy()
    )


def _of(hourly: pl.DataFrame, whose: str) -> tuple[Ints, Ints]:
    rows = hourly.filter(whose=whose)
    return rows["hours"].to_numpy(), rows["reuses"].to_numpy()
