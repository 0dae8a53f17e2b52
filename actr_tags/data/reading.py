"""`read`: from any source of posts to `Posts`."""

from __future__ import annotations

import itertools
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import attrs

from actr_tags.data import bookmarks, edges, publishers, resource_texts, stack_exchange, tables
from actr_tags.data.cleaning import Rows, clean
from actr_tags.data.downloads import DATA_SETS
from actr_tags.data.example import example_rows
from actr_tags.data.files import (
    File,
    Text,
    bare_name,
    files_in,
    gathered,
    open_zip,
    read_chunks,
    read_text,
)
from actr_tags.data.frames import Frame, as_frame, parse
from actr_tags.data.network import read_network
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError, suggest

_KNOWN_FILES = [
    publishers.LASTFM_ASSIGNMENTS,
    "posts.xml",
    "tags.csv",
    "tags.dat",
    "tas",
    "current",
]
_XML = re.compile(rb"\W*<(?:\?xml|posts\b|!DOCTYPE|!--)")
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".zip", ".parquet", ".jsonl", ".ndjson", ".xml"),
    *(".xlsx", ".xlsm", ".xls"),
)


def linked(posts: Posts, network: Any) -> Posts:
    """The posts with a network, which must join some of their users. None changes nothing."""
    if network is None:
        return posts
    links, respelt = read_network(network).spelt_like(posts.users)
    notes, about = [], links.describe(posts.users)
    if not about["links"]:
        raise links.mismatch(posts.users)
    if respelt:
        notes.append(f"{respelt:,} names in the network match a user but for case or a leading @.")
    if 2 * about["following_no_one"] > len(posts.users):
        notes.append(
            f"{about['following_no_one']:,} of {len(posts.users):,} users follow no one, so social "
            f"memory is empty for them. {about['with_unknown_users']:,} of the network's "
            f"{len(links.links):,} links name someone who has no post."
        )
    return attrs.evolve(
        posts,
        network=links,
        files=(*posts.files, *links.files),
        notes=(*posts.notes, *(note for note in notes if note not in posts.notes)),
    )


def read(
    source: Any,
    *,
    user: str | None = None,
    resource: str | None = None,
    tag: str | None = None,
    time: str | None = None,
    text: str | None = None,
    resource_text: Any = None,
    time_format: str | None = None,
    tag_separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    revisit_after: float | None = None,
    network: Any = None,
) -> Posts:
    """Read posts from a file, a data set's folder or zip, a data frame, or a data set's name.

    The format is recognised from the content: Last.fm 2k, MovieLens, TagRec, Stack Exchange,
    CiteULike, Delicious, Flickr, BibSonomy, Excel, Parquet, JSON Lines or a table with a header,
    such as one of tweets. `docs/data.md` describes each, and how rows become posts.

    Args:
        source: A path, a polars or pandas frame, `"example"`, or a name to download:
            `"lastfm-2k"`, `"ml-10m"` or `"ml-latest-small"`. `Posts` pass through.
        user, resource, tag, time: The names of a table's columns, where they are unusual.
        text: The name of the column with each post's text. `""` reads no text.
        resource_text: A file or frame of resources and their texts. `""` leaves out MovieLens'.
        time_format: `"s"`, `"ms"`, `"us"`, `"ns"`, `"excel"`, `"dmy"`, `"mdy"`, `"ymd"` or a
            strptime pattern, where times are unclear.
        tag_separator: What separates tags, in a table with a post in each row.
        encoding: Needed for text that is not UTF-8, UTF-16 or Windows-1252. It holds for the
            files of `resource_text` and `network` too.
        sheet: The name of a workbook's sheet, where several could hold the posts.
        revisit_after: A return to a resource after more seconds than this is a post of its own.
        network: Who follows whom: anything that `read_network` takes.

    >>> import polars as pl
    >>> read(pl.DataFrame({"user": "ann", "item": "007", "tag": ["Spy", "bond"], "time": 5}))[0]
    Post(user='ann', resource='007', time=5.0, tags=('spy', 'bond'))
    """
    named = {"user": user, "resource": resource, "tag": tag, "time": time, "text": text}
    columns = {role: name for role, name in named.items() if name is not None}
    if revisit_after is not None and not revisit_after >= 0:
        raise DataError(f"revisit_after must be at least 0 seconds, but got {revisit_after!r}.")
    if isinstance(source, Posts):
        if columns or {time_format, tag_separator, encoding, sheet, revisit_after} != {None}:
            raise DataError("These posts are already read, so options for reading cannot apply.")
        if not len(source):
            raise DataError(f"This selection from {source.name} has no posts.")
        posts, titles = source, None
    else:
        with_titles = resource_text is None and text != ""
        layout = _Layout(columns, tag_separator, encoding, sheet, with_titles)
        try:
            rows, titles = _read_source(source, layout)
        except MemoryError:
            raise DataError(f"{source!s:.200} does not fit into memory. Read a part.") from None
        if text and "text" not in rows.table.columns:
            raise DataError(f"{rows.source} is no table, so it has no column {text!r}.")
        posts = clean(rows, time_format, revisit_after)
        if rows.files:
            posts = attrs.evolve(posts, name=str(source), files=rows.files)
        if text == "":
            posts = attrs.evolve(posts, text=None)
    if resource_text is not None and not (isinstance(resource_text, str) and not resource_text):
        titles = resource_texts.read_resource_texts(resource_text, encoding)
    if titles is not None:
        posts = resource_texts.described(posts, titles, asked=resource_text is not None)
    return linked(posts, network if network is None else read_network(network, encoding=encoding))


