"""The reuse analysis of Kowald (2017), chapter 4.

Each tag that a user gave before their last post is a case, which is reused if that post has it.
"""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy import sparse

from actr_tags.analysis.rates import with_rates
from actr_tags.arrays import Ints, offsets_of, pack, ranges, rows_of
from actr_tags.data.posts import Posts

FACTORS = "frequency", "recency", "context"
_PORTION = 1 << 21
_LOOK_UP, _OVERHEAD = 25, 50_000  # the cost of a look-up and of a product, in multiplications


def cases(train: Posts, test: Posts, unit: float) -> pl.DataFrame:
    """Return a row per test post and tag of its user, with three factors and `reused`.

    `frequency` counts the `user`'s uses, `lag` is the seconds since the latest, and `recency` is
    that in whole units. `context` sums, over the resource's tags in `train`, the posts with both.
    """
    uses = pl.DataFrame(
        {
            "user": train.user.repeat(train.sizes),
            "tag": train.tag,
            "time": train.time.repeat(train.sizes),
        }
    )
    known = uses.group_by("user", "tag").agg(frequency=pl.len(), latest=pl.col("time").max())
    asked = pl.DataFrame({"user": test.user, "time": test.time}).with_row_index("post")
    table = asked.join(known, on="user").sort("post", "tag")
    post, tag = table["post"].to_numpy(), table["tag"].to_numpy()
    given = pack(rows_of(test.sizes), test.tag)
    lag = pl.col("time") - pl.col("latest")
    return table.select(
        "user",
        pl.col("frequency").cast(pl.Int64),
        lag=lag,
        recency=(lag / unit + 0.5).floor().cast(pl.Int64),
        context=_cooccurrences(train, test.resource[post], tag),
        reused=pl.Series(pack(post, tag)).is_in(pl.Series(given).implode()),
    )


def pools(cases: pl.DataFrame, factor: str) -> pl.DataFrame:
    """Return the cases pooled by each value of a factor."""
    values, pool, sizes = np.unique(cases[factor], return_inverse=True, return_counts=True)
    return with_rates({factor: values}, sizes, np.bincount(pool, cases["reused"], len(values)))


def _cooccurrences(train: Posts, resource: Ints, tag: Ints) -> Ints:
    """For each pair of a resource and a tag t, sum both(c, t) over the resource's tags c.

    A resource with few tags looks its pairs up in a table of co-occurrences. One with many is
    quicker with two passes over the posts, and so are all if wide posts make that table large.
    """
    pairs, repeats = np.unique(pack(resource, tag), return_inverse=True)
    resource, tag = pairs >> 32, pairs & 0xFFFFFFFF
    width, ones = len(train.tags), np.ones(len(train.tag), np.int64)
    holds = sparse.csr_array((ones, train.tag, train.offsets), (len(train), width))
    owners = train.resource.repeat(train.sizes)
    cues = sparse.csr_array((ones, (owners, train.tag)), (len(train.resources), width))
    resources, starts, counts = np.unique(resource, return_index=True, return_counts=True)
    two_passes = 2 * len(train.tag) + width + _OVERHEAD
    crowded = _LOOK_UP * counts * np.diff(cues.indptr)[resources] > two_passes
    crowded |= len(resources) * two_passes < _LOOK_UP * (train.sizes**2).sum() / 4

    sums, rest = np.zeros(len(tag), int), np.flatnonzero(~crowded.repeat(counts))
    sums[rest] = _looked_up(holds, cues, resource[rest], tag[rest])
    for one, start, count in zip(*(x[crowded] for x in (resources, starts, counts)), strict=True):
        is_cue, rows = np.zeros(width, int), slice(start, start + count)
        is_cue[cues.indices[cues.indptr[one] : cues.indptr[one + 1]]] = 1
        sums[rows] = (holds.T @ (holds @ is_cue))[tag[rows]]
    return sums[repeats]


def _looked_up(holds: sparse.csr_array, cues: sparse.csr_array, resource: Ints, tag: Ints) -> Ints:
    """Compute the sums of `_cooccurrences` from a table of the tags that posts hold together."""
    wanted = np.unique(cues[np.unique(resource)].indices)
    both = (holds[:, wanted].T @ holds).tocsr()
    both.sort_indices()
    row_of = wanted.searchsorted(cues.indices)

    sizes, sums = np.diff(cues.indptr)[resource], np.zeros(len(tag), int)
    cued = np.flatnonzero(sizes)
    for part in np.array_split(cued, min(len(cued), 1 + sizes.sum() // _PORTION) or 1):
        if len(part):
            rows = row_of[ranges(cues.indptr[resource[part]], sizes[part])]
            counts = both[rows, tag[part].repeat(sizes[part])].astype(int)
            sums[part] = np.add.reduceat(counts, offsets_of(sizes[part])[:-1])
    return sums
