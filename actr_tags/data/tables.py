"""Tables with named columns: CSV files and data frames."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.data import stack_exchange
from actr_tags.data.cleaning import Rows
from actr_tags.data.files import Delimited, Text
from actr_tags.data.frames import Frame
from actr_tags.data.markup import hashtags_of, unescaped
from actr_tags.data.spreadsheets import unguarded
from actr_tags.data.tag_lists import PLURALS, join_cells, split_tags
from actr_tags.errors import DataError

USUAL_NAMES = {
    "user": ["user", "userid", "username", "uid", "author", "owner", "participant"],
    "resource": [
        *("resource", "resourceid", "item", "itemid", "movie", "movieid", "artist", "artistid"),
        *("document", "documentid", "doc", "docid", "article", "articleid", "url", "postid"),
    ],
    "tag": [
        "tag",
        "tags",
        "tagname",
        "tagvalue",
        "hashtag",
        "hashtags",
        "keyword",
        "tagid",
        "keywords",
        "tag1",
    ],
    "time": ["timestamp", "time", "datetime", "date", "createdat", "created", "seconds", "ts"],
}
"""Column names by role, compared without case, spaces or punctuation."""

TEXT_NAMES = ["fulltext", "text", "tweet", "tweettext", "rawcontent", "content", "body", "title"]
TWEET_NAMES = {
    "user": [
        *("screenname", "userscreenname", "username", "userusername", "authorusername", "handle"),
        *("user", "author", "useridstr", "userid", "authorid"),
    ],
    "resource": ["idstr", "tweetid", "statusid", "id"],
    "time": ["createdat", "tweetcreatedat", "timestamp", "datetime"],
}
"""Exports of tweets have several columns for one role. The first of these that is there wins."""

_ITEM_NAMES = [name for name in USUAL_NAMES["resource"] if name != "url"]
SEPARATORS = ",\t;|"
HEADER_WITHIN = 30


@attrs.frozen
class Header:
    line: int
    separator: str
    names: list[str]
    roles: int = 0
    """How many of the names are known."""


def fields_of(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True), [])


def possible_headers(text: Text) -> Iterator[Header]:
    """Each early line, as each separator would split it."""
    for number, line in enumerate(text.head(HEADER_WITHIN), start=1):
        for separator in SEPARATORS:
            yield Header(number, separator, fields_of(line, separator))


def find_header(text: Text, chosen: Mapping[str, str]) -> Header | None:
    """The early line that names the most roles, if it names at least two."""
    extra = {"user": ["owneruserid"], "time": ["creationdate"], "text": TEXT_NAMES}
    known = {
        role: {
            plain_name(chosen.get(role, "?")),
            *(name for names in (USUAL_NAMES, TWEET_NAMES, extra) for name in names.get(role, [])),
        }
        for role in (*USUAL_NAMES, "text")
    }
    best, most = None, 1
    for header in possible_headers(text):
        plain = {plain_name(name) for name in header.names} - {""}
        if (roles := sum(bool(plain & usual) for usual in known.values())) > most:
            best, most = attrs.evolve(header, roles=roles), roles
    return best


def read_table(
    text: Text, header: Header, chosen: Mapping[str, str], tag_separator: str | None
) -> Rows:
    columns = partial(read_columns, text, header)
    return _read(header.names, columns, chosen, tag_separator, text.name)


def _read(
    names: Sequence[str],
    columns: Callable[[Mapping[str, int]], Rows],
    chosen: Mapping[str, str],
    tag_separator: str | None,
    source: str,
) -> Rows:
    plain = [plain_name(name) for name in names]
    export = stack_exchange.export_columns(plain)
    if export and not (tag_separator or any(chosen.values())):
        return stack_exchange.read_export(columns(export))
    if "time" not in chosen and {"date", "time"} == set(plain) & set(USUAL_NAMES["time"]):
        others = ["" if one == "time" else name for name, one in zip(names, plain, strict=True)]
        positions = _find_columns(others, _with_text(others, chosen), source)
        positions["clock"] = plain.index("time")
    else:
        positions = _find_columns(names, _with_text(names, chosen), source)
    more = _more_tags(plain, positions)
    rows = columns(positions | more)
    if "clock" in positions:
        rows = _with_clock(rows)
    if "tag" not in positions:
        return _with_hashtags(rows, names[positions["text"]])
    table = split_tags(rows.table, plain[positions["tag"]] in PLURALS, tag_separator, source)
    return attrs.evolve(rows, table=join_cells(table, list(more)) if more else table)


def _more_tags(plain: Sequence[str], positions: Mapping[str, int]) -> dict[str, int]:
    """Numbered columns of tags, and those without a name that follow one of a plural name."""
    first, found = positions.get("tag", len(plain)), {}
    for at in range(first + 1, len(plain)):
        runs_on = plain[first] in PLURALS and not any(plain[first + 1 : at + 1])
        if at not in positions.values() and (runs_on or re.fullmatch(r"tags?\d+", plain[at])):
            found[f"tag{at}"] = at
    return found


def _with_clock(rows: Rows) -> Rows:
    """Join a column of dates to one of times of day. A workbook pads both to whole moments."""
    day = pl.col("time").cast(pl.String).str.replace(r"[ T]00:00:00[.0]*$", "")
    clock = rows.table["clock"].cast(pl.String).str.strip_chars().str.replace(r"^1899-\S+ ", "")
    if not clock.str.contains(r"^\d\d?:\d\d").all():
        raise DataError(
            f"In {rows.source}, 'date' and 'time' could each be the time. "
            "Choose with --time-column (in Python, time=)."
        )
    return attrs.evolve(rows, table=rows.table.with_columns(time=day + " " + clock).drop("clock"))


def _with_hashtags(rows: Rows, name: str) -> Rows:
    text = unescaped(rows.table["text"].cast(pl.String))
    table = rows.table.with_columns(text=text, tag=hashtags_of(text))
    tagged = table.filter(pl.col("tag").list.len() > 0)
    if tagged.is_empty() and len(table):
        raise DataError(
            f"{rows.source} has no tag column, and no hashtag in its column {name!r}. "
            "Name the tags' column with --tag-column (in Python, tag=)."
        )
    notes = (f"The tags are the hashtags in the column {name!r}.",)
    dropped = {"posts without a hashtag": len(table) - len(tagged)}
    return attrs.evolve(rows, table=tagged, notes=notes, dropped=dropped).without_copies()


def _with_text(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The chosen columns, with that of the text and, in a table of tweets, their other columns."""
    taken = {plain_name(name) for name in chosen.values()}
    free = {plain_name(name): name for name in names if plain_name(name) not in taken}

    def first(wanted: Sequence[str]) -> str:
        return next((free[name] for name in wanted if name in free), "")

    found = {"text": first(TEXT_NAMES), **chosen}
    if not found["text"]:
        return found
    tag = chosen.get("tag", first(USUAL_NAMES["tag"]))
    titled = "text" not in chosen and plain_name(found["text"]) == "title"
    if plain_name(tag) in ("", "hashtags") and not titled:
        usual = {role: first(wanted) for role, wanted in TWEET_NAMES.items() if first(wanted)}
        if plain_name(usual.get("resource", "")) == "id" and first(_ITEM_NAMES):
            del usual["resource"]
        return usual | {"tag": tag} | found
    return found


