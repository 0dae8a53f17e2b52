"""Text from files, whether they lie in a folder or in a zip."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import polars as pl
from bs4.dammit import UnicodeDammit

from actr_tags.errors import DataError

File: TypeAlias = Path | zipfile.Path

MAX_BYTES = 8 * 2**30
MAX_RATIO = 250
"""Of unpacked to packed size. Tables of tags shrink about tenfold."""
_HARMLESS = 2**27
_CHUNK = 2**21
_PACKINGS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
UNREADABLE = (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_UNCLOSED_IN_TABS = re.compile(
    r'"(?<![^\t\n]")(?!(?:(?:[^"\t]|"")*+|(?:[^"\n]|"")*+)"(?:[\t\n]|\Z))'
)
_USUAL = ["utf-8", "windows-1252"]
"""Tried in turn, after a byte-order mark. Statistical detectors misread some valid UTF-8."""


@attrs.frozen
class Text:
    """A file's content, with every line end as a newline."""

    name: str
    content: str = attrs.field(repr=False)
    notes: tuple[str, ...] = ()
    is_sheet: bool = False

    def head(self, lines: int) -> list[str]:
        return self.content[:200_000].split("\n")[:lines]

    def lines(self) -> pl.DataFrame:
        """The lines that are not blank: `row`, counted from 1, and `line`."""
        lines = pl.Series("line", [self.content]).str.split("\n").explode(empty_as_null=False)
        numbered = lines.str.strip_chars().to_frame().with_row_index("row", offset=1)
        return numbered.filter(pl.col("line") != "")


@attrs.frozen
class Delimited:
    """The records of a text that follow its first `skip` lines, each of at most `width` fields."""

    text: Text
    separator: str
    skip: int
    width: int

    def parse(self) -> pl.DataFrame:
        """The records that are not empty: `row`, counted from 0, and the text of "0", "1", …"""
        fields = [str(position) for position in range(self.width)]
        try:
            table = pl.read_csv(
                self.text.content.encode(),
                has_header=False,
                separator=self.separator,
                quote_char='"' if self.quoted else None,
                skip_lines=self.skip,
                schema=dict.fromkeys([*fields, "extra"], pl.String),
                missing_columns="insert",
            )
        except pl.exceptions.PolarsError as error:
            raise self._fault(str(error).splitlines()[0]) from None
        filled = pl.col(pl.String).str.contains(r"\S").fill_null(False)
        if table.select(pl.col("extra").str.contains(r"\S").any()).item():
            raise self._fault("a row has too many fields")
        return table.drop("extra").with_row_index("row").filter(pl.any_horizontal(filled))

    def place(self, row: int) -> str:
        """The line on which a record starts. A quoted field may span several."""
        if self.text.is_sheet:
            return f"row {self.skip + row + 1}"
        return next(f"line {line}" for at, (line, _, _) in enumerate(self._walk()) if at == row)

    @cached_property
    def quoted(self) -> bool:
        """Whether quotes enclose fields, or are plain text.

        They are text if no field opens with one. Between tabs they need no escaping, so there
        they are also text if any opening quote has no proper end.
        """
        content = self.text.content
        if not (content.startswith('"') or '\n"' in content or f'{self.separator}"' in content):
            return False
        return self.separator != "\t" or not _UNCLOSED_IN_TABS.search(content)

    def _walk(self) -> Iterator[tuple[int, list[str], str]]:
        """Each record's first line, fields and text. Only for messages: polars names no lines."""
        run = (
            f'([^"\n{self.separator}]{{99}})[^"\n{self.separator}]+'  # csv limits a field's length
        )
        lines = io.StringIO(re.sub(run, r"\1", self.text.content)).readlines()[self.skip :]
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.separator, quoting=quoting, strict=True)
        start = 0
        try:
            for fields in reader:
                yield self.skip + start + 1, fields, "".join(lines[start : reader.line_num])
                start = reader.line_num
        except csv.Error:
            raise self._stray_quote(self.skip + start + 1) from None

    def _fault(self, otherwise: str) -> DataError:
        for line, fields, record in self._walk():
            if len(fields) > self.width + 1 or "".join(fields[self.width :]).strip():
                return DataError(
                    f"{self.text.name}, line {line}: there are {len(fields)} fields, not "
                    f"{self.width}. Put a value that holds {self.separator!r} in double quotes."
                )
            if record.count('"') % 2 and self.quoted:
                return self._stray_quote(line)
        return DataError(f"{self.text.name} cannot be read as a table: {otherwise}.")

    def _stray_quote(self, line: int) -> DataError:
        return DataError(
            f"{self.text.name}, line {line}: a double quote is unmatched or misplaced. "
            'Write a value such as 12" vinyl as "12"" vinyl".'
        )


