"""Several tags in a row of a table, as people and programs write them."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Sequence

import polars as pl

from actr_tags.data.tables import Table, plain_name
from actr_tags.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WRITTEN = rf"^(?:[\[({{]|c\()(?:\s*(?:u?(?:{_QUOTED})|None|nan|null|NA)\s*,?)+\s*[\])}}]$"
"""A list as Python, NumPy, R or JSON writes it."""
_BRACKETED = r"^(?:\[([^\[\]]*)\]|\{([^{}]*)\})$"
_MARKED = {r"^(?:#[^\s#,;|]+[\s,;|]*)+$": r"[^\s#,;|]+", r"^(?:<[^<>]+>)+$": r"[^<>]+"}
_MISSING = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "None", "[]", "{}", "()", "set()"]
_MARKS = ",;|\n\t"


def is_plural(name: str) -> bool:
    return bool(re.search("(?:tag|keyword|label)(?:s|list|string)$", plain_name(name)))


def split_tags(table: Table, name: str, more: Sequence[str], separator: str | None) -> Table:
    """The table with lists in `tag`, if the cells of the column `name` or `more` hold several."""
    tags = table["tag"]
    if tags.dtype in (pl.String, pl.Categorical, pl.Enum) and separator != "":
        tags = _lists(table, tags.cast(pl.String), name, separator)
    others = [table[other].cast(pl.String) for other in more]
    if any(other.str.contains(r"\S").any() for other in others):
        first = tags.cast(pl.List(pl.String) if tags.dtype.is_nested() else pl.String)
        tags = pl.select(pl.concat_list(first, *others).list.drop_nulls()).to_series()
    return table.with_columns({"tag": tags})


def _lists(table: Table, given: pl.Series, name: str, separator: str | None) -> pl.Series:
    several = is_plural(name) or separator is not None
    sample = given.head(10_000).str.strip_chars()
    if not (several or _all_like(sample, _WRITTEN)):
        if "post_number" not in table.columns and (marks := likely_separators(table, name)):
            raise _question(table, name, marks)
        return given
    cells = given.str.strip_chars()
    cells = cells.set(cells.is_in(_MISSING), None)
    if separator and not (_all_like(sample, _WRITTEN) or _all_like(sample, _BRACKETED)):
        return cells.str.split(separator)
    if len(nested := cells.str.contains(r"""^\[\s*\{\s*u?["']""").arg_true()):
        table.refuse(
            nested[0],
            f"the column {name!r} holds records, not tags. Give the JSON that it came from. To "
            "take the hashtags in a text, give --tag-column (in Python, tag=) the empty name ''.",
        )
    written = cells.str.contains(_WRITTEN)
    if written.any() and not cells.filter(~written).str.contains(r"[,;|\n\[]").any():
        bare = pl.element().str.slice(1).str.head(-1)
        escaped = pl.when(pl.element().str.contains("\\", literal=True)).then(pl.element())
        unquoted = escaped.map_elements(_unquote, pl.String).fill_null(bare)
        lists = cells.str.extract_all(_QUOTED).list.eval(unquoted)
        return lists.zip_with(written, cells.str.extract_all(r"(?s).+"))
    for layout, tag in _MARKED.items():
        if (
            separator is None
            and _all_like(cells, layout)
            and cells.str.count_matches(tag).max() != 1
        ):
            return cells.str.extract_all(tag)
    if _all_like(cells, _BRACKETED) and not written.any():
        bare_cells = cells.str.replace(_BRACKETED, "$1$2").str.replace_all('"', "", literal=True)
        return bare_cells.str.split(separator or ",")
    if plain_name(name).endswith("hashtags") and not written.any():  # A hashtag has no space.
        lists = cells.str.extract_all(r"[^\s#,;|]+")
        return lists if (lists.list.len() > 1).any() else lists.list.first()
    marks = [mark for mark in _MARKS if cells.str.contains(mark, literal=True).any()]
    marked = cells.str.contains(f"[{_MARKS}]")
    shared = _share_posts(table, "user", "resource", "time")
    if not shared and (cells.str.contains(" ") & ~marked).sum() > 2 * marked.sum():
        marks.append(" ")
    marks = marks or likely_separators(table, name)
    if len(marks) > 1 or (marks and (shared or written.any() or marks[0] not in _MARKS)):
        raise _question(table, name, marks)
    return cells.str.split(marks[0]) if marks else given.replace("[]", None)


def likely_separators(table: Table, name: str) -> list[str]:
    """The marks that split many of the cells into pieces, most of which other cells have too."""
    cells = table["tag"].head(10_000).cast(pl.String).drop_nulls().unique()

    def is_likely(mark: str) -> bool:
        if len(cells) < 3 or 3 * cells.str.contains(mark, literal=True).sum() <= len(cells):
            return False
        pieces = cells.str.split(mark).list.unique().explode(empty_as_null=False).str.strip_chars()
        pieces = pieces.filter(pieces.str.contains(r"\w\w"))
        return 2 * pieces.is_duplicated().sum() > len(pieces)

    marks = list(filter(is_likely, _MARKS + "/ " if "tag" in plain_name(name) else _MARKS))
    by_word = marks in (["/"], [" "], ["/", " "])
    return [] if by_word and _share_posts(table, "user", "resource") else marks


def _all_like(cells: pl.Series, pattern: str) -> bool:
    filled = cells.filter(~cells.is_in(_MISSING))
    return len(filled) > 0 and filled.str.contains(pattern).all()


def _share_posts(table: Table, *roles: str) -> bool:
    """Whether different rows agree in these columns, as they do where a row holds one tag."""
    roles = roles if "resource" in table.columns else ("user", "time")
    rows = pl.DataFrame({role: table[role] for role in (*roles, "tag")})
    return rows.n_unique(roles) < rows.n_unique()


def _question(table: Table, name: str, marks: Sequence[str]) -> DataError:
    return DataError(
        f"In {table.source}, the tags in {name!r} could be separated by "
        f"{' or '.join(map(repr, marks))}, or be one to a row. Choose with --tag-separator (in "
        "Python, tag_separator=), which is '' for one to a row."
    )


def _unquote(literal: str) -> str:
    """JSON writes an emoji as two escapes, and Python has escapes that JSON lacks."""
    for parse in json.loads, ast.literal_eval:
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(literal).encode(errors="replace").decode()
        except (ValueError, SyntaxError):
            continue
    return literal[1:-1]
