"""A batch of requests to a shared log."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, offsets_of, ranges
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Ranking, Scores
from actr_tags.memory.population import feeds, selecting
from actr_tags.memory.population.cooccurrence import count_pairs
from actr_tags.memory.population.episode_uses import EpisodeUses
from actr_tags.memory.population.index import Index
from actr_tags.memory.population.lists import (
    BEGIN,
    SIZE,
    Lists,
    counts_below,
    counts_by_row,
    latest_below,
)
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.random_keys import RandomKeys
from actr_tags.memory.population.uses import LoggedUses, entries_below
from actr_tags.memory.requests import (
    EVERYONE,
    FOLLOWEES,
    OWN,
    SESSION,
    SESSION_EPISODES,
    TEXT,
    Cues,
    CueSource,
    Links,
    Population,
    Requests,
    Uses,
    Value,
)

BLOCK_LOAD = 1 << 18


class Batch(Population):
    """Requests that each see the first `horizon` episodes of the log, and nothing after them.

    Args:
        log: The episodes.
        time: When each request is made.
        horizon: How many episodes each may see.
        owners: For each role, whose memory each request reads.
        random_keys: Where the noise of each request comes from.
    """

    def __init__(
        self,
        log: EpisodeLog,
        time: Floats,
        horizon: Ints,
        owners: Mapping[str, Ints],
        random_keys: RandomKeys,
    ) -> None:
        self.log, self.time, self.horizon, self.owners = log, time, horizon, owners
        self.context, self.spell = log.context, log.spell
        self._random_keys = random_keys
        self.gathered = {}
        self.already_chosen: Candidates | None = None
        """The chunks that were already chosen, for a single request that is asked live."""
        self.context_name: str | None = None
        """The name of a live request's context, which may not be in the log yet."""
        self._cache: list[tuple[Any, Any]] = []

    @classmethod
    def of(cls, requests: Requests) -> Batch:
        """Return the requests as a `Batch`, for a term that reads other agents' memories."""
        if not isinstance(requests, Batch):
            raise ModelError(
                "This model reads what others did, but a lone Memory has only its own past. "
                "Use it in a replay, in at.evaluate, or in at.Recommender."
            )
        return requests

    def __len__(self) -> int:
        return len(self.time)

    @property
    def stretch(self) -> float:
        return max(1.0, 1.5 * self.log.offsets[self.horizon.max(initial=0)] / BLOCK_LOAD)

    def blocks(self, load: Floats | float) -> Iterator[slice]:
        """Split the requests into consecutive slices, each with a bounded total load."""
        block = (np.ones(len(self)) + load).cumsum() // BLOCK_LOAD
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(block)) + 1).tolist(), len(self)]):
            yield slice(start, stop)

    def cached(self, key: Any, compute: Callable[[], Value]) -> Value:
        if not self.cache_size:
            return compute()
        known = self._cache
        found = next((at for at, (other, _) in enumerate(known) if _same(other, key)), None)
        known.append((key, compute()) if found is None else known.pop(found))
        del known[: -self.cache_size]
        return known[-1][1]

    def release(self) -> None:
        self.gathered.clear()
        self._cache.clear()

    def part(self, rows: slice | Ints) -> Batch:
        owners = {role: owner[rows] for role, owner in self.owners.items()}
        return Batch(
            self.log, self.time[rows], self.horizon[rows], owners, self._random_keys.part(rows)
        )

    def load(self, of: str, keep: int | None) -> Floats:
        """Estimate each load from the visible past alone, so later posts move no block of a fit."""
        if of == TEXT:  # its words
            texts = self.log.texts
            return texts.sizes(self.owners[TEXT]).astype(float) if texts else np.zeros(len(self))
        index, owner = self._memory(of)
        uses = self.bound(of) * (self.log.offsets[self.horizon] / np.maximum(self.horizon, 1))
        if of == FOLLOWEES:
            return 2 * uses
        entries = index.entries.table[owner, SIZE]
        if self.log.rank is None:
            lists = index.entries.table, index.entries.items, index.uses.table, index.uses.items
            entries = entries_below(lists, owner, self.bound(of))
        return entries + (uses if keep is None else np.minimum(uses, entries * keep)) / 2

    def uses(self, of: str, timed: bool) -> Uses:
        return self.recent(of, None) if of == FOLLOWEES else self.indexed(of, timed)

    def recent(self, of: str, window: int | None, strict: bool = False) -> EpisodeUses:
        """Return the latest episodes' uses. With `strict`, or for followees, stop at `earlier`."""
        if (key := (of, "recent", window, strict)) not in self.gathered:
            index, owner = self._memory(of)
            lists = index.episodes.table, index.episodes.items
            bound = self.bound(of, timed=True)
            if strict and of != FOLLOWEES:
                bound = counts_below(*lists, owner, self.earlier)
            sizes = np.minimum(bound, window) if window else bound
            if of == FOLLOWEES:
                feed = feeds.merge(*self._following(), sizes)
            else:
                latest = ranges(lists[0][owner, BEGIN] + bound - sizes, sizes)
                feed = feeds.Feed(offsets_of(sizes), lists[1][latest], None)
            self.gathered[key] = EpisodeUses(self.log, self.time, feed)
        return self.gathered[key]

    @cached_property
    def earlier(self) -> Ints:
        """The horizon, cut to strictly earlier episodes if the log holds a request's future."""
        if self.log.rank is None:
            return self.horizon
        return np.minimum(self.horizon, self.log.before(self.time))

    def since_anyone(self, chunks: Candidates) -> Floats:
        """Return the seconds since anyone last used each chunk within `earlier`, or else 0."""
        index, request = self.log.index(EVERYONE), chunks.request
        public, ages = index.episodes[0], np.zeros(len(chunks))
        limits = public.searchsorted(self.earlier).astype(np.int32)[request]
        lists = index.uses.table, index.uses.items
        bounds, latest = latest_below(*lists, index.entry_of[chunks.chunk], limits, 1)
        used = np.diff(bounds) > 0
        ages[used] = self.time[request[used]] - self.log.time[public[latest]]
        return ages

    def indexed(
        self, of: str, timed: bool, shortlists: Lists | None = None, key: Ints | None = None
    ) -> LoggedUses:
        """Return the uses in a one-owner memory. The first call may limit them to `shortlists`."""
        bound = self.bound(of, timed)
        gathered = self.gathered.setdefault(of, [])
        for uses in gathered:
            if uses.bound is bound or (uses.bound == bound).all():
                return uses
        index, owner = self._memory(of)
        gathered.append(LoggedUses(self.log, index, self.time, owner, bound, shortlists, key))
        return gathered[-1]

    def everyones_counts(self, chunks: Candidates, until: Floats | None = None) -> Floats:
        """Count the public uses of each chunk, up to the time `until` of its request."""
        index, bound = (
            self.log.index(EVERYONE),
            self.bound(EVERYONE) if until is None else self._bound(EVERYONE, until),
        )
        lists = index.uses.table, index.uses.items, grown(index.entry_of, len(self.log.names), -1)
        return counts_by_row(*lists, chunks.offsets, chunks.chunk, bound)

    def names_of(self, role: str) -> list[Any]:
        """Return each request's context name if `role` is the context, or else its agent's name."""
        if role != self.context:
            return [self._random_keys.names[id] for id in self._random_keys.agent.tolist()]
        if self.context_name is not None:
            return [self.context_name]
        names = self.log.context_names
        names = list(names) if isinstance(names, dict) else names
        return [names[id] if 0 <= id < len(names) else None for id in self.owners[role].tolist()]

    def chosen(self) -> Candidates:
        nothing = Candidates(np.zeros(len(self) + 1, np.int64), np.zeros(0, np.int32))
        return self.already_chosen or nothing

    def cue_counts(self, source: CueSource) -> tuple[Candidates, Floats]:
        """Return the cues of each request, and how often each occurs in their source."""
        if source == "chosen":
            return self.chosen(), np.ones(len(self.chosen()))
        if source == "context":
            uses: Uses = self.uses(self.context, timed=False)
            return uses.candidates, uses.count.astype(float)
        uses = self.recent(OWN, 1 if source == "previous" else SESSION_EPISODES)
        counts = uses.sum_by_episode((uses.episode_ages("seconds") < SESSION).astype(float))
        counts = uses.count.astype(float) if source == "previous" else counts
        return uses.candidates.where(counts > 0), counts[counts > 0]

    def cues(self, links: Links, source: CueSource = "context") -> Cues:
        """Return the cues. An episode's chunks are also its slots, so `links` changes nothing."""
        cues, counts = self.cue_counts(source)
        bound = self.bound(EVERYONE)
        return Cues(
            request=cues.request,
            id=cues.chunk,
            id_of=self.id_of,
            attention=counts / cues.across(np.add, counts),
            n_cue=self.everyones_counts(cues),
            total=bound[cues.request].astype(float),
            pairs=partial(count_pairs, self.log, bound, cues),
        )

    def unite(self, first: Candidates, second: Candidates) -> tuple[Candidates, Ints, Ints]:
        if not self.cache_size:
            return selecting.unite(first, second, len(self.log.names))
        unions = self.gathered.setdefault("unions", {})
        if (first, second) not in unions:
            if len(unions) > self.cache_size:
                unions.clear()
            unions[first, second] = selecting.unite(first, second, len(self.log.names))
        return unions[first, second]

    def align(self, wanted: Candidates, among: Candidates) -> Ints:
        """Return the position of each wanted chunk among the same request's others, or -1."""
        return selecting.align(wanted, among, len(self.log.names))

    def places(self, wanted: Candidates, among: Candidates) -> Ints:
        """Return the result of `align`, cached for as long as `among` exists."""
        known: Any = self.once(("places", wanted), WeakKeyDictionary)
        if (places := known.get(among)) is None:
            places = known[among] = self.align(wanted, among)
        return places

    def best(self, scores: Scores, best: int) -> Scores:
        return selecting.best_of(scores, best)

    def top(self, scores: Scores, best: int, floor: float) -> Ranking:
        return selecting.top(scores, best, floor)

    def transient(self, candidates: Candidates, scale: float) -> Floats:
        return scale * self._random_keys.transient(candidates)

    def permanent(self, candidates: Candidates, scale: float) -> Floats:
        return scale * self._random_keys.permanent(candidates, self.log.names)

    def id_of(self, identity: Hashable) -> int:
        id = self.log.id_of(identity)
        return (
            self.log.id_of(self.log.spell(identity)) if id < 0 and isinstance(identity, str) else id
        )

    def name(self, chunk: int) -> Hashable:
        return self.log.names[chunk]

    def _memory(self, of: str) -> tuple[Index, Ints]:
        if (of, "index") not in self.gathered:
            self.gathered[of, "index"] = self.log.index(of)
            self.gathered[of, "index"].allow(self.owners[of])
        return self.gathered[of, "index"], self.owners[of]

    def bound(self, of: str, timed: bool = False) -> Ints:
        """Return how many of its owner's episodes each request sees."""
        if (of, timed) not in self.gathered:
            self.gathered[of, timed] = self._bound(of, self.time if timed else None)
        return self.gathered[of, timed]

    def _bound(self, of: str, until: Floats | None) -> Ints:
        if of == FOLLOWEES:
            return feeds.feed_sizes(*self._following())
        index, owner = self._memory(of)
        horizon = self.horizon
        if until is not None:
            horizon = np.minimum(horizon, self.log.before(until, inclusive=True))
        return counts_below(index.episodes.table, index.episodes.items, owner, horizon)

    def _following(self) -> tuple[feeds.FollowLinks, Lists, Ints, Ints]:
        """Return the links, each author's episodes, and each request's follower and horizon."""
        index, follower = self._memory(FOLLOWEES)
        assert self.log.links
        index.episodes.allow(len(self.log.links.offsets))
        return self.log.links, index.episodes, follower, self.earlier


def _same(first: Any, second: Any) -> bool:
    """Test for equality without failing on a user's term that has an array among its fields."""
    try:
        return first is second or bool(first == second)
    except ValueError:
        return False
