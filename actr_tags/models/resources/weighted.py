"""Collaborative filtering that weighs resources by their tags, and by time."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Scores
from actr_tags.memory.parameters import parameter
from actr_tags.models.resources.collaborative import nearest
from actr_tags.models.resources.library import Library, blocks
from actr_tags.models.resources.model import ResourceModel
from actr_tags.models.resources.products import (
    Matrix,
    as_scores,
    matrix,
    per_entry,
    refilled,
    sampled,
    unit,
)

_DAY = 86_400


@attrs.frozen(repr=False)
class Cirtt(ResourceModel):
    """score(i) = sum over the user's resources s of cos(users of i, users of s) * w(s).

    w(s) is the sum of BLL over the tags that the user gave s, or 1 if that is 0. The candidates are
    the resources of the nearest users. Lacic, Kowald, Seitlinger, Trattner and Parra (2014).
    """

    neighbours: int = parameter(20, low=1, whole=True)
    decay: float = parameter(0.5, low=0, high=10)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        of_users, of_resources = library.vectors("resources")
        near, of_resources = nearest(of_users, users, self.neighbours, True), unit(of_resources)
        is_latest = np.bincount(library.latest, minlength=len(library.posts))
        for rows in blocks(users):
            posts = library.authorship[users[rows]]
            lags = per_entry(posts, now[rows]) - library.posts.time[posts.indices]
            strengths = (lags >= 0) * (abs(lags) + 1) ** -self.decay
            levels = _shares(refilled(posts, strengths) @ library.tagging)
            weights = sampled(levels, library.tagging, posts).data
            weights = np.where(weights > 0, weights, 1) * is_latest[posts.indices]
            profile = refilled(posts, weights) @ library.subjects @ of_resources
            yield as_scores(sampled(profile, of_resources, _resources_of(near[rows], library)))


@attrs.frozen(repr=False)
class Zheng(ResourceModel):
    """score(i) = sum over the nearest users v of cos(u, v) * w(v, i), with cosines of the w.

    w(u, s) = beta * (the sum of u's shares of the tags that u gave s) + (1 - beta) * 2^-age. An age
    is in whole days before u's last post, as a share of the days since u's first. Zheng and Li
    (2011), less their division by the sum of the cosines, which changes no rank.
    """

    neighbours: int = parameter(20, low=1, whole=True)
    beta: float = parameter(0.5, low=0, high=1)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        posts, user, day = library.authorship, library.user, library.posts.time // _DAY
        first, last = np.full(posts.shape[0], np.inf), np.full(posts.shape[0], -np.inf)
        np.minimum.at(first, user, day)
        np.maximum.at(last, user, day)
        weights = (1 - self.beta) * 2 ** ((day - last[user]) / np.maximum(last - first, 1)[user])
        by_tags = sampled(_shares(posts @ library.tagging), library.tagging, posts)
        weights[by_tags.indices] += self.beta * by_tags.data
        kept = library.latest
        ratings = matrix(weights[kept], user[kept], library.resource[kept], library.holdings.shape)
        near = nearest(ratings, users, self.neighbours)
        for rows in blocks(users):
            yield as_scores(near[rows] @ ratings)


@attrs.frozen(repr=False)
class Huang(ResourceModel):
    """score(i) = sum over the user's resources s of cos(i, s), for the nearest users' resources.

    Users and resources are TF-IDF vectors of tags. Huang, Yeh, Lin and Wu (2014), as TagRec
    computes it, less a term for frequency, recency and duration that is the same for every i.
    """

    neighbours: int = parameter(20, low=1, whole=True)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        of_users, of_resources = library.vectors("tags")
        near = nearest(_tf_idf(of_users, library.newcomer), users, self.neighbours)
        of_resources = unit(_tf_idf(of_resources, library.size))
        for rows in blocks(users):
            profile = library.holdings[users[rows]] @ of_resources
            yield as_scores(sampled(profile, of_resources, _resources_of(near[rows], library)))


def _resources_of(near: Matrix, library: Library) -> Matrix:
    return refilled(near, np.ones(near.nnz)) @ library.holdings


def _shares(rows: Matrix) -> Matrix:
    return refilled(rows, rows.data / per_entry(rows, np.maximum(rows.sum(axis=1), 5e-324)))


def _tf_idf(counts: Matrix, documents: int) -> Matrix:
    holders = np.bincount(counts.indices)[counts.indices]
    return refilled(counts, counts.data * np.log(documents / holders))
