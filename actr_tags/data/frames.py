"""Sources whose columns have types: data frames, Parquet, JSON Lines and workbooks."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from typing import Any

import attrs
import polars as pl

from actr_tags.data.files import File, Text, check_unpacked, decode, read_bytes
from actr_tags.errors import DataError

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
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


def load(file: File, encoding: str | None, fits: Callable[[Text], object] = bool) -> Frame | Text:
    """The table in a file of Parquet or JSON Lines, or else the text of the file or its sheet."""
    return parse(read_bytes(file), file, encoding, fits)


def parse(
    data: bytes,
    file: File,
    encoding: str | None,
    fits: Callable[[Text], object],
    sheet: str | None = None,
) -> Frame | Text:
    if data.startswith(_WORKBOOKS):
        from actr_tags.data.workbooks import read_sheet

        return read_sheet(data, str(file), sheet, fits)
    if sheet is not None:
        raise DataError(f"{file} is no Excel workbook, so it has no sheet {sheet!r}.")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or file.name.endswith(".parquet")):
        try:
            table = pl.scan_parquet(io.BytesIO(data))
            cells = table.select(pl.len()).collect().item() * len(table.collect_schema())
            check_unpacked(str(file), 8 * cells, len(data))
            whole = table.collect()
            check_unpacked(str(file), sum(map(_text_bytes, whole)), len(data))
            return Frame(whole, str(file))
        except _FAILURES as error:
            raise DataError(f"{file} is a damaged Parquet file: {_gist(error)}.") from None
    text = decode(data, file, encoding)
    if re.match(r'\s*\[\s*\{\s*"', text.content):
        return _read_json(text)
    return _read_json_lines(text) if re.match(r'\s*\{\s*"', text.content) else text


def _text_bytes(column: pl.Series) -> int:
    """The size of its text when spelt out. A file may store a value once and repeat it."""
    if isinstance(column.dtype, pl.List):
        return _text_bytes(column.explode(empty_as_null=False))
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    return int(column.str.len_bytes().cast(pl.Int64).sum()) if column.dtype == pl.String else 0


def _strict_json(text: Text) -> bytes:
    """With null for the NaN that Python writes for a gap."""
    if "NaN" not in text.content:
        return text.content.encode()
    return re.sub(r'("(?:[^"\\]|\\.)*+")|NaN', lambda x: x[1] or "null", text.content).encode()


def _read_json(text: Text) -> Frame:
    try:
        table = pl.read_json(_strict_json(text), infer_schema_length=None)
    except _FAILURES as error:
        raise DataError(f"{text.name} is no JSON list of objects: {_gist(error)}.") from None
    return Frame(table, text.name, lambda row: f"object {row + 1}", text.notes)


def _read_json_lines(text: Text) -> Frame:
    try:
        table = pl.read_ndjson(_strict_json(text), infer_schema_length=None)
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
