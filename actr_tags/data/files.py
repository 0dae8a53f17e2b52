"""Bytes and text from files, whether they lie in a folder or in a zip."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import polars as pl

from actr_tags.errors import DataError

File: TypeAlias = Path | zipfile.Path

MAX_BYTES = 8 * 2**30
MAX_RATIO = 250
"""The largest allowed ratio of unpacked to packed size. Tables of tags shrink about tenfold."""
_HARMLESS = 2**27
_CHUNK = 2**21
_PACKINGS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
UNREADABLE = (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    **dict.fromkeys([codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE], "utf-32"),
    **dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16"),
}
_NAME_ENCODING = "name its encoding with --encoding (in Python, encoding=), such as windows-1252"


@attrs.frozen
class Text:
    """A file's content, whose lines end in a line feed."""

    name: str
    content: str = attrs.field(repr=False)
    notes: tuple[str, ...] = ()
    is_sheet: bool = False

    def head(self) -> list[str]:
        """Return the first lines, among which the header or the first record must be."""
        return self.content[:500_000].split("\n")[:30]

    def lines(self) -> pl.DataFrame:
        """Return the lines that are not blank: `row`, counted from 1, and `line`."""
        lines = pl.Series("line", [self.content]).str.split("\n").explode(empty_as_null=False)
        numbered = lines.str.strip_chars().to_frame().with_row_index("row", offset=1)
        return numbered.filter(pl.col("line") != "")


def read_text(file: File, encoding: str | None = None) -> Text:
    return as_text(gathered(read_chunks(file)), str(file), encoding)


def as_text(data: bytes, source: str, encoding: str | None) -> Text:
    """Decode a file. Its first line ending sets the style; other carriage returns are data."""
    content = "".join(decoded([data], source, encoding))
    if not re.search(r"\S", content):
        raise DataError(f"{source} is empty.")
    if "\0" in content[:4]:
        raise DataError(f"{source}, line 1: this is not UTF-8. If it is text, {_NAME_ENCODING}.")
    end = re.search(r"\r*\n|\r", content)
    return Text(source, content.replace(end[0], "\n") if end else content)


def decoded(chunks: Iterable[bytes], source: str, encoding: str | None) -> Iterator[str]:
    """Decode by the byte-order mark, or else by the given encoding, or else as UTF-8."""
    chunks, line = iter(chunks), 1
    chunk = next(chunks, b"")
    marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if chunk.startswith(mark))
    encoding = next(marked, encoding or "utf-8")
    try:
        b"\0\0\0\0".decode(encoding)  # This refuses codecs such as zip, which make no text.
        decoder = codecs.getincrementaldecoder(encoding)()
        while chunk:
            following = next(chunks, b"")
            yield (text := decoder.decode(chunk, final=not following))
            line, chunk = line + (text.count("\n") if following else 0), following
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        line += before.count("\n") or before.count("\r")
        raise DataError(
            f"{source}, line {line}: the byte {error.object[error.start]:#x} cannot be read as "
            f"{encoding.removesuffix('-sig')}. Mend that line, or {_NAME_ENCODING}."
        ) from None
    except (LookupError, UnicodeError) as error:
        raise DataError(f"{source} cannot be read as {encoding!r}: {error}.") from None


def gathered(chunks: Iterable[bytes]) -> bytes:
    """Join the chunks without holding the content in memory twice, as `join` would."""
    whole = io.BytesIO()
    whole.writelines(chunks)
    return whole.getvalue()


def read_chunks(file: File) -> Iterator[bytes]:
    """Return a file's content piece by piece, unpacked if it is gzip, bzip2 or xz."""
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
    """Return the file's name in lower case, without a compression suffix."""
    return re.sub(r"\.(?:gz|bz2|xz)$", "", file.name.lower())


def path_of(file: File) -> str:
    """Return the file on the disk: the file itself, or the zip that holds it."""
    return str(file if isinstance(file, Path) else file.root.filename)


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile):
        raise DataError(f"{path} is not a zip file, or is damaged. Download it again.") from None


def files_in(folder: File) -> list[File]:
    """List the files of a folder. If it holds just one subfolder, list the files of that."""
    hidden = (".", "__MACOSX", "~$")
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(hidden)]
    if len(entries) == 1 and entries[0].is_dir():
        return files_in(entries[0])
    return sorted((entry for entry in entries if entry.is_file()), key=lambda entry: entry.name)
