"""The reuse analysis of Kowald (2017), chapter 4.

Each tag that a user gave before her last post is a case, which is reused if that post has it.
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


def cases(train: Posts, test: Posts, unit: float) -> pl.DataFrame:
    """A row per test post and tag of its user: the three factors, and whether it was `reused`.

    `frequency` counts her uses, `lag` is the seconds since the latest, and `recency` is that in
    whole units. `context` sums, over the resource's tags in `train`, the posts with both tags.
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
        pl.col("frequency").cast(pl.Int64),
        lag=lag,
        recency=(lag / unit + 0.5).floor().cast(pl.Int64),
        context=_cooccurrences(train, test.resource[post], tag),
        reused=pl.Series(pack(post, tag)).is_in(pl.Series(given).implode()),
    )


def pools(cases: pl.DataFrame, factor: str) -> pl.DataFrame:
    """The cases pooled by each value of a factor."""
    values, pool, sizes = np.unique(cases[factor], return_inverse=True, return_counts=True)
    return with_rates({factor: values}, sizes, np.bincount(pool, cases["reused"], len(values)))


def _cooccurrences(train: Posts, resource: Ints, tag: Ints) -> Ints:
    """For each pair of a resource and a tag t, Σ both(c, t) over the resource's tags c."""
    pairs, repeats = np.unique(pack(resource, tag), return_inverse=True)
    resource, tag = pairs >> 32, pairs & 0xFFFFFFFF
    width, ones = len(train.tags), np.ones(len(train.tag), np.int32)
    holds = sparse.csr_array((ones, train.tag, train.offsets), (len(train), width))
    owners = train.resource.repeat(train.sizes)
    cues = sparse.csr_array((ones, (owners, train.tag)), (len(train.resources), width))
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
    return sums[repeats]
