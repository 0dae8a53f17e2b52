"""The questions of a Stack Exchange site: from a dump's `Posts.xml`, or an export of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NoReturn
from xml.parsers import expat

import polars as pl

from actr_tags.data.files import decoded
from actr_tags.data.markup import without_markup
from actr_tags.data.tables import Table
from actr_tags.errors import DataError

TEXT = "Title and Body"
_FIELDS = "Id", "PostTypeId", "CreationDate", "OwnerUserId", "Tags", "Title", "Body"
_LONGEST_ROW = 2**24
# XML 1.0 allows no control characters, but the dumps of 2024 refer to some.
_CONTROL = re.compile(
    r"&#(?:x0*(?:[0-8BCEF]|1[0-9A-F]|FFF[EF])|0*(?:[0-8]|1[124-9]|2\d|3[01]));", re.I
)


def is_xml(start: bytes) -> bool:
    return bool(re.match(rb"\W*<(?:\?xml|posts\b|!DOCTYPE|!--)", start[:200].replace(b"\0", b"")))


def declared(start: bytes) -> str | None:
    """Return the encoding that the XML declares. A header readable as ASCII cannot be UTF-16."""
    found = re.match(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w.-]+)""", start)
    return found and found[1].decode()


def read_dump(chunks: Iterable[bytes], source: str, encoding: str | None) -> Table:
    """Read a dump in pieces, keeping only the questions' plain texts in memory."""
    batches = _batches(decoded(chunks, source, encoding), source)
    plain = (x.drop("Title", "Body").hstack([_text(x["Title"], x["Body"])]) for x in batches)
    frame = pl.concat(plain, rechunk=False)
    lines = frame.drop_in_place("line")
    return Table(source, {}, lambda at: f"line {lines[at]}").with_columns(frame.to_dict())


def _batches(texts: Iterable[str], source: str) -> Iterator[pl.DataFrame]:
    parser, tail, unparsed = expat.ParserCreate(), "", 0
    schema = {"line": pl.Int64, **dict.fromkeys(_FIELDS, pl.String)}
    rows: list[tuple[object, ...]] = []

    def refuse(*_: object) -> NoReturn:
        raise DataError(f"{source} has a DOCTYPE, which can define entities. Remove it.")

    def root(name: str, _: Mapping[str, str]) -> None:
        if name.lower() != "posts":
            raise DataError(f"{source} holds <{name:.40}>. Give a Stack Exchange dump's Posts.xml.")
        parser.StartElementHandler = row

    def row(_: str, fields: dict[str, str]) -> None:
        if fields.get("PostTypeId") == "2":
            fields.pop("Body", None)
        rows.append((parser.CurrentLineNumber, *map(fields.get, _FIELDS)))

    parser.StartDoctypeDeclHandler, parser.StartElementHandler = refuse, root
    try:
        for text in texts:
            text = _CONTROL.sub(" ", tail + text)
            parser.Parse(text[:-16])
            tail, unparsed = text[-16:], 0 if rows else unparsed + len(text)
            if unparsed > _LONGEST_ROW:
                raise DataError(f"{source}, line {parser.CurrentLineNumber}: a row is over 16 MiB.")
            yield pl.DataFrame(rows, schema, orient="row")
            rows.clear()
        parser.Parse(tail, True)
    except expat.ExpatError as error:
        raise DataError(f"{source} is damaged or incomplete XML: {error}.") from None
    yield pl.DataFrame(rows, schema, orient="row")


def questions(table: Table) -> Table:
    """Return the questions, each with an owner, a list of tags and a plain text."""

    def column(name: str) -> pl.Series:
        return table.text(table.first(name)).str.strip_chars()

    if table.first("PostTypeId"):
        table = table.without(column("PostTypeId").cast(float, strict=False) == 2, "answers")
        others = column("PostTypeId").cast(float, strict=False) != 1
        table = table.without(others, "posts that are neither question nor answer")
    owner = column("OwnerUserId").str.strip_suffix(".0").replace(["", "NULL", "NA", "NaN"], None)
    if owner.is_empty():
        raise DataError(f"{table.source} has no questions, and only questions have tags.")
    ids = column("Id") if table.first("Id") else pl.Series(range(len(owner))).cast(pl.String)
    changed = {
        table.first("Id") or "Id": ids,
        table.first("OwnerUserId"): owner.fill_null("anonymous-" + ids),
    }
    if not table[tags := table.first("Tags")].dtype.is_nested():
        changed[tags] = column("Tags").str.extract_all(r"""[^<>|,\s\[\]'"]+""")
    if table.first("Title", "Body"):
        blank = owner.clear(len(owner))
        changed[TEXT] = _text(*(column(x) if table.first(x) else blank for x in ("Title", "Body")))
    if count := owner.null_count():
        table = table.noting(
            f"{count:,} questions have no owner. Each is an anonymous user's only post."
        )
    return table.with_columns(changed)


def _text(title: pl.Series, body: pl.Series) -> pl.Series:
    parts = title.fill_null("").str.strip_chars(), without_markup(body.fill_null(""))
    return (parts[0] + "\n\n" + parts[1]).alias(TEXT)
