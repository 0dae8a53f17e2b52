"""What the figures of a network show. Each social number stands beside both of its nulls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from actr_tags.analysis.findings import Finding, TooLittle
from actr_tags.analysis.margins import if_alike
from actr_tags.analysis.profile import Profile
from actr_tags.analysis.social import exposure_gap
from actr_tags.phrases import SPANS, counted, duration, percent, signed

NO_NETWORK = "This needs to know who follows whom. Give --network FILE (in Python, network=)."
_ASSOCIATION = "This is association, not influence."


def usage_types(profile: Profile) -> Finding:
    _need_links(profile)
    table = profile.table("usage_types")
    real = dict(table.filter(network="real")["type", "share"].iter_rows())
    exposed = table.filter(pl.col("type").is_in(["social", "both"]))
    shares = exposed.group_by("network", maintain_order=True).agg(pl.sum("share"))["share"]
    total = counted(table.filter(network="real")["assignments"].sum(), "assignment")
    gap, margin = exposure_gap(profile.exposures)
    points = signed(100 * gap, 1) + f" ± {100 * margin:.1f}" * (not math.isnan(margin))
    return Finding(
        f"Of {total} by users who follow someone, {percent(real['external'])} have a tag that "
        f"nobody had given, and {percent(real['individual'] + real['both'])} one of the user's "
        f"own. A followee had given it in {_beside_nulls(f'{x:.1%}' for x in shares)}. "
        f"Real less rewired is {points} points{if_alike(gap, margin)}. {_ASSOCIATION}",
        "the share that a followee had given",
        shares[0],
        decimals=3,
    )


def individual_recency(profile: Profile) -> Finding:
    _need_network(profile)
    (fit,) = _fits(profile, "individual_fits", "the user's own")
    return Finding(
        f"In {counted(fit['reuses'], 'reuse')} of a user's own tag, the median lag is "
        f"{_median(fit)}. {_laws([fit])}",
        "the slope",
        fit["slope"],
    )


def social_recency(profile: Profile) -> Finding:
    _need_links(profile)
    fits = _fits(profile, "social_fits", "a followee's")
    return Finding(
        f"In {counted(fits[0]['reuses'], 'use')} of a tag that a followee had given, the median "
        f"lag is {_beside_nulls(map(_median, fits))}. {_laws(fits)} {_ASSOCIATION}",
        "the slope",
        fits[0]["slope"],
    )


SOCIAL_FINDINGS: dict[str, Callable[[Profile], Finding]] = {
    "usage_types": usage_types,
    "individual_recency": individual_recency,
    "social_recency": social_recency,
}


def _need_network(profile: Profile) -> None:
    if profile.posts.network is None:
        raise TooLittle(NO_NETWORK)


def _need_links(profile: Profile) -> None:
    _need_network(profile)
    if not profile.exposures["follows"].any():
        raise TooLittle("No link of the network joins two users who have posts here.")


def _fits(profile: Profile, table: str, whose: str) -> list[dict[str, Any]]:
    fits = profile.table(table).to_dicts()
    if math.isnan(fits[0]["r2_power"]):
        raise TooLittle(
            "A fit needs reuses at three lags in hours, within a year and in differing numbers. "
            f"The data has {counted(fits[0]['reuses'], 'reuse')} of {whose} tag."
        )
    return fits


def _beside_nulls(values: Iterable[str]) -> str:
    real, *nulls = values
    return f"{real} (rewired: {nulls[0]}; everyone followed: {nulls[1]})" if nulls else real


def _median(fit: dict[str, Any]) -> str:
    return duration(fit["median_hours"] * SPANS["hour"]) if fit["reuses"] else "no cases"


def _laws(fits: list[dict[str, Any]]) -> str:
    def shown(name: str) -> str:
        return _beside_nulls(signed(fit[name]) for fit in fits)

    real = fits[0]
    text = (
        f"Counts by hour have a log-log slope of {shown('slope')}. R² is {shown('r2_power')} for "
        f"a power law, and {shown('r2_exponential')} for an exponential."
    )
    if math.isnan(real["ratio"]):
        return text
    favoured = "the power law" if real["ratio"] > 0 else "the exponential"
    return (
        f"{text} For the {real['n']:,} lags from {counted(real['x_min'], 'hour')} on, the "
        f"likelihood ratio favours {favoured if real['p'] < 0.05 else 'neither law'}. The "
        f"normalised R of the best tail is {shown('normalised')}."
    )
