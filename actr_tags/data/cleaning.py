"""From the rows of any source to clean posts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NoReturn

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints, offsets_of, pack, ranges, rows_of, stable_order
from actr_tags.data.posts import Posts, encode, renumbered
from actr_tags.data.times import parse_times
from actr_tags.errors import DataError

MAX_TAGS_IN_POST = 10_000
"""Co-occurrence is quadratic in the size of a post. The largest real ones have a few hundred."""
MAX_NAME = 2**16
MAX_TEXT = 2**24
"""In bytes: of a user, a resource or a tag, and of a post's text."""
_NOUGHTS = r"[.,]00?"
_SPOILT = r"^(?:\d[.,]\d{1,5}E\+[1-9]\d|#N/A|#NAME\?|#(?:DIV/0|REF|VALUE|NUM|NULL)!)$"


@attrs.frozen
class Rows:
    """What a format found in a source, before any cleaning.

    `table` has the columns `row`, `user`, `time`, `tag` and perhaps `resource` and `text`. Where
    `tag` is text, a row is one tag assignment. Where it is a list, a row is a whole post.
    """

    table: pl.DataFrame
    source: str
    place: Callable[[int], str]
    """From a value of `row` to words such as "line 7"."""
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    dropped: Mapping[str, int] = attrs.field(factory=dict)

    def without_copies(self) -> Rows:
        """Without whole posts that stand twice, since one would give the other's tags away."""
        if "resource" in self.table.columns and self.table["resource"].is_unique().all():
            return self
        same = pl.struct(name for name in self.table.columns if name not in ("row", "text"))
        first = self.table.select(same.is_first_distinct()).to_series()
        if first.all():
            return self
        dropped = {**self.dropped, "copies of a post": int((~first).sum())}
        return attrs.evolve(self, table=self.table.filter(first), dropped=dropped)

    def refuse(self, position: int, problem: str) -> NoReturn:
        raise DataError(f"{self.source}, {self.place(self.table['row'][position])}: {problem}")


def clean(rows: Rows, time_format: str | None, revisit_after: float | None) -> Posts:
    """Normalise names, drop blank and repeated tags, and gather rows into posts."""
    table = rows.table
    if table.is_empty():
        raise DataError(f"{rows.source} has no rows of data.")
    time, notes = parse_times(table["time"], time_format, rows.refuse)
    user, users = identify(rows, "user", notes)
    if "resource" in table.columns:
        resource, resources = identify(rows, "resource", notes)
    else:
        moments = pl.Series(time).cast(pl.String).str.strip_suffix(".0")
        resource, resources = encode(users.gather(user) + "@" + moments)
        notes.append("There is no resource column: a user's rows with the same time are one post.")

    whole_posts = isinstance(table.schema["tag"], pl.List)
    if whole_posts:
        row = rows_of(table["tag"].list.len().fill_null(0).clip(lower_bound=1).to_numpy())
        texts = table["tag"].explode(empty_as_null=True, keep_nulls=True)
    else:
        row, texts = np.arange(len(table)), table["tag"]
    tag, tags = _normalise(texts, lambda names: names.str.to_lowercase())
    _check_length(rows, "tag", tags, MAX_NAME, lambda at: row[np.argmax(tag == at)])
    dropped = {cause: count for cause, count in rows.dropped.items() if count}
    if (blank := tags.index_of("")) is not None:
        filled = tag != blank
        dropped["blank tags"] = int((~filled).sum())
        row, tag = row[filled], tag[filled]
    if not len(tag):
        raise DataError(f"{rows.source} has no tags: all are blank.")

    if revisit_after is not None and not whole_posts:
        notes.append(f"A return to a resource after {revisit_after:g} s is a post of its own.")
    if whole_posts:
        dating_row = row
    else:
        dating_row = row[_latest_in_post(user[row], resource[row], time[row], revisit_after)]
        order = stable_order(dating_row)
        dating_row, tag = dating_row[order], tag[order]
    sizes = np.bincount(dating_row, minlength=len(table))
    if len(repeats := _repeats(dating_row, tag, sizes)):
        dropped["tags repeated in a post"] = len(repeats)
        sizes -= np.bincount(dating_row[repeats], minlength=len(table))
        tag = np.delete(tag, repeats)
    if sizes.max() > MAX_TAGS_IN_POST:
        rows.refuse(
            int(sizes.argmax()),
            f"this post has {sizes.max():,} tags, and the limit is {MAX_TAGS_IN_POST:,}. "
            "Check that the user, resource and tag columns are the right ones.",
        )
    posts = np.flatnonzero(sizes)
    if whole_posts and len(posts) < len(table):
        dropped["posts without a tag"] = len(table) - len(posts)

    return renumbered(
        Posts(
            user=user[posts],
            resource=resource[posts],
            time=time[posts],
            offsets=offsets_of(sizes[posts]),
            tag=tag,
            users=users,
            resources=resources,
            tags=tags,
            name=rows.source,
            text=_texts(rows, posts),
            dropped=dropped,
            notes=(*rows.notes, *notes),
        )
    )


