"""Sources whose columns have types: data frames, Parquet and JSON Lines."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from typing import Any

import attrs
import polars as pl

from actr_tags.data.files import File, Text, decode, read_bytes
from actr_tags.errors import DataError

_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


@attrs.frozen(eq=False)
class Frame:
    """A polars or pandas `table`, and where it came from."""

    table: Any
    source: str = "the data frame"
    place: Callable[[int], str] = "row {}".format
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.table.columns]


def as_frame(source: Any) -> Frame | None:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    return Frame(source) if isinstance(source, pl.DataFrame) or hasattr(source, "iloc") else None


def load(file: File, encoding: str | None) -> Frame | Text:
    """The table in a file of Parquet or JSON Lines, or else the file's text."""
    return parse(read_bytes(file), file, encoding)


def parse(data: bytes, file: File, encoding: str | None) -> Frame | Text:
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or file.name.endswith(".parquet")):
        try:
            return Frame(pl.read_parquet(io.BytesIO(data)), str(file))
        except _FAILURES as error:
            raise DataError(f"{file} is a damaged Parquet file: {_gist(error)}.") from None
    text = decode(data, file, encoding)
    return _read_json_lines(text) if re.match(r'\s*\{\s*"', text.content) else text


def _read_json_lines(text: Text) -> Frame:
    try:
        table = pl.read_ndjson(text.content.encode(), infer_schema_length=None)
    except _FAILURES as error:
        for number, line in text.lines().iter_rows():
            if not _is_object(line):
                raise DataError(
                    f"{text.name}, line {number}: JSON Lines needs one whole object on each "
                    f"line, but this is {line[:40]!r}."
                ) from None
        raise DataError(
            f"{text.name} cannot be read as JSON Lines: {_gist(error)}. "
            "Give each key the same kind of value on every line."
        ) from None
    return Frame(table, text.name, lambda row: f"line {text.lines()['row'][row]}", text.notes)


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _gist(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]
