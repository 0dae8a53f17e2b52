"""A data set in memory."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, ranges
from actr_tags.data.times import as_datetimes, show_time
from actr_tags.errors import DataError

if TYPE_CHECKING:
    from actr_tags.data.network import Network


class Post(NamedTuple):
    """The tags that a user gave a resource, at a time in seconds since 1970 UTC."""

    user: str
    resource: str
    time: float
    tags: tuple[str, ...]


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Posts:
    """Posts in file order, as columns. `at.read` makes them.

    `user`, `resource` and `tag` hold positions in the names `users`, `resources` and `tags`.
    The tags of post i are `tag[offsets[i]:offsets[i + 1]]`.
    """

    user: Ints
    resource: Ints
    time: Floats
    offsets: Ints
    tag: Ints
    users: pl.Series
    resources: pl.Series
    tags: pl.Series
    name: str
    files: tuple[str, ...] = ()
    """The files that were read."""
    dropped: Mapping[str, int] = attrs.field(factory=dict)
    """How much was left out in reading, by cause."""
    notes: tuple[str, ...] = ()
    """Notes on how the source was interpreted, wherever that was not obvious."""
    text: pl.Series | None = None
    """Each post's own text or its resource's, if the data has any."""
    network: Network | None = None
    """Who follows whom, if that was given."""
    columns: Mapping[str, str] = attrs.field(factory=dict)
    """The name of the source's column for each role, such as user or tag."""
    source_row: Ints | None = None
    """The source row of each entry of `tag`, so that joined visits keep the file's order."""
    keeps_visits: bool = False
    """Whether `revisit_after` was given, so that the last-post protocol joins no visits."""

    def __len__(self) -> int:
        return len(self.time)

    @overload
    def __getitem__(self, row: int) -> Post: ...

    @overload
    def __getitem__(self, row: slice) -> Posts: ...

    def __getitem__(self, row: int | slice) -> Post | Posts:
        if isinstance(row, slice):
            return self.take(row)
        row = range(len(self))[row]
        tags = self.tag[self.offsets[row] : self.offsets[row + 1]].tolist()
        return Post(
            self.users[int(self.user[row])],
            self.resources[int(self.resource[row])],
            float(self.time[row]),
            tuple(self.tags[tag] for tag in tags),
        )

    def __iter__(self) -> Iterator[Post]:
        rows = self.named().iter_rows()
        return (Post(user, resource, time, tuple(tags)) for user, resource, time, tags in rows)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        dropped = "".join(f"; dropped {n:,} {cause}" for cause, n in self.dropped.items())
        return f"<Posts {self.name!r}: {counts}{dropped}>"

    @property
    def sizes(self) -> Ints:
        """The number of tags in each post."""
        return np.diff(self.offsets)

    @property
    def counts(self) -> dict[str, int]:
        """How many posts, users, resources, tags and tag assignments there are."""
        return {
            "posts": len(self),
            "users": _distinct(self.user),
            "resources": _distinct(self.resource),
            "tags": _distinct(self.tag),
            "assignments": len(self.tag),
        }

    @property
    def digest(self) -> str:
        """A SHA-256 of the posts, texts and links, whatever format or larger set they came from."""
        digest, own = hashlib.sha256(), renumbered(self)
        for column in own.user, own.resource, own.offsets, own.tag:
            digest.update(column.astype("<u4").data)
        digest.update(own.time.astype("<f8").data)
        for names in own.users, own.resources, own.tags:
            digest.update(names.str.join("\0").item().encode() + b"\1")
        texts = [] if self.text is None else [self.text.fill_null("")]
        if self.network is not None:
            links = self.network.joining(own.users).sort("follower", "followee")
            texts += links.cast(pl.String).get_columns()
        for text in texts:
            digest.update(text.str.len_bytes().to_numpy().astype("<u4").data)
            for start in range(0, len(text), 10_000):
                digest.update(text.slice(start, 10_000).str.join("").item().encode())
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """Return the counts, the period, the number of ties in time, and the kind of folksonomy.

        By posts per resource, a folksonomy is narrow (under 1.1), mixed, or broad (over 5).
        """
        if not len(self):
            raise DataError(f"This selection from {self.name} has no posts.")
        counts = self.counts
        breadth = counts["posts"] / counts["resources"]
        in_order = np.sort(self.time)
        repeated = in_order[1:][np.diff(in_order) == 0]
        moments = pl.DataFrame({"user": self.user, "time": self.time})
        tied = moments.filter(pl.col("time").is_in(pl.Series(repeated).implode()))
        return {
            **counts,
            "first": show_time(self.time.min()),
            "last": show_time(self.time.max()),
            "tied_with_own": len(tied) - tied.n_unique(),
            "tied_with_any": len(repeated),
            "posts_per_resource": breadth,
            "folksonomy": "narrow" if breadth < 1.1 else "mixed" if breadth <= 5 else "broad",
            **self._extras(),
            "dropped": dict(self.dropped),
            "notes": list(self.notes),
        }

    def _extras(self) -> dict[str, Any]:
        extras: dict[str, Any] = {}
        if self.text is not None:
            extras["with_text"] = int(self.text.str.contains(r"\S").sum())
        if self.network is not None:
            extras["network"] = self.network.describe(self.users.gather(np.unique(self.user)))
        return extras

    def remarks(self) -> list[str]:
        """Return sentences about what reading dropped, followed by the `notes`."""
        return [*(f"Dropped {n:,} {cause}." for cause, n in self.dropped.items()), *self.notes]

    def provenance(self) -> dict[str, Any]:
        """Return the result of `describe`, together with the name and the digest."""
        return {"name": self.name, **self.describe(), "digest": self.digest}

    def time_order(self) -> Ints:
        """Return the positions of the posts, sorted by time and then by row."""
        rows = pl.DataFrame({"time": self.time}).with_row_index()
        return rows.sort("time", maintain_order=True)["index"].to_numpy().astype(np.int64)

    def take(self, rows: Ints | Bools | slice) -> Posts:
        """Return the posts at these positions, or where a mask is true. Ids keep their meaning."""
        starts = self.offsets[:-1][rows]
        sizes = self.offsets[1:][rows] - starts
        assignments = ranges(starts, sizes)
        return attrs.evolve(
            self,
            user=self.user[rows],
            resource=self.resource[rows],
            time=self.time[rows],
            offsets=offsets_of(sizes),
            text=None if self.text is None else self.text.gather(np.arange(len(self))[rows]),
            tag=self.tag[assignments],
            source_row=None if self.source_row is None else self.source_row[assignments],
        )

    def to_frame(self) -> pl.DataFrame:
        """Return a row per post: `user`, `resource`, `time` (UTC), `tags`, and any `text`."""
        table = self.named().with_columns(as_datetimes(pl.col("time")))
        return table if self.text is None else table.with_columns(text=self.text)

    def named(self) -> pl.DataFrame:
        """Return the table of `to_frame`, but with the time in seconds and no text."""
        return pl.DataFrame(
            {
                "user": self.users.gather(self.user),
                "resource": self.resources.gather(self.resource),
                "time": self.time,
                "tags": name_lists(self.tags, self.tag, self.sizes),
            }
        )


