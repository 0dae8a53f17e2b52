"""Several tags in a row of a table, as people and programs write them."""

from __future__ import annotations

import ast
import json

import polars as pl

from actr_tags.errors import DataError

PLURALS = "tags", "hashtags", "keywords"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WRITTEN = rf"^[\[({{](?:\s*(?:{_QUOTED})\s*,?)*[\])}}]$"  # as Python or JSON write a list
_BRACKETED = r"^(?:\[([^\[\]]*)\]|\{([^{}]*)\})$"
_MARKED = {r"^(?:#[^\s#,;|]+[\s,;|]*)+$": r"[^\s#,;|]+", r"^(?:<[^<>]+>)+$": r"[^<>]+"}
_MISSING = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "None"]


def split_tags(
    table: pl.DataFrame, plural: bool, separator: str | None, source: str
) -> pl.DataFrame:
    """Make lists of a column of tags that holds any: by its separator, name or cells."""
    if isinstance(table.schema["tag"], pl.Categorical | pl.Enum):
        table = table.with_columns(pl.col("tag").cast(pl.String))
    if table.schema["tag"] != pl.String or separator == "":
        return table
    first = table["tag"].head(20).str.strip_chars()
    if not (plural or separator or first.str.contains(_WRITTEN).any()):
        return table
    cells = table["tag"].str.strip_chars()
    filled = cells.filter(~cells.is_in(_MISSING))

    def all_like(pattern: str) -> bool:
        return len(filled) > 0 and filled.str.contains(pattern).all()

    if all_like(_WRITTEN):
        unquoted = pl.element().map_elements(_unquote, pl.String)
        return table.with_columns(cells.str.extract_all(_QUOTED).list.eval(unquoted))
    if not (plural or separator):
        return table
    for layout, tag in _MARKED.items():
        if separator is None and all_like(layout) and filled.str.count_matches(tag).max() != 1:
            return table.with_columns(cells.set(cells.is_in(_MISSING), None).str.extract_all(tag))
    if all_like(_BRACKETED):
        cells = cells.set(cells.is_in(_MISSING), None).str.replace(_BRACKETED, "$1$2")
        cells = cells.str.replace_all('"', "", literal=True)
        separator = separator or ","
    if separator is None:
        found = [mark for mark in ",;|\n" if cells.str.contains(mark, literal=True).any()]
        posts = table.drop("row", "tag")
        if len(found) > 1 or (found and posts.n_unique() < table.drop("row").n_unique()):
            raise DataError(
                f"In {source}, the tags could be separated by {' or '.join(map(repr, found))}, or "
                "be one to a row. Choose with --tag-separator (in Python, tag_separator=), which "
                "is '' for one to a row."
            )
        separator = found[0] if found else None
    return table.with_columns(cells.str.split(separator)) if separator else table


def join_cells(table: pl.DataFrame, others: list[str]) -> pl.DataFrame:
    """With the tags of these further columns, if they hold any."""
    cells = pl.col(others).cast(pl.String)
    if not table.select(pl.any_horizontal(cells.str.contains(r"\S")).any()).item():
        return table.drop(others)
    first = pl.col("tag")
    first = first if isinstance(table.schema["tag"], pl.List) else first.cast(pl.String)
    return table.with_columns(tag=pl.concat_list(first, cells).list.drop_nulls()).drop(others)


def _unquote(literal: str) -> str:
    try:
        return json.loads(literal) if literal.startswith('"') else ast.literal_eval(literal)
    except (ValueError, SyntaxError):
        return literal[1:-1]
