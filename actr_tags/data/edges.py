"""Edge lists, with or without a header."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import attrs
import polars as pl

from actr_tags.data import tables
from actr_tags.data.cleaning import Rows, identify
from actr_tags.data.files import File, Text, bare_name, files_in, open_zip
from actr_tags.data.frames import Frame, load
from actr_tags.errors import DataError

KNOWN_FILES = ["user_friends.dat", "network.txt", "follows.csv", "network.csv"]
_ENDS = [
    *(("follower", other) for other in ("followee", "followed", "following", "friend", "user")),
    *(("user", other) for other in ("followee", "follows", "following", "friend")),
    *[("source", "target"), ("from", "to"), ("src", "dst"), ("fromnode", "tonode")],
    ("ego", "alter"),
]
"""Usual names of the follower's and the followee's column. Either may end in "id"."""
_WEIGHTS = ("weight", "weights", "strength")
_ROLES = ("follower", "followee", "weight")
_LAYOUT = "Give a follower, a followee and perhaps a weight, or a header with those names."


def read_file(file: File, encoding: str | None) -> tuple[pl.DataFrame, str]:
    """The links in a file, or in a data set's folder or zip, and the file that was read."""
    if file.is_dir():
        files = files_in(file)
        found = [one for one in files if bare_name(one) in KNOWN_FILES]
        found = found or [one for one in files if one.name.lower().endswith(".zip")]
        if len(found) != 1:
            listing = ", ".join(one.name for one in files[:12]) or "no files"
            raise DataError(f"Name the file in {file} that has the network. It has: {listing}.")
        return read_file(found[0], encoding)
    if isinstance(file, Path) and file.suffix.lower() == ".zip":
        with open_zip(file) as archive:
            return read_file(zipfile.Path(archive), encoding)[0], str(file)
    return read_links(load(file, encoding, _named_header)), str(file)


def read_links(source: Frame | Text) -> pl.DataFrame:
    """`follower`, `followee` and `weight`, with names cleaned as in posts."""
    if isinstance(source, Text):
        rows = _text_rows(source)
    else:
        positions = _by_name(source.names) or _by_position(source.names, source.source)
        rows = tables.frame_columns(source, positions)
    if rows.table.is_empty():
        raise DataError(f"{rows.source} has no links.")
    links = {}
    for end in "follower", "followee":
        ids, names = identify(rows, end, [])
        links[end] = names.gather(ids)
    return pl.DataFrame(links).with_columns(weight=_weights(rows))


def _weights(rows: Rows) -> pl.Series | pl.Expr:
    if "weight" not in rows.table.columns:
        return pl.lit(1.0)
    given = rows.table["weight"].cast(pl.String).str.strip_chars().fill_null("")
    weights = given.str.replace(r"^(\d+),(\d\d?|\d{4,})$", "${1}.${2}").cast(
        pl.Float64, strict=False
    )
    if len(bad := (~(weights.is_finite() & (weights >= 0))).fill_null(True).arg_true()):
        rows.refuse(
            bad[0], f"a weight must be a number from 0 up, such as 0.5, not {given[bad[0]]!r:.40}."
        )
    return weights


def _named_header(text: Text) -> tuple[tables.Header, dict[str, int]] | None:
    for header in tables.possible_headers(text):
        if (positions := _by_name(header.names)) and not header.names[0].startswith("#"):
            return header, positions
    return None


def _text_rows(text: Text) -> Rows:
    if header := _named_header(text):
        return tables.read_columns(text, *header)

    # Comments become blank lines, so that the others keep their numbers.
    text = attrs.evolve(text, content=re.sub(r"(?m)^[#%](?:[ #%].*)?$", "", text.content))
    start = re.search(r"[^\s,;|].*", text.content)
    if start is None:
        raise DataError(f"{text.name} has no links.")
    line, number = start[0], text.content.count("\n", 0, start.start()) + 1
    if '"' in line:
        line = text.content.split("\n", number)[number - 1]
    separator = next((mark for mark in "\t,;|" if len(tables.fields_of(line, mark)) > 1), " ")
    if separator == " ":
        text = attrs.evolve(text, content=re.sub(r"(?m)^ +| +(?= |$)", "", text.content))
    names = tables.fields_of(line, separator)
    width = len(names)
    while names and not names[-1].strip():
        names.pop()
    positions = _by_name(names) or _by_position(names, f"{text.name}, line {number},")
    skip = number if _by_name(names) or _is_partly_named(names) else 0
    rows = tables.read_columns(text, tables.Header(skip, separator, [""] * width), positions)
    return rows if skip or not _starts_with_header(rows.table) else _without_first(rows)


def _starts_with_header(table: pl.DataFrame) -> bool:
    """Whether the first row has only words, above a column that has only numbers."""
    numeric = table.drop("row").select(
        pl.all().str.strip_chars().cast(pl.Float64, strict=False).is_not_null()
    )
    if len(table) < 2 or any(numeric.row(0)):
        return False
    below = numeric.slice(1).select(pl.all().all()).row(0)
    return below[2] if len(below) == 3 else all(below)


def _without_first(rows: Rows) -> Rows:
    return attrs.evolve(rows, table=rows.table.slice(1))


def _by_name(names: Sequence[str]) -> dict[str, int] | None:
    plain = [tables.plain_name(name).removesuffix("id") for name in names]
    for ends in _ENDS:
        if set(ends) <= set(plain):
            wanted = [*ends, *(name for name in _WEIGHTS if name in plain)]
            return dict(zip(_ROLES, map(plain.index, wanted), strict=False))
    return None


def _is_partly_named(names: Sequence[str]) -> bool:
    return any(tables.plain_name(name).removesuffix("id") in _ROLES for name in names)


def _by_position(names: Sequence[str], source: str) -> dict[str, int]:
    plain = [tables.plain_name(name).removesuffix("id") for name in names]
    misplaced = any(role in plain and plain.index(role) != at for at, role in enumerate(_ROLES))
    if misplaced or len(names) not in (2, 3):
        raise DataError(f"{source} has the columns {list(names[:8])!r:.120}. {_LAYOUT}")
    return dict(zip(_ROLES, range(len(names)), strict=False))
