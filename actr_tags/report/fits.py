"""The figures of fitted models."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes

from actr_tags.errors import Error
from actr_tags.fitting.fit import Fit
from actr_tags.fitting.individuals import UserFits
from actr_tags.fitting.showing import labelled
from actr_tags.memory.lone.memory import Memory
from actr_tags.memory.requests import OWN
from actr_tags.memory.terms.term import Term
from actr_tags.phrases import SPANS
from actr_tags.report.drawing import COLOURS, GREY, axes, finish, plain, series, shortened

_LAGS = {"seconds": (1, SPANS["day"], 3 * SPANS["year"]), "events": (1, 10, 1000)}
"""The shortest that is drawn, that at which the curves meet, and the longest."""
_DEPTH = 12


def forgetting(fits: Any, ax: Axes | None = None) -> Axes:
    """How one use fades under each fit, by its first term of her own traces, unweighted.

    Only differences of activation matter, so the curves are set to meet. A power law is straight.
    `fits` is a fit, a list or mapping of them, or a comparison.
    """
    if (named := labelled(fits)) is None:
        raise Error(f"forgetting draws fits or a comparison, but got a {type(fits).__name__}.")
    terms = {name: _own_term(name, fit) for name, fit in named.items()}
    clock, *others = {term.clock for term in terms.values()}
    if others:
        raise Error("Some of these fits count seconds and others posts. Draw each kind by itself.")
    (shortest, anchor, longest), ax = _LAGS[clock], axes(ax)
    lags = np.geomspace(shortest, longest, 200)
    for number, (name, term) in enumerate(terms.items()):
        memory = Memory(attrs.evolve(term, clock="seconds", window=None))
        memory.learn("tag", time=0)
        levels = np.array([memory.activation("tag", lag) for lag in (anchor, *lags)])
        levels = levels[1:] - levels[0]
        series(ax, lags, np.where(levels > -_DEPTH, levels, np.nan), number, shortened(name, 40))
    ax.set_xscale("log")
    if clock == "events":
        return finish(ax, "lag (posts)", f"activation, relative to {anchor} posts")
    return finish(ax, "lag", "activation, relative to one day", seconds=True)


def individuals(users: UserFits, ax: Axes | None = None) -> Axes:
    """Each user's value with its 95% interval, by her posts. Few posts leave it central."""
    if not isinstance(users, UserFits):
        raise Error(f"individuals draws what fit_users returns, but got a {type(users).__name__}.")
    ax, table = axes(ax), users.table
    ax.vlines(table["posts"], table["low"], table["high"], "#c4dcec", linewidth=0.8)
    ax.plot(table["posts"], table["value"], "o", color=COLOURS[0], markersize=2.2, label="a user")
    ax.axhline(users.centre, color=COLOURS[1], linewidth=1.2, label="median")
    pooled = users.pooled.model.parameters[users.parameter]
    ax.axhline(pooled, color=GREY, linestyle="--", linewidth=1.2, label="all alike")
    ax.set(xscale="log", yscale="log" if users.scale == "log" else "linear")
    return finish(ax, "her posts", plain(users.parameter))


def _own_term(name: str, fit: Fit) -> Term:
    for term in fit.model.activation.terms():
        if isinstance(term, Term) and term.of == OWN:
            return term
    raise Error(f"{name} has no term of the user's own traces, so it has no curve to draw.")
