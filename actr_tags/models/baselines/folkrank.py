"""Adapted PageRank and FolkRank: weight that spreads from the user and the resource to tags."""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints, pack
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.population import selecting
from actr_tags.memory.population.batch import BLOCK_LOAD
from actr_tags.memory.requests import EVERYONE, Population, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.baselines.graph import LANES, Graph
from actr_tags.models.baselines.trained_ids import TrainedIds
from actr_tags.models.training import Learner, Snapshot, TrainingData


@attrs.frozen(repr=False)
class FolkRank(Snapshot):
    """w <- d * A * w + (1 - d) * p, on the graph of users, resources and tags.

    The preference p gives each kind of node a weight of 1. Half of the users' weight goes to the
    user who asks, and half of the resources' weight to the resource. The rest is spread evenly, as
    is the initial w. Hotho, Jäschke, Schmitz and Stumme (2006), normalised as in Kowald (2017).

    Args:
        damping: d.
        iterations: How many steps.
        differential: Whether to subtract the w of an even preference. If not, it is adapted
            PageRank.
    """

    damping: float = parameter(0.7, above=0, high=1)
    iterations: int = parameter(10, low=1, high=1000, whole=True)
    differential: bool = choice(True, False)
    retrain_after: float = parameter(0.02, low=0.001, free=False)  # its training is quick

    def train(self, training_data: TrainingData) -> Retrieve:
        graph = Graph(training_data.posts(), self.damping)
        tags, even = graph.past.tags, graph.even()
        preference = even / 2
        preference[: len(tags)] *= 2
        # w is linear in p and in its start, so what no request changes is computed once.
        weight, preference = (
            (0 * even, preference - even) if self.differential else (even, preference)
        )
        for _ in range(self.iterations):
            weight = graph.step(weight) + (1 - self.damping) * preference
        known = TrainedIds.of(graph.past, training_data.log)
        return Retrieve(Spread(Trained(self, graph, weight[: len(tags)], known)))


@attrs.frozen(eq=False)
class Trained:
    model: FolkRank
    graph: Graph
    background: Floats
    """Each tag's weight for an unknown user on a cold resource."""
    known: TrainedIds


@attrs.frozen(repr=False)
class Spread(Expression):
    """A trained `FolkRank`. It scores every tag of its graph, or only the `best`."""

    trained: Trained
    best: int | None = None

    memories = frozenset([EVERYONE, RESOURCE])
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        users, resources = self.trained.known.askers(requests)
        tags = self.trained.graph.past.tags.astype(np.int32)
        _, first, same = np.unique(
            pack(users + 1, resources + 1), return_index=True, return_inverse=True
        )
        width = min(self.best or len(tags), len(tags))
        chunk, values = np.empty((len(first), width), np.int32), np.empty((len(first), width))
        for start in range(0, len(first) if width else 0, LANES):
            rows = slice(start, start + LANES)
            weights = self._gains(users[first[rows]], resources[first[rows]])
            weights += self.trained.background
            if self.best is None:
                chunk[rows], values[rows] = tags, weights
            else:
                ranking = selecting.top(
                    _rows(np.tile(tags, (len(weights), 1)), weights), width, -np.inf
                )
                chunk[rows], values[rows] = ranking.chunk[:, ::-1], ranking.activation[:, ::-1]
        return _rows(chunk[same], values[same])

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        user, resource = self.trained.known.askers(request)
        gains = self._gains(np.append(user, -1), np.append(-1, resource))
        return {
            "from_user": gains[0],
            "from_resource": gains[1],
            "background": self.trained.background,
        }

    def for_best(self, best: int) -> Expression:
        return attrs.evolve(self, best=best)

    def load(self, requests: Population) -> float:
        return max(self.best or len(self.trained.background), BLOCK_LOAD / (16 * LANES) - 1)

    def __str__(self) -> str:
        return f"{self.trained.model} on {len(self.trained.graph.past.time):,} posts"

    def _gains(self, users: Ints, resources: Ints) -> Floats:
        model = self.trained.model
        share = (1 - model.damping) / 2
        return self.trained.graph.reach(users, resources, share, model.iterations - 1)


def _rows(chunk: Ints, values: Floats) -> Scores:
    offsets = np.arange(len(chunk) + 1) * chunk.shape[1]
    return Scores(Candidates(offsets, chunk.ravel()), values.ravel(), 0.0)


TABLE: dict[str, tuple[str, Learner]] = {
    "apr": ("PageRank that prefers the user and the resource", FolkRank(differential=False)),
    "folkrank": ("apr, less each tag's PageRank without that preference", FolkRank()),
}
