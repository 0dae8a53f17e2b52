"""The other memories of a role that resemble the one that a request reads."""

from __future__ import annotations

import weakref

import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.episodes import Episodes
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.holder_counts import HolderCounts
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.lists import counts_below, latest_below
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.population.uses import LoggedUses
from actr_tags.memory.requests import EVERYONE, OWN
from actr_tags.memory.score_arithmetic import shares


class Neighbourhood:
    """The other memories of one role, as seen from each request's own memory in that role.

    The similarity of two memories is the cosine of the square roots of their counts. On the asking
    side, each count is weighted by the squared inverse document frequency of its chunk across the
    role.
    """

    def __init__(self, requests: Batch, role: str, uses: LoggedUses) -> None:
        log = requests.log
        self._role = role
        self._requests: Batch = weakref.proxy(requests)  # A cycle would outlive the block.
        self._index = log.index(role, complete=True)
        self._holder_counts = log.derived(HolderCounts, role)
        held = uses.candidates
        memories = self._holder_counts.memories(requests.horizon)[held.request]
        rarity = np.log((memories + 1.5) / np.maximum(self.holders(held), 1))
        weights = np.sqrt(uses.count) * rarity**2
        self._profile = Scores(held, weights / np.sqrt(held.across(np.add, weights**2)), 0.0)

    @classmethod
    def of(cls, requests: Batch, role: str) -> Neighbourhood:
        return requests.once(
            (cls, role), lambda: cls(requests, role, requests.indexed(role, role == OWN))
        )

    def holders(self, chunks: Candidates) -> Floats:
        """Return how many memories hold each chunk."""
        return self._holder_counts.holders(
            chunks.chunk, self._requests.horizon[chunks.request]
        ).astype(float)

    def most_held(self, best: int) -> Scores:
        """Return the number of holders, for at least the `best` chunks with the most."""
        requests = self._requests
        leaders = self._holder_counts.leaders(requests.horizon, best)
        offsets = np.arange(len(requests) + 1) * len(leaders)
        everywhere = Candidates(offsets, leaders[None].repeat(len(requests), axis=0).ravel())
        counts = self.holders(everywhere)
        return Scores(everywhere.where(counts > 0), counts[counts > 0], 0.0)

    def resemblance(self, episodes: Episodes) -> Floats:
        """Return how similar each episode's owner in this role is to the request's owner."""
        return self._resemblance(Candidates(episodes.offsets, self._owners(episodes.id)))

    def sizes_of(self, episodes: Episodes) -> Floats:
        """Return how many episodes each episode's owner in this role has, at least 1."""
        owners, lists = self._owners(episodes.id), self._index.episodes
        horizon = self._requests.horizon[episodes.request]
        sizes = counts_below(lists.table, lists.items, np.maximum(owners, 0), horizon)
        return np.where(owners == NOBODY, 1.0, sizes)

    def counts_in(self, episodes: Episodes, chunks: Candidates) -> Ints:
        """Count the uses of each of the episodes' `chunks` in the memory of the episode's owner."""
        owners = self._owners(episodes.id).repeat(episodes.size)
        return self._holder_counts.counts(
            owners, chunks.chunk, self._requests.horizon[chunks.request]
        )

    def recall(self, cues: int, sightings: int, neighbours: int, episodes: int) -> Scores:
        """Return each chunk's share of what the most similar other memories hold.

        The request's `cues` most informative chunks are looked up, and their latest `sightings`
        uses vote for `neighbours` other memories. Each neighbour contributes its latest `episodes`,
        weighted by its squared similarity.
        """
        requests, log = self._requests, self._requests.log
        everyone, horizon = log.index(EVERYONE), requests.horizon
        telling, weights, _ = requests.best(self._profile, cues)
        public = requests.bound(EVERYONE)[telling.request]
        entries = everyone.entry_of[telling.chunk]
        bounds, ordinals = latest_below(
            everyone.uses.table, everyone.uses.items, entries, public, sightings
        )
        found = bounds[1:] - bounds[:-1]
        owners = Candidates(bounds[telling.offsets], self._owners(everyone.episodes[0][ordinals]))
        votes = Scores(owners, (weights / np.maximum(found, 1)).repeat(found), 0.0)
        met, votes_for, _ = collect(votes, len(self._index.episodes.table))
        others = met.chunk != requests.owners[self._role][met.request]
        near = requests.best(
            Scores(met.where(others), votes_for[others], 0.0), neighbours
        ).candidates

        lists = self._index.episodes
        bounds, ids = latest_below(
            lists.table, lists.items, near.chunk, horizon[near.request], episodes
        )
        theirs = log.contents(ids).joined(bounds)
        chunks, sizes = theirs.joined(near.offsets), theirs.sizes
        strengths = ((self._resemblance(near) ** 2 + 1e-9) / sizes).repeat(sizes)
        return shares(collect(Scores(chunks, strengths, 0.0), len(log.names)))

    def _owners(self, episodes: Ints) -> Ints:
        return self._requests.log.owners[self._role][episodes]

    def _resemblance(self, others: Candidates) -> Floats:
        return self._holder_counts.overlaps(self._profile, others, self._requests.horizon)
