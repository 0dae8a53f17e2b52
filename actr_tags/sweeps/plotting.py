"""A sweep as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes

from actr_tags.errors import Error, suggest
from actr_tags.evaluation.tables import HEADINGS
from actr_tags.report import drawing

_MOST_NAMED = 14


def plot(
    table: pl.DataFrame,
    parameters: Sequence[str],
    y: str,
    x: str | None,
    ax: Axes | None,
    validation: bool,
) -> Axes:
    """Plot the mean and range over seeds of the result `y` against the parameter `x`.

    By default `x` is the parameter with the most values. A model without it is a level line.
    """
    keys = [*parameters, "model", "data"]
    table = table.filter(pl.col(y).cast(float).is_finite())
    varied = [name for name in parameters if table[name].drop_nulls().n_unique() > 1]
    x = x or max(varied, key=lambda name: table[name].n_unique(), default="model")
    if x not in keys:
        raise Error(f"The sweep has no parameter {x!r}. {suggest(x, keys)}")
    others = [
        key for key in ("data", "model", *parameters) if key != x and table[key].n_unique() > 1
    ]
    ax, values = drawing.axes(ax), table[x].drop_nulls().unique(maintain_order=True)
    place, numeric = pl.col(x), values.dtype.is_numeric()
    if not numeric:
        place = place.replace_strict(values, range(len(values)), default=None)
        names = [drawing.plain(drawing.shortened(str(value))) for value in values]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(names)) > 40 else {}
        ax.set_xticks(range(len(names)), names, parse_math=False, **slant)
        ax.set_xlim(-0.5, max(len(names), 1) - 0.5)
    elif len(values) > 2 and 0 < 50 * min(values) <= max(values) > 4 * values.median():  # type: ignore[operator]
        ax.set_xscale("log")

    lines = table.partition_by(others, as_dict=True) if others else {(): table}
    for number, (setting, rows) in enumerate(lines.items()):
        label = ", ".join(
            f"{key}={value}" if key in parameters else drawing.shortened(str(value))
            for key, value in zip(others, setting, strict=True)
            if value is not None
        )
        value, colour = pl.col(y), drawing.COLOURS[number % len(drawing.COLOURS)]
        line = rows.group_by(x=place).agg(y=value.mean(), low=value.min(), high=value.max())
        level, line = line.filter(pl.col("x").is_null()), line.drop_nulls("x").sort("x")
        label = label or "".join(map(drawing.shortened, rows["model"].head(int(x != "model"))))
        if len(level):
            name = drawing.plain(label) if line.is_empty() else ""
            ax.axhline(level["y"][0], color=colour, linestyle=":", linewidth=1.4, label=name)
        if len(line):
            dashes = ("-", "--", "-.")[number // len(drawing.COLOURS) % 3] if numeric else ""
            drawing.series(ax, line["x"], line["y"], number, label, linestyle=dashes)
            if numeric and len(line) > 1:
                edges = line["low"], line["high"]
                ax.fill_between(line["x"], *edges, color=colour, alpha=0.22, linewidth=0)
            else:
                ax.vlines(line["x"], line["low"], line["high"], color=colour, alpha=0.5)
    if len(lines) > _MOST_NAMED:
        ax.set_title(f"{len(lines)} lines, by {', '.join(others)}", fontsize="small", loc="left")
    if len(lines) > _MOST_NAMED or (x == "model" and not others):
        for drawn in ax.lines:
            drawn.set_label("_")
    posts = " on validation posts" * validation
    return drawing.finish(ax, x, HEADINGS.get(y, y.replace("_", " ")) + posts)
