"""`read`: from any source of posts to `Posts`."""

from __future__ import annotations

import gc
import os
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import attrs

from actr_tags.data import edges, exports, resource_texts
from actr_tags.data.cleaning import clean
from actr_tags.data.delimited import Header, find_header, read_delimited
from actr_tags.data.downloads import DATA_SETS
from actr_tags.data.edges import read_network
from actr_tags.data.example import example_table
from actr_tags.data.files import File, Text, bare_name, files_in, path_of
from actr_tags.data.headerless import read_headerless
from actr_tags.data.posts import Posts
from actr_tags.data.roles import count_roles, with_roles
from actr_tags.data.sources import load, opened
from actr_tags.data.tables import Table, frame_table
from actr_tags.errors import DataError, DataWarning, printable, suggest

_KNOWN_FILES = [*exports.HETREC, "posts.xml", "tags.csv", "tags.dat", "tas", "current"]
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".zip", ".parquet", ".json", ".jsonl", ".ndjson", ".xml"),
    *(".xlsx", ".xlsm", ".xls"),
)


def linked(posts: Posts, network: Any) -> Posts:
    """Attach a network, which must link some of the users. None leaves the posts unchanged."""
    if network is None:
        return posts
    links, respelt = read_network(network).spelt_like(posts.users)
    notes, about = list(links.notes), links.describe(posts.users)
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

    The format is recognised from the content. `docs/data.md` describes the formats, and how rows
    become posts. If anything is dropped, a `DataWarning` says what.

    Args:
        source: A path, a polars or pandas frame, `"example"`, or a name to download:
            `"lastfm-2k"`, `"ml-10m"` or `"ml-latest-small"`. `Posts` pass through.
        user, resource, tag, time: The names of a table's columns, where they are unusual. A nested
            key has a dotted name. `user=""` says that all posts are one person's.
        text: The name of the column with each post's text. `""` reads no text.
        resource_text: A file or frame of resources and their texts. `""` leaves out MovieLens'.
        time_format: `"s"`, `"ms"`, `"us"`, `"ns"`, `"excel"`, `"dmy"`, `"mdy"`, `"ymd"` or a
            strptime pattern, where times are unclear.
        tag_separator: What separates tags, in a table with a post in each row.
        encoding: Needed for text that is not UTF-8 and has no byte-order mark. It holds for the
            files of `resource_text` and `network` too.
        sheet: The name of a workbook's sheet, where several could hold the posts.
        revisit_after: How many seconds after a post's first row a return to the resource is a post
            of its own. The default is an hour, and `math.inf` merges all of a user's visits.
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
        collecting = gc.isenabled()
        gc.disable()  # Searching millions of JSON records for cycles takes longer than reading.
        try:
            table, titles = _table(
                source, columns, encoding, sheet, resource_text is None and text != ""
            )
            table, roles = with_roles(table, columns, tag_separator)
            posts = attrs.evolve(clean(table, time_format, revisit_after), columns=roles)
        except MemoryError:
            raise DataError(f"{source!s:.200} does not fit into memory. Read a part.") from None
        finally:
            if collecting:
                gc.enable()
        if posts.files:
            posts = attrs.evolve(posts, name=str(source))
        if posts.dropped:
            dropped = " ".join(posts.remarks()[: len(posts.dropped)])
            warnings.warn(printable(f"{posts.name}: {dropped}"), DataWarning, stacklevel=2)
    if resource_text is not None and not (isinstance(resource_text, str) and not resource_text):
        titles = resource_texts.read_resource_texts(resource_text, encoding)
    if titles is not None:
        posts = resource_texts.described(posts, titles, asked=resource_text is not None)
    return linked(posts, network if network is None else read_network(network, encoding=encoding))


def _table(
    source: Any, chosen: Mapping[str, str], encoding: str | None, sheet: str | None, titled: bool
) -> tuple[Table, Table | None]:
    """Return the table of posts and, if `titled`, the table of MovieLens' titles beside it."""
    if table := frame_table(source):
        return table, None
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"Posts come from a path or a data frame, not {type(source).__name__}.")
    path, terms = Path(source).expanduser(), list[str]()
    if source == "" or not os.path.exists(path):
        if source == "example":
            return example_table(), None
        if source not in DATA_SETS:
            raise DataError(
                f"There is no file or folder {str(source)!r}. Check the path, or name a data set. "
                + suggest(str(source), ["example", *DATA_SETS])
            )
        path, terms = DATA_SETS[str(source)].fetch(), [DATA_SETS[str(source)].terms]
    with opened(path, _KNOWN_FILES, _may_hold_posts, "the posts") as file:
        table, titles = _read_file(file, chosen, encoding, sheet), None
        if titled and (name := resource_texts.MOVIES.get(bare_name(file))):
            beside = (x for x in files_in(cast(File, file.parent)) if bare_name(x) == name)
            titles = next((resource_texts.read_file(x, encoding) for x in beside), None)
    files = tuple(dict.fromkeys([path_of(file), *table.files]))
    return attrs.evolve(table, files=files, notes=(*terms, *table.notes)), titles


def _may_hold_posts(file: File) -> bool:
    return bare_name(file).endswith(_DATA_SUFFIXES) and bare_name(file) not in edges.KNOWN_FILES


def _read_file(
    file: File, chosen: Mapping[str, str], encoding: str | None, sheet: str | None
) -> Table:
    name, known = bare_name(file), partial(count_roles, chosen=chosen)
    if (timed := name.replace(".dat", "-timestamps.dat")) in exports.HETREC:
        raise DataError(f"{file} has no exact times. Give its folder, or {timed}.")
    if name == "ratings.dat":
        raise DataError(f"{file} holds ratings, not tags. Give MovieLens' tags.dat.")

    def names_posts(header: Header | None) -> bool:
        return header is not None and known(header.names) > 2

    def as_table(text: Text) -> Table:
        header = find_header(text, known)
        if table := read_headerless(text, header.line if header and names_posts(header) else None):
            return table
        if header is None:
            raise DataError(
                f"{text.name} is in no known format: it starts with {text.content.lstrip()[:40]!r}."
                " A table needs a header that names its columns, such as user,resource,tag,time."
            )
        return read_delimited(text, header)

    content = load(file, encoding, lambda text: names_posts(find_header(text, known)), sheet)
    table = content if isinstance(content, Table) else as_table(content)
    if name in exports.HETREC:
        return exports.with_hetrec_names(table, file, encoding)
    if [*table.columns][2:4] == ["content_id", "content_type"] and "resource" not in chosen:
        return exports.with_bibsonomy_resources(table, file, encoding)
    return table
