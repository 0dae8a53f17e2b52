"""Tables for a paper or a spreadsheet."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import polars as pl

from actr_tags.data.spreadsheets import spreadsheet_safe
from actr_tags.errors import Error, printable
from actr_tags.evaluation.results import HEADINGS
from actr_tags.output import replacing

_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}  # which would mean more after \\ or each other
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$"}
)
_HEADINGS = HEADINGS | {
    "held_out": "held-out ln L",
    "held_out_gap": "its gap",
    "aic_gap": "AIC gap",
    "bic_gap": "BIC gap",
    "p_holm": "p (Holm)",
}


def export(
    table: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    decimals: int | None = None,
    per: Literal["post", "user"] | None = None,
) -> str:
    """Any of our tables as CSV, Markdown or LaTeX, in which text stays text.

    CSV has every column and digit. In Markdown and LaTeX, a result is set for a paper: without
    timings and idle columns, and with its notes as comments. A frame keeps all its columns.

    Args:
        table: A polars frame, or a result that has a `summary` or a `table`.
        path: A file to write too: .csv, .md or .tex.
        format: `"csv"`, `"markdown"` or `"latex"`, if there is no path. LaTeX needs booktabs.
        decimals: In Markdown and LaTeX. By default 3, and 1 in a comparison of likelihoods.
        per: Which means of a replay or an evaluation. By default, per post.
    """
    if not (decimals is None or (isinstance(decimals, int) and 0 <= decimals <= 17)):
        raise Error(f"decimals must be a whole number from 0 to 17, but got {decimals!r}.")
    format, frame = format_of(path, format), _as_frame(table, per)
    frame = frame.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(", "))
    if format == "csv":
        text = spreadsheet_safe(frame).write_csv()
    else:
        if decimals is None:
            decimals = 1 if "held_out_gap" in frame.columns else 3
        if not isinstance(table, pl.DataFrame):
            frame = _for_a_paper(table, frame)
        write, comment = (
            (_markdown, "<!-- {} -->\n") if format == "markdown" else (_latex, "% {}\n")
        )
        notes = (" ".join(printable(note).split()) for note in getattr(table, "notes", ()))
        text = write(frame, decimals)
        text += "".join(comment.format(note.replace(">", "&gt;")) for note in notes)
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


def _as_frame(given: Any, per: str | None) -> pl.DataFrame:
    if per is not None:
        if not hasattr(given, "by_user"):
            raise Error("per is for the results of a replay or an evaluation. Leave it out.")
        return given.summary(per=per)
    found = getattr(given, "summary", getattr(given, "table", given))
    found = found() if callable(found) else found
    if not isinstance(found, pl.DataFrame):
        raise Error(f"export needs a table, such as results.summary(), not {given!r:.60}.")
    return found


def _for_a_paper(result: Any, table: pl.DataFrame) -> pl.DataFrame:
    if hasattr(result, "shown_summary"):
        headings, rows = result.shown_summary()
        headings[0] = "statistic"
        # Spaces keep apart a label and a heading that are the same word.
        names = [name + " " * headings[:n].count(name) for n, name in enumerate(headings)]
        return pl.DataFrame(rows, names, orient="row")
    if "held_out_gap" in table.columns:
        gaps = {
            f"{name}_gap": pl.struct(f"{name}_gap", f"{name}_margin")
            for name in ("held_out", "aic", "bic")
        }
        return table.select("model", "parameters", "held_out", **gaps)
    idle = [name for name in ("data", "seed", "tested", "error") if name in table.columns]
    idle = [name for name in idle if table[name].n_unique() == 1]
    if "error" in idle and not table["error"].has_nulls():
        idle.remove("error")
    return table.drop("seconds", *idle, strict=False)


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
        if isinstance(value, dict):  # a gap and its margin
            return number(" ± ".join(f"{x:.{decimals}f}" for x in value.values()))
        return "" if value is None else text(printable(str(value)))

    if table.schema.get("metric") == pl.String:
        table = table.with_columns(pl.col("metric").replace(HEADINGS))
    head = [_HEADINGS.get(name, name) for name in table.columns]
    return [[cell(value) for value in row] for row in (head, *table.iter_rows())]


def _aligned_right(table: pl.DataFrame) -> list[bool]:
    """Whether each column holds figures, as numbers or as text."""
    return [
        bool(column.str.contains(r"^[−+]?[\d,.]+%?( to .*)?$|^–$").all())
        if column.dtype == pl.String
        else column.dtype.is_numeric() or column.dtype == pl.Struct
        for column in table
    ]


def _markdown(table: pl.DataFrame, decimals: int) -> str:
    head, *rows = _rows(table, decimals, lambda x: re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", x), str)
    rule = ["---:" if right else "---" for right in _aligned_right(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *rows))


def _latex(table: pl.DataFrame, decimals: int) -> str:
    def number(text: str) -> str:
        power = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text).replace("inf", r"\infty")
        return "" if text == "nan" else f"${power}$".replace("±", r"\pm")

    def escaped(text: str) -> str:
        return re.sub(r"-(?=-)", "-{}", text.translate(_LATEX))  # or two would become a dash

    cells = _rows(table, decimals, escaped, number)
    head, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "".join("r" if right else "l" for right in _aligned_right(table))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
