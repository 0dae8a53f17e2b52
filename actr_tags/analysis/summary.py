"""The few numbers by which two streams of tags are compared."""

from __future__ import annotations

import math

import numpy as np
import polars as pl

from actr_tags.analysis.lines import power_line
from actr_tags.arrays import Bools, Ints, pack, ranges
from actr_tags.data.posts import Posts

ZIPF_RANKS = 10, 1000
_HEAPS_START = 10
_HEAPS_DECADES = 2


def summarize(posts: Posts, where: Bools | None = None) -> dict[str, float]:
    """Return statistics of the stream of tags. A statistic is NaN if the data is too small.

    - `vocabulary`: the number of distinct tags.
    - `zipf`: z in count ∝ rank^-z, by least squares on logarithms over ranks 10 to 1,000.
    - `used_once`: the share of tags with one assignment.
    - `top_ten`: the share of assignments on the ten commonest tags.
    - `own_repeats`, `resource_repeats`: the share of assignments whose tag the same user had given,
      or the same resource had got. That is 1 - distinct pairs / assignments.
    - `heaps`: β in vocabulary ∝ assignments^β, leaving out the first hundredth of the stream.

    Args:
        posts: The stream.
        where: A mask of the posts to describe. They may still repeat any earlier post.
    """
    order = posts.time_order()
    sizes = posts.sizes[order]
    stream = posts.tag[ranges(posts.offsets[order], sizes)]
    described = slice(None) if where is None else where[order].repeat(sizes)
    tags = stream[described]
    counts = ranked_counts(tags)

    def repeats(owner: Ints) -> float:
        new = is_first(pack(owner[order].repeat(sizes), stream))[described]
        return _share(len(new) - new.sum(), len(new))

    low, high = ZIPF_RANKS
    fitted = counts[low - 1 : high]
    lengths = log_spaced(max(_HEAPS_START, len(tags) / 10**_HEAPS_DECADES), len(tags))
    return {
        "vocabulary": float(len(counts)),
        "zipf": abs(power_line(low + np.arange(len(fitted)), fitted).slope),
        "used_once": _share((counts == 1).sum(), len(counts)),
        "top_ten": _share(counts[:10].sum(), len(tags)),
        "own_repeats": repeats(posts.user),
        "resource_repeats": repeats(posts.resource),
        "heaps": power_line(lengths, is_first(tags).cumsum()[lengths - 1]).slope,
    }


def rank_frequency(posts: Posts) -> pl.DataFrame:
    """Return the assignments of the tag at each of a series of ranks."""
    counts = ranked_counts(posts.tag)
    ranks = _landmarks(len(counts))
    return pl.DataFrame({"rank": ranks, "assignments": counts[ranks - 1]})


def vocabulary_growth(posts: Posts) -> pl.DataFrame:
    """Count the distinct tags among the first n assignments, for a series of n."""
    lengths = _landmarks(len(posts.tag))
    distinct = is_first(posts.take(posts.time_order()).tag).cumsum()
    return pl.DataFrame({"assignments": lengths, "vocabulary": distinct[lengths - 1]})


def _landmarks(last: int) -> Ints:
    """Return ten numbers a decade, the same for every stream, and then the last."""
    numbers = log_spaced(1, 10**12, per_decade=10)
    return np.append(numbers[numbers < last], last)


def ranked_counts(tags: Ints) -> Ints:
    """Return the count of each tag that occurs, commonest first."""
    counts = np.bincount(tags)
    return np.sort(counts[counts > 0])[::-1]


def is_first(keys: Ints) -> Bools:
    return pl.Series(keys).is_first_distinct().to_numpy()


def log_spaced(first: float, last: int, per_decade: int = 20) -> Ints:
    """Return whole numbers from first to last, evenly spaced on a logarithmic axis."""
    if last < first:
        return np.zeros(0, int)
    count = math.ceil(per_decade * math.log10(last / first)) + 1
    return np.unique(np.geomspace(first, last, count).round().astype(int))


def _share(part: float, whole: int) -> float:
    return float(part / whole) if whole else math.nan
