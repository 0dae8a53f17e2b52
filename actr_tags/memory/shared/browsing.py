"""Looking beyond one's own traces: whole episodes, and the memories that resemble one's own."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, ranges, rows_of
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import shares
from actr_tags.memory.requests import EVERYONE
from actr_tags.memory.shared.batch import Batch
from actr_tags.memory.shared.census import Census
from actr_tags.memory.shared.lists import BEGIN, Lists, counts_below
from actr_tags.memory.shared.log import NOBODY, Log
from actr_tags.memory.shared.selecting import collect, contenders
from actr_tags.memory.shared.uses import LoggedUses


class Episodes:
    """The latest episodes of the memory behind each request's `uses`, end to end."""

    def __init__(self, uses: LoggedUses, latest: int) -> None:
        self.uses, log = uses, uses.log
        self.per_request = np.minimum(uses.bound, latest)
        self.offsets, self.request = offsets_of(self.per_request), rows_of(self.per_request)
        ordinals = ranges(uses.bound - self.per_request, self.per_request)
        self.id = uses.episodes(self.request, ordinals)
        self.ago = (uses.bound[self.request] - ordinals).astype(float)
        self.time, self.size = log.time[self.id], log.offsets[self.id + 1] - log.offsets[self.id]
        self._among_all = offsets_of(uses.bound)[self.request] + ordinals

    def total(self, values: Floats | Bools) -> Floats:
        """For each candidate, the sum of a value over those of these episodes that hold it."""
        by_episode = np.zeros(self.uses.bound.sum())
        by_episode[self._among_all] = values
        return self.uses.sum_by_episode(by_episode)

    def chunks(self) -> Candidates:
        """The chunks of each request's episodes, with repeats."""
        return _contents(self.uses.log, self.id, self.offsets)[0]


class Neighbourhood:
    """The other memories of one role, as seen from each request's own memory in that role.

    Two memories resemble each other by the cosine of their root counts. On the asking side, each
    count is weighted by the squared inverse document frequency of its chunk across the role.
    """

    def __init__(self, requests: Batch, role: str, uses: LoggedUses) -> None:
        log = requests.log
        self._requests, self._role = requests, role
        self._index = log.index(role, complete=True)
        if role not in log.censuses:
            log.censuses[role] = Census(log, role)
        self._census: Census = log.censuses[role]
        held = uses.candidates
        memories = self._census.memories(requests.horizon)[held.request]
        rarity = np.log((memories + 1.5) / np.maximum(self.holders(held), 1))
        weights = np.sqrt(uses.count) * rarity**2
        self._profile = Scores(held, weights / np.sqrt(held.across(np.add, weights**2)), 0.0)

    def holders(self, chunks: Candidates) -> Floats:
        """How many memories hold each chunk."""
        return self._census.holders(chunks.chunk, self._requests.horizon[chunks.request]) * 1.0

    def most_held(self, best: int) -> Scores:
        """The number of holders, for at least the `best` chunks with the most."""
        requests = self._requests
        everyone = requests.log.index(EVERYONE)
        chunks = everyone.chunk_of[: everyone.n_entries]

        def held(horizon: int) -> Ints:
            return self._census.holders(chunks, np.full(len(chunks), horizon, np.int32))

        leaders = chunks[contenders(held, requests.horizon, best)]
        offsets = np.arange(len(requests) + 1) * len(leaders)
        everywhere = Candidates(offsets, np.tile(leaders, len(requests)))
        counts = self.holders(everywhere)
        return Scores(everywhere.where(counts > 0), counts[counts > 0], 0.0)

    def resemblance(self, episodes: Episodes) -> Floats:
        """For each episode: that of its owner in this role to the request's."""
        return self._resemblance(Candidates(episodes.offsets, self._owners(episodes.id)))

    def sizes_of(self, episodes: Episodes) -> Floats:
        """For each episode: how many its owner in this role has, at least 1."""
        owners, lists = self._owners(episodes.id), self._index.episodes
        horizon = self._requests.horizon[episodes.request]
        sizes = counts_below(lists.table, lists.items, np.maximum(owners, 0), horizon)
        return np.where(owners == NOBODY, 1.0, sizes)

    def counts_in(self, episodes: Episodes) -> Ints:
        """For each chunk of each episode: its uses in the memory of that episode's owner."""
        chunks = episodes.chunks()
        owners = self._owners(episodes.id).repeat(episodes.size)
        return self._census.counts(owners, chunks.chunk, self._requests.horizon[chunks.request])

    def recall(self, cues: int, sightings: int, neighbours: int, episodes: int) -> Scores:
        """Each chunk's share of what the most similar other memories hold.

        The request's most telling `cues` lead, through their latest `sightings`, to `neighbours`.
        Each of those gives its latest `episodes`, weighted by its squared resemblance.
        """
        requests, log = self._requests, self._requests.log
        everyone, horizon = log.index(EVERYONE), requests.horizon
        telling, weights, _ = requests.best(self._profile, cues)
        public = requests.bound(EVERYONE)[telling.request]
        ordinals, found = _latest(
            everyone.uses, everyone.entry_of[telling.chunk], public, sightings
        )
        owners = Candidates(
            offsets_of(found)[telling.offsets], self._owners(everyone.episodes[0][ordinals])
        )
        others = owners.chunk != requests.owners[self._role][owners.request]
        votes = (weights / np.maximum(found, 1)).repeat(found)[others]
        met = collect(Scores(owners.where(others), votes, 0.0), len(self._index.episodes.table))
        near = requests.best(met, neighbours).candidates

        ids, counts = _latest(self._index.episodes, near.chunk, horizon[near.request], episodes)
        bounds = offsets_of(counts)
        chunks, offsets = _contents(log, ids, bounds[near.offsets])
        sizes = np.diff(offsets[bounds])
        strengths = ((self._resemblance(near) ** 2 + 1e-9) / sizes).repeat(sizes)
        return shares(collect(Scores(chunks, strengths, 0.0), len(log.names)))

    def _owners(self, episodes: Ints) -> Ints:
        return self._requests.log.owners[self._role][episodes]

    def _resemblance(self, others: Candidates) -> Floats:
        return self._census.overlaps(self._profile, others, self._requests.horizon)


def _latest(lists: Lists, keys: Ints, limits: Ints, most: int) -> tuple[Ints, Ints]:
    """The last items below each limit in each key's list, end to end, and how many each has."""
    known = keys >= 0
    below = counts_below(lists.table, lists.items, keys * known, limits) * known
    counts = np.minimum(below, most)
    return lists.items[ranges(lists.table[keys * known, BEGIN] + below - counts, counts)], counts


def _contents(log: Log, episodes: Ints, groups: Ints) -> tuple[Candidates, Ints]:
    """The chunks of episodes by group, and where each episode's start."""
    starts = log.offsets[episodes]
    sizes = log.offsets[episodes + 1] - starts
    offsets = offsets_of(sizes)
    return Candidates(offsets[groups], log.chunk[ranges(starts, sizes)]), offsets
