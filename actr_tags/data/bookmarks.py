"""The dumps of CiteULike, of Delicious and Flickr (PINTS), and of BibSonomy. None has a header."""

from __future__ import annotations

import re
from collections.abc import Mapping

import attrs
import polars as pl

from actr_tags.data.cleaning import Rows
from actr_tags.data.files import File, Text, bare_name, files_in, read_text
from actr_tags.data.publishers import below_title, read_lines
from actr_tags.errors import DataError

_DATE = r" *\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[^|\t]*"
_HASHES = {"bookmark": ("1", 2), "bibtex": ("2", 29)}
"""BibSonomy's files of resources: the type that `tas` gives them, and the column of the hash."""


@attrs.frozen
class Dump:
    name: str
    separator: str
    roles: tuple[str, ...]
    shape: str
    """The start of a line."""
    ids: str = ""
    """What the publisher's ids look like. Other tables have the same shape in another order."""
    files: str = ""
    """A path that says so makes up for other ids."""

    def read(self, text: Text) -> Rows | None:
        named = re.search(self.files, text.name, re.IGNORECASE)

        def is_record(line: str) -> bool:
            return bool(re.match(self.shape, line) and (named or re.match(self.ids, line)))

        body = below_title(text, self.separator, is_record)
        if body is None:
            return None
        mark, layout = re.escape(self.separator), ", ".join(self.roles)
        *fields, last = (f"(?<{role}>[^{mark}]*)" for role in self.roles)
        blank = "?" if self.roles[-1] == "tag" else ""  # trimming takes the tab before a blank tag
        pattern = f"^{mark.join(fields)}(?:{mark}{last}){blank}{mark}*$"
        rows = read_lines(body, pattern, f"a line of {self.name} must have {layout}.")
        return attrs.evolve(rows, notes=(*rows.notes, f"This was read as {self.name}: {layout}."))


_DUMPS = [
    Dump(
        "CiteULike's dump",
        "|",
        ("resource", "user", "time", "tag"),
        rf"[^|]+\|[^|]+\|{_DATE}\|",
        ids=r"[^|]+\| *[0-9a-fA-F]{32} *\|",
        files=r"citeulike|\bcurrent[^/\\]*$",
    ),
    Dump(
        "a dump of Delicious or Flickr",
        "\t",
        ("time", "user", "resource", "tag"),
        rf"{_DATE}\t[^\t]+\t[^\t]+\t",
        ids=r"[^\t]+(?:\t *\d+(?:\.0)? *){2}\t",
        files="delicious|flickr|pints",
    ),
    Dump(
        "BibSonomy's tas",
        "\t",
        ("user", "tag", "resource", "type", "time"),
        rf"[^\t]+\t[^\t]*\t *[\d.]+ *\t *[12](?:\.0)? *\t{_DATE}",
    ),
]


def read_dump(
    text: Text, folder: File, columns: Mapping[str, str], encoding: str | None
) -> Rows | None:
    """None if the text is none of these dumps."""
    rows = next(filter(None, (dump.read(text) for dump in _DUMPS)), None)
    if rows is None or "type" not in rows.table.columns:
        return rows
    if columns.get("resource") == "content_id":
        return rows
    return _with_hashes(rows, folder, encoding)


def _with_hashes(rows: Rows, folder: File, encoding: str | None) -> Rows:
    """A content id belongs to one post. Its type and hash are the resource that users share."""
    files = [file for file in files_in(folder) if bare_name(file) in _HASHES]
    if not files:
        raise DataError(
            f"{rows.source} needs BibSonomy's files bookmark and bibtex beside it, which say what "
            "was tagged. To give each post a resource of its own, use --resource-column content_id "
            "(in Python, resource=)."
        )
    known = pl.concat(_hashes(file, encoding) for file in files).drop_nulls().unique("key")
    kind, content = (
        pl.col(x).str.strip_chars().str.strip_suffix(".0") for x in ("type", "resource")
    )
    if len(bad := rows.table.select(~content.str.contains(r"^\d+$")).to_series().arg_true()):
        rows.refuse(bad[0], "the content id, in the third column, must be a whole number.")
    hashes = (kind + ":" + content).replace_strict(known["key"], known["hash"], default=None)
    table = rows.table.with_columns(resource=hashes).drop_nulls("resource")
    if table.is_empty():
        raise DataError(f"No content id of {rows.source} is in {files[0]}. Use one dump's files.")
    dropped = {"rows whose resource is not in bookmark or bibtex": len(rows.table) - len(table)}
    return attrs.evolve(rows, table=table, dropped=dropped, files=tuple(map(str, files)))


def _hashes(file: File, encoding: str | None) -> pl.DataFrame:
    kind, column = _HASHES[bare_name(file)]
    text = read_text(file, encoding)
    # MySQL puts a backslash before a tab or a line feed in a value, but none before a return.
    content = re.sub(r"\n(?!\d+\t)", " ", re.sub(r"(?s)\\.", " ", text.content))
    fields = pl.col("line").str.split("\t").list
    found = fields.get(column - 1, null_on_oob=True).str.strip_chars().replace("", None)
    lines = attrs.evolve(text, content=content).lines()
    return lines.select(key=f"{kind}:" + fields.first(), hash=f"{kind}:" + found)
