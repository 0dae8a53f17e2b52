"""The formats of Last.fm 2k, MovieLens 10M and TagRec."""

from __future__ import annotations

import csv
import re

import attrs
import polars as pl

from actr_tags.data.cleaning import Rows
from actr_tags.data.files import Delimited, Text
from actr_tags.errors import DataError

LASTFM_ASSIGNMENTS = "user_taggedartists-timestamps.dat"
LASTFM_NAMES = "tags.dat"


def name_lastfm_tags(rows: Rows, names: Text) -> Rows:
    """Replace Last.fm's tag ids by the names in its `tags.dat`."""
    known = names.lines()["line"].str.extract_groups(r"^(?<id>\d+)\t(?<name>.*)$").struct.unnest()
    known = known.drop_nulls().unique("id", keep="first")
    ids = rows.table["tag"].str.strip_chars()
    tags = ids.replace_strict(known["id"], known["name"], default=None, return_dtype=pl.String)
    if (unknown := tags.is_null().arg_true()).len():
        rows.refuse(unknown[0], f"the tag id {ids[unknown[0]]!r} is not in {names.name}.")
    return attrs.evolve(rows, table=rows.table.with_columns(tag=tags))


def is_movielens(text: Text) -> bool:
    return bool(re.match(r"\s*[^\s:,;]+ *::", text.content))


def read_movielens(text: Text) -> Rows:
    """Lines of `user::movie::tag::seconds`. A tag may hold colons, even at its ends."""
    pattern = r"^(?<user>[^:]*)::(?<resource>[^:]*)::(?<tag>.*)::(?<time>[^:]*)$"
    table = text.lines().select("row", pl.col("line").str.extract_groups(pattern)).unnest("line")
    rows = Rows(table, text.name, lambda row: f"line {row}")
    if (bad := table["user"].is_null().arg_true()).len():
        rows.refuse(bad[0], "a line of MovieLens' tags.dat must be user::movie::tag::seconds.")
    if text.name.endswith("ratings.dat"):
        raise DataError(f"{text.name} holds ratings, not tags. Give MovieLens' tags.dat.")
    return rows


def tagrec_separator(text: Text) -> str | None:
    """What separates fields, if this is a file of TagRec's, perhaps saved by a spreadsheet."""
    line = text.content[:200_000].lstrip().partition("\n")[0]
    if re.match(r'"[^"]*" *; *"[^"]*" *; *"[-\d. ]*"', line):
        return ";"
    for separator in ";\t,":
        fields = next(csv.reader([line[:100_000]], delimiter=separator), [])
        if (
            len(fields) in (5, 6)
            and re.fullmatch(r"\d{9,}", fields[2])
            and re.fullmatch(r"(t\d+,?)*", fields[4])
        ):
            return separator
    return None


def read_tagrec(text: Text, separator: str) -> Rows:
    """A post per line: `"user";"resource";"seconds";"tag,tag"`, then topics and a rating."""
    records = Delimited(text, separator, skip=0, width=6)
    table = records.parse().select("row", user="0", resource="1", time="2", tag="3")
    rows = Rows(table, text.name, records.place)
    short = table["time"].is_null() | (table["tag"].is_null() & text.content.startswith('"'))
    if short.any():
        rows.refuse(
            short.arg_true()[0], 'a post for TagRec must be "user";"resource";"seconds";"tag,tag".'
        )
    return attrs.evolve(rows, table=table.with_columns(pl.col("tag").str.split(",")))
