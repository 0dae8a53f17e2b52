"""The 3L family: retrieval from episodic memory, cued by what a resource is about.

Each of a user's posts is an episode with two layers, its resource's topics and its tags. The topics
of the resource at hand activate similar episodes, and their tags come back as an echo, as in
MINERVA 2 (Hintzman 1984). Seitlinger et al. (2013); with forgetting, Kowald et al. (2015).
"""

from __future__ import annotations

from typing import Literal, TypeAlias

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Scores
from actr_tags.memory.episodes import Episodes
from actr_tags.memory.expressions import Expression
from actr_tags.memory.mixtures import Mix, log, share, softmax
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.requests import OWN, Population, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.counts import Frequency
from actr_tags.models.baselines.topics import MOST, MOST_TOPICS, SWEEPS, TOPICS
from actr_tags.models.baselines.trained_ids import TrainedTopics, topics_of
from actr_tags.models.thesis import BLL_AC
from actr_tags.models.training import Learner, TrainingData

Level: TypeAlias = Literal["tag", "topic"]


@attrs.frozen(repr=False)
class Echo(Expression):
    """sum_i A_i over the user's posts i that hold the tag, where A_i = cosine(i, cue) ** power.

    The cosine is between the sets of leading topics of the post's resource and of the request's.
    With a `decay` d, what was last used a lag ago has the strength g = ln(1 + (lag + 1) ** -d).
    At the `level` of tags, the sum is multiplied by the tag's g. At that of topics, each A_i is
    multiplied by the sum of g over the post's topics. A tag with no echo is no candidate.
    """

    trained: TrainedTopics
    power: float = parameter(3.0, above=0, high=100)
    decay: float | None = parameter(None, low=0, high=20)
    level: Level = choice("tag", "topic")

    stands_alone = False
    memories = frozenset([OWN, RESOURCE])

    def scores(self, requests: Requests) -> Scores:
        known, features = self.trained.known, self.trained.features
        batch, topics = known.batch(requests), len(self.trained.chain.last.alpha)
        uses = batch.indexed(OWN, timed=True)
        posts = Episodes(uses)
        cues = known.rows(RESOURCE, batch.owners[RESOURCE])
        traces = known.rows(RESOURCE, batch.log.owners[RESOURCE][posts.id])
        shared, sizes = _overlaps(features, topics, cues, posts.offsets, traces)
        activation = self._activations()[shared, sizes]
        if self.decay is not None and self.level == "topic":
            held = features[traces]
            last = _last_met(held, topics, posts.offsets, posts.time)
            strengths = _strength(batch.time[posts.request, None] - last, self.decay)
            activation *= np.where(held >= 0, strengths, 0).sum(axis=1)
        echo = posts.total(activation)
        if self.decay is not None and self.level == "tag":
            lags = uses.ages("seconds", uses.count - 1, np.ones_like(uses.count))
            echo *= _strength(lags, self.decay)
        return Scores(uses.candidates.where(echo > 0), echo[echo > 0], 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(OWN, None) * (MOST if self.level == "topic" else 1)

    def __str__(self) -> str:
        fading = "" if self.decay is None else f", decay={self.decay:g}, level={self.level!r}"
        return f"Echo({len(self.trained.chain.last.alpha)} topics, power={self.power:g}{fading})"

    def _activations(self) -> Floats:
        """A_i, by the number of shared topics and by the product of the two sets' sizes."""
        shared, sizes = np.arange(MOST + 1), np.maximum(np.arange(MOST**2 + 1), 1)
        return (shared[:, None] / np.sqrt(sizes)) ** self.power


def _strength(lags: Floats, decay: float) -> Floats:
    return np.log1p((lags + 1) ** -decay)


@attrs.frozen(repr=False)
class ThreeLayers(Learner):
    """Ranks tags by their share of an `Echo`, optionally mixed with their share on the resource.

    The mix is beta times the first plus 1 - beta times the second. Only the topics are trained:
    posts and their times are read from the current memory.

    Args:
        decay: The decay of the echo, or None for no forgetting.
        beta: The weight of the echo, or None for the echo alone.
        topics: The number of topics in the model of resources.
        sweeps: How often its sampler visits each tag assignment.
    """

    decay: float | None = parameter(None, low=0, high=20)
    beta: float | None = parameter(None, low=0, high=1)
    power: float = parameter(3.0, above=0, high=100)
    level: Level = choice("tag", "topic")
    topics: int = parameter(TOPICS, low=1, high=MOST_TOPICS, whole=True)
    sweeps: int = parameter(SWEEPS, low=1, whole=True)

    def train(self, training_data: TrainingData) -> Retrieve:
        trained = topics_of(training_data, RESOURCE, self.topics, self.sweeps)
        echo = share(Echo(trained, self.power, self.decay, self.level))
        if self.beta is None:
            return Retrieve(log(echo))
        return Retrieve(log(Mix(echo, share(Frequency(RESOURCE)), self.beta)))


@kernel
def _overlaps(
    features: Ints, topics: int, cues: Ints, offsets: Ints, traces: Ints
) -> tuple[Ints, Ints]:
    """Return how many topics each trace shares with its cue, and the product of their numbers."""
    shared, sizes = np.zeros(len(traces), np.int64), np.zeros(len(traces), np.int64)
    cued_by = np.full(topics, -1)
    for request in range(len(cues)):
        size = 0
        for z in features[cues[request]]:
            if z >= 0:
                cued_by[z] = request
                size += 1
        for i in range(offsets[request], offsets[request + 1]):
            for z in features[traces[i]]:
                if z >= 0:
                    shared[i] += cued_by[z] == request
                    sizes[i] += size
    return shared, sizes


@kernel
def _last_met(held: Ints, topics: int, offsets: Ints, time: Floats) -> Floats:
    """For each topic of each episode, find its latest time among the request's episodes."""
    last, latest = np.empty(held.shape), np.empty(topics + 1)  # the padding has the last place
    for request in range(len(offsets) - 1):
        for i in range(offsets[request], offsets[request + 1]):
            for z in held[i]:
                latest[z] = time[i]
        for i in range(offsets[request], offsets[request + 1]):
            for place in range(held.shape[1]):
                last[i, place] = latest[held[i, place]]
    return last


TABLE = {
    "3l": ("the tags of the user's posts on similar topics", ThreeLayers()),
    "3lt": ("3l with forgetting", ThreeLayers(decay=0.5)),
    "bll_ac+3l": (
        "bll_ac mixed with 3l in place of mp_r",
        log(Mix(share(BLL_AC), softmax(ThreeLayers()))),
    ),
    "3lt+mp_r": ("3lt mixed with mp_r", ThreeLayers(decay=0.5, beta=0.5)),
}
