"""What each figure shows of one data set, in words and as one number to compare."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from actr_tags.analysis import stability, tails, users
from actr_tags.analysis.margins import if_alike, jackknife, margin_of_median
from actr_tags.analysis.profile import Profile
from actr_tags.analysis.rates import FEWEST_CASES, solid
from actr_tags.analysis.summary import ZIPF_RANKS
from actr_tags.errors import DataError
from actr_tags.phrases import NO_DIFFERENCE, counted, duration, p_value, percent, signed


class TooLittle(DataError):
    """The data cannot give this figure."""


class Finding(NamedTuple):
    sentence: str
    measure: str
    value: float
    decimals: int = 2


def recency(profile: Profile) -> Finding:
    bins = _rates(profile.table("recency"), "lag", "lags between a user's posts")
    slope, null = (x.slope("recency", "lag") for x in (profile, profile.null_of("recency")))
    text = f"A user reuses a tag in {_ends(bins, _after)}. {slope.trend('lag')}"
    if not math.isnan(slope.value + null.value):
        text += f" With each user's posts shuffled the slope is {null.beside(slope)}."
    return Finding(text, "the slope", slope.value)


def frequency(profile: Profile) -> Finding:
    bins = _rates(profile.table("frequency"), "uses", "numbers of earlier uses")
    slope = profile.slope("frequency", "uses")
    ends = _ends(bins, lambda row: f"after {_span(row, 'use')}")
    return Finding(
        f"A user reuses a tag in {ends}. {slope.trend('frequency')}", "the slope", slope.value
    )


def last_post(factor: str, profile: Profile) -> Finding:
    table = profile.table(f"last_post_{factor}")
    _need_last_posts(profile)
    if factor == "context" and not table["low"].max():
        raise TooLittle(
            "No tag of a user had occurred with a tag of the last post's resource, as happens "
            "when each resource is tagged by one person."
        )
    bins = _rates(table, factor, f"values of {factor}")
    slope = profile.slope(f"last_post_{factor}", factor)
    lead, noun = {
        "frequency": ("after", "use"),
        "recency": ("after", profile.unit),
        "context": ("with", "co-occurrence"),
    }[factor]
    ends = _ends(bins, lambda row: f"{lead} {_span(row, noun)}")
    text = f"A last post reuses a tag in {ends}. {slope.trend(factor.replace('recency', 'lag'))}"
    fit = _fit(profile, factor)
    if factor != "recency" and not math.isnan(fit["r2_power"]):
        text += (
            f" The thesis' line through single values has slope {signed(fit['slope'])} "
            f"(R² {fit['r2_power']:.2f})."
        )
    return Finding(text, "the slope", slope.value)


def decay_law(profile: Profile) -> Finding:
    _need_last_posts(profile)
    fit = _fit(profile, "recency")
    power, rival = fit["r2_power"], fit["r2_exponential"]
    if math.isnan(power):
        raise TooLittle(
            f"A fit needs reuses at three lags of a {profile.unit} or more, in differing numbers."
        )
    verdict = f"The {'power law' if power > rival else 'exponential'} fits better"
    if abs(power - rival) <= fit["r2_margin"]:
        verdict = f"That is {NO_DIFFERENCE}"
    return Finding(
        f"For the number of reuses at {fit['pools']:,} lags, a power law with slope "
        f"{signed(fit['slope'])} has R² {power:.3f}, and an exponential {rival:.3f}. {verdict}: "
        f"the margin is {fit['r2_margin']:.3f}.",
        "the power law's R²",
        power,
        decimals=3,
    )


def reuse_lags(profile: Profile) -> Finding:
    _need_last_posts(profile)
    tail = profile.tail
    if not tail.n:
        raise TooLittle(
            f"The test needs {tails.FEWEST_VALUES} reuses at three different lags, and the last "
            f"posts have {counted(len(profile.lags), 'reuse')} after a lag."
        )
    favoured = "the power law" if tail.ratio > 0 else "the exponential"
    p = p_value(tail.p)
    return Finding(
        f"For the {tail.n:,} reuses after {duration(tail.x_min)} or more, the likelihood ratio "
        f"favours {favoured if tail.p < 0.05 else 'neither law'} (R = {signed(tail.ratio, 1)}, "
        f"normalised {signed(tail.normalised)}, {p}). The power law has α = {tail.alpha:.2f}.",
        "the normalised R",
        tail.normalised,
    )


def user_types(profile: Profile) -> Finding:
    table = profile.table("users")
    if table["ratio"].n_unique() < 2:
        raise TooLittle("A split needs users who differ in their tags per resource.")
    low, high = (
        table.filter(kind=kind).select("ratio", "tags_per_post", "posts").median().row(0)
        for kind in ("categorizer", "describer")
    )
    middle = float(np.median(table["ratio"]))
    tied = table.filter(ratio=middle)
    split = f"The {len(table):,} users split at {middle:.2f} distinct tags per resource"
    if tied["kind"].n_unique() > 1:
        split += f", though {len(tied):,} have just that and could go either way"
    return Finding(
        f"{split}. The median "
        f"categorizer has {low[0]:.2f}, with {low[1]:.1f} tags a post in "
        f"{counted(low[2], 'post')}; the median describer has {high[0]:.2f}, with {high[1]:.1f} "
        f"in {counted(high[2], 'post')}.",
        "the median ratio",
        middle,
    )


def zipf(profile: Profile) -> Finding:
    about, (low, high) = profile.summary, ZIPF_RANKS
    tags = int(about["vocabulary"])
    if tags < 2:
        raise TooLittle("There is only one tag.")
    text = f"Of {tags:,} tags, {percent(about['used_once'])} are used once."
    if math.isnan(about["zipf"]):
        text += f" That is too few tags for Zipf's exponent, which is fitted from rank {low}."
    else:
        text += (
            f" The ten commonest take {percent(about['top_ten'])} of the assignments. Zipf's "
            f"exponent is {about['zipf']:.2f} over ranks {low} to {min(high, tags):,}."
        )
    return Finding(text, "the exponent", about["zipf"])


def heaps(profile: Profile) -> Finding:
    exponent, counts = profile.summary["heaps"], profile.posts.counts
    if math.isnan(exponent):
        raise TooLittle(f"There are too few assignments ({counts['assignments']}) to see growth.")
    return Finding(
        f"The vocabulary reaches {counted(counts['tags'], 'tag')} in {counts['assignments']:,} "
        f"assignments. Heaps' exponent is {exponent:.2f}, where steady innovation gives 1.",
        "the exponent",
        exponent,
    )


def settling(column: str, profile: Profile) -> Finding:
    table = profile.table("stability")
    if table.is_empty():
        raise TooLittle(f"No resource has the {stability.SHORTEST} assignments that this needs.")
    first, last = table.row(0, named=True), table.row(-1, named=True)
    name = {"kl": "divergence", "rbo": "overlap"}[column]
    null = profile.table("stability", shuffled=True).row(-1, named=True)
    alike = if_alike(last[column] - null[column], *(x[f"{column}_margin"] for x in (last, null)))
    return Finding(
        f"On {counted(last['resources'], 'resource')}, the mean {name} is {first[column]:.3f} at "
        f"{first['assignments']} assignments and {last[column]:.3f} at {last['assignments']}. With "
        f"tags dealt at random it ends at {null[column]:.3f}{alike}.",
        f"the {name} at {last['assignments']} assignments",
        last[column],
        decimals=3,
    )


def burstiness(profile: Profile) -> Finding:
    table = profile.table("rhythms")
    if table.is_empty():
        raise TooLittle(f"No user posted at {users.FEWEST_GAPS + 1} different times.")
    both = table, profile.table("rhythms", shuffled=True)
    real, null = (rhythms.select("burstiness", "memory").median().row(0) for rhythms in both)

    def against_null(at: int, name: str) -> str:
        margins = (margin_of_median(rhythms[name].drop_nulls().to_numpy()) for rhythms in both)
        alike = if_alike(real[at] - null[at], *margins)
        return f"{signed(real[at])}, against {signed(null[at])} for random times{alike}."

    text = (
        f"Over {counted(len(table), 'user')} with {users.FEWEST_GAPS} gaps or more, the median "
        f"burstiness is {against_null(0, 'burstiness')}"
    )
    if real[1] is not None:
        text += f" Successive gaps correlate at {against_null(1, 'memory')}"
    return Finding(text, "the median burstiness", real[0])


def need_recency(profile: Profile) -> Finding:
    table = _needs(profile, "need_recency").filter(tags="used once")
    _rates(table, "lag", "lags, for tags used once in the window,", "odds")
    once, once_null, pooled, pooled_null = (
        stream.slope("need_recency", "lag", "odds", tags=tags)
        for tags in ("used once", "all")
        for stream in (profile, profile.null_of("need_recency"))
    )
    if math.isnan(once.value):
        raise TooLittle("Tags with one use in the window came back at fewer than three lags.")
    return Finding(
        f"For tags used once in a window of {profile.needs.window} {profile.step}s, the "
        f"odds have a log-log slope of {once} against lag "
        f"(shuffled: {once_null.beside(once)}). Pooling all tags gives {pooled} "
        f"(shuffled: {pooled_null.beside(pooled)}).",
        "the slope for tags used once",
        once.value,
    )


def need_frequency(profile: Profile) -> Finding:
    bins = _rates(_needs(profile, "need_frequency"), "uses", "frequencies", "odds")
    slope = profile.slope("need_frequency", "uses", "odds")
    ends = _ends(bins, lambda row: f"after use on {_span(row, profile.step)}")
    text = f"A tag is used on the next {profile.step} in {ends} of the window."
    if not math.isnan(slope.value):
        null = profile.null_of("need_frequency").slope("need_frequency", "uses", "odds")
        text += f" The odds have a log-log slope of {slope} (shuffled: {null.beside(slope)})."
    return Finding(text, "the slope", slope.value)


def spacing(profile: Profile) -> Finding:
    bins = solid(_needs(profile, "spacing")).filter(pl.col("odds") > 0)
    pairs = bins.filter(gap="short").join(bins.filter(gap="long"), on="low").sort("low")
    if len(pairs) < 2:
        raise TooLittle("Too few tags with two uses in the window came back to compare their gaps.")
    parts, ratios, signs = [], [], []
    for row in pairs[[0, -1]].iter_rows(named=True):
        ratio = row["odds"] / row["odds_right"]
        cases, margin = row["cases"] + row["cases_right"], _spacing_margin(profile, row["low"])
        parts.append(f"{ratio:.2f} after {_span(row, profile.step)} ({cases:,} cases)")
        ratios.append(ratio)
        signs.append(np.sign(math.log(ratio)) * (abs(math.log(ratio)) > margin))
    verdict = "That is" if signs == [1, -1] else "Beyond sampling error, that does not show"
    short = counted(profile.needs.short_gap, profile.step)
    return Finding(
        f"The odds of a tag whose two uses were at most {short} apart, over those of one with a "
        f"longer gap, are {' and '.join(parts)}. {verdict} the crossing of the spacing effect.",
        f"the ratio after {_span(row, profile.step)}",
        ratios[-1],
    )


def _spacing_margin(profile: Profile, lag: int) -> float:
    """Return the jackknife margin of the log odds ratio in the bin that starts at this lag."""
    tables = [group.table("spacing").filter(low=lag) for group in profile.groups]
    counts = np.array(
        [
            [table.filter(gap=gap)[name].sum() for table in tables if len(table)]
            for name in ("reuses", "cases")
            for gap in ("short", "long")
        ]
    )
    reuses, cases = np.split(counts.sum(axis=1, keepdims=True) - counts, 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        short, long = np.log(reuses / (cases - reuses))
        return jackknife(short - long)


FINDINGS: dict[str, Callable[[Profile], Finding]] = {
    "recency": recency,
    "frequency": frequency,
    "last_post_frequency": partial(last_post, "frequency"),
    "last_post_recency": partial(last_post, "recency"),
    "last_post_context": partial(last_post, "context"),
    "decay_law": decay_law,
    "reuse_lags": reuse_lags,
    "user_types": user_types,
    "zipf": zipf,
    "heaps": heaps,
    "kl": partial(settling, "kl"),
    "rbo": partial(settling, "rbo"),
    "burstiness": burstiness,
    "need_recency": need_recency,
    "need_frequency": need_frequency,
    "spacing": spacing,
}


def _need_last_posts(profile: Profile) -> None:
    if profile.cases.is_empty():
        raise TooLittle("No user has two posts, so no last post can reuse a tag.")


def _needs(profile: Profile, name: str) -> pl.DataFrame:
    if profile.needs.window < 2:
        steps = counted(profile.needs.steps, profile.unit)
        raise TooLittle(f"The posts fall on {steps}, too few for a trailing window.")
    return profile.table(name)


def _fit(profile: Profile, factor: str) -> dict[str, float]:
    return profile.table("reuse_fits").filter(factor=factor).row(0, named=True)


def _rates(table: pl.DataFrame, x: str, what: str, y: str = "rate") -> pl.DataFrame:
    """Return the bins that a logarithmic plot can show."""
    bins = solid(table).filter(pl.col(x) > 0, pl.col(y) > 0)
    if len(bins) < 2:
        raise TooLittle(
            f"A curve needs two ranges of {what} with {FEWEST_CASES} cases and some reuse each. "
            f"The data has {counted(table['cases'].sum(), 'case')} in all, with "
            f"{counted(table['reuses'].sum(), 'reuse')}."
        )
    return bins


def _ends(bins: pl.DataFrame, where: Callable[[dict[str, float]], str]) -> str:
    filled = bins.filter(pl.col("reuses") >= FEWEST_CASES)  # so that no stray time is the headline
    first, last = (filled if len(filled) > 1 else bins)[[0, -1]].iter_rows(named=True)
    return (
        f"{percent(first['rate'])} of cases {where(first)}, "
        f"and in {percent(last['rate'])} {where(last)}"
    )


def _after(row: dict[str, float]) -> str:
    return f"after about {duration(row['lag'])}"


def _span(row: dict[str, float], noun: str) -> str:
    most = counted(row["high"] - 1, noun)
    return most if row["low"] == row["high"] - 1 else f"{row['low']:,} to {most}"
