"""What a term may ask of a memory. A lone `Memory` and a shared log each implement this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates, Ranking, Scores

Clock: TypeAlias = Literal["seconds", "events"]
Links: TypeAlias = Literal["episodes", "slots"]

OWN = "own"
"""The memory of whoever asks."""
EVERYONE = "everyone"
"""The memory of all that anyone did in public."""


class Uses(ABC):
    """The visible uses of the chunks in one memory, for each request. Each has at least one."""

    __slots__ = ()
    candidates: Candidates

    @property
    @abstractmethod
    def count(self) -> Ints:
        """The number of uses of each candidate."""

    @abstractmethod
    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        """The ages of `take` uses of each candidate after its oldest `skip`, end to end."""

    @abstractmethod
    def places(self, skip: Ints, take: Ints) -> Ints:
        """For the same uses, the position of the chunk in its episode, from 0."""

    @abstractmethod
    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        """For each candidate, the sum of `strength` over the ages of its uses."""


class Pairs(NamedTuple):
    """Cues and candidates that have occurred together, as positions in each."""

    cue: Ints
    candidate: Ints
    both: Floats
    n_chunk: Floats


class Cues(NamedTuple):
    """The sources of spreading activation in a batch of requests."""

    request: Ints
    attention: Floats
    """The cue's share of its context."""
    n_cue: Floats
    total: Floats
    pairs: Callable[[Candidates], Iterator[Pairs]]
    """Yields the pairs in portions of bounded size."""


class Requests(ABC):
    """A batch of retrieval requests, each with what it may see of the past."""

    __slots__ = ()

    @abstractmethod
    def uses(self, of: str, timed: bool) -> Uses:
        """The uses in a memory. With `timed`, only those that are no later than the request."""

    def most_used(self, best: int) -> Uses:
        """Everyone's uses of at least the `best` most used chunks."""
        return self.uses(EVERYONE, timed=False)

    @abstractmethod
    def cues(self, links: Links) -> Cues:
        """The context of each request, with the counts that link it to chunks."""

    @abstractmethod
    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        """The union, in which `first` leads, and the positions of both sets in it."""

    @abstractmethod
    def logistic(self, candidates: Candidates) -> Floats:
        """A fresh standard logistic draw for each candidate."""

    @abstractmethod
    def name(self, chunk: int) -> Hashable:
        """The chunk that an id stands for."""


class Population(Requests):
    """Requests from many agents, which can be ranked and split into blocks."""

    __slots__ = ()
    context: str
    """The memory whose chunks are the cues."""

    @abstractmethod
    def load(self, of: str, timed: bool) -> Floats:
        """Roughly how many numbers `uses` would gather for each request."""

    @abstractmethod
    def top(self, scores: Scores, best: int, floor: float) -> Ranking:
        """The best candidates that reach `floor`. A tie goes to the one met later."""
