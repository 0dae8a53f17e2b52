"""Turn the rows of any source into clean posts."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Ints, offsets_of, pack, ranges, rows_of, stable_order
from actr_tags.data.posts import Posts, encode, renumbered
from actr_tags.data.tables import Table
from actr_tags.data.times import parse_times
from actr_tags.data.visits import SITTING, latest_in_post
from actr_tags.errors import DataError

MAX_TAGS_IN_POST = 10_000
"""Counting co-occurrences is quadratic in a post's size. Real posts have a few hundred at most."""
MAX_NAME = 2**16
MAX_TEXT = 2**24
"""The limits, in bytes, on the name of a user, resource or tag, and on the text of a post."""
_NOUGHTS = r"[.,]00?"
_SPOILT = r"^(?:#N/A|#NAME\?|#(?:DIV/0|REF|VALUE|NUM|NULL)!)$"
_ROUNDED = (
    r"^-?(?:\d(?:[.,]\d{1,5})?[eE]\+[1-9]\d|\d[.,]\d+[eE]\+?(?:1[5-9]|[2-9]\d)|\d{16,}[.,]00?)$"
)
"""Matches ids that were rounded by a float (to 15 digits) or by a spreadsheet (to six)."""


def clean(table: Table, time_format: str | None, revisit_after: float | None) -> Posts:
    """Normalise names, drop blank and repeated tags, and gather rows into posts.

    The table has the columns `user`, `time`, `tag` and perhaps `resource`, `text` and
    `post_number`. Where `tag` is text, a row is one tag assignment. Where it is a list, a row is a
    whole post.
    """
    time, notes = parse_times(table["time"], time_format, table.refuse)
    user, users = identify(table, "user", notes)
    if "resource" in table.columns:
        resource, resources = identify(table, "resource", notes)
    else:
        moments = pl.Series(time).cast(pl.String).str.strip_suffix(".0")
        resource, resources = encode(users.gather(user) + "@" + moments)
        notes.append("There is no resource column: a user's rows with the same time are one post.")
    pair = pack(user, resource)
    if "post_number" in table.columns:
        pair = pack(encode(pl.Series(pair))[0], identify(table, "post_number", [])[0])

    cells = table["tag"]
    if whole_posts := isinstance(cells.dtype, pl.List):
        sizes = cells.list.len().fill_null(0).to_numpy()
        row, cells = rows_of(sizes), cells.explode(empty_as_null=False, keep_nulls=False)
    else:
        row = np.arange(len(time))
    tag, tags = _normalise(cells, lambda names: names.str.to_lowercase())
    _check_length(table, "tag", tags, MAX_NAME, lambda at: row[np.argmax(tag == at)])
    if (blank := tags.index_of("")) is not None:
        filled = tag != blank
        row, tag, table = (
            row[filled],
            tag[filled],
            table.dropping(int((~filled).sum()), "blank tags"),
        )
    if not len(tag):
        raise DataError(f"{table.source} has no tags: all are blank.")

    source_row = None
    if not whole_posts:
        sitting = SITTING if revisit_after is None else revisit_after
        latest = row[latest_in_post(pair[row], time[row], tag, sitting)]
        order = stable_order(latest)
        source_row, row, tag = row[order].astype(np.int32), latest[order], tag[order]
    sizes = np.bincount(row, minlength=len(time))
    if len(repeats := _repeats(row, tag, sizes)):
        source_row = None if source_row is None else np.delete(source_row, repeats)
        sizes -= np.bincount(row[repeats], minlength=len(time))
        tag, table = (
            np.delete(tag, repeats),
            table.dropping(len(repeats), "tags repeated in a post"),
        )
    if sizes.max() > MAX_TAGS_IN_POST:
        table.refuse(
            sizes.argmax(),
            f"this post has {sizes.max():,} tags, and the limit is {MAX_TAGS_IN_POST:,}. "
            "Check that the user, resource and tag columns are the right ones.",
        )
    kept = np.flatnonzero(sizes)
    posts = Posts(
        user=user[kept],
        resource=resource[kept],
        time=time[kept],
        offsets=offsets_of(sizes[kept]),
        tag=tag,
        users=users,
        resources=resources,
        tags=tags,
        name=table.source,
        text=_texts(table, kept),
        files=table.files,
        notes=(*table.notes, *notes),
        source_row=source_row,
        keeps_visits=revisit_after is not None,
    )
    if whole_posts:
        table = table.dropping(len(time) - len(kept), "posts without a tag")
        by_text = posts.text is not None and "resource" not in table.columns
        if len(twins := copies(posts, pair[kept], by_text=by_text)):
            posts = posts.take(np.delete(np.arange(len(posts)), twins))
            table = table.dropping(len(twins), "copies of a post")
    return renumbered(attrs.evolve(posts, dropped=table.dropped))


