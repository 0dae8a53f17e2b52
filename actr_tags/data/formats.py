"""The formats that can be written: how each lays out posts and links, and what it cannot hold."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, pack, rows_of
from actr_tags.data.cleaning import are_floats, copies
from actr_tags.data.edges import read_links
from actr_tags.data.files import Text
from actr_tags.data.network import Network
from actr_tags.data.posts import Posts
from actr_tags.data.spreadsheets import spreadsheet_safe
from actr_tags.data.tables import Table
from actr_tags.data.tag_lists import likely_separators
from actr_tags.data.times import as_datetimes, parse_times
from actr_tags.data.visits import SITTING, latest_in_post
from actr_tags.errors import DataError, Error, suggest

_USE_IDS = "Write .jsonl, or integer ids and a legend with prepare --ids (in Python, ids=True)."
_AS_WRITTEN = re.compile(
    rb"user([,\t])resource\1tag\1time(?:\1post_number)?\r?\n.*\1-?(?:[\d.]+|[\d:.T-]+Z)\r?\n"
    rb'|\{"user":"[^"]*","resource":"[^"]*","time":(?:[-\d.]+|"[\d:.T-]+Z"),"tags":\['
    rb'|(?:"[^"]*";){2}"-?\d+";"[^"]*";""\n'
)


@attrs.frozen
class Format:
    name: str
    suffixes: tuple[str, ...]
    lay_out: Callable[[Posts], pl.DataFrame]
    save: Callable[[pl.DataFrame, BinaryIO], Any]
    forbidden: Mapping[str, str] = attrs.field(factory=dict)
    """For each column, a pattern that matches the names that this format cannot hold."""
    holds_text: bool = False

    def posts_table(self, posts: Posts) -> pl.DataFrame:
        """Lay out the posts as a table to save. Every name in `posts` must be in use."""
        if not len(posts) or not posts.sizes.all():
            raise DataError(f"{posts.name} has no posts, or one with no tag, and is not written.")
        self._check(user=posts.users, resource=posts.resources, tag=posts.tags)
        return self.lay_out(posts if self.holds_text else attrs.evolve(posts, text=None))

    def links_table(self, network: Network) -> pl.DataFrame:
        links = network.links
        if links.is_empty():
            raise DataError(f"{network.name} has no links to write.")
        self._check(follower=links["follower"].unique(), followee=links["followee"].unique())
        weighted = (links["weight"] != 1).any()
        if self.name != "tagrec":
            return links if weighted else links.drop("weight")
        if weighted:
            raise DataError(
                f"The links of {network.name} have weights, which TagRec's network file cannot "
                "hold. Write .csv, or give a network without weights."
            )
        lines = (links["follower"] + "\t" + links["followee"]).str.join("\n").item()
        with contextlib.suppress(DataError):
            if read_links(Text(network.name, lines))[0].equals(links):
                return links.drop("weight")
        raise DataError(
            f"In TagRec's network file, a link of {network.name} would be taken for a header or a "
            f"comment. {_USE_IDS}"
        )

    def for_links(self) -> Format:
        """Return the format in which to write the network that goes with these posts."""
        if self.name not in ("tagrec", "tensor", "mymedialite"):
            return self
        return attrs.evolve(self, name="tagrec", save=_save_bare, forbidden=_BARE_LINKS)

    def _check(self, **columns: pl.Series) -> None:
        for column, names in columns.items():
            pattern = self.forbidden.get(column)
            if pattern and len(bad := names.filter(names.str.contains(pattern))):
                mark = bad.str.extract(pattern, 0)[0]
                raise DataError(
                    f"The {self.name} format cannot hold {mark!r:.20} in a {column}, as in "
                    f"{bad[0]!r:.60} ({len(bad):,} in all). {_USE_IDS}"
                )
            if column != "tag" and are_floats(names):
                raise DataError(
                    f"Every {column} is a whole number, and one such as 9.0 would be read back "
                    "without its '.0'. Write integer ids with prepare --ids (in Python, ids=True)."
                )


def choose_format(path: str | os.PathLike[str], name: str | None, *, lax: bool = False) -> Format:
    """Return the named format, or else the format of the path's suffix. No suffix means CSV.

    If `lax` is true, an unknown suffix also means CSV, unless it is that of an archive or workbook.
    """
    if name is not None:
        if name not in FORMATS:
            raise Error(f"There is no format {name!r}. {suggest(str(name), FORMATS)}")
        return FORMATS[name]
    suffix = Path(path).suffix.lower() or ".csv"
    for format in FORMATS.values():
        if suffix in format.suffixes:
            return format
    if lax and suffix not in (".gz", ".bz2", ".xz", ".zip", ".xlsx", ".xls"):
        return FORMATS["csv"]
    known = ", ".join(format.suffixes[0] for format in FORMATS.values() if format.suffixes)
    option = "" if lax else ", or name the format with --format (in Python, format=)"
    raise Error(f"The format of {path} is unclear. End its name in one of {known}{option}.")


def is_as_written(path: str) -> bool:
    """Return whether a file starts like one from `write`, without text, and needs no options."""
    if not os.path.isfile(path):
        return False
    with contextlib.suppress(OSError, pl.exceptions.PolarsError), Path(path).open("rb") as file:
        if not (start := file.read(4096)).startswith(b"PAR1"):
            return bool(_AS_WRITTEN.match(start))
        return list(pl.read_parquet_schema(path)) == ["user", "resource", "time", "tags"]
    return False


def _times(seconds: Floats) -> pl.Series:
    """Format times as seconds, or as ISO 8601 if seconds would be misread as another unit."""

    def refuse(row: int, problem: str) -> NoReturn:
        raise DataError(problem)

    numbers = pl.Series("time", seconds)
    dates = pl.lit(numbers).pipe(as_datetimes).dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    for spelling in pl.lit(numbers).cast(pl.Float64 if (seconds % 1).any() else pl.Int64), dates:
        column = pl.select(time=spelling).to_series()
        with contextlib.suppress(DataError):
            if np.array_equal(parse_times(column, None, refuse)[0], seconds):
                return column
    raise DataError(f"Times such as {seconds.max():g} s would not be read back unchanged.")


def _assignments(posts: Posts) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "user": posts.users.gather(posts.user.repeat(posts.sizes)),
            "resource": posts.resources.gather(posts.resource.repeat(posts.sizes)),
            "tag": posts.tags.gather(posts.tag),
        }
    )


def _row_per_tag(posts: Posts) -> pl.DataFrame:
    """Lay out a row per tag. Number the posts if reading would merge some or find them unclear."""
    rows, pair = rows_of(posts.sizes), pack(posts.user, posts.resource)
    table = _assignments(posts).hstack(_time_and_text(posts)[rows])
    as_read = latest_in_post(pair[rows], posts.time[rows], posts.tag, SITTING)
    in_doubt = likely_separators(Table("", {}).with_columns(table.to_dict()), "tag")
    if in_doubt or not np.array_equal(as_read, posts.offsets[1:][rows] - 1):
        return table.with_columns(post_number=rows)
    return table


def _row_per_post(posts: Posts) -> pl.DataFrame:
    """Lay out a row per post. Number the posts if reading would drop some as copies."""
    table = posts.named().with_columns(_time_and_text(posts))
    twins = copies(posts, pack(posts.user, posts.resource))
    return table.with_columns(post_number=np.arange(len(posts))) if len(twins) else table


def _time_and_text(posts: Posts) -> pl.DataFrame:
    table = _times(posts.time).to_frame()
    return table if posts.text is None else table.with_columns(text=posts.text)


def _tagrec_posts(posts: Posts) -> pl.DataFrame:
    table = _row_per_post(posts)
    if "post_number" in table.columns:
        raise DataError(f"{posts.name} has posts that would be read as copies. Write .csv.")
    if table.schema["time"] != pl.Int64:
        raise DataError(
            f"TagRec's format holds whole seconds since 1970, but the times of {posts.name} have "
            "fractions, or would be taken for another unit. Write .csv or .jsonl, or round them "
            "with prepare --whole-seconds (in Python, whole_seconds=True)."
        )
    return table.with_columns(pl.col("tags").list.join(","), topics=pl.lit(""))


def _pairs(posts: Posts) -> pl.DataFrame:
    users, resources = posts.users.gather(posts.user), posts.resources.gather(posts.resource)
    return pl.DataFrame({"user": users, "resource": resources})


def _save_delimited(separator: str) -> Callable[[pl.DataFrame, BinaryIO], None]:
    return lambda table, file: spreadsheet_safe(table).write_csv(
        file, separator=separator, float_scientific=False
    )


def _save_tagrec(table: pl.DataFrame, file: BinaryIO) -> None:
    table.write_csv(file, separator=";", include_header=False, quote_style="always")


def _save_bare(table: pl.DataFrame, file: BinaryIO) -> None:
    table.write_csv(file, separator="\t", include_header=False, quote_style="never")


def _everywhere(pattern: str) -> dict[str, str]:
    return dict.fromkeys(["user", "resource", "tag", "follower", "followee"], pattern)


_BARE_LINKS = _everywhere(r'[\t\r\n"]')
_TSV = _everywhere(r"(?s)\t.*\n|\n.*\t")  # Reading could take such a value for whole rows.
_TAGREC = _everywhere(r'["\r\n]') | {"tag": r'[,"\r\n]'}
_MYMEDIALITE = dict.fromkeys(["user", "resource"], r"[\s,:\[\]]")

FORMATS = {
    format.name: format
    for format in (
        Format("csv", (".csv",), _row_per_tag, _save_delimited(","), holds_text=True),
        Format("tsv", (".tsv", ".tab"), _row_per_tag, _save_delimited("\t"), _TSV),
        Format(
            "parquet",
            (".parquet", ".pq"),
            _row_per_post,
            pl.DataFrame.write_parquet,
            holds_text=True,
        ),
        Format(
            "jsonl",
            (".jsonl", ".ndjson"),
            _row_per_post,
            pl.DataFrame.write_ndjson,
            holds_text=True,
        ),
        Format("tagrec", (".txt",), _tagrec_posts, _save_tagrec, _TAGREC),
        Format("tensor", (), _assignments, _save_bare, _everywhere(r"\s")),
        Format("mymedialite", (), _pairs, _save_bare, _MYMEDIALITE),
    )
}
