"""Collaborative filtering: the tags of similar users, or of similar resources."""

from __future__ import annotations

from typing import Literal

import attrs

from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.mixtures import log
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.requests import EVERYONE, OWN, Population, Requests
from actr_tags.models.baselines.vocabularies import Vocabularies


@attrs.frozen(repr=False)
class Neighbours(Expression):
    """Scores a tag by summing the similarities of the nearest neighbours whose post has it.

    Marinho and Schmidt-Thieme (2008), as in Kowald (2017). It needs no training.

    Args:
        of: With `"resource"`, the resource's posts compete by their authors' similarity to the
            user; on a cold resource, every user's latest post competes, this user's too. With
            `"own"`, the user's posts compete by the similarity of their resources to this one.
        neighbours: How many posts count.
        similarity: `"jaccard"` of two sets of tags, or `"cosine"` of their counts.
    """

    of: str = attrs.field(default=RESOURCE, validator=attrs.validators.in_((RESOURCE, OWN)))
    neighbours: int = parameter(20, low=1, whole=True)
    similarity: Literal["jaccard", "cosine"] = choice("jaccard", "cosine")

    memories = frozenset([EVERYONE, RESOURCE])
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        batch = Batch.of(requests)
        compared = OWN if self.of == RESOURCE else RESOURCE
        vocabularies = batch.log.derived(Vocabularies, compared, self.similarity == "cosine")
        offsets, posts, similarities = vocabularies.nearest(batch, self.of, self.neighbours)
        tags = batch.log.contents(posts)
        votes = Scores(tags.joined(offsets), similarities.repeat(tags.sizes), 0.0)
        return collect(votes, len(batch.log.names))

    def load(self, requests: Population) -> float:
        return self.neighbours  # large blocks, since an asker's requests in one share their work


TABLE: dict[str, tuple[str, Expression]] = {
    "cf": ("what similar users gave the resource", log(Neighbours(RESOURCE))),
    "cf_r": ("what the user gave similar resources", log(Neighbours(OWN))),
}
