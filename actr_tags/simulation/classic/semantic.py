"""Classic processes in which tags come from a hidden space of meanings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache, partial

import attrs
import numpy as np

from actr_tags.arrays import Ints
from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import choice, parameter
from actr_tags.simulation.classic.memories import Whose
from actr_tags.simulation.classic.sampling import (
    MAX_WORDS,
    distinct,
    pick,
    turns,
    uniform_from,
    zipf_weights,
)
from actr_tags.simulation.taggers import Process


@attrs.frozen(repr=False, kw_only=True)
class SemanticImitation(Process):
    """After Fu et al.: readers take over the topics of a resource's tags, and not their words.

    P(w) = sum_k reading_k * P(w | k), which is a random-utility choice with Gumbel noise. The
    reading is (1 - imitation) * content + imitation * the mean of P(k | tag) over the resource's
    assignments, by Bayes' rule. Fu, Kannampallil and Kang (2009), A Semantic Imitation Model of
    Social Tag Choices.

    Args:
        imitation: The weight of the topics that are inferred from earlier tags.
        topics, words: The words form a ring, on which the topics start at even distances.
        exponent: P(w | k) falls as rank ** -exponent from there. Experts have a higher one.
        aspects: A resource's content is an even mix of this many topics, drawn at random.
    """

    imitation: float = parameter(0.5, low=0, high=1)
    topics: int = parameter(20, low=1, high=1000, whole=True)
    words: int = parameter(20_000, low=1, high=MAX_WORDS, whole=True)
    exponent: float = parameter(1.3, low=0, high=10)
    aspects: int = parameter(3, low=1, high=100, whole=True)

    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform, weights = uniform_from(rng), zipf_weights(self.words, self.exponent)
        ranks = weights.cumsum().tolist()
        starts = np.arange(self.topics) * self.words // self.topics
        contents = rng.integers(self.topics, size=(len(schedule.resources), self.aspects)).tolist()
        seen: dict[int, list[int]] = defaultdict(list)

        @cache
        def topics_of(word: int) -> list[float]:
            return list(weights[(word - starts) % self.words].cumsum().tolist())

        def draw(content: list[int], tags: list[int]) -> int:
            if tags and uniform() < self.imitation:
                topic = pick(topics_of(tags[int(uniform() * len(tags))]), uniform)
            else:
                topic = content[int(uniform() * len(content))]
            return (int(starts[topic]) + pick(ranks, uniform)) % self.words

        for resource, size in turns(schedule, "resource"):
            words = list(distinct(partial(draw, contents[resource], seen[resource]), size))
            seen[resource] += [word for word in words if isinstance(word, int)]
            yield words


@attrs.frozen(repr=False, kw_only=True)
class SemanticWalk(Process):
    """After Cattuto et al.: a post is a random walk from a focus tag, over a graph of meanings.

    It goes on until the post is full. Cattuto, Barrat, Baldassarri, Schehr and Loreto (2009),
    PNAS 106, 10511-10515.

    Args:
        words, degree, rewiring: The parameters of the Watts-Strogatz graph. The degree is even.
        focus: Whether the focus is `"included"` in each post, or `"hidden"` like a search term.
        of: Everyone has the same focus, or each resource has a random one.
    """

    words: int = parameter(50_000, low=3, high=1_000_000, whole=True)
    degree: int = parameter(8, low=2, high=100, whole=True)
    rewiring: float = parameter(0.1, low=0, high=1)
    focus: str = choice("included", "hidden")
    of: Whose = choice("everyone", "resource")

    def __attrs_post_init__(self) -> None:
        if self.degree % 2 or self.degree >= self.words:
            raise ModelError(
                f"SemanticWalk's degree must be even and below its {self.words:,} words, "
                f"but got {self.degree}."
            )

    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform, (offsets, neighbours) = uniform_from(rng), self._graph(rng)
        foci = rng.integers(self.words, size=len(schedule.resources)).tolist()

        def walk(focus: int) -> Iterator[int]:
            node = focus
            while True:
                if node != focus or self.focus == "included":
                    yield node
                first, last = offsets[node], offsets[node + 1]
                node = neighbours.item(first + int(uniform() * (last - first)))

        for whose, size in turns(schedule, self.of):
            yield list(distinct(walk(foci[whose]).__next__, size))

    def _graph(self, rng: np.random.Generator) -> tuple[list[int], Ints]:
        """Build a ring of words, each linked to its nearest. A rewired link ends at any word."""
        from scipy import sparse

        start = np.arange(self.words).repeat(self.degree // 2)
        step = np.tile(np.arange(1, self.degree // 2 + 1), self.words)
        rewired = rng.random(len(step)) < self.rewiring
        step[rewired] = rng.integers(1, self.words, rewired.sum())
        ends = start, (start + step) % self.words
        links = sparse.csr_array((np.ones(len(step), bool), ends), (self.words, self.words))
        links = links + links.T
        return links.indptr.tolist(), links.indices
