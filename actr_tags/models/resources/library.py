"""Who has which resources, under which tags."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from actr_tags.arrays import Ints, pack, rows_of, stable_order
from actr_tags.data.posts import Posts
from actr_tags.folksonomy.training_posts import by_appearance
from actr_tags.memory.candidates import Candidates
from actr_tags.models.baselines.topics import SWEEPS, sample
from actr_tags.models.resources.products import Matrix, as_scores, matrix

By: TypeAlias = Literal["resources", "tags", "topics"]
_TOPIC_FLOOR, _BLOCK = 0.01, 256


class Library:
    """Training posts, numbered by first appearance, so that no other post leaves a trace.

    `users` and `resources` map back to the ids of the data set. An extra user, the `newcomer`, has
    no resources, and stands for anyone who has no training post.
    """

    def __init__(self, train: Posts, seed: int) -> None:
        self.posts, self.seed = train, seed
        self.user, self.users = by_appearance(train.user)
        self.resource, self.resources = by_appearance(train.resource)
        self.newcomer, self.size = len(self.users), len(self.resources)

    @cached_property
    def holdings(self) -> Matrix:
        """A matrix of users by resources, with 1 where the user has a post on the resource."""
        return matrix(1, self.user, self.resource, (self.newcomer + 1, self.size)).sign()

    @cached_property
    def tagging(self) -> Matrix:
        """A matrix of posts by tags, with 1 where the post has the tag."""
        tag, tags = by_appearance(self.posts.tag)
        return matrix(1, rows_of(self.posts.sizes), tag, (len(self.posts), len(tags)))

    @cached_property
    def authorship(self) -> Matrix:
        """A matrix of users by posts, with 1 where the user wrote the post."""
        posts = len(self.posts)
        return matrix(1, self.user, np.arange(posts), (self.newcomer + 1, posts))

    @cached_property
    def subjects(self) -> Matrix:
        """A matrix of posts by resources, with 1 where the post is on the resource."""
        posts = len(self.posts)
        return matrix(1, np.arange(posts), self.resource, (posts, self.size))

    @cached_property
    def latest(self) -> Ints:
        """Each user's latest post on each resource, sorted by user and then by time."""
        order = self.posts.time_order()[::-1]
        first = np.unique(pack(self.user[order], self.resource[order]), return_index=True)[1]
        rows = order[np.sort(first)][::-1]
        return rows[stable_order(self.user[rows])]

    def topics(self, number: int) -> Matrix:
        """Return a matrix that marks each resource's ten most probable topics above 1%."""
        posts = self.resource, self.posts.offsets, by_appearance(self.posts.tag)[0]
        chain = sample(*posts, topics=number, sweeps=SWEEPS, seed=self.seed)
        found = chain.last.likeliest(_TOPIC_FLOOR).candidates.part(slice(0, self.size))
        return matrix(1, found.request, found.chunk, (self.size, number))

    def vectors(self, by: By, topics: int = 0) -> tuple[Matrix, Matrix]:
        """Return vectors of users and of resources. By `resources`, the latter hold users."""
        if by == "resources":
            return self.holdings, self.holdings.T.tocsr()
        if by == "tags":
            return self.authorship @ self.tagging, self.subjects.T.tocsr() @ self.tagging
        of_resources = self.topics(topics)
        return self.holdings @ of_resources, of_resources

    def held_by(self, users: Ints) -> Candidates:
        return as_scores(self.holdings[users]).candidates


def blocks(users: Ints) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, len(users), _BLOCK))
