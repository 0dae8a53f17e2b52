"""Training and test sets."""

from __future__ import annotations

import attrs
import numpy as np
import polars as pl

from actr_tags.data.posts import Posts, encode
from actr_tags.errors import DataError


def split_last_post(posts: Posts) -> tuple[Posts, Posts]:
    """Hold out the last post, by time and then by row, of each user with two or more."""
    latest = np.full(len(posts.users), -np.inf)
    np.maximum.at(latest, posts.user, posts.time)
    rows = np.flatnonzero(posts.time == latest[posts.user])
    last = np.full(len(posts.users), -1)
    np.maximum.at(last, posts.user[rows], rows)
    held_out = np.zeros(len(posts), bool)
    held_out[last[np.bincount(posts.user, minlength=len(last)) > 1]] = True
    if not held_out.any():
        raise DataError(
            f"No user in {posts.name} has two posts, so no last post can be held out. "
            "A replay scores every post, a user's first too."
        )
    return posts.take(~held_out), posts.take(held_out)


def pair_up(train: Posts, test: Posts) -> tuple[Posts, Posts]:
    """Two data sets in the same ids, with no test post left in the training set.

    TagRec keeps a file that is the training set followed by the test set, and training on that
    would leak the answers. A training post counts as a test post if it has its user and resource
    and is not earlier, since a part of a post's rows may be dated before the whole.
    """
    names, ids = {}, {}
    for column, vocabulary in ("user", "users"), ("resource", "resources"), ("tag", "tags"):
        known, others = getattr(train, vocabulary), getattr(test, vocabulary)
        merged, names[vocabulary] = encode(pl.concat([known, others]))
        ids[column] = merged[len(known) :][getattr(test, column)]
    train, test = attrs.evolve(train, **names), attrs.evolve(test, **names, **ids)  # type: ignore[arg-type]

    def identities(posts: Posts) -> pl.DataFrame:
        return pl.DataFrame({"user": posts.user, "resource": posts.resource, "time": posts.time})

    pairs = identities(train).with_row_index().join(identities(test), on=["user", "resource"])
    shared = pairs.filter(pl.col("time") >= pl.col("time_right"))["index"].unique()
    if len(shared) == len(train):
        raise DataError(f"Every post of {train.name} is also in the test set, {test.name}.")
    if len(shared):
        dropped = {**train.dropped, "posts that are also in the test set": len(shared)}
        rest = train.take(np.delete(np.arange(len(train)), shared.to_numpy()))
        train = attrs.evolve(rest, dropped=dropped)
    return train, test
