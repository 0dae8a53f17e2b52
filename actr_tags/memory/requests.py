"""What a term may ask of a memory. A lone `Memory` and a shared log each implement this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, offsets_of, rows_of
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Ranking, Scores

Clock: TypeAlias = Literal["seconds", "events"]
Links: TypeAlias = Literal["episodes", "slots"]
CueSource: TypeAlias = Literal["context", "previous", "session", "chosen"]
Compare: TypeAlias = Callable[[str, Any, Sequence[Any]], Floats]
"""A function that takes a slot, a requested value and other values, and returns similarities."""
Value = TypeVar("Value")

OWN = "own"
"""The memory of the agent who makes the request."""
EVERYONE = "everyone"
"""The memory of everything that anyone did in public."""
FOLLOWEES = "followees"
"""The memory of what the agent's followees did in public."""
TEXT = "text"
"""The memory of the episodes that came with the same text as the request."""
SESSION, SESSION_EPISODES = 3600.0, 50
"""A session is the agent's episodes of the last `SESSION` seconds, up to `SESSION_EPISODES`."""


class Uses(ABC):
    """The uses that each request can see in one memory. Every candidate has at least one.

    A method with `skip` and `take` skips each candidate's oldest `skip` uses, selects the next
    `take`, and returns one flat array with a value per selected use.
    """

    __slots__ = ()
    candidates: Candidates

    @property
    @abstractmethod
    def count(self) -> Ints:
        """Return the number of uses of each candidate."""

    @property
    def mass(self) -> Floats:
        """Return the sum of the `weights` of each candidate's uses."""
        return self.count.astype(float)

    def weights(self, skip: Ints, take: Ints) -> Floats | None:
        """Return how much each use counts, or None if each counts once."""
        return None

    @abstractmethod
    def times(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        """Return when each use happened."""

    @abstractmethod
    def ages(self, clock: Clock, skip: Ints, take: Ints) -> Floats:
        """Return how long before its request each use happened."""

    @abstractmethod
    def places(self, skip: Ints, take: Ints) -> Ints:
        """Return the position of the chunk in each use's episode, from 0."""

    @abstractmethod
    def ids(self, skip: Ints, take: Ints) -> Ints:
        """Return a number for each use that stays the same across requests."""

    @abstractmethod
    def memo(self, key: Hashable) -> Floats:
        """Return a persistent array that `ids` indexes. A value is NaN until it is written."""

    @abstractmethod
    def total(self, clock: Clock, strength: Callable[[Floats], Floats]) -> Floats:
        """For each candidate, sum the weighted `strength` over the ages of its uses."""

    @property
    @abstractmethod
    def request_times(self) -> Floats:
        """Return when each request is made."""

    @property
    @abstractmethod
    def episode_counts(self) -> Ints:
        """Return how many episodes each request sees in this memory."""

    @abstractmethod
    def describe_episodes(self, request: Ints, ordinals: Ints) -> tuple[Ints, Floats, Ints]:
        """Return the id, time and size of episodes, given by request and number."""

    def members(self, latest: Ints) -> tuple[Ints, Ints]:
        """Return the episode and candidate of each use in each request's `latest` episodes."""
        count = self.count
        candidate = rows_of(count)
        request = self.candidates.request[candidate]
        back = self.episode_counts[request] - self.times("events", 0 * count, count).astype(int)
        kept = back <= latest[request]
        return (offsets_of(latest)[1:][request] - back)[kept], candidate[kept]

    def sum_by_episode(self, values: Floats, latest: Ints | None = None) -> Floats:
        """For each candidate, sum a value over the `latest` episodes that hold it."""
        episode, candidate = self.members(self.episode_counts if latest is None else latest)
        return np.bincount(candidate, values[episode], len(self.candidates)).astype(float)


class Memos:
    """Holds the arrays of `Uses.memo`. Only the latest few are kept; others are recomputed."""

    _KEPT = 8

    def __init__(self) -> None:
        self._columns: dict[Hashable, Floats] = {}

    def column(self, key: Hashable, length: int) -> Floats:
        self._columns[key] = grown(self._columns.pop(key, np.zeros(0)), length, fill=np.nan)
        if len(self._columns) > self._KEPT:
            del self._columns[next(iter(self._columns))]
        return self._columns[key]


class Pairs(NamedTuple):
    """Pairs of a cue and a candidate that have occurred together, given by their positions."""

    cue: Ints
    candidate: Ints
    both: Floats
    n_chunk: Floats


class Cues(NamedTuple):
    """The sources of spreading activation in a batch of requests."""

    request: Ints
    id: Ints
    attention: Floats
    """The cue's share of its context."""
    n_cue: Floats
    total: Floats
    id_of: Callable[[Hashable], int]
    """Returns the id of a cue, given its identity, or -1 if it is unknown."""
    pairs: Callable[[Candidates], Iterator[Pairs]]
    """Yields the pairs in portions of bounded size."""


class Requests(ABC):
    """A batch of retrieval requests, each with what it may see of the past."""

    __slots__ = ()
    spell: Callable[[str], str] | None = None
    """Converts a name as a modeller may write it to its stored form, if the two can differ."""
    cache_size = 0
    """How many results to cache, if models that differ a little will score these requests again."""

    def cached(self, key: Any, compute: Callable[[], Value]) -> Value:
        """Return `compute()`, or its cached result from an earlier call with an equal key."""
        return compute()

    @abstractmethod
    def uses(self, of: str, timed: bool) -> Uses:
        """Return the uses in a memory. With `timed`, leave out those after the request."""

    def recent(self, of: str, window: int) -> Uses:
        """Return the uses in the latest episodes of a memory that are no later than the request."""
        raise ModelError("A lone Memory has no window. To bound its cost, use BaseLevel(keep=10).")

    @abstractmethod
    def cues(self, links: Links, source: CueSource = "context") -> Cues:
        """Return the cues of each request, with the counts that link them to chunks."""

    @abstractmethod
    def chosen(self) -> Candidates:
        """Return the chunks that were already chosen in answer to each request."""

    @abstractmethod
    def places(self, wanted: Candidates, among: Candidates) -> Ints:
        """Return the position of each wanted chunk among the same request's others, or -1."""

    def comparisons(self, compare: Compare) -> Iterator[tuple[bool, Floats]]:
        """Yield, for each slot test, whether it is negated and each own candidate's similarity."""
        raise ModelError(
            "Partial matching compares slots, and only a lone Memory's chunks have any."
        )

    @abstractmethod
    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        """Return the union, with `first` in front, and the positions of both sets in it."""

    @abstractmethod
    def transient(self, candidates: Candidates, scale: float) -> Floats:
        """Draw logistic noise for each candidate, afresh for every request."""

    @abstractmethod
    def permanent(self, candidates: Candidates, scale: float) -> Floats:
        """Return logistic noise for each candidate that is the same whenever this agent asks."""

    @abstractmethod
    def name(self, chunk: int) -> Any:
        """Return the chunk that an id stands for."""

    @abstractmethod
    def id_of(self, identity: Hashable) -> int:
        """Return the id of a chunk, or -1."""


class Population(Requests):
    """Requests from many agents, which can be ranked and split into blocks."""

    __slots__ = ()
    context: str
    """The memory whose chunks are the cues."""
    gathered: dict[Any, Any]
    """What was read from the memories, which does not depend on any parameter."""

    def once(self, key: Any, compute: Callable[[], Value]) -> Value:
        """Return `compute()`, which is called once and then kept in `gathered` under this key."""
        if key not in self.gathered:
            self.gathered[key] = compute()
        return self.gathered[key]

    @abstractmethod
    def part(self, rows: slice | Ints) -> Population:
        """Return a subset of the requests, with an empty `gathered`."""

    @abstractmethod
    def best(self, scores: Scores, best: int) -> Scores:
        """Return the best candidates of each request, best first."""

    @property
    @abstractmethod
    def stretch(self) -> float:
        """The factor by which to enlarge blocks when each block costs a walk over the log."""

    @abstractmethod
    def load(self, of: str, keep: int | None) -> Floats:
        """Estimate the numbers that each request gathers, at `keep` uses per chunk (None: all)."""

    @abstractmethod
    def top(self, scores: Scores, best: int, floor: float) -> Ranking:
        """Return the best candidates that reach `floor`. A tie goes to the one met later."""
