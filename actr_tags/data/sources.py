"""From a path to the table or the text that a file holds."""

from __future__ import annotations

import contextlib
import io
import itertools
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from actr_tags.data import json_records, stack_exchange
from actr_tags.data.files import (
    File,
    Text,
    as_text,
    bare_name,
    check_unpacked,
    files_in,
    gathered,
    open_zip,
    read_chunks,
)
from actr_tags.data.tables import Table, frame_table, listing
from actr_tags.errors import DataError

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextlib.contextmanager
def opened(
    file: File, known: Sequence[str], others: Callable[[File], bool], holding: str
) -> Iterator[File]:
    """Open a file. In a folder or zip, open the first `known` file or the only one of `others`."""
    with contextlib.ExitStack() as stack:
        while file.is_dir() or (isinstance(file, Path) and file.suffix.lower() == ".zip"):
            if isinstance(file, Path) and file.is_file():
                file = zipfile.Path(stack.enter_context(open_zip(file)))
            files = files_in(file)
            found = [one for name in known for one in files if bare_name(one) == name][:1]
            data = [one for one in files if not one.name.lower().startswith(("readme", "licen"))]
            found = found or list(filter(others, data)) or data
            if len(found) != 1:
                names = listing(one.name for one in files) or "no files"
                raise DataError(f"Name the file in {file} that has {holding}. It has: {names}.")
            file = found[0]
        yield file


def load(
    file: File,
    encoding: str | None,
    fits: Callable[[Text], object] = bool,
    sheet: str | None = None,
) -> Table | Text:
    """Return a table for Parquet, JSON or XML, or else the text of the file or chosen sheet."""
    if file.name.lower().endswith(".7z"):
        raise DataError(f"{file} is a 7z archive. Unpack it, and give its folder or Posts.xml.")
    rest = read_chunks(file)
    chunks = itertools.chain([start := next(rest, b"")], rest)
    if start.startswith(_WORKBOOKS):
        from actr_tags.data.workbooks import read_sheet

        return read_sheet(gathered(chunks), str(file), sheet, fits)
    if sheet is not None:
        raise DataError(f"{file} is no Excel workbook, so it has no sheet {sheet!r}.")
    if stack_exchange.is_xml(start):
        return stack_exchange.read_dump(
            chunks, str(file), encoding or stack_exchange.declared(start)
        )
    data = gathered(chunks)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or file.name.endswith(".parquet")):
        return _read_parquet(data, str(file))
    text = as_text(data, str(file), encoding)
    is_json = json_records.START.match(text.content)
    return json_records.read_json(text, is_json.end()) if is_json else text


def _read_parquet(data: bytes, source: str) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        check_unpacked(source, 8 * cells, len(data))
        check_unpacked(source, sum(map(_text_bytes, frame := scan.collect())), len(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(f"{source} is a damaged Parquet file: {cause}.") from None
    return frame_table(frame, source)  # type: ignore[return-value]


def _text_bytes(column: pl.Series) -> int:
    """Return the expanded size of a column's text, since a file may store repeats only once."""
    if isinstance(column.dtype, pl.List):
        return _text_bytes(column.explode(empty_as_null=False))
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    return int(column.str.len_bytes().cast(pl.Int64).sum()) if column.dtype == pl.String else 0
