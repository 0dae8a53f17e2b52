"""The figures of an analysis. Each takes an `Analysis`, and optionally the axes to draw on.

A figure that the data is too small for raises `DataError`, with the reason.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from actr_tags.analysis.lines import exponential_line, power_line
from actr_tags.analysis.rates import solid
from actr_tags.analysis.social import TYPES
from actr_tags.arrays import Floats
from actr_tags.errors import Error
from actr_tags.report.drawing import COLOURS, GREY, axes, finish, series, shortened
from actr_tags.report.findings import ALL_FINDINGS, Findings

_RATE = "reuse rate"
_NULLS = {"rewired": (COLOURS[2], "--"), "everyone": (GREY, ":")}
"""The colour and line of each network that serves as a null."""


def recency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot reuse over the whole stream against the time since the user last used the tag."""
    ax = _rates(analysis, ax, "recency", "lag")
    return finish(ax, "time since the user's latest use", _RATE, seconds=True)


def frequency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot reuse over the whole stream against the user's earlier uses of the tag."""
    return finish(_rates(analysis, ax, "frequency", "uses"), "earlier uses by the same user", _RATE)


def last_post_frequency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot reuse in last posts against the user's earlier uses of the tag."""
    ax = _rates(analysis, ax, "last_post_frequency", "frequency")
    return finish(ax, "earlier uses by the same user", _RATE)


def last_post_recency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot reuse in last posts against the time since the user last used the tag."""
    ax = _rates(analysis, ax, "last_post_recency", "recency")
    return finish(ax, f"{analysis.first.unit}s since the user's latest use", _RATE)


def last_post_context(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot reuse in last posts against the tag's co-occurrences with the resource's tags."""
    ax = _rates(analysis, ax, "last_post_context", "context")
    return finish(ax, "co-occurrences with the resource's tags", _RATE)


