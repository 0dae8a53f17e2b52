"""Tables for a paper or a spreadsheet."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Literal

import polars as pl

from actr_tags.data.spreadsheets import spreadsheet_safe
from actr_tags.errors import Error, printable
from actr_tags.evaluation.tables import Shown
from actr_tags.fitting.fit import comparable, labelled, side_by_side
from actr_tags.output import replacing

_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_NUMBER = r"[-−+]?(?:\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?|inf)"
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}  # which would mean more after \\ or each other
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$", "±": r"$\pm$"}
)


def export(
    table: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    decimals: int = 3,
    per: Literal["post", "user"] | None = None,
) -> str:
    """Export any result as CSV, Markdown or LaTeX, with special characters escaped.

    CSV has every column and digit. Markdown and LaTeX format a result for a paper: without timings
    or uninformative columns, and with its caption and notes as comments. A plain frame keeps all
    its columns.

    Args:
        table: A polars frame, a result, or a list or mapping of fits.
        path: A file to write too: .csv, .md or .tex.
        format: `"csv"`, `"markdown"` or `"latex"`, if there is no path. LaTeX needs booktabs.
        decimals: The decimals of scores and the digits of estimates, in Markdown and LaTeX.
        per: Whether to average a replay or an evaluation per `"post"` (default) or `"user"`.
    """
    if not (isinstance(decimals, int) and 0 <= decimals <= 17):
        raise Error(f"decimals must be a whole number from 0 to 17, but got {decimals!r}.")
    if per is not None and not hasattr(table, "by_user"):
        raise Error("per is for the results of a replay or an evaluation. Leave it out.")
    format, means = format_of(path, format), {} if per is None else {"per": per}
    frame = _as_frame(table, means)
    frame = frame.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(", "))
    if format == "csv":
        text = spreadsheet_safe(frame).write_csv()
    else:
        if hasattr(table, "shown"):
            shown = table.shown(decimals, **means)
        else:
            fits = labelled(table)
            shown = side_by_side(fits, decimals) if fits else Shown.of(frame, decimals)
        write, comment = (
            (_markdown, "<!-- {} -->\n") if format == "markdown" else (_latex, "% {}\n")
        )
        notes = (" ".join(printable(x).split()) for x in (shown.caption, *shown.notes) if x)
        text = write(shown) + "".join(comment.format(x.replace(">", "&gt;")) for x in notes)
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


def _as_frame(given: Any, means: dict[str, Any]) -> pl.DataFrame:
    found = getattr(given, "summary", getattr(given, "table", given))
    found = found(**means) if callable(found) else found
    if isinstance(found, pl.DataFrame):
        return found
    if not (fits := labelled(given)):
        raise Error(f"export needs a table, such as results.summary(), not {given!r:.60}.")
    totals = pl.DataFrame(
        [
            (name, x.log_likelihood, x.aic, x.bic, x.posts, x.data.get("sampled_from"))
            for name, x in fits.items()
        ],
        ["model", "log_likelihood", "aic", "bic", "posts", "sampled_from"],
        orient="row",
    )
    if not comparable(fits.values()):
        totals = totals.drop("log_likelihood", "aic", "bic")
    estimates = pl.concat(x.table().with_columns(model=pl.lit(name)) for name, x in fits.items())
    return totals.join(estimates, "model", "left", maintain_order="left_right")


def _markdown(shown: Shown) -> str:
    head, *rows = (
        [re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", printable(cell)) for cell in row]
        for row in (shown.headings, *shown.rows)
    )
    rule = ["---:" if figures else "---" for figures in shown.figures]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *rows))


def _latex(shown: Shown) -> str:
    def text(cell: str) -> str:
        escaped = printable(cell).translate(_LATEX)
        return re.sub(r"-(?=-)", "-{}", escaped).replace("–", "--")  # two hyphens are no dash

    def number(cell: str) -> str:
        cell = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", cell.replace("−", "-"))
        return "$" + cell.replace("inf", r"\infty").replace(",", "{,}") + "$"

    def figure(cell: str) -> str:
        parts = re.split(rf"(?<![\w.])({_NUMBER})(?<!,)(?!\w)", cell)
        return "".join(number(x) if at % 2 else text(x) for at, x in enumerate(parts))

    styles = [figure if figures else text for figures in shown.figures]
    cells = [[style(x) for style, x in zip(styles, row, strict=True)] for row in shown.rows]
    head, *rows = (" & ".join(row) + r" \\" for row in (map(text, shown.headings), *cells))
    columns = "".join("r" if figures else "l" for figures in shown.figures)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
