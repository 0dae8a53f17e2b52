"""The graph of a folksonomy, and walks on it from many nodes at once."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, Singles, offsets_of, pack
from actr_tags.folksonomy.training_posts import TrainingPosts
from actr_tags.memory.population.compiling import kernel

LANES = 64
"""How many walks share one pass over the edges."""


class Graph:
    """A graph of tags, users and resources, in that order. Each tag assignment links its three.

    A step moves the share `damping` of each node's weight along its edges, by their counts.
    """

    def __init__(self, past: TrainingPosts, damping: float) -> None:
        self.past = past
        self._kinds = np.array([len(past.tags), len(past.users), len(past.resources)])
        _, self._users, self._resources, self._size = offsets_of(self._kinds).tolist()
        sizes = np.diff(past.offsets)
        user = (self._users + past.user).repeat(sizes)
        resource = (self._resources + past.resource).repeat(sizes)
        pairs = [(past.tag, user), (past.tag, resource), (user, resource)]
        edges, counts = np.unique(
            np.concatenate([pack(*ends) for a, b in pairs for ends in ((a, b), (b, a))]),
            return_counts=True,
        )
        self._source = (edges & 0xFFFFFFFF).astype(np.uint32)
        self._offsets = offsets_of(np.bincount(edges >> 32, minlength=self._size))
        degree = np.bincount(self._source, counts, self._size)
        self._shares = (damping * counts / degree[self._source]).astype(np.float32)

    def even(self) -> Floats:
        """Return a weight of 1 for each kind of node, spread evenly."""
        return 1 / self._kinds.repeat(self._kinds)

    def step(self, weight: Floats) -> Floats:
        if not self._size:
            return weight
        return np.add.reduceat(self._shares * weight[self._source], self._offsets[:-1])

    def reach(self, users: Ints, resources: Ints, weight: float, steps: int) -> Floats:
        """Return what a `weight` on each user and resource spreads to each tag within `steps`.

        That is the sum over j of (d * A)^j, by Horner's rule. A user or resource may be -1.
        """
        lanes = np.arange(len(users))
        lane = np.concatenate([lanes[users >= 0], lanes[resources >= 0]])
        node = np.concatenate(
            [self._users + users[users >= 0], self._resources + resources[resources >= 0]]
        )
        now, then = np.zeros((2, self._size, len(users)), np.float32)
        reached = np.zeros(self._size, np.bool_)
        for left in reversed(range(steps)):
            now[node, lane] += weight
            reached[node] = True
            offsets = self._offsets if left else self._offsets[: self._users + 1]
            reached = _pull(offsets, self._source, self._shares, reached, now, then)
            now, then = then, now
        return _transposed(now[: self._users])


@kernel
def _pull(
    offsets: Ints, source: Ints, shares: Singles, reached: Bools, old: Singles, new: Singles
) -> Bools:
    """Set `new` to a sparse matrix times `old`. `reached` and the result mark non-zero rows."""
    lanes, touched = old.shape[1], np.zeros(len(reached), np.bool_)
    for node in range(len(offsets) - 1):
        for lane in range(lanes):
            new[node, lane] = 0
        edge, stop = offsets[node], offsets[node + 1]
        while edge + 4 <= stop:  # four at a time, to spare writes
            a, b, c, d = source[edge], source[edge + 1], source[edge + 2], source[edge + 3]
            if reached[a] or reached[b] or reached[c] or reached[d]:
                touched[node] = True
                p, q, r, s = shares[edge], shares[edge + 1], shares[edge + 2], shares[edge + 3]
                for lane in range(lanes):
                    first = p * old[a, lane] + q * old[b, lane]
                    new[node, lane] += first + (r * old[c, lane] + s * old[d, lane])
            edge += 4
        for rest in range(edge, stop):
            a, p = source[rest], shares[rest]
            if reached[a]:
                touched[node] = True
                for lane in range(lanes):
                    new[node, lane] += p * old[a, lane]
    return touched


def _transposed(table: Singles) -> Floats:
    """Transpose a table in strips that fit the processor's cache."""
    turned = np.empty(table.shape[::-1])
    for start in range(0, len(table), 1024):
        turned[:, start : start + 1024] = table[start : start + 1024].T
    return turned
