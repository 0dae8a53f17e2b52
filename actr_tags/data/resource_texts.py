"""Texts that belong to resources, such as the titles of films."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import attrs
import polars as pl

from actr_tags.data import tables
from actr_tags.data.cleaning import Rows, identify
from actr_tags.data.files import File, Text
from actr_tags.data.frames import Frame, as_frame, load
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError

MOVIES = {"tags.dat": "movies.dat", "tags.csv": "movies.csv"}
"""The file of titles that lies beside each of MovieLens' files of tags."""
_LAYOUT = "Give the resource in the first column, and its text in the second."


def read_resource_texts(source: Any, encoding: str | None) -> Rows:
    """Rows of `resource` and `text`, from a path or a data frame."""
    if frame := as_frame(source):
        return _joined(_frame_rows(frame))
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(Path(source).expanduser()):
        raise DataError(f"There is no file {str(source)!r:.200} with the resources' texts.")
    return read_file(Path(source).expanduser(), encoding)


def read_file(file: File, encoding: str | None) -> Rows:
    content = load(file, encoding)
    rows = _frame_rows(content) if isinstance(content, Frame) else _text_rows(content)
    return attrs.evolve(_joined(rows), files=(str(file),))


def described(posts: Posts, rows: Rows, *, asked: bool) -> Posts:
    """The posts with their resources' texts, after any of their own."""
    ids, names = identify(rows, "resource", [])
    known = rows.table.select("text", resource=names.gather(ids)).drop_nulls()
    known = known.unique("resource", keep="first")
    texts = posts.resources.replace_strict(
        known["resource"], known["text"], default=None, return_dtype=pl.String
    )
    if not texts.count():
        if not asked:
            return posts
        raise DataError(
            f"{rows.source} has a text for none of the resources. It names "
            f"{names.head(3).to_list()}, and the data has {posts.resources.head(3).to_list()}. "
            + _LAYOUT
        )
    text = texts.gather(posts.resource)
    if posts.text is not None:
        text = (posts.text + "\n" + text).fill_null(posts.text).fill_null(text)
    note = f"{texts.count():,} of {len(texts):,} resources have a text in {Path(rows.source).name}."
    return attrs.evolve(
        posts, text=text.alias("text"), notes=(*posts.notes, note), files=posts.files + rows.files
    )


def _positions(names: list[str], source: str) -> dict[str, int]:
    """The resource is the column with a usual name for one, or else the first."""
    if len(names) < 2:
        raise DataError(f"{source} has only one column. {_LAYOUT}")
    key = next((at for at, name in enumerate(names) if _is_key(name)), 0)
    return {"resource": key} | {f"text {at}": at for at in range(len(names)) if at != key}


def _is_key(name: str) -> bool:
    return tables.plain_name(name) in {"id", *tables.USUAL_NAMES["resource"]}


def _frame_rows(frame: Frame) -> Rows:
    return tables.frame_columns(frame, _positions(frame.names, frame.source))


def _text_rows(text: Text) -> Rows:
    head = text.head(tables.HEADER_WITHIN)
    first = next((line for line in head if line.strip(" \t,;|")), "")
    if "::" in first and first.partition("::")[0].strip().isalnum():
        fields = pl.col("line").str.splitn("::", 3).struct.rename_fields(["resource", "a", "b"])
        return Rows(text.lines().select("row", fields).unnest("line"), text.name, "line {}".format)
    splits = [split for split in tables.possible_headers(text) if len(split.names) > 1]
    if not splits:
        raise DataError(f"{text.name} has only one column. {_LAYOUT}")
    header = next((split for split in splits if any(map(_is_key, split.names))), None)
    if header is None:  # the separator is then what ends the first resource
        earliest = min(splits, key=lambda x: (x.line, x.separator != "\t", len(x.names[0])))
        header = attrs.evolve(earliest, line=0)
    return tables.read_columns(text, header, _positions(header.names, text.name))


def _joined(rows: Rows) -> Rows:
    """The first text as the title, and any others below it."""
    parts = pl.exclude("row", "resource").cast(pl.String).str.strip_chars().replace("", None)
    parts = parts.replace("(no genres listed)", None)
    text = pl.concat_str(parts, separator="\n\n", ignore_nulls=True).replace("", None)
    return attrs.evolve(rows, table=rows.table.select("row", "resource", text=text))
