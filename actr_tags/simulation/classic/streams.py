"""Classic processes that copy from a stream of assignments: everyone's, or each resource's."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import accumulate

import attrs
import numpy as np

from actr_tags.data.posts import Posts
from actr_tags.memory.parameters import choice, parameter
from actr_tags.simulation.classic.memories import Whose
from actr_tags.simulation.classic.sampling import (
    MAX_WORDS,
    coined,
    distinct,
    pick,
    turns,
    uniform_from,
    zipf_weights,
)
from actr_tags.simulation.taggers import Process


@attrs.frozen(repr=False, kw_only=True)
class Halpin(Process):
    """After Halpin et al.: Yule-Simon, mixed with a taste for tags that single a resource out.

    P(i) = information * V_i / sum V + (1 - information) * (1 - innovation) * n_i / N, and the rest
    goes to a new tag. The information value V_i is taken to be 1 / the resources that i finds.
    Halpin, Robu and Shepherd (2007), Proceedings of WWW, 211-220.
    """

    information: float = parameter(0.2, low=0, high=1)
    innovation: float = parameter(0.1, low=0, high=1)
    of: Whose = choice("everyone", "resource")

    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform = uniform_from(rng)
        streams: dict[int, list[Hashable]] = defaultdict(list)
        finds: dict[Hashable, set[int]] = defaultdict(set)
        reach = _Ranking()

        def draw(stream: list[Hashable]) -> Hashable:
            if finds and uniform() < self.information:
                while True:  # by rejection, against the tag that finds the fewest
                    at = int(uniform() * len(reach.words))
                    if uniform() * reach.count(at) < reach.count(-1):
                        return reach.words[at]
            if stream and uniform() >= self.innovation:
                return stream[int(uniform() * len(stream))]
            return coined()

        resources = schedule.resource.tolist()
        for (whose, size), resource in zip(turns(schedule, self.of), resources, strict=True):
            words = list(distinct(partial(draw, streams[whose]), size))
            streams[whose] += words
            for word in words:
                if resource not in finds[word]:
                    finds[word].add(resource)
                    reach.add(word)
            yield words


@attrs.frozen(repr=False, kw_only=True)
class Epistemic(Process):
    """After Dellschaft and Staab: imitate the top tags, or draw on shared background knowledge.

    Dellschaft and Staab (2008), Proceedings of Hypertext, 71-80.

    Args:
        imitation: The probability of taking one of the `shown` commonest tags among the stream's
            last `history` assignments, in proportion to its count there.
        words, exponent: Otherwise the word of rank r is drawn in proportion to r ** -exponent.
    """

    imitation: float = parameter(0.7, low=0, high=1)
    shown: int = parameter(7, low=1, whole=True)
    history: int = parameter(1000, low=1, whole=True)
    words: int = parameter(100_000, low=1, high=MAX_WORDS, whole=True)
    exponent: float = parameter(1.0, low=0, high=10)
    of: Whose = choice("everyone", "resource")

    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform = uniform_from(rng)
        background = zipf_weights(self.words, self.exponent).cumsum().tolist()
        windows: dict[int, deque[Hashable]] = defaultdict(deque)
        rankings: dict[int, _Ranking] = defaultdict(_Ranking)

        def draw(top: list[Hashable], counts: list[int], post: list[Hashable]) -> Hashable:
            while top and uniform() < self.imitation:
                if (word := top[pick(counts, uniform)]) not in post:
                    return word
                if set(top) <= set(post):
                    break
            return pick(background, uniform)

        for whose, size in turns(schedule, self.of):
            window, ranking = windows[whose], rankings[whose]
            top = ranking.words[: self.shown]
            counts = list(accumulate(map(ranking.count, range(len(top)))))
            post: list[Hashable] = []
            for word in distinct(partial(draw, top, counts, post), size):
                post.append(word)
                window.append(word)
                ranking.add(word)
                if len(window) > self.history:
                    ranking.remove(window.popleft())
            yield post


@attrs.frozen(repr=False, kw_only=True)
class Triggering(Process):
    """After Tria et al.: an urn in which each novelty makes further ones possible.

    The urn starts with a ball for each of `start` colours. A drawn ball is returned with
    `reinforcement` (rho) more, and a colour's first draw adds `novelties` + 1 (nu + 1) unseen ones.
    The vocabulary grows as N ** (nu / rho), or linearly if nu > rho.
    Tria, Loreto, Servedio and Strogatz (2014), Scientific Reports 4, 5890.
    """

    reinforcement: float = parameter(4.0, low=0, high=1e6)
    novelties: int = parameter(3, low=0, high=10**6, whole=True)
    start: int = parameter(10, low=1, high=MAX_WORDS, whole=True)
    of: Whose = choice("everyone", "resource")

    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform = uniform_from(rng)
        streams: dict[int, list[Hashable]] = defaultdict(list)
        drawn: dict[int, set[Hashable]] = defaultdict(set)

        def draw(whose: int) -> Hashable:
            stream, colours = streams[whose], self.start + (self.novelties + 1) * len(drawn[whose])
            if uniform() * (colours + self.reinforcement * len(stream)) < colours:
                return whose, int(uniform() * colours)
            return stream[int(uniform() * len(stream))]

        for whose, size in turns(schedule, self.of):
            for word in distinct(partial(draw, whose), size):
                streams[whose].append(word)
                drawn[whose].add(word)
            yield streams[whose][-size:]


class _Ranking:
    """Words by falling count. A change of count is one swap, with the word at the edge of a tie."""

    def __init__(self) -> None:
        self.words: list[Hashable] = []
        self._negated: list[int] = []
        self._place: dict[Hashable, int] = {}

    def count(self, place: int) -> int:
        return -self._negated[place]

    def add(self, word: Hashable) -> None:
        if word not in self._place:
            self._place[word] = len(self.words)
            self.words.append(word)
            self._negated.append(0)
        self._move(word, bisect_left(self._negated, self._negated[self._place[word]]), 1)

    def remove(self, word: Hashable) -> None:
        self._move(word, bisect_right(self._negated, self._negated[self._place[word]]) - 1, -1)
        if not self._negated[-1]:
            del self._negated[-1], self._place[self.words.pop()]

    def _move(self, word: Hashable, edge: int, change: int) -> None:
        place, other = self._place[word], self.words[edge]
        self.words[place], self.words[edge] = other, word
        self._place[other], self._place[word] = place, edge
        self._negated[edge] -= change