def read_columns(text: Text, header: Header, positions: Mapping[str, int]) -> Rows:
    """The text in these columns, by role. A header on line 0 stands for none."""
    records = Delimited(text, header.separator, skip=header.line, width=len(header.names))
    columns = {role: pl.col(str(position)) for role, position in positions.items()}
    parsed = records.parse()
    table = parsed.select("row", **columns)
    # After "a, " a quoted value is not CSV to the parser, which leaves its quotes in place.
    spaced = pl.col(pl.String).str.extract(r'^ +"(.*)" *$').str.replace_all('""', '"', literal=True)
    if f'{header.separator} "' in text.content:
        table = table.with_columns(spaced.fill_null(pl.col(pl.String)))
    names = [role for role in positions if not role.startswith(("text", "title", "body"))]
    swallowed = pl.col(names).str.contains(
        f"{re.escape(header.separator)}.*\n.*{re.escape(header.separator)}"
    )
    rows: Any = table.filter(pl.any_horizontal(swallowed))["row"] if records.quoted else []
    if records.quoted and not len(rows) and "time" in positions:  # prose, if a line has a time
        mark = re.escape(header.separator)
        row = rf"\n(?:[^{mark}\n]*{mark}){{{positions['time']}}}\d[\d.:/ T-]{{5,}}{mark}"
        rows = parsed.filter(pl.any_horizontal(pl.col(pl.String).str.contains(row)))["row"]
    if len(rows):
        raise DataError(
            f"{text.name}, {records.place(rows[0])}: a double quote opens a value that runs over "
            "whole rows. Close it, or write a quote that is part of a value twice."
        )
    return Rows(unguarded(table) if header.line else table, text.name, records.place)


