"""Smaller data sets: a blacklist of tags, a sample of users, and the p-core."""

from __future__ import annotations

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, offsets_of
from actr_tags.data.posts import Posts
from actr_tags.data.splitting import share_of


def machine_made(tags: pl.Series) -> pl.Series:
    """Mark the tags on TagRec's blacklist: those that importers and bookmarking systems add."""
    marks = ["-import", "-export", "sys:", "system:", "imported"]
    return (tags == "no-tag") | tags.str.contains_any(marks)


def without_tags(posts: Posts, unwanted: Bools) -> Posts:
    """Remove the tags whose ids are marked, and any posts that this leaves empty."""
    kept = ~unwanted[posts.tag]
    rows = None if posts.source_row is None else posts.source_row[kept]
    offsets = offsets_of(kept)[posts.offsets]
    rest = attrs.evolve(posts, tag=posts.tag[kept], offsets=offsets, source_row=rows)
    return rest if rest.sizes.all() else rest.take(rest.sizes > 0)


def sample_users(posts: Posts, share: float, rng: np.random.Generator) -> Posts:
    """Keep all posts of floor(share · users) users, drawn uniformly without replacement.

    The draw is from the sorted names, so the order of the file does not matter.
    """
    by_name = posts.users.arg_sort().to_numpy()
    present = by_name[np.isin(by_name, posts.user)]
    chosen = rng.permutation(present)[: share_of(len(present), share)]
    return posts.take(np.isin(posts.user, chosen))


def core(posts: Posts, user: int, resource: int, tag: int) -> Posts:
    """Keep the largest part in which each user, resource and tag has its minimum of posts.

    A removal can bring others under their threshold, so it repeats until nothing changes.
    Batagelj and Zaveršnik (2002), Generalized cores; Jäschke et al. (2007) for folksonomies.
    """
    while True:
        size = len(posts.tag)
        active = np.bincount(posts.user)[posts.user] >= user
        popular = np.bincount(posts.resource)[posts.resource] >= resource
        posts = posts.take(active & popular)
        posts = without_tags(posts, np.bincount(posts.tag) < tag)
        if len(posts.tag) == size:
            return posts
