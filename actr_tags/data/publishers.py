"""The formats of Last.fm 2k, MovieLens 10M and TagRec."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from functools import partial

import attrs
import polars as pl

from actr_tags.data import tables
from actr_tags.data.cleaning import Rows
from actr_tags.data.files import Delimited, Text
from actr_tags.errors import DataError

LASTFM_ASSIGNMENTS = "user_taggedartists-timestamps.dat"
LASTFM_NAMES = "tags.dat"


def name_lastfm_tags(rows: Rows, names: Text) -> Rows:
    """Replace Last.fm's tag ids by the names in its `tags.dat`."""
    header, positions = tables.Header(0, "\t", ["", ""]), {"id": 0, "name": 1}
    for line in tables.possible_headers(names):
        if {"tagid", "tagvalue"} <= set(plain := list(map(tables.plain_name, line.names))):
            header, positions = line, {"id": plain.index("tagid"), "name": plain.index("tagvalue")}
            break
    known = tables.read_columns(names, header, positions).table.fill_null("")
    known = known.with_columns(_whole(known["id"])).unique("id", keep="first")
    ids = _whole(rows.table["tag"].fill_null(""))
    tags = ids.replace_strict(known["id"], known["name"], default=None, return_dtype=pl.String)
    if (unknown := tags.is_null().arg_true()).len():
        rows.refuse(unknown[0], f"the tag id {ids[unknown[0]]!r} is not in {names.name}.")
    return attrs.evolve(rows, table=rows.table.with_columns(tag=tags))


def _whole(ids: pl.Series) -> pl.Series:
    return ids.str.strip_chars().str.strip_suffix(".0")


def below_title(text: Text, separator: str, is_record: Callable[[str], object]) -> Text | None:
    """The text with any title blanked, and a note if it was. None if no early line is a record.

    A line with several fields and a number among them is no title, but perhaps a faulty record.
    """
    head = text.head(tables.HEADER_WITHIN)
    start = next((at for at, line in enumerate(head) if is_record(line)), None)
    if start is None:
        return None
    title = []
    for line in head[:start]:
        fields = [field for part in line.split(separator) if (field := part.strip(' "'))]
        if len(fields) > 1 + (separator == ",") and any(field[0].isdigit() for field in fields):
            break
        if len(fields) > 3 and not re.match(r"(?i)user\w*::", line):
            return None  # a header, whose columns may be in any order
        title.append(line)
    if not (words := " ".join(title).strip(separator + " ")):
        return attrs.evolve(text, notes=())
    content = "\n" * len(title) + text.content.split("\n", len(title))[-1]
    return attrs.evolve(text, content=content, notes=(f"The title {words[:60]!r} was skipped.",))


def read_lines(text: Text, pattern: str, layout: str) -> Rows:
    """A row for each line, whose fields are the named groups of the pattern."""
    lines = text.lines().filter(pl.col("line").str.contains(r"[^\s|:]"))
    table = lines.select("row", pl.col("line").str.extract_groups(pattern)).unnest("line")
    rows = Rows(table, text.name, "line {}".format, notes=text.notes)
    if (bad := table["user"].is_null().arg_true()).len():
        rows.refuse(bad[0], layout)
    return rows


def read_movielens(text: Text) -> Rows | None:
    """Lines of `user::movie::tag::seconds`. A tag may hold colons, even at its ends."""
    body = below_title(text, "::", re.compile(r"\s*[^\s:,;]+ *::.*::.*\d").match)
    if body is None:
        return None
    if text.name.endswith("ratings.dat"):
        raise DataError(f"{text.name} holds ratings, not tags. Give MovieLens' tags.dat.")
    pattern = r"^(?<user>[^:]*)::(?<resource>[^:]*)::(?<tag>.*)::(?<time>[^:]+(?::\d[^:]*)*|)$"
    layout = "a line of MovieLens' tags.dat must be user::movie::tag::seconds."
    return read_lines(body, pattern, layout)


def _is_tagrec(separator: str, line: str) -> bool:
    """As TagRec writes a post, or as a spreadsheet saves it again."""
    if separator == ";" and re.match(r'\s*"[^"]*" *; *"[^"]+" *; *"[-\d. ]*"', line):
        return True
    fields = next(csv.reader([line[:100_000]], delimiter=separator), [])
    return bool(
        len(fields) in (5, 6)
        and re.fullmatch(r"\d{9,}(\.0)?", fields[2].strip())
        and re.fullmatch(r"(t\d+,?)*", fields[4].strip())
    )


def read_tagrec(text: Text) -> Rows | None:
    """A post per line: `"user";"resource";"seconds";"tag,tag"`, then topics and a rating."""
    for separator in ";\t,":
        if body := below_title(text, separator, partial(_is_tagrec, separator)):
            break
    else:
        return None
    records = Delimited(body, separator, skip=0, width=6)
    table = records.parse().select("row", user="0", resource="1", time="2", tag="3")
    if re.search(r'" +;|; +"', body.content[:1000]):  # the parser leaves such quotes in place
        table = table.with_columns(pl.col(pl.String).str.strip_chars(' "'))
    rows = Rows(table, text.name, records.place, notes=body.notes)
    quoted = body.content[:1000].lstrip().startswith('"')
    short = table["time"].is_null() | (table["tag"].is_null() & quoted)
    if short.any():
        rows.refuse(
            short.arg_true()[0], 'a post for TagRec must be "user";"resource";"seconds";"tag,tag".'
        )
    return attrs.evolve(rows, table=table.with_columns(pl.col("tag").str.split(",")))
