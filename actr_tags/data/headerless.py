"""Publishers' formats that have no header. Each is known by the shape of its lines."""

from __future__ import annotations

import re

import attrs
import polars as pl

from actr_tags.data.delimited import Header, fields_of, read_delimited
from actr_tags.data.files import Text
from actr_tags.data.tables import Table

_DATE = r" *\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[^|\t]*"
_TAGREC = "user", "resource", "time", "tags", "topics", "rating", "title", "description"


@attrs.frozen
class Layout:
    name: str
    separator: str
    columns: tuple[str, ...]
    shape: str
    """A pattern for the start of a line."""
    ids: str = ""
    """A pattern for the publisher's ids, which tells this layout from others of the same shape."""
    paths: str = ""
    """A pattern for file paths. If it matches, the ids need not look like the publisher's."""

    def matches(self, line: str, path: str) -> bool:
        sure = re.match(self.ids, line) or re.search(self.paths, path, re.IGNORECASE)
        return bool(sure and re.match(self.shape, line))

    def read(self, text: Text) -> Table:
        if self.name == "TagRec" and self.separator != '";"':
            return read_delimited(text, Header(0, self.separator, self.columns))
        lines = text.lines().filter(pl.col("line").str.contains(r'[^\s|:;"]'))
        line, mark, numbers = lines["line"], re.escape(self.separator), lines["row"]
        if self.name == "TagRec":  # It splits a line at ";" and escapes nothing.
            if re.search(r'" +;|; +"', text.content[:1000]):
                line = line.str.replace_all(r'" *; *"', '";"')
            bare = line.str.replace(r'"(?: *;[^"]*)?$', "").str.strip_prefix('"')
            fields = bare.str.split_exact(self.separator, len(self.columns) - 1)
        elif self.name == "MovieLens":  # A tag may hold colons, even at its ends.
            fields = line.str.extract_groups(r"^([^:]*)::([^:]*)::(.*)::([^:]+(?::\d[^:]*)*|)$")
        else:
            needed = mark.join([f"([^{mark}]*)"] * (len(self.columns) - 1))
            fields = (line + self.separator).str.extract_groups(
                f"^{needed}{mark}([^{mark}]*){mark}*$"
            )
        columns = dict(zip(self.columns, fields.struct.unnest(), strict=True))
        table = Table(text.name, {}, lambda at: f"line {numbers[at]}", notes=text.notes)
        if len(short := columns[self.columns[3]].is_null().arg_true()):
            wanted = self.separator.join(self.columns[: 4 if self.name == "TagRec" else None])
            table.refuse(short[0], f"a line of {self.name} must have the fields {wanted!r}.")
        if self.name not in ("TagRec", "MovieLens"):
            table = table.noting(f"This was read as {self.name}: {', '.join(self.columns)}.")
        return table.with_columns(columns)


def _saved_again(mark: str) -> Layout:
    """Describe TagRec's format as it looks after a spreadsheet has saved it."""
    field = f'(?:"(?:[^"]|"")*"|[^"{mark}]*){mark}'
    shape = (
        rf' *(?:{field}){{2}} *"?\d{{9,}}(?:\.0)?"? *{mark} *{field} *"?(?:t\d+,?)*"? *(?:{mark}|$)'
    )
    return Layout("TagRec", mark, _TAGREC, shape)


_LAYOUTS = [
    Layout("TagRec", '";"', _TAGREC, r'\s*"[^"]*" *; *"[^"]+" *; *"[-\d. ]*" *; *"'),
    *map(_saved_again, ";\t,"),
    Layout(
        "CiteULike",
        "|",
        ("resource", "user", "time", "tag"),
        rf"[^|]+\|[^|]+\|{_DATE}\|",
        ids=r"[^|]+\| *[0-9a-fA-F]{32} *\|",
        paths=r"citeulike|\bcurrent[^/\\]*$",
    ),
    Layout(
        "Delicious or Flickr",
        "\t",
        ("time", "user", "resource", "tag"),
        rf"{_DATE}\t[^\t]+\t[^\t]+\t",
        ids=r"[^\t]+(?:\t *\d+(?:\.0)? *){2}\t",
        paths="delicious|flickr|pints",
    ),
    Layout(
        "BibSonomy",
        "\t",
        ("user", "tag", "content_id", "content_type", "time"),
        rf"[^\t]+\t[^\t]*\t *[\d.]+ *\t *[12](?:\.0)? *\t{_DATE}",
    ),
    Layout(
        "MovieLens",
        "::",
        ("user", "movie", "tag", "time"),
        r"\s*[^\s:,;]+ *:: *[^\s:,;]* *::.*:: *-?\d",
    ),
]


def read_headerless(text: Text, within: int | None) -> Table | None:
    """Read a known headerless format, if a record starts in the first `within` lines.

    Title lines above the first record are skipped. A line of four fields or more is a header rather
    than a title, and one with a number among its fields is a faulty record, which is reported.
    """
    head = text.head()[:within]
    matching = (
        (at, x) for at, line in enumerate(head) for x in _LAYOUTS if x.matches(line, text.name)
    )
    start, layout = next(matching, (0, None))
    if layout is None:
        return None
    title = []
    for line in head[:start]:
        fields = [field for part in line.split(layout.separator) if (field := part.strip(' "'))]
        if len(fields) > 1 + (layout.separator == ",") and any(x[0].isdigit() for x in fields):
            break
        if any(sum(map(bool, fields_of(line, mark))) > 3 for mark in "\t,;|"):
            return None
        title.append(line)
    if words := " ".join(title).strip(layout.separator + " "):
        content = "\n" * len(title) + text.content.split("\n", len(title))[-1]
        text = attrs.evolve(
            text, content=content, notes=(f"The title {words[:60]!r} was skipped.",)
        )
    table = layout.read(text)
    return _tagrec(table) if layout.name == "TagRec" else table


def _tagrec(table: Table) -> Table:
    """Split TagRec's tags at commas, and join the title and description into the text."""
    title, description = (table[name].fill_null("") for name in ("title", "description"))
    found = table.select({name: name for name in ("user", "resource", "time")})
    found = found.with_columns({"tags": table["tags"].str.split(",")})
    if (title == "").all() and (description == "").all():
        return found
    return found.with_columns({"text": title + "\n\n" + description})
