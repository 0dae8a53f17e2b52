"""Texts that belong to resources, such as the titles of films."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import attrs
import polars as pl

from actr_tags.data.cleaning import identify
from actr_tags.data.delimited import possible_headers, read_delimited
from actr_tags.data.files import File, Text, path_of
from actr_tags.data.posts import Posts
from actr_tags.data.roles import USUAL_NAMES
from actr_tags.data.sources import load
from actr_tags.data.tables import Table, frame_table, plain_name
from actr_tags.errors import DataError

MOVIES = {"tags.dat": "movies.dat", "tags.csv": "movies.csv"}
"""The file of titles that lies beside each of MovieLens' files of tags."""
_LAYOUT = "Give the resource in the first column, and its text in the second."


def read_resource_texts(source: Any, encoding: str | None) -> Table:
    """Return a table of `resource` and `text`, from a path or a data frame."""
    if table := frame_table(source):
        return _joined(table)
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(Path(source).expanduser()):
        raise DataError(f"There is no file {str(source)!r:.200} with the resources' texts.")
    return read_file(Path(source).expanduser(), encoding)


def read_file(file: File, encoding: str | None) -> Table:
    content = load(file, encoding)
    table = _joined(content if isinstance(content, Table) else _table(content))
    return attrs.evolve(table, files=(path_of(file),))


def described(posts: Posts, rows: Table, *, asked: bool) -> Posts:
    """Append each resource's text to the text of its posts."""
    ids, names = identify(rows, "resource", [])
    known = pl.DataFrame({"resource": names.gather(ids), "text": rows["text"]}).drop_nulls()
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
        posts,
        text=text.alias("text"),
        notes=(*posts.notes, note),
        files=tuple(dict.fromkeys(posts.files + rows.files)),
    )


def _is_key(name: str) -> bool:
    return plain_name(name) in {"id", *USUAL_NAMES["resource"].split()}


def _table(text: Text) -> Table:
    lines = text.lines()
    if lines["line"].head(1).str.contains(r"^\w+ *::").any():
        fields = lines["line"].str.splitn("::", 3).struct.unnest().to_dict()
        return Table(text.name, {}, lambda at: f"line {lines['row'][at]}").with_columns(fields)
    if not (splits := list(possible_headers(text))):
        raise DataError(f"{text.name} has only one column. {_LAYOUT}")
    header = next((split for split in splits if any(map(_is_key, split.names))), None)
    if header is None:  # The separator is then what ends the first resource.
        earliest = min(splits, key=lambda x: (x.line, x.separator != "\t", len(x.names[0])))
        header = earliest._replace(line=0)
    return read_delimited(text, header)


def _joined(table: Table) -> Table:
    """Join all columns into a text, except the resource's, which has a usual name or is first."""
    if len(names := list(table.columns)) < 2:
        raise DataError(f"{table.source} has only one column. {_LAYOUT}")
    names.remove(key := next(filter(_is_key, names), names[0]))
    table = table.select({"resource": key} | {f"text {at}": x for at, x in enumerate(names)})
    parts = [table[f"text {at}"].cast(pl.String).str.strip_chars() for at in range(len(names))]
    parts = [part.replace(["", "(no genres listed)"], None) for part in parts]
    text = pl.concat_str(parts, separator="\n\n", ignore_nulls=True).replace("", None)
    return table.with_columns({"text": pl.select(text).to_series()})
