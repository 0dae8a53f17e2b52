"""How the tags of a resource settle as it gets more of them."""

from __future__ import annotations

import numpy as np
import polars as pl

from actr_tags.analysis.margins import margin_of_mean
from actr_tags.arrays import Floats, Ints, offsets_of, stable_order
from actr_tags.data.posts import Posts

STEP = 10
SHORTEST = 3 * STEP
PERSISTENCE = 0.9
_LONGEST = 20 * STEP
_WANTED_RESOURCES, _MOST_RESOURCES = 20, 200


def stability(posts: Posts) -> pl.DataFrame:
    """Compare a resource's tags after each number of `assignments` with those ten earlier.

    The table gives the mean `kl` and `rbo`. Every row has the same `resources`: the busiest,
    followed for as long as twenty of them last. Each mean has its 95% margin over those resources.
    """
    posts = posts.take(posts.time_order())
    owner = posts.resource.repeat(posts.sizes)
    sizes = np.bincount(owner)
    busiest = np.argsort(-sizes, kind="stable")[:_MOST_RESOURCES]
    length = np.clip(sizes[busiest[:_WANTED_RESOURCES][-1]] // STEP * STEP, SHORTEST, _LONGEST)
    starts = offsets_of(sizes)[busiest[sizes[busiest] >= length]]
    streams = posts.tag[stable_order(owner)[starts[:, None] + np.arange(length)]]

    # A tag is named by the position of its first use. Ties go by a fixed, random order of those: by
    # age, a resource whose tags are all new would seem perfectly stable.
    precedence = np.random.default_rng(0).random(streams.shape).argsort()[:, None, :]
    first = (streams[:, :, None] == streams[:, None, :]).argmax(axis=2)
    counts = (first[:, :, None] == precedence).cumsum(axis=1)[:, STEP - 1 :: STEP]
    earlier, later = counts[:, :-1], counts[:, 1:]
    resources = len(streams)
    kl, rbo = divergence(earlier, later), overlap(earlier, later)
    table = {
        "assignments": np.arange(2 * STEP, length + 1, STEP),
        "resources": resources,
        "kl": kl.sum(axis=0) / max(resources, 1),
        "rbo": rbo.sum(axis=0) / max(resources, 1),
        "kl_margin": list(map(margin_of_mean, kl.T)),
        "rbo_margin": list(map(margin_of_mean, rbo.T)),
    }
    return pl.DataFrame(table).filter(pl.col("resources") > 0)


def divergence(earlier: Ints, later: Ints) -> Floats:
    """Return KL(P ‖ Q) = Σ P ln(P / Q), from counts along the last axis.

    In this direction a new tag needs no smoothing.

    >>> round(float(divergence(np.array([1, 1]), np.array([3, 1]))), 6)
    0.143841
    """
    p, q = (counts / counts.sum(axis=-1, keepdims=True) for counts in (earlier, later))
    return (p * np.log(np.divide(p, q, out=np.ones_like(p), where=p > 0))).sum(axis=-1)


def overlap(earlier: Ints, later: Ints, q: float = PERSISTENCE) -> Floats:
    """Extrapolated rank-biased overlap of Webber et al. (2010), from counts along the last axis.

    RBO = (1 - q) Σ q^(d - 1) A_d + q^K A_K, where A_d is the share that the top d have in common,
    down to the K tags of the earlier ranking.

    >>> round(float(overlap(np.array([3, 2, 1]), np.array([2, 3, 1]))), 6)
    0.9
    """
    ranks = [np.argsort(-counts, kind="stable").argsort() for counts in (earlier, later)]
    shared_from, known = np.maximum(*ranks) + 1, (earlier > 0).sum(axis=-1)
    total = np.zeros(known.shape)
    for depth in range(1, known.max(initial=0) + 1):
        weight = q ** (depth - 1) * np.where(depth < known, 1 - q, depth == known)
        total += weight * (shared_from <= depth).sum(axis=-1) / depth
    return total
