"""A user's visits to a resource: which rows make one post, and joining posts as the thesis did."""

from __future__ import annotations

import math

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, pack, rows_of
from actr_tags.data.posts import Posts, encode

SITTING = 3600.0
"""The most seconds from a post's first row to its last, unless `revisit_after` is given."""


def latest_in_post(pair: Ints, time: Floats, tag: Ints, sitting: float) -> Ints:
    """Return for each row, the latest row of its post: by time, and then by position.

    Rows with the same `pair` of user and resource are a post until `sitting` seconds after the
    first of them, or until one of its tags is given again at a later time.
    """
    ordered = pl.DataFrame({"pair": pair, "time": time}).with_row_index()
    order = ordered.sort("pair", "time", "index")["index"].to_numpy()
    time = time[order]
    starts = np.append(True, (np.diff(pair[order]) != 0) | (np.diff(time) > sitting))
    if sitting < math.inf:
        group = np.cumsum(starts) - 1
        lasting = np.bincount(group[1:], np.diff(time) * ~starts[1:], group[-1] + 1) > 0
        if len(rows := np.flatnonzero(lasting[group])):
            starts[rows] = _starts(group[rows], time[rows], tag[order[rows]], sitting)
    ends = np.append(np.flatnonzero(starts)[1:], len(order)) - 1
    latest = np.empty(len(order), np.int64)
    latest[order] = order[ends].repeat(np.diff(ends, prepend=-1))
    return latest


def _starts(group: Ints, time: Floats, tag: Ints, sitting: float) -> Bools:
    """Return which rows start a post. The rows are in order of group, and then of time."""
    keys = pack(group, tag)
    by_tag = np.argsort(keys, kind="stable")
    again = (np.diff(keys[by_tag]) == 0) & (np.diff(time[by_tag]) > 0)
    given_before = np.full(len(time), -math.inf)
    given_before[by_tag[1:][again]] = time[by_tag[:-1][again]]
    opens = np.diff(group, prepend=-1) != 0
    given_before[opens] = math.inf
    moments = np.flatnonzero(opens | (np.diff(time, prepend=0) != 0))
    latest_use = np.maximum.reduceat(given_before, moments)
    starts, began = np.zeros(len(time), bool), -math.inf
    for row, now, used in zip(
        *(x.tolist() for x in (moments, time[moments], latest_use)), strict=True
    ):
        if used >= began or now - began > sitting:
            starts[row], began = True, now
    return starts


def join_visits(posts: Posts) -> Posts:
    """Join a user's visits to a resource into one post, dated at the last, and add a note.

    Visits stay apart if they share a tag, since joining them would drop a use of it. If that
    applies to several revisited resources, and to over a tenth of them, nothing is joined: which
    visits stay in the training set would then reveal the tags of test posts. Nothing is joined if
    `revisit_after` was given.
    """
    pair, distinct = encode(pl.Series(pack(posts.user, posts.resource)))
    if posts.keeps_visits or len(distinct) == len(posts):
        return posts
    post = rows_of(posts.sizes)
    repeated = pl.Series(pack(pair[post], posts.tag)).is_duplicated().to_numpy()
    sharing = np.unique(pair[post[repeated]])
    if len(sharing) > max(1, np.count_nonzero(np.bincount(pair) > 1) / 10):
        return posts
    pair = np.where(np.isin(pair, sharing), -1 - np.arange(len(posts)), pair)
    latest = latest_in_post(pair, posts.time, pair, math.inf)[post]
    sizes = np.bincount(latest, minlength=len(posts))
    if sizes.all():
        return posts
    order = np.argsort(
        pack(latest, post if posts.source_row is None else posts.source_row), stable=True
    )
    joined = attrs.evolve(posts, tag=posts.tag[order], offsets=offsets_of(sizes), source_row=None)
    note = (
        f"As in the thesis, a user's visits to a resource were joined into one post, which made "
        f"{np.count_nonzero(sizes):,} posts of {len(posts):,}. --revisit-after {SITTING:g} (in "
        "Python, revisit_after=) keeps them apart."
    )
    return attrs.evolve(joined.take(sizes > 0), notes=(*posts.notes, note))
