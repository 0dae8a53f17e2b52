"""Streams that lack one kind of structure, to show what a statistic gives without it."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.random import Generator

from actr_tags.arrays import stable_order
from actr_tags.data.posts import Posts


def own_order(posts: Posts, random: Generator) -> Posts:
    """Each user's posts trade times."""
    mixed, time = random.permutation(len(posts)), np.empty(len(posts))
    time[stable_order(posts.user)] = posts.time[mixed[stable_order(posts.user[mixed])]]
    return attrs.evolve(posts, time=time)


def any_order(posts: Posts, random: Generator) -> Posts:
    """All posts trade times, and rows."""
    return attrs.evolve(posts.take(random.permutation(len(posts))), time=posts.time)


def dealt_tags(posts: Posts, random: Generator) -> Posts:
    """All assignments trade tags, so that no resource has tags of its own."""
    return attrs.evolve(posts, tag=random.permutation(posts.tag))


def poisson_times(posts: Posts, random: Generator) -> Posts:
    """Each user has as many distinct times as before, placed at random."""
    moments, moment = np.unique(posts.user + 1j * posts.time, return_inverse=True)
    return attrs.evolve(posts, time=random.random(len(moments))[moment])
