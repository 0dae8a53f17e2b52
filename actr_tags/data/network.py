"""Who follows whom."""

from __future__ import annotations

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints, offsets_of, rows_of
from actr_tags.errors import DataError


@attrs.frozen(eq=False, repr=False)
class Network:
    """A row of `links` for each `follower` and `followee`, by name, with its `weight`."""

    links: pl.DataFrame
    users: pl.Series
    name: str
    files: tuple[str, ...] = ()
    """The files that were read."""
    notes: tuple[str, ...] = ()
    """How the source was interpreted, wherever that was not plain."""

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {len(self.links):,} links>"

    @classmethod
    def of_links(cls, links: pl.DataFrame, name: str, files: tuple[str, ...] = ()) -> Network:
        """With the users that the links name."""
        users = pl.concat([links["follower"], links["followee"]]).unique(maintain_order=True)
        return cls(links, users.alias(""), name, files)

    def spelt_like(self, users: pl.Series) -> tuple[Network, int]:
        """With a user's spelling for each name that is hers but for case or a leading @.

        Also how many names that changed. A name that could be two users' stays as it is.
        """

        def plain(name: str) -> pl.Expr:
            return pl.col(name).str.strip_prefix("@").str.to_lowercase()

        known = users.to_frame("new").with_columns(key=plain("new")).unique("key", keep="none")
        strangers = self.users.filter(~self.users.is_in(users.implode())).to_frame("old")
        pairs = strangers.with_columns(key=plain("old")).join(known, on="key")
        if pairs.is_empty():
            return self, 0
        old, new = pairs["old"], pairs["new"]
        links = self.links.with_columns(pl.col("follower", "followee").replace(old, new))
        names = self.users.replace(old, new).unique(maintain_order=True)
        return attrs.evolve(self, links=links, users=names), len(pairs)

    def joining(self, users: pl.Series) -> pl.DataFrame:
        """The links that a run uses: the first between each two of these users."""
        return _distinct(self.links.filter(_both_in(users)))

    def describe(self, users: pl.Series) -> dict[str, int]:
        """How many links join these users, why the others do not, and who follows no one."""
        known, kept = self.links.filter(_both_in(users)), self.joining(users)
        return {
            "links": len(kept),
            "with_unknown_users": len(self.links) - len(known),
            "repeated_or_to_self": len(known) - len(kept),
            "following_no_one": len(users) - kept["follower"].n_unique(),
        }

    def within(self, users: pl.Series) -> Network:
        """The network of the links that `among` finds between these users."""
        offsets, followees, weights = self.among(users)
        followers = users.gather(rows_of(np.diff(offsets)))
        links = {"follower": followers, "followee": users.gather(followees), "weight": weights}
        return self.of_links(pl.DataFrame(links), self.name, self.files)

    def among(self, users: pl.Series) -> tuple[Ints, Ints, Floats]:
        """The links between these users: offsets by follower, followees and weights.

        One more follower comes last, who follows no one.
        """
        ids = pl.Series(np.arange(len(users), dtype=np.int32))
        ends = pl.col("follower", "followee").replace_strict(users, ids)
        links = self.joining(users).with_columns(ends).sort("follower", "followee")
        if links.is_empty():
            raise self.mismatch(users)
        degrees = np.bincount(links["follower"].to_numpy(), minlength=len(users) + 1)
        followees = links["followee"].to_numpy().astype(np.int32)
        return offsets_of(degrees), followees, links["weight"].to_numpy(writable=True)

    def mismatch(self, users: pl.Series) -> DataError:
        """The error for a network that joins none of these users."""
        return DataError(
            f"No link in {self.name} joins two users of the data. It names "
            f"{self.links['follower'].unique(maintain_order=True).head(3).to_list()}, "
            f"and the data has {users.head(3).to_list()}. Name them alike."
        )


def _both_in(users: pl.Series) -> pl.Expr:
    return pl.all_horizontal(pl.col("follower", "followee").is_in(users.implode()))


def _distinct(links: pl.DataFrame) -> pl.DataFrame:
    others = links.filter(pl.col("follower") != pl.col("followee"))
    return others.unique(["follower", "followee"], keep="first")
