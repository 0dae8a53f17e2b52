"""The figures of an analysis. Each takes an `Analysis`, and axes if it is not to make its own.

A figure that the data is too small for raises `DataError`, with the reason.
"""

from __future__ import annotations

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from actr_tags.analysis.lines import exponential_line, power_line
from actr_tags.analysis.rates import solid
from actr_tags.arrays import Floats
from actr_tags.errors import Error
from actr_tags.report.analysing import ALL_FINDINGS, Analysis
from actr_tags.report.drawing import axes, finish, overlay

_RATE = "reuse rate"


def recency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Reuse over the whole stream, against the time since the user's latest use of the tag."""
    ax = _rates(analysis, ax, "recency", "lag")
    return finish(ax, "time since the user's latest use", _RATE, seconds=True)


def frequency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Reuse over the whole stream, against the user's earlier uses of the tag."""
    return finish(_rates(analysis, ax, "frequency", "uses"), "earlier uses by the same user", _RATE)


def last_post_frequency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Reuse in last posts, against the user's earlier uses of the tag."""
    ax = _rates(analysis, ax, "last_post_frequency", "frequency")
    return finish(ax, "earlier uses by the same user", _RATE)


def last_post_recency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Reuse in last posts, against the time since the user's latest use of the tag."""
    ax = _rates(analysis, ax, "last_post_recency", "recency")
    return finish(ax, f"{analysis.first.unit}s since the user's latest use", _RATE)


def last_post_context(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Reuse in last posts, against the tag's co-occurrences with the resource's tags."""
    ax = _rates(analysis, ax, "last_post_context", "context")
    return finish(ax, "co-occurrences with the resource's tags", _RATE)


def decay_law(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The thesis' counts of reuses by lag, with its two fits. Of replications, the first."""
    ax = start(analysis, ax, "decay_law", "log", "log")
    table = analysis.table("recency_pools").filter(pl.col("recency") > 0, replication=0)
    overlay(ax, analysis, table, "recency", "reuses", linestyle="", marker=".", alpha=0.6)
    x, y = table.filter(pl.col("reuses") > 0, data=analysis.labels[0])["recency", "reuses"]
    power, rival, lags = power_line(x, y), exponential_line(x, y), np.geomspace(x[0], x[-1])
    power_law = np.exp(power.intercept) * lags**power.slope
    _laws(ax, lags, power_law, np.exp(rival.intercept + rival.slope * lags))
    return finish(ax, f"{analysis.first.unit}s since the user's latest use", "reuses")


def reuse_lags(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The share of reuses that took at least so long, with the two laws fitted to its tail."""
    ax = start(analysis, ax, "reuse_lags", "log", "log")
    overlay(ax, analysis, analysis.table("reuse_lags"), "lag", "share", marker="")
    tail, sample = analysis.first.tail, analysis.first.lags
    lags, share = np.geomspace(tail.x_min, sample[-1], 200), tail.n / len(sample)
    power_law = share * (lags / tail.x_min) ** (1 - tail.alpha)
    _laws(ax, lags, power_law, share * np.exp(-tail.rate * (lags - tail.x_min)))
    return finish(ax, "time since the user's latest use", "share of reuses this late", seconds=True)


def user_types(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The users by their distinct tags per resource. The upper half are describers."""
    ax = start(analysis, ax, "user_types", "log", "linear")
    overlay(ax, analysis, analysis.table("user_types"), "ratio", "share")
    ax.axhline(0.5, color="0.4", linewidth=0.7)
    ax.text(0.02, 0.52, "describers", transform=ax.transAxes, va="bottom", color="0.3")
    ax.text(0.02, 0.48, "categorizers", transform=ax.transAxes, va="top", color="0.3")
    return finish(ax, "distinct tags per resource", "share of users at or below")


def zipf(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Each tag's assignments against its rank."""
    ax = start(analysis, ax, "zipf", "log", "log")
    overlay(ax, analysis, analysis.table("zipf"), "rank", "assignments", marker="")
    return finish(ax, "rank of the tag", "assignments")


def heaps(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The growth of the vocabulary."""
    ax = start(analysis, ax, "heaps", "log", "log")
    overlay(ax, analysis, analysis.table("heaps"), "assignments", "vocabulary", marker="")
    return finish(ax, "assignments so far", "distinct tags")


def kl(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """How much ten more assignments change the shares of a resource's tags."""
    ax = start(analysis, ax, "kl", "linear", "linear")
    overlay(ax, analysis, analysis.table("stability"), "assignments", "kl")
    return finish(ax, "assignments to the resource", "KL divergence")


def rbo(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """How much of the ranking of a resource's tags survives ten more assignments."""
    ax = start(analysis, ax, "rbo", "linear", "linear")
    overlay(ax, analysis, analysis.table("stability"), "assignments", "rbo")
    return finish(ax, "assignments to the resource", "rank-biased overlap")


def burstiness(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The users by the burstiness of their posting."""
    ax = start(analysis, ax, "burstiness", "linear", "linear")
    overlay(ax, analysis, analysis.table("burstiness"), "burstiness", "share")
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    return finish(ax, "burstiness (−1 regular, 0 random, 1 bursty)", "share of users at or below")


def need_recency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The need odds of tags with one use in the window, against the time since it."""
    ax = start(analysis, ax, "need_recency", "log", "log")
    table = solid(analysis.table("need_recency")).filter(tags="used once")
    overlay(ax, analysis, table, "lag", "odds")
    return finish(ax, f"{analysis.first.step}s since the use", "need odds")


def need_frequency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Need odds against the steps of the window at which the tag was used."""
    ax = _rates(analysis, ax, "need_frequency", "uses", "odds")
    return finish(ax, f"{analysis.first.step}s of use in the window", "need odds")


def spacing(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The need odds of tags with two uses in the window, by the gap between them."""
    ax = start(analysis, ax, "spacing", "log", "log")
    for gap, line in ("short", "-"), ("long", "--"):
        table = solid(analysis.table("spacing")).filter(gap=gap)
        overlay(ax, analysis, table, "lag", "odds", f", {gap}", linestyle=line)
    return finish(ax, f"{analysis.first.step}s since the second use", "need odds")


def start(analysis: Analysis, ax: Axes | None, name: str, xscale: str, yscale: str) -> Axes:
    """The axes of a figure, once it is sure that the data can give it."""
    if not isinstance(analysis, Analysis):
        raise Error(f"This figure needs what at.analyze returns, not {type(analysis).__name__}.")
    ALL_FINDINGS[name](analysis.first)
    ax = axes(ax)
    ax.set(xscale=xscale, yscale=yscale)
    return ax


def _rates(analysis: Analysis, ax: Axes | None, name: str, x: str, y: str = "rate") -> Axes:
    ax = start(analysis, ax, name, "log", "log")
    overlay(ax, analysis, solid(analysis.table(name)), x, y)
    return ax


def _laws(ax: Axes, lags: Floats, power_law: Floats, exponential: Floats) -> None:
    """Fitted curves, which do not stretch the axes beyond the data."""
    ax.set_ylim(ax.get_ylim())
    ax.plot(lags, power_law, "-", color="0.15", linewidth=1, label="power law")
    ax.plot(lags, exponential, "--", color="0.15", linewidth=1, label="exponential")
