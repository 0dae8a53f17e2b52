"""`read`: from any source of posts to `Posts`."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import attrs

from actr_tags.data import publishers, tables
from actr_tags.data.cleaning import Rows, clean
from actr_tags.data.example import example_rows
from actr_tags.data.files import File, Text, files_in, open_zip, read_text
from actr_tags.data.frames import Frame, as_frame, load
from actr_tags.data.network import read_network
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError

_KNOWN_FILES = [publishers.LASTFM_ASSIGNMENTS, "tags.csv", "tags.dat"]
_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".zip", ".parquet", ".jsonl", ".ndjson")


def linked(posts: Posts, network: Any) -> Posts:
    """The posts with a network, which must join some of their users. None changes nothing."""
    if network is None:
        return posts
    links = read_network(network)
    links.among(posts.users)
    return attrs.evolve(posts, network=links, files=(*posts.files, *links.files))


def read(
    source: Any,
    *,
    user: str | None = None,
    resource: str | None = None,
    tag: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    tag_separator: str | None = None,
    encoding: str | None = None,
    revisit_after: float | None = None,
    network: Any = None,
) -> Posts:
    """Read posts from a file, a data set's folder or zip, a data frame, or `"example"`.

    The format is recognised from the content: Last.fm 2k, MovieLens, TagRec, Parquet, JSON Lines
    or a table with a header. `docs/data.md` describes each, and how rows become posts.

    Args:
        source: A path, a polars or pandas frame, or `"example"`. `Posts` pass through.
        user, resource, tag, time: The names of a table's columns, where they are unusual.
        time_format: `"s"`, `"ms"`, `"us"`, `"ns"` or a strptime pattern, where times are unclear.
        tag_separator: What separates tags, in a table with a post in each row.
        encoding: Needed for text that is not UTF-8, UTF-16 or Windows-1252.
        revisit_after: A return to a resource after more seconds than this is a post of its own.
        network: Who follows whom: anything that `read_network` takes.

    >>> import polars as pl
    >>> read(pl.DataFrame({"user": "ann", "item": "007", "tag": ["Spy", "bond"], "time": 5}))[0]
    Post(user='ann', resource='007', time=5.0, tags=('spy', 'bond'))
    """
    if network is not None:
        layout = {
            "user": user,
            "resource": resource,
            "tag": tag,
            "time": time,
            "time_format": time_format,
            "tag_separator": tag_separator,
            "encoding": encoding,
        }
        return linked(read(source, **layout, revisit_after=revisit_after), network)
    if isinstance(source, Posts):
        if {user, resource, tag, time, time_format, tag_separator, encoding, revisit_after} != {
            None
        }:
            raise DataError("These posts are already read, so options for reading cannot apply.")
        if not len(source):
            raise DataError(f"This selection from {source.name} has no posts.")
        return source
    if revisit_after is not None and not revisit_after >= 0:
        raise DataError(f"revisit_after must be at least 0 seconds, but got {revisit_after!r}.")
    named = {"user": user, "resource": resource, "tag": tag, "time": time}
    columns = {role: name for role, name in named.items() if name is not None}
    if frame := as_frame(source):
        return clean(tables.read_frame(frame, columns, tag_separator), time_format, revisit_after)
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"Posts come from a path or a data frame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if os.path.exists(path) and source != "":
        rows = _read_file(path, columns, tag_separator, encoding)
        posts = clean(rows, time_format, revisit_after)
        return attrs.evolve(posts, name=str(source), files=rows.files)
    if source == "example":
        return clean(example_rows(), None, revisit_after)
    raise DataError(
        f"There is no file or folder {str(source)!r}. "
        "Check the path, or try the built-in data set 'example'."
    )


def _data_file(root: File) -> File:
    """The file that holds the posts of a data set."""
    files = files_in(root)
    for known in _KNOWN_FILES:
        for file in files:
            if file.name.lower() == known:
                return file
    data = [file for file in files if not file.name.lower().startswith(("readme", "licen"))]
    fitting = [file for file in data if file.name.lower().endswith(_DATA_SUFFIXES)]
    if len(fitting) != 1:
        listing = ", ".join(file.name for file in files[:12]) or "no files"
        raise DataError(f"It is not clear which file in {root} has the posts. It has: {listing}.")
    return fitting[0]


def _read_file(
    file: File, columns: Mapping[str, str], tag_separator: str | None, encoding: str | None
) -> Rows:
    if file.is_dir():
        return _read_file(_data_file(file), columns, tag_separator, encoding)
    if isinstance(file, Path) and file.suffix.lower() == ".zip":
        with open_zip(file) as archive:
            rows = _read_file(zipfile.Path(archive), columns, tag_separator, encoding)
        return attrs.evolve(rows, files=(str(file),))
    if file.name.lower() == "user_taggedartists.dat":
        raise DataError(
            f"{file} has no exact times. Give its folder, or {publishers.LASTFM_ASSIGNMENTS}."
        )
    text = load(file, encoding)
    if isinstance(text, Frame):
        rows = tables.read_frame(text, columns, tag_separator)
        return attrs.evolve(rows, files=(str(file),), notes=text.notes)
    rows = attrs.evolve(_read_rows(text, columns, tag_separator), notes=text.notes)
    names = cast(File, file.parent) / publishers.LASTFM_NAMES
    if file.name.lower() == publishers.LASTFM_ASSIGNMENTS and names.exists():
        rows = publishers.name_lastfm_tags(rows, read_text(names, encoding))
        return attrs.evolve(rows, files=(str(file), str(names)))
    return attrs.evolve(rows, files=(str(file),))


def _read_rows(text: Text, columns: Mapping[str, str], tag_separator: str | None) -> Rows:
    if separator := publishers.tagrec_separator(text):
        return publishers.read_tagrec(text, separator)
    if header := tables.find_header(text, columns):
        return tables.read_table(text, header, columns, tag_separator)
    if publishers.is_movielens(text):
        return publishers.read_movielens(text)
    raise DataError(
        f"{text.name} is in no known format: it starts with {text.content.lstrip()[:40]!r}. "
        "A table needs a header that names its columns, such as user,resource,tag,time. Name "
        "unusual ones with --user-column and the like (in Python, user=)."
    )
