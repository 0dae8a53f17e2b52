"""Reading a network: from an edge list, with or without a header, a data frame or a graph."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import polars as pl

from actr_tags.data.cleaning import clean_name, identify
from actr_tags.data.delimited import Header, fields_of, possible_headers, read_delimited
from actr_tags.data.downloads import DATA_SETS
from actr_tags.data.files import File, Text, path_of
from actr_tags.data.network import Network
from actr_tags.data.sources import load, opened
from actr_tags.data.tables import Table, frame_table, listing, plain_name
from actr_tags.errors import DataError, suggest

EXPOSURES = ("given", "equal", "status")
KNOWN_FILES = [
    *("user_friends.dat", "user_contacts-timestamps.dat", "user_contacts.dat"),
    *("network.txt", "follows.csv", "network.csv"),
]
_ENDS = [
    *(("follower", other) for other in ("followee", "followed", "following", "friend", "user")),
    *(("user", other) for other in ("followee", "follows", "following", "friend", "contact")),
    *[("source", "target"), ("from", "to"), ("src", "dst"), ("fromnode", "tonode")],
    *[("ego", "alter"), ("followers", "user"), ("followedby", "user")],
]
"""Usual names of the follower's and the followee's column. Either may end in "id"."""
_ROLES = ("follower", "followee", "weight")
_TIME_NAME = r"(?i)(?:^|[\W_])(?:(?:date)?time(?:stamp)?|date|created|since|year|ts)(?:$|[\W_]|at$)"
_TIME = r"^\s*(?:[1-9]\d{8,}(?:\.\d+)?\s*$|\d{1,4}[-/.]\d\d?[-/.]\d{1,4})"
_UNDIRECTED = r"(?im)^(?:% *sym\b|# *undirected\b)"
"""Matches the line with which KONECT's and SNAP's files declare an undirected network."""
_LAYOUT = "Give a follower, a followee and perhaps a weight, or a header with those names."


def read_file(path: File, encoding: str | None) -> tuple[pl.DataFrame, tuple[str, ...], str]:
    """Return the links in a file, folder or zip, any notes, and the path that was read."""
    with opened(
        path, KNOWN_FILES, lambda x: x.name.lower().endswith(".zip"), "the network"
    ) as file:
        return *read_links(load(file, encoding, _named_header)), path_of(file)


def read_links(source: Table | Text) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Return a table of `follower`, `followee` and `weight` with cleaned names, and any notes."""
    table = _table(source) if isinstance(source, Text) else source
    names = [x for x in table.columns if not re.fullmatch(r"|unnamed\d+", plain_name(x))]
    if not (roles := _by_name(names)):
        others = [name for name in names[2:] if not _holds_times(table, name)]
        if len(others) < len(names[2:]):
            table = table.noting(f"The times in {table.source} were ignored.")
        roles = _by_position(names[:2] + [x for x in others if table[x].count()], table.source)
    rows = table.select(roles)
    if rows["follower"].is_empty():
        raise DataError(f"{rows.source} has no links.")
    ends = {end: identify(rows, end, []) for end in _ROLES[:2]}
    links = pl.DataFrame({end: names.gather(ids) for end, (ids, names) in ends.items()})
    links = links.with_columns(weight=_weights(rows))
    both_ways = pl.lit(
        isinstance(source, Text) and bool(re.search(_UNDIRECTED, source.content[:999]))
    )
    if (kind := table.first("type")) and not table[kind].dtype.is_nested():  # as Gephi writes it
        both_ways |= table.text(kind).str.to_lowercase() == "undirected"
    back = links.filter(both_ways).select(follower="followee", followee="follower", weight="weight")
    if len(back):
        rows = rows.noting(f"The undirected links of {table.source} lead both ways.")
    return pl.concat(
        [links, back.join(links, _ROLES[:2], "anti", maintain_order="left")]
    ), rows.notes


def _holds_times(table: Table, name: str) -> bool:
    cells = table.text(name)
    return bool(re.search(_TIME_NAME, name) or (cells.count() and cells.str.contains(_TIME).all()))


def _weights(rows: Table) -> pl.Series | pl.Expr:
    if "weight" not in rows.columns:
        return pl.lit(1.0)
    given = rows["weight"].cast(pl.String).str.strip_chars().fill_null("")
    weights = given.str.replace(r"^(\d+),(\d\d?|\d{4,})$", "${1}.${2}").cast(float, strict=False)
    if len(bad := (~(weights.is_finite() & (weights >= 0))).fill_null(True).arg_true()):
        rows.refuse(
            bad[0], f"a weight must be a number from 0 up, such as 0.5, not {given[bad[0]]!r:.40}."
        )
    return weights


def _named_header(text: Text) -> Header | None:
    return next(
        (x for x in possible_headers(text) if _by_name(x.names) and x.names[0][:1] != "#"), None
    )


