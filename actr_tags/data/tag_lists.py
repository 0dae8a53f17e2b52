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
_WRITTEN = rf"^(?:[\[({{]|c\()\s*(?:u|np\.str_\()?(?:{_QUOTED})(?s:.*[\])}}])$"
"""A list of texts as Python, NumPy, R or JSON writes it."""
_BRACKETED = rf"{_WRITTEN}|^\[[^\[\]]*\]$|^\{{[^{{}}]*\}}$"
_ITEM = rf"(?:u|np\.str_\()?(?:{_QUOTED})\)?|[^,;\s][^,;]*"
_MARKED = {r"^(?:#[^\s#,;|]+[\s,;|]*)+$": r"[^\s#,;|]+", r"^(?:<[^<>]+>)+$": r"[^<>]+"}
_MISSING = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "None"]
_MISSING += ["[]", "{}", "()", "set()", "character(0)", "[none]"]
_MARKS = ",;|\n\t"


def is_plural(name: str) -> bool:
    return bool(re.search("(?:tag|keyword|label)(?:s|list|string)$", plain_name(name)))


def split_tags(table: Table, name: str, more: Sequence[str], separator: str | None) -> Table:
    """Turn the `tag` column into lists, if the column `name` or `more` holds several per row."""
    tags = table["tag"]
    if tags.dtype in (pl.String, pl.Categorical, pl.Enum) and separator != "":
        tags = _lists(table, tags.cast(pl.String), name, separator)
    others = [table[other].cast(pl.String) for other in more]
    if any(other.str.contains(r"\S").any() for other in others):
        first = tags.cast(pl.List(pl.String) if tags.dtype.is_nested() else pl.String)
        tags = pl.select(pl.concat_list(first, *others).list.drop_nulls()).to_series()
    return table.with_columns({"tag": tags})


def _lists(table: Table, given: pl.Series, name: str, separator: str | None) -> pl.Series:
    sample = given.head(10_000).str.strip_chars()
    if not (is_plural(name) or separator or _all_like(sample, _WRITTEN)):
        if "post_number" not in table.columns and (marks := likely_separators(table, name)):
            raise _question(table, name, marks)
        return given
    cells = given.str.strip_chars()
    cells = cells.set(cells.is_in(_MISSING), None)
    if len(nested := cells.str.contains(r"""^\[\s*\{\s*u?["']""").arg_true()):
        table.refuse(
            nested[0],
            f"the column {name!r} holds records, not tags. Give the JSON that it came from. To "
            "take the hashtags in a text, give --tag-column (in Python, tag=) the empty name ''.",
        )
    if cells.str.contains(_WRITTEN).any() or _all_like(cells, _BRACKETED):
        listed = cells.str.contains(_BRACKETED)  # R writes a single tag without brackets.
        if separator is None and cells.filter(~listed).str.contains(f"[{_MARKS}]").any():
            raise _question(table, name, [","])
        return _items(cells).zip_with(listed, cells.str.split(separator or ","))
    for layout, tag in () if separator else _MARKED.items():
        if _all_like(cells, layout) and cells.str.count_matches(tag).max() != 1:
            return cells.str.extract_all(tag)
    if not (separator := separator or _separator(table, cells, name)):
        return cells if "hashtag" in name.lower() else given.replace("[]", None)
    lists = cells.str.split(separator)
    if cells.str.contains('"', literal=True).any():
        return lists.list.eval(pl.element().str.replace(r'^\s*"([^"]*)"\s*$', "$1"))
    return lists


def _separator(table: Table, cells: pl.Series, name: str) -> str | None:
    """Return the character that separates tags, or None if each cell holds one tag."""
    marks = [mark for mark in _MARKS if cells.str.contains(mark, literal=True).any()]
    marked, shared = cells.str.contains(f"[{_MARKS}]"), _share_posts(table, "time")
    if not shared and (cells.str.contains(" ") & ~marked).sum() > 2 * marked.sum():
        marks.append(" ")
    marks = marks or likely_separators(table, name)
    clear = _MARKS + " " * ("hashtag" in name.lower())
    if len(marks) > 1 or (marks and (shared or marks[0] not in clear)):
        raise _question(table, name, marks)
    return marks[0] if marks else None


def _items(cells: pl.Series) -> pl.Series:
    inner = cells.str.replace(r"(?s)^c?.(.*).$", "$1")
    inner = inner.str.replace_all(r"\s+", ",").zip_with(inner.str.contains(r"^[\d\s]+$"), inner)
    item = pl.element().filter(~pl.element().str.strip_chars().is_in(_MISSING))
    literal = item.str.extract(rf"^(?:u|np\.str_\()?({_QUOTED})\)?$")
    escaped = pl.when(literal.str.contains("\\", literal=True)).then(literal)
    unquoted = escaped.map_elements(_unquote, pl.String), literal.str.slice(1).str.head(-1)
    return inner.str.extract_all(_ITEM).list.eval(pl.coalesce(*unquoted, item))


def likely_separators(table: Table, name: str) -> list[str]:
    """Return the characters that split many cells into pieces that mostly recur in other cells."""
    cells = table["tag"].head(10_000).cast(pl.String).drop_nulls().unique()

    def is_likely(mark: str) -> bool:
        parts = cells.str.split(mark).list.eval(pl.element().str.strip_chars()).list.unique()
        every = parts.explode(empty_as_null=False)
        pieces = parts.filter(several := parts.list.len() > 1).explode(empty_as_null=False)
        pieces = pieces.filter(pieces.str.contains(r"\w\w"))
        recurring = pieces.is_in(every.filter(every.is_duplicated()).implode()).sum()
        return several.sum() > max(1, len(cells) / 10) and 2 * recurring > len(pieces)

    # Spaces and slashes also occur in titles and in single tags, so they need more evidence.
    about_tags = re.search("tag|keyword|label|subject|topic|categor", name.lower())
    by_word = about_tags and (is_plural(name) or not _share_posts(table))
    marks = [x for x in _MARKS + "/ " * bool(by_word) if cells.str.contains(x, literal=True).any()]
    marks = list(filter(is_likely, marks))
    return [mark for mark in marks if mark in _MARKS] or marks


def _all_like(cells: pl.Series, pattern: str) -> bool:
    filled = cells.filter(~cells.is_in(_MISSING))
    return len(filled) > 0 and filled.str.contains(pattern).all()


def _share_posts(table: Table, *also: str) -> bool:
    """Return whether many rows agree in user and resource, as they do where a row holds one tag."""
    roles = ("user", "resource", *also) if "resource" in table.columns else ("user", "time")
    rows = pl.DataFrame({role: table[role].head(100_000) for role in (*roles, "tag")})
    return rows.n_unique(roles) < 0.9 * rows.n_unique()


def _question(table: Table, name: str, marks: Sequence[str]) -> DataError:
    return DataError(
        f"In {table.source}, the tags in {name!r} could be separated by "
        f"{' or '.join(map(repr, marks))}, or be one to a row. Choose with --tag-separator (in "
        "Python, tag_separator=), which is '' for one to a row."
    )


def _unquote(literal: str) -> str:
    """Decode a quoted string as JSON or else as Python, since their escapes differ."""
    for parse in json.loads, ast.literal_eval:
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(literal).encode(errors="replace").decode()
        except (ValueError, SyntaxError):
            continue
    return literal[1:-1]
