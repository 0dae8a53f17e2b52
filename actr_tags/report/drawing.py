"""What the figures share: axes, colours, overlays and legends."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from actr_tags.errors import Error, printable
from actr_tags.output import replacing
from actr_tags.phrases import SPANS

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers do so in print.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"
MARKERS = "osD^vPX*"
GREY = "#8a8a8a"
SIZE = 4.6, 3.4
_MOST_MARKERS = 35
_SHORT = {"second": "s", "minute": "min", "hour": "h", "day": "day", "month": "mo", "year": "yr"}


def axes(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise Error(f"A plot's name ends in .png, .svg or .pdf, but got {str(path)!r}.")
    return suffix


def save(draw: Callable[..., object], path: str | os.PathLike[str], scale: float = 1) -> None:
    """Write what `draw(ax=...)` draws. A PDF has TrueType fonts, as publishers ask."""
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Figure((scale * SIZE[0], scale * SIZE[1]), layout="constrained")
        draw(ax=canvas.subplots())
        with replacing(path) as file:
            canvas.savefig(file, format=format_of(path), dpi=300)


def series(ax: Axes, x: Any, y: Any, number: int, label: str, **style: Any) -> None:
    """Draw a line in the colour and marker of the data set or model with this `number`."""
    marker = MARKERS[number % len(MARKERS)] if len(x) <= _MOST_MARKERS else ""
    usual: dict[str, Any] = {
        "color": COLOURS[number % len(COLOURS)],
        "marker": marker,
        "markersize": 3.2,
    }
    style = {**usual, **style}
    ax.plot(x, y, label=plain(label), linewidth=1.4, **style)


def finish(ax: Axes, xlabel: str, ylabel: str, *, seconds: bool = False) -> Axes:
    """Label the axes, with plain numbers on logarithmic ones, and put the legend above them."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    for axis in ax.xaxis, ax.yaxis:
        if axis.get_scale() == "log":
            _log_ticks(axis, seconds and axis is ax.xaxis)
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_")]
    longest = max((len(str(line.get_label())) for line in lines), default=0)
    if lines:
        columns = 3 if longest < 13 else 2 if longest < 22 else 1
        place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0}
        legend = ax.legend(
            handles=lines, ncols=columns, frameon=False, fontsize="small", columnspacing=1, **place
        )
        for text in legend.get_texts():
            text.set(parse_math=False, usetex=False)
    return ax


def shortened(name: str, most: int = 24) -> str:
    return name if len(name) <= most else f"{name[: most - 11]}…{name[-10:]}"


def plain(label: str) -> str:
    """Escape a label, since Matplotlib hides one that starts with an underscore."""
    return printable(label).replace("_", " _", label.startswith("_"))


def _log_ticks(axis: Axis, seconds: bool) -> None:
    low, high = axis.get_view_interval()
    axis.set_minor_locator(ticker.NullLocator())
    spans = {size: f"1 {_SHORT[name]}" for name, size in SPANS.items() if low <= size <= high}
    if high > 1e9 * low:
        spans.pop(SPANS["month"], None)
    if seconds and len(spans) >= 2:
        axis.set_ticks(list(spans), list(spans.values()))
        return
    steps = (1,) if high > 300 * low else (1, 3) if high > 40 * low else (1, 2, 5)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=12 if len(steps) > 1 else 8))
    if high < 6 * low:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: _number(value) + " s" * seconds)


def _number(value: float) -> str:
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