def renumbered(posts: Posts) -> Posts:
    """Renumber by first appearance and drop unused names, so equal posts have equal columns."""
    columns: dict[str, Any] = {}
    for kind in "user", "resource", "tag":
        ids, names = getattr(posts, kind), getattr(posts, f"{kind}s")
        if len(ids) and ids[0] == 0 and (ids[1:] <= np.maximum.accumulate(ids)[:-1] + 1).all():
            columns[f"{kind}s"] = names.head(ids.max() + 1)  # the ids are already in that order
            continue
        old = pl.Series(ids).unique(maintain_order=True).to_numpy()
        new = np.empty(len(names), np.int32)
        new[old] = np.arange(len(old))
        columns |= {kind: new[ids], f"{kind}s": names.gather(old)}
    return attrs.evolve(posts, **columns)


def name_lists(names: pl.Series, ids: Ints, sizes: Ints) -> pl.Series:
    """Return a column with a list of names for each row of a ragged array of ids."""
    if not len(sizes):
        return pl.Series("name", dtype=pl.List(names.dtype))
    rows = pl.DataFrame({"start": offsets_of(sizes)[:-1], "size": sizes})
    every = pl.lit(names.gather(ids).implode())
    return rows.with_columns(name=every.list.slice("start", "size"))["name"]


def encode(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Return ids by first appearance, and the distinct values that they stand for."""
    rows = values.to_frame("value").with_row_index()
    first = rows.select(pl.col("index").first().over("value")).to_series()
    is_first = first == rows["index"]
    ids = (is_first.cum_sum() - 1).cast(pl.Int32).gather(first)
    return ids.to_numpy(writable=True), values.filter(is_first)


def _distinct(ids: Ints) -> int:
    return int(np.count_nonzero(np.bincount(ids)))
