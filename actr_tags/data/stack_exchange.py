"""The questions of a Stack Exchange site: from a dump's `Posts.xml`, or an export of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NoReturn
from xml.parsers import expat

import attrs
import polars as pl

from actr_tags.data.cleaning import Rows
from actr_tags.data.markup import without_markup
from actr_tags.errors import DataError

_FIELDS = {
    "resource": "Id",
    "kind": "PostTypeId",
    "time": "CreationDate",
    "user": "OwnerUserId",
    "tag": "Tags",
    "title": "Title",
    "body": "Body",
}
_LONGEST_ROW = 2**24


def export_columns(plain: Sequence[str]) -> dict[str, int] | None:
    """The position of each field, if these plain column names are those of an export."""
    found = {role: plain.index(x.lower()) for role, x in _FIELDS.items() if x.lower() in plain}
    return found if {"user", "time", "tag"} <= set(found) else None


def read_export(rows: Rows) -> Rows:
    """From rows that have the `export_columns`."""
    table = rows.table
    if isinstance(table.schema["tag"], pl.List):
        table = table.with_columns(pl.col("tag").cast(pl.List(pl.String)).list.join(","))
    return _questions([table.with_columns(pl.exclude("row", "time").cast(pl.String))], rows)


def read_dump(chunks: Iterable[bytes], source: str) -> Rows:
    """Only the questions' plain texts are kept in memory, never the file."""
    return _questions(_batches(chunks, source), Rows(pl.DataFrame(), source, "line {}".format))


def _batches(chunks: Iterable[bytes], source: str) -> Iterator[pl.DataFrame]:
    parser = expat.ParserCreate()
    schema = {"row": pl.Int64, **dict.fromkeys(_FIELDS, pl.String)}
    names, unparsed = list(_FIELDS.values()), 0
    rows: list[tuple[object, ...]] = []

    def refuse(*_: object) -> NoReturn:
        raise DataError(f"{source} has a DOCTYPE, which can define entities. Remove it.")

    def root(name: str, _: Mapping[str, str]) -> None:
        if name.lower() != "posts":
            raise DataError(f"{source} holds <{name:.40}>. Give a Stack Exchange dump's Posts.xml.")
        parser.StartElementHandler = row

    def row(_: str, fields: Mapping[str, str]) -> None:
        rows.append((parser.CurrentLineNumber, *map(fields.get, names)))

    parser.StartDoctypeDeclHandler, parser.StartElementHandler = refuse, root
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            unparsed = 0 if rows else unparsed + len(chunk)
            if unparsed > _LONGEST_ROW:
                raise DataError(f"{source}, line {parser.CurrentLineNumber}: a row is over 16 MiB.")
            yield pl.DataFrame(rows, schema, orient="row")
            rows.clear()
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(f"{source} is damaged or incomplete XML: {error}.") from None
    yield pl.DataFrame(rows, schema, orient="row")


def _questions(batches: Iterable[pl.DataFrame], rows: Rows) -> Rows:
    parts, answers, others = [], 0, 0
    for batch in batches:
        if "kind" in batch.columns:
            kind = batch["kind"].str.strip_chars().cast(pl.Float64, strict=False)
            answers += int((kind == 2).sum())
            others += int((~kind.is_in([1.0, 2.0])).sum())
            batch = batch.filter((kind == 1).fill_null(True))
        parts.append(batch.drop("kind", "title", "body", strict=False).hstack(_text(batch)))
    table = pl.concat(parts, rechunk=False)
    if table.is_empty():
        raise DataError(f"{rows.source} has no questions, and only questions have tags.")
    if "resource" not in table.columns:
        table = table.with_columns(resource=pl.col("row").cast(pl.String))
    owner = table["user"].str.strip_chars().str.strip_suffix(".0").replace(["", "NULL", "NA"], None)
    table = table.with_columns(
        user=pl.lit(owner).fill_null("anonymous-" + pl.col("resource").str.strip_chars()),
        tag=pl.col("tag").str.extract_all(r"[^<>|,\s]+"),
    )
    notes = rows.notes
    if ownerless := owner.null_count():
        notes += (f"{ownerless:,} questions have no owner. Each is an anonymous user's only post.",)
    dropped = {"answers": answers, "posts that are neither question nor answer": others}
    return attrs.evolve(rows, table=table, notes=notes, dropped=dropped).without_copies()


def _text(batch: pl.DataFrame) -> list[pl.Series]:
    """The title, a blank line and the body, if there is either."""
    if not {"title", "body"} & set(batch.columns):
        return []
    blank = pl.repeat("", len(batch), eager=True)
    title, body = (batch.get_column(x, default=blank).fill_null("") for x in ("title", "body"))
    return [(title.str.strip_chars() + "\n\n" + without_markup(body)).alias("text")]
