"""Streams that lack one kind of structure, to show what a statistic gives without it."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.random import Generator

from actr_tags.arrays import stable_order
from actr_tags.data.posts import Posts


def own_order(posts: Posts, random: Generator) -> Posts:
    """Shuffle the times among each user's posts."""
    mixed, time = random.permutation(len(posts)), np.empty(len(posts))
    time[stable_order(posts.user)] = posts.time[mixed[stable_order(posts.user[mixed])]]
    return attrs.evolve(posts, time=time)


def any_order(posts: Posts, random: Generator) -> Posts:
    """Shuffle the times, and the rows, among all posts."""
    return attrs.evolve(posts.take(random.permutation(len(posts))), time=posts.time)


def dealt_tags(posts: Posts, random: Generator) -> Posts:
    """Shuffle the tags among all assignments, so that no resource has tags of its own."""
    return attrs.evolve(posts, tag=random.permutation(posts.tag))


def poisson_times(posts: Posts, random: Generator) -> Posts:
    """Replace each user's distinct times by as many random ones."""
    moments, moment = np.unique(posts.user + 1j * posts.time, return_inverse=True)
    return attrs.evolve(posts, time=random.random(len(moments))[moment])
