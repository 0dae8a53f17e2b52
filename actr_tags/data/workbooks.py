"""Excel workbooks. A sheet becomes the text of a table, and is then read like any other."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable

import attrs
import fastexcel

from actr_tags.data.files import UNREADABLE, Text, check_unpacked
from actr_tags.errors import DataError

MAX_CELLS = 50_000_000
"""The limit on the cells from A1 to the last cell, all of which the reader holds in memory."""
MAX_WORKBOOK = 2 * 2**30


def read_sheet(data: bytes, source: str, name: str | None, fits: Callable[[Text], object]) -> Text:
    """Return the sheet that is named, or the only one with content, or the only one that `fits`."""
    try:
        if data.startswith(b"PK"):
            _check_parts(data, source)
        book = fastexcel.read_excel(data)
        listing = ", ".join(map(repr, book.sheet_names[:20]))
        if name is not None and name not in book.sheet_names:
            raise DataError(f"{source} has no sheet {name!r}. It has {listing}.")
        texts = {}
        for one in book.sheet_names if name is None else [name]:
            sheet = book.load_sheet(one, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and (name or sheet.visible == "visible"):
                content = sheet.to_polars().write_csv(include_header=False).replace("\r", "")
                texts[one] = Text(f"{source}, sheet {one!r}", content, is_sheet=True)
    except (fastexcel.FastExcelError, *UNREADABLE) as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(
            f"{source} is a damaged or locked workbook: {cause}. Save it again without a password."
        ) from None
    if not texts:
        raise DataError(f"{source} is empty.")
    fitting = [one for one, text in texts.items() if len(texts) == 1 or fits(text)]
    if len(fitting) != 1:
        raise DataError(
            f"It is not clear which sheet of {source} to read. It has {listing}. Name the posts' "
            "with --sheet (in Python, sheet=). Give any other table a file of its own."
        )
    notes = (f"Only the sheet {fitting[0]!r} was read.",) if len(book.sheet_names) > 1 else ()
    return attrs.evolve(texts[fitting[0]], notes=notes)


def _check_parts(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError(
                f"{source} is a zip, but no Excel workbook. Save a spreadsheet as .xlsx or .csv, "
                "and end an archive's name in .zip."
            )
        size = sum(part.file_size for part in archive.infolist())
        check_unpacked(source, size, len(data), MAX_WORKBOOK)
        long = _long_strings(archive)
        for part in archive.namelist():
            if part.endswith((".xml", ".rels")):
                size += _check_part(archive, part, source, long)
        check_unpacked(source, size, len(data), MAX_WORKBOOK)


def _long_strings(archive: zipfile.ZipFile) -> dict[bytes, int]:
    if (part := "xl/sharedStrings.xml") not in archive.namelist():
        return {}
    lengths = map(len, archive.read(part).split(b"si>")[1::2])
    return {b"%d" % number: length for number, length in enumerate(lengths) if length > 500}


def _check_part(archive: zipfile.ZipFile, part: str, source: str, long: dict[bytes, int]) -> int:
    """Check one part, and return the bytes that copying its `long` texts would add."""
    copied = 0
    rows, columns, tail = 1, 26, b""
    with archive.open(part) as stream:
        while chunk := stream.read(2**21):
            xml, tail = tail + chunk, chunk[-32:]
            if b"<!DOCTYPE" in xml:
                raise DataError(f"{source} has a DOCTYPE, which can define entities. Remove it.")
            rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,12})', xml))])
            if long:
                copied += sum(long.get(x, 0) for x in re.findall(rb't="s"[^<]*<v>(\d+)', chunk))
            wide = set(re.findall(rb'c r="([A-Z]{2,7})', xml))
            columns = max([columns, *map(_column_number, wide)])
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{source} has a sheet of {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
        )
    return copied


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