def copies(posts: Posts, pair: Ints, *, by_text: bool = False) -> Ints:
    """Find the posts that repeat an earlier post's `pair` of user and resource, time and tags."""
    rows = pl.DataFrame({"pair": pair, "time": posts.time})
    if rows["pair"].is_unique().all():
        return np.zeros(0, np.int64)
    suspects = np.flatnonzero(rows.is_duplicated())
    alike = posts.take(suspects)
    keys = rows[suspects].with_columns(
        alike.named()["tags"].list.sort(), text=alike.text if by_text else None
    )
    return suspects[~keys.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()]


def _check_length(
    table: Table, role: str, values: pl.Series, limit: int, row_of: Callable[[int], Any]
) -> None:
    if len(long := (values.str.len_bytes() > limit).arg_true()):
        table.refuse(
            row_of(long[0]),
            f"the {role} is longer than the limit of {limit:,} bytes. Shorten it, or check the "
            "columns and the quotes.",
        )


def _texts(table: Table, posts: Ints) -> pl.Series | None:
    if "text" not in table.columns:
        return None
    texts = table["text"].cast(pl.String).alias("text")
    _check_length(table, "text", texts, MAX_TEXT, int)
    texts = texts if len(posts) == len(texts) else texts.gather(posts)
    return texts if texts.str.contains(r"\S").any() else None


@lru_cache(maxsize=2**14)
def clean_tag(text: str) -> str:
    """Normalise a tag in the same way as reading does."""
    if text.isascii() and text.isprintable():  # polars takes 0.3 ms a call
        return text.strip().lower()
    return _tidy(pl.Series([text]).str.to_lowercase()).item()


def clean_name(name: object) -> str:
    """Normalise a user's or resource's name as reading does. None becomes the empty string."""
    text = "" if name is None else str(name)
    is_plain = text.isascii() and text.isprintable()
    return text.strip() if is_plain else _tidy(pl.Series([text])).item()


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
    """Return ids and normalised names. For speed, only the distinct values are normalised."""
    if values.dtype.is_float():  # as pandas stores whole numbers beside a gap
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    ids, spellings = encode(values.cast(pl.String).fill_null(""))
    names = _tidy(respell(spellings))
    if names.equals(spellings):
        return ids, names
    merged, names = encode(names)
    return merged[ids], names


def identify(table: Table, role: str, notes: list[str]) -> tuple[Ints, pl.Series]:
    """Return a column's ids and normalised names. Refuse blank names and rounded ids."""
    column = table[role]
    ids, names = _normalise(column, lambda names: names)

    def refuse_any(bad: pl.Series, problem: str) -> None:
        if len(found := bad.arg_true()):
            table.refuse(np.argmax(ids == found[0]), problem.format(names[found[0]]))

    refuse_any(names == "", f"there is no {role}. Add it, or remove the row.")
    _check_length(table, role, names, MAX_NAME, lambda at: np.argmax(ids == at))
    lost = (
        f"the {role}, which is now {{}}, so that several may look alike. Export it again as text."
    )
    refuse_any(names.str.contains(_SPOILT), f"a spreadsheet has replaced {lost}")
    refuse_any(
        names.str.contains(r"""^\{u?['"]\w+['"]: |^\[u?['"].*['"], u?['"].*\]$"""),
        f"the {role} is a whole record or list, {{:.60}}. Give the JSON that it came from.",
    )
    rounded = names.str.contains(_ROUNDED)
    if column.dtype.is_float():
        rounded = names.cast(float).abs() >= (2**24 if column.dtype == pl.Float32 else 1e15)
    elif (long := names.str.contains(r"^\d{17,}$")).sum() > 1:  # Excel turns the rest into zeros.
        rounded |= long & names.filter(long).str.contains(r"^\d{15}0+$").all()
    refuse_any(rounded, f"a spreadsheet or a float has rounded {lost}")
    if are_floats(names):
        notes.append(f"The '.0' that a spreadsheet adds was removed from the {role}s.")
        merged, names = encode(names.str.replace(f"{_NOUGHTS}$", ""))
        ids = merged[ids]
    if names.str.contains(r"[^a-z0-9_ /:-]").any():
        plain = names.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
        if len(alike := names.filter(plain.is_duplicated())):
            notes.append(
                f"{len(alike):,} {role}s are spelt almost alike, and were kept apart: "
                f"{', '.join(f'{name!r:.40}' for name in alike.head(6))}."
            )
    return ids, names


def are_floats(names: pl.Series) -> bool:
    """Return whether every name is a whole number, and some look like `9.0`."""
    some = names.str.contains(f"{_NOUGHTS}$").any()
    return some and names.str.contains(rf"^-?\d+(?:{_NOUGHTS})?$").all()


def _repeats(post: Ints, tag: Ints, sizes: Ints) -> Ints:
    keys = pack(post, tag)
    ordered = np.sort(keys)
    guilty = np.unique(ordered[1:][ordered[1:] == ordered[:-1]] >> 32)
    suspects = ranges(offsets_of(sizes)[guilty], sizes[guilty])
    return np.delete(suspects, np.unique(keys[suspects], return_index=True)[1])
