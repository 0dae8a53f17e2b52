"""SUSTAIN: each user learns categories of resources, and which topics to attend to."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.parameters import parameter
from actr_tags.memory.population.compiling import kernel
from actr_tags.models.baselines.topics import MOST_TOPICS, TOPICS
from actr_tags.models.resources.collaborative import nearest
from actr_tags.models.resources.library import Library
from actr_tags.models.resources.model import ResourceModel
from actr_tags.models.resources.products import Matrix


@attrs.frozen(repr=False)
class Sustain(ResourceModel):
    """score(x) = (1 - w) * H_max * (H_max / sum(H))^beta + w * CF(x), for binary topics x.

    A cluster c answers with H = sum(lambda^rho * exp(-lambda * |x - c|)) / sum(lambda^rho), where
    lambda is the user's attention to each topic. Both are learnt from the user's resources in time
    order. Love, Medin and Gureckis (2004), as adapted by Seitlinger et al. (2015).

    Args:
        cf_weight: w.
        focus: rho.
        competition: beta.
        learning_rate: eta.
        threshold: A resource that scores no more than this founds a cluster.
        candidates: How many of CF's best resources to rank, or None for all resources.
    """

    cf_weight: float = parameter(0.0, low=0, high=1)
    focus: float = parameter(2.845, low=0, high=50)
    competition: float = parameter(6.396, low=0)
    learning_rate: float = parameter(0.0936, low=0, high=1)
    threshold: float = parameter(0.5, low=0, high=1)
    topics: int = parameter(TOPICS, low=1, high=MOST_TOPICS, whole=True)
    neighbours: int = parameter(20, low=1, whole=True)
    candidates: int | None = parameter(None, low=1, whole=True)

    def scores(
        self, library: Library, users: Ints, now: Floats, best: int, seed: int
    ) -> Iterator[Scores]:
        topics = library.topics(self.topics)
        near = nearest(library.holdings, users, self.neighbours)
        owner, resource = library.user[library.latest], library.resource[library.latest]
        bounds, everything = owner.searchsorted([users, users + 1]), np.arange(library.size)
        for row, (start, stop) in enumerate(bounds.T.tolist()):
            own, votes = resource[start:stop], near[[row]] @ library.holdings
            if not len(own):
                yield _one(own, np.zeros(0))
            elif self.candidates is None:
                values = (1 - self.cf_weight) * self._outputs(topics[own], topics)
                values[votes.indices] += self.cf_weight * votes.data
                values[own] = -np.inf
                # The best of a sample set a bar that few others reach.
                sample = np.sort(values[:: max(library.size // (200 * best), 1)])
                kept = everything[values >= sample[-min(best, len(sample))]]
                yield _one(kept, values[kept])
            else:
                new = np.flatnonzero(~np.isin(votes.indices, own))
                new = new[np.lexsort((votes.indices[new], votes.data[new]))[-self.candidates :]]
                new = new[votes.indices[new].argsort()]
                kept = votes.indices[new]
                values = (1 - self.cf_weight) * self._outputs(topics[own], topics[kept])
                yield _one(kept, values + self.cf_weight * votes.data[new])

    def _outputs(self, studied: Matrix, tested: Matrix) -> Floats:
        rates = self.focus, self.competition, self.learning_rate, self.threshold
        offsets, topic = studied.indptr.astype(np.int64), studied.indices.astype(np.int32)
        clusters, attention = _learn(offsets, topic, self.topics, tuple(map(float, rates)))
        weights = attention**self.focus / (attention**self.focus).sum()
        absent, present = (weights * np.exp(-attention * mu) for mu in (clusters, 1 - clusters))
        peak = total = tested @ (present[0] - absent[0]) + absent[0].sum()
        for gains, base in zip(present[1:] - absent[1:], absent[1:].sum(axis=1), strict=True):
            answer = tested @ gains + base
            peak, total = np.maximum(peak, answer), total + answer
        if len(clusters) == 1:
            return peak
        return peak * (peak / np.maximum(total, 1e-300)).clip(0, 1) ** self.competition


def _one(resources: Ints, values: Floats) -> Scores:
    return Scores(Candidates(np.array([0, len(values)]), resources.astype(np.int32)), values, 0.0)


@kernel
def _learn(
    offsets: Ints, topic: Ints, topics: int, rates: tuple[float, ...]
) -> tuple[Floats, Floats]:
    """The clusters and the attention after some resources, given as lists of their topics."""
    focus, competition, eta, threshold = rates
    clusters, attention, n = np.zeros((1, topics)), np.ones(topics), 1
    clusters[0][topic[: offsets[1]]] = 1
    for item in range(1, len(offsets) - 1):
        x = np.zeros(topics)
        x[topic[offsets[item] : offsets[item + 1]]] = 1
        weights = attention**focus
        winner, peak, total = 0, 0.0, 0.0
        for cluster in range(n):
            answer = 0.0
            for j in range(topics):
                mu = abs(x[j] - clusters[cluster, j])
                answer += weights[j] * np.exp(-attention[j] * mu) if mu else weights[j]
            total += answer
            if answer > peak:
                winner, peak = cluster, answer
        for j in range(topics):
            scaled = attention[j] * abs(x[j] - clusters[winner, j])
            attention[j] += eta * np.exp(-scaled) * (1 - scaled) if scaled else eta
        if peak / weights.sum() * (peak / max(total, 1e-300)) ** competition <= threshold:
            if n == len(clusters):
                clusters = np.concatenate((clusters, clusters))
            winner, n = n, n + 1
            for j in range(topics):
                clusters[winner, j] = x[j]
        for j in range(topics):
            clusters[winner, j] += eta * (x[j] - clusters[winner, j])
    return clusters[:n], attention
