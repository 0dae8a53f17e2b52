"""Recommending the resources of similar users, and resources like one's own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Scores
from actr_tags.memory.parameters import choice, parameter
from actr_tags.models.baselines.topics import MOST_TOPICS, TOPICS
from actr_tags.models.resources.library import By, Library, blocks
from actr_tags.models.resources.model import ResourceModel
from actr_tags.models.resources.products import Matrix, as_scores, largest, matrix, unit


def nearest(vectors: Matrix, rows: Ints, most: int, fill: bool = False) -> Matrix:
    """Return the cosines of each of these rows with the `most` other rows most like it."""
    vectors = unit(vectors)
    itself = matrix(1, np.arange(len(rows)), rows, (len(rows), vectors.shape[0]))
    return largest(vectors[rows], vectors.T.tocsr(), itself, most, fill)


@attrs.frozen(repr=False)
class Collaborative(ResourceModel):
    """score(i) = the sum of the cosines that link the user, or their resources, to resource i.

    Schafer, Frankowski, Herlocker and Sen (2007); item-based, Sarwar et al. (2001).

    Args:
        based: With `"user"`, each of the nearest users adds its cosine to its resources. With
            `"item"`, each of the user's latest resources adds its cosines to its nearest ones.
        by: What vectors hold: who has which `"resources"`, or counts of `"tags"` or `"topics"`.
        neighbours: How many nearest neighbours count, and how many of the user's latest resources.
        topics: How many topics to fit, if vectors hold them.
    """

    based: Literal["user", "item"] = choice("user", "item")
    by: By = choice("resources", "tags", "topics")
    neighbours: int = parameter(20, low=1, whole=True)
    topics: int = parameter(TOPICS, low=1, high=MOST_TOPICS, whole=True)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        of_users, of_resources = library.vectors(self.by, self.topics)
        if self.based == "user":
            left, right = nearest(of_users, users, self.neighbours), library.holdings
        else:
            user, resource = library.user[library.latest], library.resource[library.latest]
            recent = user.searchsorted(user, "right") - np.arange(len(user)) <= self.neighbours
            left = matrix(1, user[recent], resource[recent], library.holdings.shape)[users]
            needed = np.unique(left.indices)
            left, right = left[:, needed], nearest(of_resources, needed, self.neighbours)
        for rows in blocks(users):
            yield as_scores(left[rows] @ right)


@attrs.frozen(repr=False)
class ContentBased(ResourceModel):
    """score(i) = the cosine between the user's counts of `tags`, or of `topics`, and i's."""

    by: Literal["tags", "topics"] = choice("tags", "topics")
    topics: int = parameter(TOPICS, low=1, high=MOST_TOPICS, whole=True)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        of_users, of_resources = map(unit, library.vectors(self.by, self.topics))
        held = library.holdings[users]
        yield as_scores(largest(of_users[users], of_resources.T.tocsr(), held, best))
