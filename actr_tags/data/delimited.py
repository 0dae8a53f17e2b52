"""Text whose fields are separated by commas, tabs, semicolons or bars."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from actr_tags.data.files import Text
from actr_tags.data.spreadsheets import unguarded
from actr_tags.data.tables import Table, named_apart
from actr_tags.errors import DataError, DataWarning

_OUR_COLUMNS = {"user", "resource", "tag", "time", "text", "post_number"}
_OUR_COLUMNS |= {"follower", "followee", "weight"}


class Header(NamedTuple):
    line: int
    """The number of lines before the first record. It is 0 where the names are not in the file."""
    separator: str
    names: Sequence[str]


def fields_of(line: str, separator: str) -> list[str]:
    line = line[:100_000].replace("\r", " ")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def possible_headers(text: Text) -> Iterator[Header]:
    """Yield each early line that a separator splits, up to the first multi-line value."""
    line = ""
    for number, part in enumerate(text.head(), start=1):
        line, was_open = f"{line} {part}" if line.count('"') % 2 else part, line.count('"') % 2
        for separator in "\t,;|" * (not line.count('"') % 2):
            if len(names := fields_of(line, separator)) > 1 and any(map(str.strip, names)):
                yield Header(number, separator, [name.strip() for name in names])
        if was_open and not line.count('"') % 2:
            return


def find_header(text: Text, known: Callable[[Sequence[str]], int]) -> Header | None:
    """Return the first line with the most `known` names, or the widest if none has two."""

    def merit(header: Header) -> tuple[int, int]:
        count = known(header.names)
        return (count, 0) if count > 1 else (0, min(len(header.names), 3))

    return max(possible_headers(text), key=merit, default=None)


def read_delimited(text: Text, header: Header) -> Table:
    """Return the records below a header, as text. Empty ones are left out."""
    *top, body = text.content.split("\n", header.line)
    body, notes = body if len(top) == header.line else "", text.notes
    # In tab-separated files, many programs quote nothing and treat double quotes as plain text.
    may_be_plain = header.separator == "\t" and '"' not in "".join(top[-1:])
    try:
        cells = _quoted_cells(body, header, text.name)
    except _StrayQuoteError:
        mended = body if may_be_plain else _inner_quotes_doubled(body, header.separator)
        quoting = csv.QUOTE_NONE if may_be_plain else csv.QUOTE_MINIMAL
        cells = _cells(_tidied(mended, header, text.name, quoting), header)
    if '"' in body and (lines := _lines_as_rows(body, header, len(cells))) is not None:
        if may_be_plain:
            cells, notes = lines, (*notes, "Double quotes were read as part of the values.")
        else:
            notes += (
                f"Values in double quotes run over {len(lines) - len(cells):,} lines that look "
                "like rows. If they are rows, close the stray quote above them.",
            )
            warnings.warn(f"{text.name}: {notes[-1]}", DataWarning, stacklevel=5)
    filled = cells.select(pl.any_horizontal(pl.all().str.contains(r"\S"))).to_series()
    kept = filled.arg_true()

    def place(position: int) -> str:
        if text.is_sheet:
            return f"row {header.line + kept[position] + 1}"
        above = cells[: kept[position]]
        breaks = sum(int(column.str.count_matches("\n").sum()) for column in above)
        return f"line {header.line + len(above) + breaks + 1}"

    rows = cells if len(kept) == len(cells) else cells[kept]
    if header.line and {*header.names} <= _OUR_COLUMNS and (bare := unguarded(rows)) is not rows:
        rows, notes = bare, (*notes, "The apostrophes that guard formulas were removed.")
    columns = named_apart(zip(header.names, (column.clone for column in rows), strict=True))
    return Table(text.name, columns, place, notes=notes)


class _StrayQuoteError(DataError):
    pass


def _quoted_cells(body: str, header: Header, source: str) -> pl.DataFrame:
    """Parse with polars, but first tidy any quotes that break RFC 4180, which it can misread."""
    mark = f"\\x{ord(header.separator):02x}"
    field = rf'(?:"(?:[^"]|"")*"|[^"\n{mark}]*)'
    valid = rf"\A(?:{field}(?:{mark}|\r?\n))*{field}\z"
    try:
        if '"' not in body or pl.Series([body]).str.contains(valid).item():
            return _cells(body, header)
    except pl.exceptions.PolarsError:
        pass
    return _cells(_tidied(body, header, source, csv.QUOTE_MINIMAL), header)


def _cells(body: str, header: Header, quote: str | None = '"') -> pl.DataFrame:
    schema = {str(position): pl.String for position in range(len(header.names))}
    return pl.read_csv(
        f"{header.separator.join(schema)}\n{body}".encode(),
        separator=header.separator,
        quote_char=quote,
        infer_schema=False,
    )


def _tidied(body: str, header: Header, source: str, quoting: int) -> str:
    """Repair hand-typed CSV: `12" vinyl`, a space before a quote, or spare separators."""
    mark, width, tidy = header.separator, len(header.names), io.StringIO()
    lines = io.StringIO(body if quoting != csv.QUOTE_NONE else body.replace("\r", ""), newline="\n")
    reader = csv.reader(lines, delimiter=mark, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    writer = csv.writer(tidy, delimiter=mark, lineterminator="\n", quoting=csv.QUOTE_ALL)
    line, limit = header.line + 1, csv.field_size_limit(2**31 - 1)
    try:
        for fields in reader:
            if "".join(fields[width:]).strip():
                raise DataError(
                    f"{source}, line {line}: there are {len(fields)} fields, not {width}. "
                    f"Put a value that holds {mark!r} in double quotes."
                )
            writer.writerow(fields[:width])
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = "a carriage return" if "new-line" in str(error) else "a double quote"
        raise _StrayQuoteError(
            f"{source}, line {line}: {cause} is out of place. Put the value in double quotes, "
            'and write a quote within it twice, as in "12"" vinyl".'
        ) from None
    finally:
        csv.field_size_limit(limit)
    return tidy.getvalue()


def _inner_quotes_doubled(body: str, mark: str) -> str:
    """Escape the quotes inside a quoted text, which some scrapers fail to do."""

    def mend(field: re.Match[str]) -> str:
        return '"' + field[1].replace('""', '"').replace('"', '""') + '"'

    return re.sub(rf'(?m)(?<![^{mark}\n])"(.{{0,2000}}?)"(?=[{mark}]|$)', mend, body)


def _lines_as_rows(body: str, header: Header, records: int) -> pl.DataFrame | None:
    """Reread with quotes as plain text, if quoted values hide lines that all look like rows."""
    if body.rstrip("\n").count("\n") < records:
        return None
    lines = Text("", body).lines()["line"]
    if (lines.str.count_matches(header.separator, literal=True) != len(header.names) - 1).any():
        return None
    cells = _cells(body, header, quote=None)
    numbers = cells.select(pl.all().str.contains(r"^\s*\d").sum()).row(0)
    return cells if len(lines) in numbers else None
