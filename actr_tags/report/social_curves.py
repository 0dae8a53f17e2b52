"""The figures of an analysis with a network. They are called like those in `curves`."""

from __future__ import annotations

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from actr_tags.analysis.social import TYPES
from actr_tags.report.analysing import Analysis
from actr_tags.report.curves import start
from actr_tags.report.drawing import COLOURS, GREY, finish, overlay, series, shortened

_NULLS = {"rewired": (COLOURS[2], "--"), "everyone": (GREY, ":")}
"""The colour and line of each."""


def usage_types(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Assignments by who had given the tag before, in the real network and in its two nulls."""
    ax = start(analysis, ax, "usage_types", "linear", "linear")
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


def individual_recency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The number of reuses, against the hours since the user's latest use of the tag."""
    ax = start(analysis, ax, "individual_recency", "log", "log")
    overlay(ax, analysis, analysis.table("individual_recency"), "hours", "per_hour")
    return finish(ax, "hours since the user's latest use", "reuses per hour of lag")


def social_recency(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The number of uses, against the hours since a followee's latest, with both nulls."""
    ax = start(analysis, ax, "social_recency", "log", "log")
    table = analysis.table("social_recency")
    overlay(ax, analysis, table.filter(whose="real"), "hours", "per_hour")
    for name, (colour, line) in _NULLS.items():
        rows = table.filter(pl.col("reuses") > 0, data=analysis.labels[0], whose=name)
        series(
            ax, rows["hours"], rows["per_hour"], 0, name, color=colour, linestyle=line, marker=""
        )
    return finish(ax, "hours since a followee's latest use", "uses per hour of lag")
