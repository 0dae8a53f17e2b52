"""Results as people read them: in a terminal, a notebook or a paper."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from actr_tags.errors import printable

if TYPE_CHECKING:
    from rich.console import Console

HEADINGS = {
    **{"f1@5": "F1@5", "mrr@10": "MRR@10", "map@10": "MAP@10", "ndcg@10": "nDCG@10"},
    **{"log_likelihood": "ln L", "aic": "AIC", "bic": "BIC", "p_holm": "p (Holm)"},
}
_WIDEST_NAME = 48


class Shown(NamedTuple):
    """A table in which every cell is text."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    names: Collection[int] = (0,)
    """The columns that hold names or other text, and no figures."""

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        style: int | Callable[[Any], str],
        caption: str = "",
        notes: Sequence[str] = (),
    ) -> Shown:
        """Format a frame. `style` is a number of decimals, or a function from value to text."""
        if frame.schema.get("metric") == pl.String:
            frame = frame.with_columns(pl.col("metric").replace(HEADINGS))
        cell = style if callable(style) else partial(show, decimals=style)
        headings = [HEADINGS.get(name, name) for name in frame.columns]
        names = [at for at, kind in enumerate(frame.dtypes) if not kind.is_numeric()]
        return cls(caption, headings, [list(map(cell, row)) for row in frame.rows()], notes, names)

    @property
    def figures(self) -> list[bool]:
        """Whether each column holds figures."""
        return [at not in self.names for at in range(len(self.headings))]

    def print(self, console: Console) -> None:
        """Print the table. Long names wrap, but figures never do, however narrow the console."""
        from rich import box
        from rich.table import Table

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for at, (heading, figures) in enumerate(zip(self.headings, self.figures, strict=True)):
            widest = max([_WIDEST_NAME, *(len(row[at]) for row in self.rows if figures)])
            side: Any = "right" if figures else "left"
            table.add_column(printable(heading), overflow="fold", justify=side, max_width=widest)
        for row in self.rows:
            table.add_row(*map(printable, row))
        if self.caption:
            console.print(printable(self.caption), style="bold", soft_wrap=True)
        if self.rows:
            table.width = console.measure(
                table, options=console.options.update_width(10**6)
            ).maximum
            console.print(table, crop=False)
        for note in self.notes:
            console.print(printable(note), soft_wrap=True)

    def __str__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        plain: Any = {"markup": False, "emoji": False, "highlight": False, "color_system": None}
        self.print(Console(file=text, force_jupyter=False, **plain))
        return "\n".join(line.rstrip() for line in text.getvalue().replace("─", "-").splitlines())


def show(value: Any, decimals: int) -> str:
    """Format a value with fixed decimals, unless that hides all its digits or is too long."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    if 1000 <= abs(value) < 1e7:
        return f"{value:,.{0 if value.is_integer() else min(decimals, 1)}f}"
    fixed = value == 0 or math.isinf(value) or 10**-decimals <= 2 * abs(value) < 1e7
    return f"{value:.{decimals}f}" if fixed else f"{value:.1e}"


def with_interval(value: float, low: float, high: float, digits: int = 3) -> str:
    """
    >>> with_interval(0.4093, 0.3479, 1.5e6)
    '0.409 (0.348 to 1.5e+06)'
    """
    return f"{value:.{digits}g} ({low:.{digits}g} to {high:.{digits}g})"
