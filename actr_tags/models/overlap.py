"""Whether any tested post is one that a fit saw, perhaps under other names.

Preparing data may rename everything and remove tags, but it keeps each post's second. So a tested
post with the time of a fitted one counts as seen, unless something shows that it is another post.
`docs/fitting.md` lists what can show that.
"""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Ints
from actr_tags.data.posts import Posts
from actr_tags.memory.population.random_keys import Keys
from actr_tags.models.post_hashes import PostHashes, SampledPostHashes, are_words, mixed

Overlap: TypeAlias = Literal["none", "possible", "certain"]

_SHARED_WORDS = 0.01
"""If over this share of the smaller vocabulary is shared, the tags were not renamed."""
_FEWEST_REUSES, _AGREEMENT = 20, 0.75
"""Two data sets differ if they have this many reuses of tags, and under this share agree."""


def overlap(fitted: PostHashes | SampledPostHashes, tested: Posts, train: Posts | None) -> Overlap:
    """Judge whether a fit saw any tested post. `train` uses the same names as `tested`."""
    if isinstance(fitted, SampledPostHashes):
        return "none" if train is not None and fitted.are_just(train) else "possible"
    test = PostHashes.of(tested := tested.take(tested.time_order()))
    others = test.take(np.zeros(0, int)) if train is None else PostHashes.of(train)
    left = fitted.take(~_among(_whole(fitted), _whole(others)))
    if not len(left):
        return "none"
    same_tag = _among(_assignments(test), _assignments(left))
    if (same_tag & are_words(tested.tags)[tested.tag]).any():
        return "certain"
    if _tagged_otherwise(fitted, test, others):
        same_place = _among(_place(test), _place(left)).sum()
        identical = _among(_whole(test), _whole(left)).sum()
        return "possible" if identical and 2 * identical >= same_place else "none"
    if same_tag.any():
        return "certain"
    if _keeps_names(fitted, test, others):
        return "possible" if _partly_renamed(left, test) or _joined(left, test) else "none"
    if 2 * len(left) < len(fitted) and _joined(left, test):
        return "possible"
    if not _at_same_time(test, left).any():
        return "none"
    return "none" if np.array_equal(_histories(fitted), _histories(others)) else "possible"


def _keeps_names(fitted: PostHashes, test: PostHashes, others: PostHashes) -> bool:
    """Return whether the tags kept their names. With coarse times, the resources must too."""
    words = np.union1d(test.words, others.words)
    shared = _among(words, fitted.words).sum()
    if not len(test.words) or shared <= _SHARED_WORDS * min(len(words), len(fitted.words)):
        return False
    resources = np.concatenate([test.resource, others.resource])
    return not _is_coarse(fitted) or bool(_among(resources, fitted.resource).mean() > 0.1)


def _partly_renamed(fitted: PostHashes, test: PostHashes) -> bool:
    """Return whether a post has a fitted one's time and tags, but perhaps a new name."""

    def agree(*columns: str) -> Bools:
        ours, theirs = (mixed(x.second, x.tags, *map(vars(x).get, columns)) for x in (test, fitted))
        return _among(ours, theirs)

    numbered = pl.Series(fitted.resource).n_unique() > 0.9 * len(fitted)  # by row, perhaps
    if (numbered or not _among(test.resource, fitted.resource).any()) and agree("user").any():
        return True
    stranger = ~_among(test.user, fitted.user)
    if _is_coarse(fitted):  # other users do give a resource the same tags in the same month
        return bool((stranger & agree("resource")).mean() >= 0.5)
    return bool((stranger & agree()).any())


