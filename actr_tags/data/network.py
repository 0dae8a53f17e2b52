"""Who follows whom."""

from __future__ import annotations

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints, offsets_of, rows_of
from actr_tags.errors import DataError


@attrs.frozen(eq=False, repr=False)
class Network:
    """Who follows whom. `links` has a row per `follower` and `followee`, with its `weight`."""

    links: pl.DataFrame
    users: pl.Series
    name: str
    files: tuple[str, ...] = ()
    """The files that were read."""
    notes: tuple[str, ...] = ()
    """Notes on how the source was interpreted, wherever that was not obvious."""

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {len(self.links):,} links>"

    @classmethod
    def of_links(cls, links: pl.DataFrame, name: str, files: tuple[str, ...] = ()) -> Network:
        """Make a network whose users are those that the links name."""
        users = pl.concat([links["follower"], links["followee"]]).unique(maintain_order=True)
        return cls(links, users.alias(""), name, files)

    def spelt_like(self, users: pl.Series) -> tuple[Network, int]:
        """Respell the names that match one of `users` except for case or a leading @.

        Return the new network and the number of names that changed. A name that could match two
        users is left alone.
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
        """Return the links that a run uses: the first from each of these users to each other."""
        return _distinct(self.links.filter(_both_in(users)))

    def describe(self, users: pl.Series) -> dict[str, int]:
        """Count the links between these users, the unusable links, and users who follow no one."""
        known, kept = self.links.filter(_both_in(users)), self.joining(users)
        return {
            "links": len(kept),
            "with_unknown_users": len(self.links) - len(known),
            "repeated_or_to_self": len(known) - len(kept),
            "following_no_one": len(users) - kept["follower"].n_unique(),
        }

    def within(self, users: pl.Series) -> Network:
        """Return the part of the network that lies between these users."""
        offsets, followees, weights = self.among(users)
        followers = users.gather(rows_of(np.diff(offsets)))
        links = {"follower": followers, "followee": users.gather(followees), "weight": weights}
        return self.of_links(pl.DataFrame(links), self.name, self.files)

    def among(self, users: pl.Series) -> tuple[Ints, Ints, Floats]:
        """Return the links between these users, as offsets by follower, followees and weights.

        An extra last row stands for an unknown user, who follows no one.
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
        """Return the error to raise when no link joins two of these users."""
        return DataError(
            f"No link in {self.name} joins two users of the data. It names "
            f"{self.links['follower'].unique(maintain_order=True).head(3).to_list()}, "
            f"and the data has {users.head(3).to_list()}. Use the same names in both."
        )


def _both_in(users: pl.Series) -> pl.Expr:
    return pl.all_horizontal(pl.col("follower", "followee").is_in(users.implode()))


def _distinct(links: pl.DataFrame) -> pl.DataFrame:
    others = links.filter(pl.col("follower") != pl.col("followee"))
    return others.unique(["follower", "followee"], keep="first")