def read_frame(frame: Frame, chosen: Mapping[str, str], tag_separator: str | None) -> Rows:
    """Rows from a polars or pandas frame."""
    if isinstance(frame.table, pl.DataFrame) and frame.table.schema.get("user") == pl.Struct:
        author = pl.col("user").name.prefix_fields("user.")  # as Twitter's JSON nests her
        frame = attrs.evolve(frame, table=frame.table.with_columns(author).unnest("user"))
    return _read(frame.names, partial(frame_columns, frame), chosen, tag_separator, frame.source)


def frame_columns(given: Frame, positions: Mapping[str, int]) -> Rows:
    """The values in these columns, by role."""
    frame, source = given.table, given.source
    if isinstance(frame, pl.DataFrame):
        columns = {role: frame.to_series(at) for role, at in positions.items()}
    else:
        columns = {role: _from_pandas(frame.iloc[:, at]) for role, at in positions.items()}
    for role, column in columns.items():
        listed = role == "tag" and isinstance(column.dtype, pl.List)
        kind = column.dtype.inner if listed else column.dtype  # type: ignore[attr-defined]
        if kind.is_nested() or kind in (pl.Object, pl.Binary):
            raise DataError(f"In {source}, the {role} column holds {column.dtype}, not text.")
    return Rows(pl.DataFrame(columns).with_row_index("row"), source, given.place)


def _from_pandas(column: Any) -> pl.Series:
    """A column as polars holds it. Polars' own conversion would need pyarrow."""
    if column.dtype.kind == "M":
        naive = column.dt.tz_convert(None) if column.dt.tz else column
        return pl.Series(naive.to_numpy("datetime64[us]"))
    if column.dtype.kind in "iuf" and not column.hasnans:
        return pl.Series(column.to_numpy())
    values = column.astype(object).where(column.notna(), None).tolist()
    if any(isinstance(value, list | tuple | set | frozenset | np.ndarray) for value in values):
        return pl.Series([_as_list(value) for value in values], dtype=pl.List(pl.String))
    return pl.Series(values, strict=False)


def _as_list(value: Any) -> list[str]:
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if value is None or isinstance(value, str):
        return [value or ""]
    return ["" if item is None or item != item else str(item) for item in value]


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _find_columns(names: Sequence[str], chosen: Mapping[str, str], source: str) -> dict[str, int]:
    """The position of each role's column. The resource may be missing, and tags or text."""
    plain = [plain_name(name) for name in names]
    listing = ", ".join(repr(name) for name in names[:20])
    taken = {plain_name(name) for name in chosen.values()}
    positions = {}
    for role, usual in [*USUAL_NAMES.items(), ("text", TEXT_NAMES)]:
        optional = role in ("resource", "text") or (role == "tag" and chosen["text"])
        if optional and chosen.get(role) == "":
            continue
        option = f"--{role}-column (in Python, {role}=)"
        wanted = [plain_name(chosen[role])] if role in chosen else set(usual) - taken
        found = [position for position, name in enumerate(plain) if name in wanted]
        if len(found) > 1 and role in chosen:
            found = [position for position in found if names[position] == chosen[role]] or found
        if len(found) > 1:
            rivals = " and ".join(repr(names[position]) for position in found)
            raise DataError(
                f"In {source}, {rivals} could each be the {role}. Choose with {option}."
            )
        if found:
            positions[role] = found[0]
        elif role in chosen:
            raise DataError(f"{source} has no column {chosen[role]!r}. It has {listing}.")
        elif role != "resource":
            raise DataError(
                f"{source} has no {role} column, and every post needs a {role}. "
                f"It has {listing}: if one of them is the {role}, name it with {option}."
            )
    unused = [name for at, name in enumerate(names) if plain[at] and at not in positions.values()]
    unused = [x for x in unused if not re.fullmatch(r"tags?\d+", plain_name(x))]
    unused = [name for name in unused if plain_name(name) not in TEXT_NAMES]
    if "text" in positions and plain[positions["text"]] == "title":  # it may well be the resource
        unused.append(names[positions["text"]])
    if unused and "tag" in positions and "resource" not in {*positions, *chosen}:
        raise DataError(
            f"{source} has no column with a usual name for the resource. If it is one of "
            f"{', '.join(map(repr, unused[:20]))}, name it with --resource-column (in Python, "
            "resource=). If posts have no resource, give that option the empty name ''."
        )
    return positions