def _check_length(
    rows: Rows, role: str, values: pl.Series, limit: int, row_of: Callable[[int], Any]
) -> None:
    if len(long := (values.str.len_bytes() > limit).arg_true()):
        rows.refuse(
            int(row_of(long[0])),
            f"the {role} is longer than the limit of {limit:,} bytes. Shorten it, or check the "
            "columns and the quotes.",
        )


def _texts(rows: Rows, posts: Ints) -> pl.Series | None:
    if "text" not in rows.table.columns:
        return None
    texts = rows.table["text"].cast(pl.String)
    _check_length(rows, "text", texts, MAX_TEXT, int)
    texts = texts if len(posts) == len(texts) else texts.gather(posts)
    return texts if texts.str.contains(r"\S").any() else None


@lru_cache(maxsize=2**14)
def clean_tag(text: str) -> str:
    """A tag as reading would leave it."""
    if text.isascii() and text.isprintable():  # polars takes 0.3 ms a call
        return text.strip().lower()
    return _tidy(pl.Series([text]).str.to_lowercase()).item()


def clean_name(name: object) -> str:
    """A user or a resource as reading would leave it. None is the empty text."""
    text = "" if name is None else str(name)
    return text if text.isascii() and text.isalnum() else _tidy(pl.Series([text])).item()


def _tidy(names: pl.Series) -> pl.Series:
    names = names.str.strip_chars()
    is_ascii = names.str.len_bytes().equals(names.str.len_chars())
    if is_ascii:
        return names
    trimmed = names.str.replace_all(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$", "")
    visible = trimmed.str.replace_all("[\u00a0\u202f]", " ")
    return visible.str.normalize("NFC")


def _normalise(
    values: pl.Series, respell: Callable[[pl.Series], pl.Series]
) -> tuple[Ints, pl.Series]:
    """Ids and tidy names. Only the distinct values are respelt, which is what makes it quick."""
    if values.dtype.is_float():  # as pandas stores whole numbers beside a gap
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    ids, spellings = encode(values.cast(pl.String).fill_null(""))
    names = _tidy(respell(spellings))
    if names.equals(spellings):
        return ids, names
    merged, names = encode(names)
    return merged[ids], names


def identify(rows: Rows, column: str, notes: list[str]) -> tuple[Ints, pl.Series]:
    """The ids and tidy names of a column in which no name may be blank."""
    ids, names = _normalise(rows.table[column], lambda names: names)
    if (blank := names.index_of("")) is not None:
        rows.refuse(
            int(np.argmax(ids == blank)), f"there is no {column}. Add it, or remove the row."
        )
    _check_length(rows, column, names, MAX_NAME, lambda at: np.argmax(ids == at))
    if len(spoilt := names.str.contains(_SPOILT).arg_true()):
        name = names[spoilt[0]]
        deed = "replaced" if name.startswith("#") else "rounded"
        rows.refuse(
            int(np.argmax(ids == spoilt[0])),
            f"a spreadsheet has {deed} the {column}, which is now {name}, so that several may "
            "look alike. Export the column again, as text.",
        )
    if are_floats(names):
        notes.append(f"The '.0' that a spreadsheet adds was removed from the {column}s.")
        merged, names = encode(names.str.replace(f"{_NOUGHTS}$", ""))
        ids = merged[ids]
    return ids, names


def are_floats(names: pl.Series) -> bool:
    """Whether every name is a whole number, and some look like `9.0`."""
    some = names.str.contains(f"{_NOUGHTS}$").any()
    return some and names.str.contains(rf"^-?\d+(?:{_NOUGHTS})?$").all()


def _latest_in_post(user: Ints, resource: Ints, time: Floats, revisit_after: float | None) -> Ints:
    """For each row, the latest row of its post: by time, and then by position."""
    pair = pack(user, resource)
    ordered = pl.DataFrame({"pair": pair, "time": time}).with_row_index()
    order = ordered.sort("pair", "time", "index")["index"].to_numpy()
    parted = np.diff(pair[order]) != 0
    if revisit_after is not None:
        parted |= np.diff(time[order]) > revisit_after
    ends = np.append(np.flatnonzero(parted), len(order) - 1)
    latest = np.empty(len(order), np.int64)
    latest[order] = order[ends].repeat(np.diff(ends, prepend=-1))
    return latest


def _repeats(post: Ints, tag: Ints, sizes: Ints) -> Ints:
    """The positions of tags that their post already has. `post` is ascending."""
    keys = pack(post, tag)
    ordered = np.sort(keys)
    guilty = np.unique(ordered[1:][ordered[1:] == ordered[:-1]] >> 32)
    suspects = ranges(offsets_of(sizes)[guilty], sizes[guilty])
    return np.delete(suspects, np.unique(keys[suspects], return_index=True)[1])