def read_text(file: File, encoding: str | None = None) -> Text:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, or in the encoding that is named."""
    return decode(read_bytes(file), file, encoding)


def read_bytes(file: File) -> bytes:
    return gathered(read_chunks(file))


def gathered(chunks: Iterable[bytes]) -> bytes:
    """Unlike `join`, this never holds the content twice."""
    whole = io.BytesIO()
    whole.writelines(chunks)
    return whole.getvalue()


def read_chunks(file: File) -> Iterator[bytes]:
    """A file's content piece by piece, unpacked if it is gzip, bzip2 or xz."""
    if isinstance(file, Path):
        size = packed = file.stat().st_size
    else:
        member = file.root.getinfo(file.at)
        size, packed = member.file_size, member.compress_size
    check_unpacked(str(file), size, packed)
    try:
        with file.open("rb") as raw:
            start, size = raw.peek(10), 0  # type: ignore[attr-defined]
            unpack = next((how for sign, how in _PACKINGS.items() if re.match(sign, start)), None)
            stream = unpack(raw) if unpack else raw
            while chunk := stream.read(_CHUNK):
                used = min(packed, raw.tell()) if packed else 0
                check_unpacked(str(file), size := size + len(chunk), used)
                yield chunk
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"{file} cannot be read: {cause}.") from None


def check_unpacked(source: str, size: int, packed: int, limit: int | None = None) -> None:
    """Refuse content that is too large. `packed` is 0 for a pipe, whose size is unknown."""
    if size > (limit := limit or MAX_BYTES):
        raise DataError(f"{source} unpacks to more than the limit of {limit >> 30} GiB.")
    if packed and size > max(_HARMLESS, MAX_RATIO * packed):
        raise DataError(
            f"{source} unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If it really is data, unpack it or save it as CSV."
        )


def bare_name(file: File) -> str:
    """Its name in lower case, without the suffix of a compression."""
    return re.sub(r"\.(?:gz|bz2|xz)$", "", file.name.lower())


def decode(data: bytes, file: File, encoding: str | None) -> Text:
    if not data:
        raise DataError(f"{file} is empty.")
    try:
        decoded = UnicodeDammit(data.decode(encoding) if encoding else data, user_encodings=_USUAL)  # type: ignore[arg-type]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{file}, line {line}: the byte {data[error.start]:#x} cannot be read as {encoding!r}. "
            "Mend it, or name another encoding."
        ) from None
    except (LookupError, UnicodeError) as error:
        raise DataError(f"{file} cannot be read as {encoding!r}: {error}.") from None
    if decoded.contains_replacement_characters:
        raise DataError(f"{file} is in no known format or encoding. Name one with --encoding.")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    content = newlines.decode(decoded.unicode_markup or "", final=True).removeprefix("\ufeff")
    if not re.search(r"\S", content):
        raise DataError(f"{file} is empty.")
    found = decoded.original_encoding or "utf-8"
    guessed = (
        f"The text is not UTF-8, and was read as {found}. --encoding names another. "
        "If letters look like Ã©, --encoding utf-8 finds the line that is at fault."
    )
    return Text(str(file), content, () if found.startswith("utf") else (guessed,))


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile):
        raise DataError(f"{path} is not a zip file, or is damaged. Download it again.") from None


def files_in(folder: File) -> list[File]:
    """The files of a folder, or of the one folder that it wraps, as archives often do."""
    hidden = (".", "__MACOSX", "~$")
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(hidden)]
    if len(entries) == 1 and entries[0].is_dir():
        return files_in(entries[0])
    return sorted((entry for entry in entries if entry.is_file()), key=lambda entry: entry.name)
