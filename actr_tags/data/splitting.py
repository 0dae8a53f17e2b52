"""Training and test sets."""

from __future__ import annotations

from numbers import Real
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Ints, offsets_of, stable_order
from actr_tags.data.posts import Posts, encode
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.data.visits import join_visits
from actr_tags.errors import DataError


def split_last_post(posts: Posts) -> tuple[Posts, Posts]:
    """Hold out the last post, by time and then by row, of each user with two or more.

    As in the thesis, a user's visits to a resource are first joined, unless they share a tag.
    """
    posts = attrs.evolve(join_visits(posts), keeps_visits=True)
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


def split_last_share(posts: Posts, test_share: float = 0.2) -> tuple[Posts, Posts]:
    """Hold out the last floor(test_share · n) of each user's n posts, by time and then by row."""
    wanted = share_of(np.bincount(posts.user), test_share)
    held_out = _last_of_each_user(posts, posts.time_order(), wanted)
    why = f"no user has enough posts for a share of {test_share:g} to be one"
    return _parted(posts, held_out, why)


def split_random_post(posts: Posts, rng: np.random.Generator) -> tuple[Posts, Posts]:
    """Hold out a random post of each user with two or more."""
    wanted = (np.bincount(posts.user) > 1).astype(np.int64)
    held_out = _last_of_each_user(posts, rng.permutation(len(posts)), wanted)
    return _parted(posts, held_out, "no user has two posts")


def split_random_share(
    posts: Posts, test_share: float, rng: np.random.Generator
) -> tuple[Posts, Posts]:
    """Hold out floor(test_share · n) of all n posts, at random."""
    held_out = rng.permutation(len(posts)) < share_of(len(posts), test_share)
    return _parted(posts, held_out, f"a share of {test_share:g} is less than one post")


def split_by_date(posts: Posts, start: When) -> tuple[Posts, Posts]:
    """Return hold out every post from this time on."""
    period = f"its posts run from {show_time(posts.time.min())} to {show_time(posts.time.max())}"
    return _parted(posts, posts.time >= to_seconds(start), f"{period}. Name a time between them")


def share_of(count: Any, share: float) -> Any:
    """Return floor(share · count) exactly. In floating point, 0.29 · 100 is just under 29."""
    if not (isinstance(share, Real) and 0 < share <= 1):
        raise DataError(f"A share lies between 0 and 1, such as 0.2 for 20%, but got {share!r}.")
    return np.floor(count * float(share) * (1 + 1e-14)).astype(np.int64)


def _last_of_each_user(posts: Posts, order: Ints, wanted: Ints) -> Bools:
    order = order[stable_order(posts.user[order])]
    first_marked = offsets_of(np.bincount(posts.user))[1:] - wanted
    marked = np.empty(len(posts), bool)
    marked[order] = np.arange(len(posts)) >= first_marked[posts.user[order]]
    return marked


def _parted(posts: Posts, held_out: Bools, why: str) -> tuple[Posts, Posts]:
    if not held_out.any():
        raise DataError(f"This split of {posts.name} leaves no test post: {why}.")
    if held_out.all():
        raise DataError(
            f"This split of {posts.name} leaves no training post. "
            f"Name a share under 1, or a time after {show_time(posts.time.min())}."
        )
    return posts.take(~held_out), posts.take(held_out)


def pair_up(train: Posts, test: Posts) -> tuple[Posts, Posts]:
    """Give two data sets the same ids, and remove any test post from the training set.

    TagRec keeps a file that is the training set followed by the test set, and training on that
    would leak the answers. A training post counts as a test post if it has its user and resource
    and is not earlier, since a part of a post's rows may be dated before the whole.
    """
    train, test = in_same_ids(train, test)
    if (train.text is None) != (test.text is None):
        note = f"Only one of {train.name} and {test.name} has text, so no model uses it."
        train = attrs.evolve(train, text=None, notes=(*train.notes, note))
    shared = also_tested(train, test)
    if len(shared) == len(train):
        raise DataError(f"Every post of {train.name} is also in the test set, {test.name}.")
    if len(shared):
        dropped = {**train.dropped, "posts that are also in the test set": len(shared)}
        rest = train.take(np.delete(np.arange(len(train)), shared))
        train = attrs.evolve(rest, dropped=dropped)
    return train, test


def split_notes(data: Posts, tested: Posts, *, own_file: bool) -> list[str]:
    """Return the notes on the test posts, such as what was dropped, that `data` does not have."""
    new = [
        note
        for note in tested.remarks()
        if note not in (data.notes if own_file else data.remarks())
    ]
    return [f"{tested.name}: {note}" for note in new] if own_file else new


def in_same_ids(train: Posts, test: Posts) -> tuple[Posts, Posts]:
    """Give both sets one network and the same ids. Names that only the second has come last."""
    names: dict[str, Any] = {"network": train.network or test.network}
    ids = {}
    for column, vocabulary in ("user", "users"), ("resource", "resources"), ("tag", "tags"):
        known, others = getattr(train, vocabulary), getattr(test, vocabulary)
        merged, names[vocabulary] = encode(pl.concat([known, others]))
        ids[column] = merged[len(known) :][getattr(test, column)]
    return attrs.evolve(train, **names), attrs.evolve(test, **names, **ids)


def also_tested(train: Posts, test: Posts) -> Ints:
    """Return the training posts that have a test post's user and resource, and are not earlier."""

    def identities(posts: Posts) -> pl.DataFrame:
        return pl.DataFrame({"user": posts.user, "resource": posts.resource, "time": posts.time})

    pairs = identities(train).with_row_index().join(identities(test), on=["user", "resource"])
    return pairs.filter(pl.col("time") >= pl.col("time_right"))["index"].unique().to_numpy()