def _joined(fitted: PostHashes, test: PostHashes) -> bool:
    """Return whether a post on one side may be part of a later, joined post on the other."""
    ours, theirs = (
        pl.DataFrame(
            {
                "key": mixed(_visit(x).repeat(x.size), x.tag),
                "second": x.second.repeat(x.size),
                "size": x.size.repeat(x.size),
            }
        )
        for x in (test, fitted.take(_among(_visit(fitted), _visit(test))))
    )
    limits = theirs.group_by("key").agg(
        first=pl.min("second"), last=pl.max("second"), least=pl.min("size"), most=pl.max("size")
    )
    holds = (pl.col("second") > pl.col("first")) & (pl.col("size") > pl.col("least"))
    is_held = (pl.col("second") < pl.col("last")) & (pl.col("size") < pl.col("most"))
    return not ours.join(limits, "key").filter(holds | is_held).is_empty()


def _tagged_otherwise(fitted: PostHashes, test: PostHashes, others: PostHashes) -> bool:
    """Return whether the data follows the fit's schedule with other tags, as a simulation does.

    If the tags were merely renamed, all posts that share a tag here also share one in the fit.
    """
    columns = (attrs.astuple(x, recurse=False) for x in (test, others))
    data = PostHashes(*map(np.concatenate, zip(*columns, strict=True)))
    for key in _place, lambda x: mixed(x.second):
        ours, theirs = _paired(mixed(key(data), data.size), mixed(key(fitted), fitted.size))
        if 2 * len(ours) >= min(len(data), len(fitted)):
            break
    else:
        return False
    step = len(ours) // 20_000 + 1
    here, there = (
        pl.DataFrame({"post": np.arange(len(x)).repeat(x.size), "tag": x.tag}).unique()
        for x in (data.take(ours[::step]), fitted.take(theirs[::step]))
    )
    both = here.join(there, "post").group_by("tag", "tag_right").len()
    agreeing = both.group_by("tag").agg(pl.max("len") - 1)["len"].sum()
    reuses = len(here) - here["tag"].n_unique()
    return reuses >= _FEWEST_REUSES and agreeing < _AGREEMENT * reuses


def _paired(ours: Keys, theirs: Keys) -> tuple[Ints, Ints]:
    first, second = (
        pl.DataFrame({"key": keys}).with_row_index().unique("key", keep="none")
        for keys in (ours, theirs)
    )
    pairs = first.join(second, "key").sort("index")
    return pairs["index"].to_numpy().astype(int), pairs["index_right"].to_numpy().astype(int)


def _at_same_time(test: PostHashes, fitted: PostHashes) -> Bools:
    """Mark the tested posts at a fitted post's time, allowing for rounding to seconds."""
    moments = mixed(fitted.second, fitted.millisecond)
    exactly = _among(mixed(test.second, test.millisecond), moments)
    rounded = _among(test.second, fitted.second[fitted.millisecond == 0])
    return exactly | rounded | (test.millisecond == 0) & _among(test.second, fitted.second)


def _is_coarse(hashes: PostHashes) -> bool:
    """Return whether different users often post at one time, as where times are days or months."""
    times = pl.Series(hashes.second).n_unique()
    return times < 0.8 * pl.Series(mixed(hashes.second, hashes.user)).n_unique()


def _histories(hashes: PostHashes) -> Keys:
    """Return a hash of the times and sizes of each user's posts, which no renaming changes."""
    users, user = np.unique(hashes.user, return_inverse=True)
    sums = np.zeros(len(users), np.uint64)
    np.add.at(sums, user, mixed(hashes.second, hashes.size))
    return np.sort(sums)


def _visit(hashes: PostHashes) -> Keys:
    return mixed(hashes.user, hashes.resource)


def _place(hashes: PostHashes) -> Keys:
    return mixed(hashes.second, hashes.user, hashes.resource)


def _whole(hashes: PostHashes) -> Keys:
    return mixed(_place(hashes), hashes.tags)


def _assignments(hashes: PostHashes) -> Keys:
    return mixed(_place(hashes).repeat(hashes.size), hashes.tag)


def _among(values: Any, known: Any) -> Bools:
    return pl.Series(values).is_in(pl.Series(known).implode()).to_numpy()
