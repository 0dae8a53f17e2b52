"""Tables for a paper or a spreadsheet."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from actr_tags.data.spreadsheets import spreadsheet_safe
from actr_tags.errors import Error, printable
from actr_tags.output import replacing

_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*-`"}  # which would mean more after \\ or each other
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def export(
    table: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    decimals: int = 3,
) -> str:
    """Any of our tables as CSV, Markdown or LaTeX, in which text stays text.

    Args:
        table: A polars frame, or a result that has a `summary` or a `table`.
        path: A file to write too: .csv, .md or .tex.
        format: `"csv"`, `"markdown"` or `"latex"`, if there is no path. LaTeX needs booktabs.
        decimals: In Markdown and LaTeX. CSV has every digit.
    """
    if not (isinstance(decimals, int) and 0 <= decimals <= 17):
        raise Error(f"decimals must be a whole number from 0 to 17, but got {decimals!r}.")
    format, table = format_of(path, format), _as_frame(table)
    lists = pl.selectors.list().cast(pl.List(pl.String)).list.join(", ")
    table = table.with_columns(lists)
    if format == "csv":
        text = spreadsheet_safe(table).write_csv()
    else:
        text = (_markdown if format == "markdown" else _latex)(table, decimals)
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return text


def format_of(path: str | os.PathLike[str] | None, format: str | None = None) -> str:
    found = format or ("markdown" if path is None else _SUFFIXES.get(Path(path).suffix.lower()))
    if found not in _SUFFIXES.values():
        raise Error(
            f"A table is written as csv, markdown or latex, to a file that ends in .csv, .md or "
            f".tex, but got {str(format or path)!r}."
        )
    return str(found)


def _as_frame(given: Any) -> pl.DataFrame:
    found = getattr(given, "summary", getattr(given, "table", given))
    found = found() if callable(found) else found
    if not isinstance(found, pl.DataFrame):
        raise Error(f"export needs a table, such as results.summary(), not {given!r:.60}.")
    return found


def show_number(value: float, decimals: int) -> str:
    """With fixed decimals, unless they would hide all its digits or make it too long."""
    fixed = value == 0 or not math.isfinite(value) or 10**-decimals <= 2 * abs(value) < 1e7
    return f"{value:.{decimals}f}" if fixed else f"{value:.1e}"


def _rows(
    table: pl.DataFrame, decimals: int, text: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return number(show_number(value, decimals))
        return "" if value is None else text(printable(str(value)))

    return [[cell(value) for value in row] for row in (table.columns, *table.iter_rows())]


def _markdown(table: pl.DataFrame, decimals: int) -> str:
    head, *rows = _rows(table, decimals, lambda x: re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", x), str)
    rule = ["---:" if dtype.is_numeric() else "---" for dtype in table.dtypes]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *rows))


def _latex(table: pl.DataFrame, decimals: int) -> str:
    def number(text: str) -> str:
        power = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text).replace("inf", r"\infty")
        return "" if text == "nan" else f"${power}$"

    cells = _rows(table, decimals, lambda text: text.translate(_LATEX), number)
    head, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "".join("r" if dtype.is_numeric() else "l" for dtype in table.dtypes)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