def _table(text: Text) -> Table:
    if header := _named_header(text):
        return read_delimited(text, header)
    if re.match(r"% *bip\b|%%MatrixMarket", text.content):
        raise DataError(f"{text.name} is a matrix or joins two kinds of things. {_LAYOUT}")
    # Comments become blank lines, so that the others keep their numbers.
    content = re.sub(r"(?m)^[#%](?:[ \t#%].*|[^\s,;|]*)$", "", text.content)
    if "}" in content:  # NetworkX ends a line with the attributes of the edge.
        content = re.sub(
            r"(?m)\{(?:.*'weight': (?:np\.\w+\()?([^,)}]*))?.*\} *$", lambda x: x[1] or "1", content
        )
    if (start := re.search(r"(?m)^.*?[^\s,;|].*", content)) is None:
        raise DataError(f"{text.name} has no links.")
    line, number = start[0], content.count("\n", 0, start.start()) + 1
    separator = next((mark for mark in "\t,;|" if len(fields_of(line.strip(), mark)) > 1), " ")
    if separator == " " or re.match(r"% *a?sym\b", text.content):  # KONECT mixes tabs and spaces.
        separator = " "
        line, content = (
            re.sub(r"(?m)^[ \t]+|[ \t]+(?=[ \t]|$)", "", x).replace("\t", " ")
            for x in (line, content)
        )
    comment = ["", *text.content.split("\n", number)][number - 1].lstrip("#% ")
    text, names = attrs.evolve(text, content=content), fields_of(line, separator)
    if len(named := re.split(r"[\s,;|]+", comment.strip())) == len(names) and _by_name(named):
        return read_delimited(text, Header(0, separator, named))
    table = read_delimited(
        text, Header(0, separator, [f"column {x + 1}" for x in range(len(names))])
    )
    is_named = (
        _by_name(names)
        or (len(names) > 2 and not names[0])
        or any(_plain(x) in _ROLES for x in names)
    )
    if is_named or re.search(_TIME_NAME, " ".join(names[2:])) or _starts_with_words(table):
        return read_delimited(text, Header(number, separator, names))
    return table


def _starts_with_words(table: Table) -> bool:
    """Return whether the first row has no number, and stands above numbered users or weights."""
    numeric = [
        table[x].str.strip_chars().cast(float, strict=False).is_not_null() for x in table.columns
    ]
    if len(numeric[0]) < 2 or any(column[0] for column in numeric):
        return False
    below = [column[1:].all() for column in numeric]
    return all(below[:2]) or any(below[2:])


def _plain(name: str) -> str:
    return plain_name(name).removesuffix("id")


def _by_name(names: Sequence[str]) -> dict[str, str] | None:
    plain = {_plain(name): name for name in reversed(names)}
    for ends in _ENDS:
        if set(ends) <= set(plain):
            wanted = [*ends, *(name for name in ("weight", "weights", "strength") if name in plain)]
            return dict(zip(_ROLES, map(plain.__getitem__, wanted), strict=False))
    return None


def _by_position(names: Sequence[str], source: str) -> dict[str, str]:
    plain = list(map(_plain, names))
    misplaced = any(role in plain and plain.index(role) != at for at, role in enumerate(_ROLES))
    if misplaced or len(names) not in (2, 3):
        raise DataError(f"{source} has the columns {listing(names)}. {_LAYOUT}")
    return dict(zip(_ROLES, names, strict=False))


def read_network(
    source: Any,
    *,
    weights: Literal["given", "equal", "status"] = "given",
    encoding: str | None = None,
) -> Network:
    """Read who follows whom: from an edge list, Last.fm 2k, a data frame or a NetworkX graph.

    A row leads from a follower to a followee, and may have a weight. See `docs/data.md`.

    `weights` says how much a followee's post counts: as `"given"` in the source, `"equal"`, or by
    the followee's `"status"`, log2(1 + n), where n is the number of their followers in the whole
    network.

    >>> read_network(pl.DataFrame({"followee": ["bob"], "follower": ["ann"]})).links.row(0)
    ('ann', 'bob', 1.0)
    """
    if weights not in EXPOSURES:
        raise DataError(f"There are no weights {weights!r}. {suggest(str(weights), EXPOSURES)}")
    network = _read(source, encoding)
    if weights == "given":
        return network
    followers = pl.col("follower").filter(pl.col("follower") != pl.col("followee")).n_unique()
    weight = (1 + followers.over("followee")).log(2) if weights == "status" else pl.lit(1.0)
    return attrs.evolve(network, links=network.links.with_columns(weight=weight))


def _read(source: Any, encoding: str | None) -> Network:
    if isinstance(source, Network):
        return source
    if table := frame_table(source):
        links, notes = read_links(table)
        return attrs.evolve(Network.of_links(links, table.source), notes=notes)
    if hasattr(source, "to_directed"):
        return _of_graph(source)
    if not isinstance(source, str | os.PathLike):
        raise DataError(
            f"A network must be a NetworkX graph, a path or a data frame, but got {source!r:.60}."
        )
    path = Path(source).expanduser()
    if not os.path.exists(path) and source == "lastfm-2k":
        path = DATA_SETS["lastfm-2k"].fetch()
    if not os.path.exists(path) or source == "":
        raise DataError(f"There is no file or folder {str(source)!r} with a network.")
    links, notes, file = read_file(path, encoding)
    return attrs.evolve(Network.of_links(links, str(source), (file,)), notes=notes)


def _of_graph(graph: Any) -> Network:
    """Convert a NetworkX graph. Edges lead from follower to followee, or else both ways."""
    rows = [
        (clean_name(follower), clean_name(followee), weight)
        for follower, followee, weight in graph.to_directed(as_view=True).edges(
            data="weight", default=1.0
        )
    ]
    schema = {"follower": pl.String, "followee": pl.String, "weight": pl.Float64}
    users = pl.Series(map(clean_name, graph), dtype=pl.String).unique(maintain_order=True)
    return Network(pl.DataFrame(rows, schema, orient="row"), users, graph.name or "graph")