def decay_law(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the thesis' reuses by lag, with its two fits. Only the first replication is drawn."""
    ax = _start(analysis, ax, "decay_law", "log", "log")
    table = analysis.table("recency_pools").filter(pl.col("recency") > 0, replication=0)
    _overlay(ax, analysis, table, "recency", "reuses", linestyle="", marker=".", alpha=0.6)
    x, y = table.filter(pl.col("reuses") > 0, data=analysis.labels[0])["recency", "reuses"]
    power, rival, lags = power_line(x, y), exponential_line(x, y), np.geomspace(x[0], x[-1])
    power_law = np.exp(power.intercept) * lags**power.slope
    _laws(ax, lags, power_law, np.exp(rival.intercept + rival.slope * lags))
    return finish(ax, f"{analysis.first.unit}s since the user's latest use", "reuses")


def reuse_lags(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the share of reuses with at least each lag, and the two laws fitted to its tail."""
    ax = _start(analysis, ax, "reuse_lags", "log", "log")
    _overlay(ax, analysis, analysis.table("reuse_lags"), "lag", "share", marker="")
    tail, sample = analysis.first.tail, analysis.first.lags
    lags, share = np.geomspace(tail.x_min, sample[-1], 200), tail.n / len(sample)
    power_law = share * (lags / tail.x_min) ** (1 - tail.alpha)
    _laws(ax, lags, power_law, share * np.exp(-tail.rate * (lags - tail.x_min)))
    return finish(ax, "time since the user's latest use", "share of reuses this late", seconds=True)


def user_types(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the users by their distinct tags per resource. The upper half are describers."""
    ax = _start(analysis, ax, "user_types", "log", "linear")
    _overlay(ax, analysis, analysis.table("user_types"), "ratio", "share")
    ax.axhline(0.5, color="0.4", linewidth=0.7)
    ax.text(0.02, 0.52, "describers", transform=ax.transAxes, va="bottom", color="0.3")
    ax.text(0.02, 0.48, "categorizers", transform=ax.transAxes, va="top", color="0.3")
    return finish(ax, "distinct tags per resource", "share of users at or below")


def zipf(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot each tag's number of assignments against its rank."""
    ax = _start(analysis, ax, "zipf", "log", "log")
    _overlay(ax, analysis, analysis.table("zipf"), "rank", "assignments", marker="")
    return finish(ax, "rank of the tag", "assignments")


def heaps(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the growth of the vocabulary."""
    ax = _start(analysis, ax, "heaps", "log", "log")
    _overlay(ax, analysis, analysis.table("heaps"), "assignments", "vocabulary", marker="")
    return finish(ax, "assignments so far", "distinct tags")


def kl(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot how much ten more assignments change the shares of a resource's tags."""
    ax = _start(analysis, ax, "kl", "linear", "linear")
    _overlay(ax, analysis, analysis.table("stability"), "assignments", "kl")
    return finish(ax, "assignments to the resource", "KL divergence")


def rbo(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot how much of the ranking of a resource's tags survives ten more assignments."""
    ax = _start(analysis, ax, "rbo", "linear", "linear")
    _overlay(ax, analysis, analysis.table("stability"), "assignments", "rbo")
    return finish(ax, "assignments to the resource", "rank-biased overlap")


def burstiness(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the users by the burstiness of their posting."""
    ax = _start(analysis, ax, "burstiness", "linear", "linear")
    _overlay(ax, analysis, analysis.table("burstiness"), "burstiness", "share")
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    return finish(ax, "burstiness (−1 regular, 0 random, 1 bursty)", "share of users at or below")


def need_recency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the need odds of tags with one use in the window against the time since that use."""
    ax = _start(analysis, ax, "need_recency", "log", "log")
    table = solid(analysis.table("need_recency")).filter(tags="used once")
    _overlay(ax, analysis, table, "lag", "odds")
    return finish(ax, f"{analysis.first.step}s since the use", "need odds")


def need_frequency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot need odds against the number of steps in the window at which the tag was used."""
    ax = _rates(analysis, ax, "need_frequency", "uses", "odds")
    return finish(ax, f"{analysis.first.step}s of use in the window", "need odds")


def spacing(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the need odds of tags with two uses in the window, by the gap between them."""
    ax = _start(analysis, ax, "spacing", "log", "log")
    for gap, line in ("short", "-"), ("long", "--"):
        table = solid(analysis.table("spacing")).filter(gap=gap)
        _overlay(ax, analysis, table, "lag", "odds", f", {gap}", linestyle=line)
    return finish(ax, f"{analysis.first.step}s since the second use", "need odds")


def usage_types(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot assignments by who had given the tag before, in the real network and its two nulls."""
    ax = _start(analysis, ax, "usage_types", "linear", "linear")
    table = analysis.table("usage_types").drop_nulls("share")
    ours = table.filter(data=analysis.labels[0])
    groups = [(analysis.labels[0], ours.filter(network="real"), COLOURS[0])]
    groups += [(name, ours.filter(network=name), style[0]) for name, style in _NULLS.items()]
    if len(theirs := table.filter(pl.col("data") != analysis.labels[0], network="real")):
        groups.append((analysis.labels[1], theirs, COLOURS[1]))
    width = 0.8 / len(groups)
    for number, (label, rows, colour) in enumerate(groups):
        shares = rows["share"].to_numpy().reshape(-1, len(TYPES))
        places = np.arange(len(TYPES)) - 0.4 + (number + 0.5) * width
        ax.bar(places, shares.mean(axis=0), 0.9 * width, color=colour)
        if len(shares) > 1:
            ax.vlines(places, shares.min(axis=0), shares.max(axis=0), color="0.15", linewidth=1)
        series(
            ax, [], [], 0, shortened(label), color=colour, marker="s", linestyle="", markersize=7
        )
    ax.set_xticks(range(len(TYPES)), TYPES, fontsize="small")
    ax.grid(False, axis="x")
    return finish(ax, "usage type", "share of assignments")


def individual_recency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the number of reuses against the hours since the user last used the tag."""
    ax = _start(analysis, ax, "individual_recency", "log", "log")
    _overlay(ax, analysis, analysis.table("individual_recency"), "hours", "per_hour")
    return finish(ax, "hours since the user's latest use", "reuses per hour of lag")


def social_recency(analysis: Findings, ax: Axes | None = None) -> Axes:
    """Plot the number of uses against the hours since a followee's latest, with both nulls."""
    ax = _start(analysis, ax, "social_recency", "log", "log")
    table = analysis.table("social_recency")
    _overlay(ax, analysis, table.filter(whose="real"), "hours", "per_hour")
    for name, (colour, line) in _NULLS.items():
        rows = table.filter(pl.col("reuses") > 0, data=analysis.labels[0], whose=name)
        series(
            ax, rows["hours"], rows["per_hour"], 0, name, color=colour, linestyle=line, marker=""
        )
    return finish(ax, "hours since a followee's latest use", "uses per hour of lag")


def _start(analysis: Findings, ax: Axes | None, name: str, xscale: str, yscale: str) -> Axes:
    """Check that the data can give a figure, and return its axes."""
    if not isinstance(analysis, Findings):
        raise Error(f"This figure needs what at.analyze returns, not {type(analysis).__name__}.")
    ALL_FINDINGS[name](analysis.first)
    ax = axes(ax)
    ax.set(xscale=xscale, yscale=yscale)
    return ax


def _rates(analysis: Findings, ax: Axes | None, name: str, x: str, y: str = "rate") -> Axes:
    ax = _start(analysis, ax, name, "log", "log")
    _overlay(ax, analysis, solid(analysis.table(name)), x, y)
    return ax


def _laws(ax: Axes, lags: Floats, power_law: Floats, exponential: Floats) -> None:
    """Draw fitted curves, without stretching the axes beyond the data."""
    ax.set_ylim(ax.get_ylim())
    ax.plot(lags, power_law, "-", color="0.15", linewidth=1, label="power law")
    ax.plot(lags, exponential, "--", color="0.15", linewidth=1, label="exponential")


def _overlay(
    ax: Axes, analysis: Findings, table: pl.DataFrame, x: str, y: str, kind: str = "", **style: Any
) -> None:
    if ax.get_xscale() == "log":
        table = table.filter(pl.col(x) > 0)

    def draw(rows: pl.DataFrame, number: int, label: str, **more: Any) -> None:
        rows = rows.filter(pl.col(y) > 0) if ax.get_yscale() == "log" else rows
        if len(rows):
            series(ax, rows[x], rows[y], number, shortened(label) + kind, **style | more)

    ours = table.filter(data=analysis.labels[0])
    draw(ours.filter(shuffled=False), 0, analysis.labels[0], zorder=3)
    if analysis.others:
        values = pl.col(y).cast(float)
        theirs = table.filter(data=analysis.labels[1]).drop_nulls(y).group_by(x)
        replications = table["replication"].n_unique()
        band = theirs.agg(values.sort().mean(), low=values.min(), high=values.max(), n=pl.len())
        # Skip points that few replications reach, such as the last rank of one.
        band = band.filter(2 * pl.col("n") > replications).sort(x)
        draw(band, 1, analysis.labels[1])
        if replications > 1 and (band["high"] > 0).any():
            edges = band["low"], band["high"]
            ax.fill_between(band[x], *edges, color=COLOURS[1], alpha=0.22, linewidth=0)
    null = {"color": GREY, "marker": "", "linestyle": style.get("linestyle", ":"), "zorder": 1.9}
    draw(ours.filter(shuffled=True), 0, "shuffled", **null)
