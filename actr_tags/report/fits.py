"""The figures of fitted models."""

from __future__ import annotations

import re
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes

from actr_tags.errors import Error
from actr_tags.fitting.fit import Fit, labelled
from actr_tags.fitting.individuals import UserFits
from actr_tags.memory.requests import OWN
from actr_tags.memory.single.memory import Memory
from actr_tags.memory.terms.term import Term
from actr_tags.phrases import SPANS
from actr_tags.report.drawing import COLOURS, GREY, axes, finish, plain, series, shortened

_LONGEST = {"seconds": 3.0 * SPANS["year"], "events": 1000.0}
_DEPTH = 12


def forgetting(fits: Any, ax: Axes | None = None) -> Axes:
    """Plot how one use fades under each fit's first term of the user's own traces, unweighted.

    Only differences of activation matter, so the curves start at 0. A power law is straight.
    `fits` is a fit, a list or mapping of them, or a comparison.
    """
    if (named := labelled(fits)) is None:
        raise Error(f"forgetting draws fits or a comparison, but got a {type(fits).__name__}.")
    terms = {name: _own_term(name, fit) for name, fit in named.items()}
    ax, clocks = axes(ax), {term.clock for term in terms.values()}
    main = "seconds" if "seconds" in clocks else "events"
    for number, (name, term) in enumerate(terms.items()):
        memory = Memory(attrs.evolve(term, clock="seconds", window=None))
        memory.learn("tag", time=0)
        lags, places = (np.geomspace(1, _LONGEST[clock], 200) for clock in (term.clock, main))
        levels = memory.history(["tag"], lags)[:, 0]
        levels = np.where(levels > levels[0] - _DEPTH, levels - levels[0], np.nan)
        style = "-" if term.clock == main else "--"
        series(
            ax,
            places,
            levels,
            number,
            shortened(re.sub(r"\(clock=\w+\)", "", name), 40),
            linestyle=style,
        )
    ax.set_xscale("log")
    if len(clocks) > 1:
        power = np.log(_LONGEST["events"]) / np.log(_LONGEST["seconds"])
        scales = (lambda x: abs(x) ** power, lambda x: abs(x) ** (1 / power))
        posts = ax.secondary_xaxis(0, functions=scales, xlabel="lag in posts, for dashed lines")
        posts.spines["bottom"].set_position(("outward", 38))
        posts.xaxis.set_major_formatter("{x:g}")
    label = "lag" if main == "seconds" else "lag in posts"
    return finish(ax, label, "change in activation", seconds=main == "seconds")


def individuals(users: UserFits, ax: Axes | None = None) -> Axes:
    """Plot each user's value and 95% interval against their posts. Few posts shrink a value."""
    if not isinstance(users, UserFits):
        raise Error(f"individuals draws what fit_users returns, but got a {type(users).__name__}.")
    ax, table = axes(ax), users.table
    ax.vlines(table["posts"], table["low"], table["high"], "#c4dcec", linewidth=0.8)
    ax.plot(table["posts"], table["value"], "o", color=COLOURS[0], markersize=2.2, label="a user")
    ax.axhline(users.centre, color=COLOURS[1], linewidth=1.2, label="median")
    pooled = users.pooled.model.parameters[users.parameter]
    ax.axhline(pooled, color=GREY, linestyle="--", linewidth=1.2, label="all alike")
    ax.set(xscale="log", yscale="log" if users.scale == "log" else "linear")
    return finish(ax, "posts by the user", plain(users.parameter))


def _own_term(name: str, fit: Fit) -> Term:
    for term in fit.model.activation.terms():
        if isinstance(term, Term) and term.of == OWN:
            return term
    raise Error(f"{name} has no term of the user's own traces, so it has no curve to draw.")
