"""The past episodes of a memory, as a term sees them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, ranges, rows_of
from actr_tags.memory.requests import OWN, Population, Requests, Uses


class Episodes:
    """The episodes (in tagging, the posts) that each request remembers, as flat arrays.

    Episodes are grouped by request, oldest first. `total` turns a value per episode into a value
    per candidate, and `of_tags` does the reverse, so together they tell which chunks shared an
    episode.
    """

    def __init__(self, uses: Uses, latest: int | None = None) -> None:
        self.uses, counts = uses, uses.episode_counts
        self.per_request = counts if latest is None else np.minimum(counts, latest)
        self.offsets, self.request = offsets_of(self.per_request), rows_of(self.per_request)
        ordinals = ranges(counts - self.per_request, self.per_request)
        self.ago: Floats = (counts[self.request] - ordinals).astype(float)
        """Per episode: 1 for the latest, 2 for the one before, and so on."""
        self.id, self.time, self.size = uses.describe_episodes(self.request, ordinals)

    def __len__(self) -> int:
        return len(self.request)

    @cached_property
    def seconds(self) -> Floats:
        """Per episode: how many seconds before the request it happened."""
        return self.uses.request_times[self.request] - self.time

    def total(self, values: Floats | Bools) -> Floats:
        """Per candidate: the sum of a value over the episodes that hold it."""
        return self.uses.sum_by_episode(self._checked(values), self.per_request)

    def of_tags(self, values: Floats | Bools) -> Floats:
        """Per episode: the sum of a value over the candidates that it holds."""
        if np.shape(values) != (size := len(self.uses.candidates),):
            raise ValueError(
                f"expected a value for each of {size} candidates, not {np.shape(values)}"
            )
        episode, candidate = self._members
        return np.bincount(episode, values[candidate], len(self)).astype(float)

    def mean(self, values: Floats | Bools) -> Floats:
        """Per candidate: the mean of a value over all the episodes of its request."""
        sums = np.bincount(self.request, self._checked(values), len(self.per_request))
        return (sums / np.maximum(self.per_request, 1)).repeat(self.uses.candidates.sizes)

    def latest(self, values: Floats | Bools) -> Floats:
        """Per candidate: the value of the latest episode of its request."""
        return self._checked(values)[self.offsets[1:].repeat(self.uses.candidates.sizes) - 1]

    def carry(self, step: Callable[..., Floats], *inputs: Floats, start: float = 0.0) -> Floats:
        """Per episode: the value, after that episode, of a state that the agent carries along.

        `step(state, *inputs)` gets the state before an episode and that episode's inputs, and
        returns the next state. It is called for many requests at once.
        """
        columns, states = [self._checked(x) for x in inputs], np.empty(len(self))
        order = np.argsort(-self.per_request, kind="stable")
        first, longest = self.offsets[:-1][order], int(self.per_request.max(initial=0))
        living = np.searchsorted(-self.per_request[order], -np.arange(longest))
        state = np.full(len(order), start)
        for number, count in enumerate(living.tolist()):
            at = first[:count] + number
            state = states[at] = step(state[:count], *[column[at] for column in columns])
        return states

    @cached_property
    def _members(self) -> tuple[Ints, Ints]:
        return self.uses.members(self.per_request)

    def _checked(self, values: Floats | Bools) -> Floats:
        if np.shape(values) != (len(self),):
            raise ValueError(
                f"expected a value for each of {len(self)} posts, not {np.shape(values)}"
            )
        return np.ascontiguousarray(values, float)


def episodes_in(requests: Requests, of: str, latest: int) -> Episodes:
    """Return a memory's latest episodes. The agent's own stop at the time of the request."""
    uses = requests.uses(of, timed=of == OWN)
    if not isinstance(requests, Population):
        return Episodes(uses, latest)
    return requests.once(("episodes", uses, latest), lambda: Episodes(uses, latest))
