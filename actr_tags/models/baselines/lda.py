"""`lda`: the tags of a user's topics, and of a resource's."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.mixtures import log
from actr_tags.memory.parameters import parameter
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.requests import OWN, Population, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.baselines.topics import FLOOR, MOST_TOPICS, SWEEPS, TOPICS, above
from actr_tags.models.baselines.trained_ids import TrainedTopics, topics_of
from actr_tags.models.training import Snapshot, TrainingData


@attrs.frozen(repr=False)
class LDA(Snapshot):
    """P(t|u) + P(t|r), from one topic model of users and another of resources.

    Krestel and Fankhauser (2010), as in Kowald (2017), chapter 6.

    Args:
        topics: The number of topics in each model.
        sweeps: How often the sampler visits each tag assignment.
        floor: The share that a topic must exceed in a document to count.
    """

    topics: int = parameter(TOPICS, low=1, high=MOST_TOPICS, whole=True)
    sweeps: int = parameter(SWEEPS, low=1, whole=True)
    floor: float = parameter(FLOOR, low=0, high=1)

    def train(self, training_data: TrainingData) -> Retrieve:
        user, resource = (
            TopicMixture(role, topics_of(training_data, role, self.topics, self.sweeps), self.floor)
            for role in (OWN, RESOURCE)
        )
        return Retrieve(log(user + resource))


@attrs.frozen(repr=False)
class TopicMixture(Expression):
    """P(t|d) = sum_z P(t|z) P(z|d), where d is the request's user or resource.

    P(t|z) is the tag's unsmoothed share of the topic. An unknown document has no candidates.
    """

    of: str
    trained: TrainedTopics
    floor: float = parameter(FLOOR, low=0, high=1, free=False)

    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        known, topics = self.trained.known, self.trained.chain.mean
        documents = known.rows(self.of, known.batch(requests).owners[self.of])
        asking = np.flatnonzero(documents >= 0)
        shares = np.zeros((len(documents), len(topics.alpha)))
        shares[asking] = topics.shares(documents[asking])
        table = np.zeros((len(documents), len(known.tags)))
        _mix(shares, float(self.floor), tuple(topics.by_topic), topics.sizes, table)
        found, values, _ = above(table, 0.0)
        return Scores(Candidates(found.offsets, known.tags[found.chunk]), values, 0.0)

    def load(self, requests: Population) -> float:
        return (len(self.trained.known.tags) + len(self.trained.chain.mean.alpha)) / 2

    def __str__(self) -> str:
        return f"TopicMixture({self.of!r}, {len(self.trained.chain.mean.alpha)} topics)"


@kernel
def _mix(
    shares: Floats, floor: float, by_topic: tuple[Ints, ...], sizes: Ints, table: Floats
) -> None:
    offsets, tag, count = by_topic
    for row in range(len(shares)):
        for z in range(len(sizes)):
            if shares[row, z] > floor and sizes[z]:
                each = shares[row, z] / sizes[z]
                for i in range(offsets[z], offsets[z + 1]):
                    table[row, tag[i]] += each * count[i]


TABLE = {"lda": ("the tags of the user's and the resource's topics", LDA())}