@attrs.frozen
class _Layout:
    columns: Mapping[str, str]
    tag_separator: str | None
    encoding: str | None
    sheet: str | None
    titles: bool
    """Whether to look for MovieLens' titles."""


def _read_source(source: Any, layout: _Layout) -> tuple[Rows, Rows | None]:
    """The rows of the posts, and those of any titles that come with them."""
    if frame := as_frame(source):
        return tables.read_frame(frame, layout.columns, layout.tag_separator), None
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"Posts come from a path or a data frame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if os.path.exists(path) and source != "":
        return _read_set(path, layout)
    if source == "example":
        return example_rows(), None
    if isinstance(source, str) and source in DATA_SETS:
        rows, titles = _read_set(DATA_SETS[source].fetch(), layout)
        return attrs.evolve(rows, notes=(DATA_SETS[source].terms, *rows.notes)), titles
    raise DataError(
        f"There is no file or folder {str(source)!r}. Check the path, or name a data set. "
        + suggest(str(source), ["example", *DATA_SETS])
    )


def _data_file(root: File) -> File:
    """The file that holds the posts of a data set."""
    files = files_in(root)
    for known in _KNOWN_FILES:
        for file in files:
            if bare_name(file) == known:
                return file
    data = [file for file in files if not file.name.lower().startswith(("readme", "licen"))]
    fitting = [file for file in data if bare_name(file).endswith(_DATA_SUFFIXES)]
    fitting = [file for file in fitting if bare_name(file) not in edges.KNOWN_FILES]
    fitting = fitting or data
    if len(fitting) != 1:
        listing = ", ".join(file.name for file in files[:12]) or "no files"
        raise DataError(f"It is not clear which file in {root} has the posts. It has: {listing}.")
    return fitting[0]


def _read_set(file: File, layout: _Layout) -> tuple[Rows, Rows | None]:
    if file.is_dir():
        return _read_set(_data_file(file), layout)
    if isinstance(file, Path) and file.suffix.lower() == ".zip":
        with open_zip(file) as archive:
            rows, titles = _read_set(zipfile.Path(archive), layout)
        return attrs.evolve(rows, files=(str(file),)), titles and attrs.evolve(titles, files=())
    rows = _read_file(file, layout)
    if layout.titles and (name := resource_texts.MOVIES.get(bare_name(file))):
        for other in files_in(cast(File, file.parent)):
            if bare_name(other) == name:
                return rows, resource_texts.read_file(other, layout.encoding)
    return rows, None


def _read_file(file: File, layout: _Layout) -> Rows:
    columns, encoding = layout.columns, layout.encoding
    if file.name.lower().endswith(".7z"):
        raise DataError(f"{file} is a 7z archive. Unpack it, and give its folder or Posts.xml.")
    if file.name.lower() == "user_taggedartists.dat":
        raise DataError(
            f"{file} has no exact times. Give its folder, or {publishers.LASTFM_ASSIGNMENTS}."
        )
    rest = read_chunks(file)
    chunks = itertools.chain([start := next(rest, b"")], rest)
    if _XML.match(start[:200].replace(b"\0", b"")):
        if any(columns.values()):
            raise DataError(f"{file} is XML, so it has no columns to name.")
        return attrs.evolve(stack_exchange.read_dump(chunks, str(file)), files=(str(file),))

    def has_posts(sheet: Text) -> bool:
        header = tables.find_header(sheet, columns)
        return header is not None and header.roles > 2

    text = parse(gathered(chunks), file, encoding, has_posts, layout.sheet)
    if isinstance(text, Frame):
        rows = tables.read_frame(text, columns, layout.tag_separator)
        return attrs.evolve(rows, files=(str(file),), notes=text.notes + rows.notes)
    rows = _read_rows(text, cast(File, file.parent), layout)
    rows = attrs.evolve(rows, notes=text.notes + rows.notes)
    names = cast(File, file.parent) / publishers.LASTFM_NAMES
    if file.name.lower() == publishers.LASTFM_ASSIGNMENTS and names.exists():
        rows = publishers.name_lastfm_tags(rows, read_text(names, encoding))
        return attrs.evolve(rows, files=(str(file), str(names)))
    return attrs.evolve(rows, files=(str(file), *rows.files))


def _read_rows(text: Text, folder: File, layout: _Layout) -> Rows:
    def without_header(text: Text) -> Rows | None:
        return (
            publishers.read_tagrec(text)
            or bookmarks.read_dump(text, folder, layout.columns, layout.encoding)
            or publishers.read_movielens(text)
        )

    header = tables.find_header(text, layout.columns)
    if header and header.roles > 2:  # unless these words are the tags of a record
        top = attrs.evolve(text, content="\n".join(text.head(header.line)))
        if not without_header(top):
            return tables.read_table(text, header, layout.columns, layout.tag_separator)
    if rows := without_header(text):
        return rows
    if header:
        return tables.read_table(text, header, layout.columns, layout.tag_separator)
    raise DataError(
        f"{text.name} is in no known format: it starts with {text.content.lstrip()[:40]!r}. "
        "A table needs a header that names its columns, such as user,resource,tag,time. Name "
        "unusual ones with --user-column and the like (in Python, user=)."
    )
