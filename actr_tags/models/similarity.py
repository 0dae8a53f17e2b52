"""Terms that compare the user with other users, or the resource with other resources."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.episodes import episodes_in
from actr_tags.memory.expressions import Expression, Pointwise
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.similar_memories import Neighbourhood
from actr_tags.memory.requests import EVERYONE, OWN, Clock, Population, Requests
from actr_tags.memory.terms.decay import PowerLaw

_SEARCHES = {
    RESOURCE: {"cues": 20, "sightings": 40, "neighbours": 50, "episodes": 20},
    OWN: {"cues": 12, "sightings": 25, "neighbours": 16, "episodes": 50},
}
"""How far each search goes. That bounds the cost of a request, whatever the size of the data."""


@attrs.frozen(repr=False)
class Episodic(Expression):
    """The sum of a weight over those of a memory's latest `window` posts that hold the tag.

    The weight is (r + floor) ** power * lag ** -decay * size ** -sharing * n ** -experience, as in
    instance models of memory (Hintzman 1984, MINERVA 2). For the user's own posts, r is how much
    the post's resource resembles the one at hand, and n is that resource's number of posts. For
    the resource's posts, r is how much the author resembles the user, and n is the author's number
    of posts. `size` is the number of tags that share the post.
    """

    of: str = choice(OWN, RESOURCE)
    decay: float = parameter(0.0, low=0, high=20)
    power: float = parameter(0.0, low=0, high=20)
    floor: float = parameter(0.01, low=0, free=False)
    sharing: float = parameter(0.0, low=0, free=False)
    experience: float = parameter(0.0, low=0, free=False)
    clock: Clock = choice("events", "seconds")
    offset: float = parameter(0.0, low=0, free=False)
    window: int = parameter(200, low=1, high=10**9, whole=True)

    stands_alone = False

    @property
    def memories(self) -> frozenset[str]:
        return frozenset([self.of, EVERYONE])

    def scores(self, requests: Requests) -> Scores:
        batch, other = Batch.of(requests), RESOURCE if self.of == OWN else OWN
        posts = episodes_in(batch, self.of, self.window)
        weights = np.ones(len(posts))
        if self.power:
            resemblance = batch.once(
                posts, lambda: Neighbourhood.of(batch, other).resemblance(posts)
            )
            weights = (resemblance + self.floor) ** self.power
        if self.decay:
            ages = posts.ago if self.clock == "events" else posts.seconds
            weights *= PowerLaw(self.decay)(np.maximum(ages + self.offset, 0.05)) * (ages >= 0)
        if self.sharing:
            weights /= posts.size**self.sharing
        if self.experience:
            weights /= Neighbourhood.of(batch, other).sizes_of(posts) ** self.experience
        return Scores(posts.uses.candidates, posts.total(weights), 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(self.of, self.window)


@attrs.frozen(repr=False)
class SimilarMemories(Expression):
    """The tag's share of the latest posts on similar resources, or by similar users.

    `of` is `"resource"` or `"own"`. Each neighbour counts by its squared similarity, which is the
    cosine of the square roots of two memories' counts, with rare tags counting more.
    """

    of: str = attrs.field(default=RESOURCE, validator=attrs.validators.in_(list(_SEARCHES)))

    stands_alone = False

    @property
    def memories(self) -> frozenset[str]:
        return frozenset([self.of, EVERYONE])

    def scores(self, requests: Requests) -> Scores:
        batch = Batch.of(requests)
        return batch.once(
            self, lambda: Neighbourhood.of(batch, self.of).recall(**_SEARCHES[self.of])
        )

    def load(self, requests: Population) -> float:
        search = _SEARCHES[self.of]
        return search["cues"] * search["sightings"] / 8


@attrs.frozen(repr=False)
class Popularity(Pointwise):
    """How many `"uses"`, `"users"` or `"resources"` the tag has had in all.

    With `seconds`, only the uses of the last `seconds` seconds count. Its own candidates are the
    user's tags. In a sum it scores those of the other terms too.
    """

    count: str = choice("uses", "users", "resources")
    seconds: float | None = parameter(None, above=0, free=False)

    stands_alone = False

    def __attrs_post_init__(self) -> None:
        if self.seconds and self.count != "uses":
            raise ModelError(f"Popularity counts {self.count} over all time. Leave out `seconds`.")

    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        batch = Batch.of(requests)
        if self.count != "uses":
            return self._holders(batch).holders(chunks)
        if self.seconds is None:
            return batch.everyones_counts(chunks)
        until_now = batch.once(("uses", chunks), lambda: batch.everyones_counts(chunks, batch.time))
        return until_now - batch.everyones_counts(chunks, batch.time - self.seconds)

    def proposals(self, requests: Requests, best: int) -> Scores:
        if self.count == "uses":
            everyone = requests.uses(EVERYONE, timed=False).candidates
            return Scores(everyone, self.of_chunks(requests, everyone), 0.0)
        return self._holders(Batch.of(requests)).most_held(best)

    def _holders(self, batch: Batch) -> Neighbourhood:
        return Neighbourhood.of(batch, OWN if self.count == "users" else RESOURCE)
