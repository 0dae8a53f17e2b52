"""The hashtag models of Kowald (2017), chapter 7: individual and social memory, and content."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import pack
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression, Function
from actr_tags.memory.mixtures import Mix, log, softmax
from actr_tags.memory.parameters import parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.base_level import BaseLevel, Recency
from actr_tags.memory.terms.counts import Frequency
from actr_tags.models import thesis
from actr_tags.models.baselines.cf import Neighbours
from actr_tags.models.training import Learner, TrainingData, Tuned
from actr_tags.models.word_cues import Similar, Words

_BINS = 10_000

_individual = BaseLevel(1.7, offset=1.0)
_social = BaseLevel(1.25, of=FOLLOWEES, window=500)
_personal = Mix(softmax(_individual), softmax(_social))
_closest = Similar(power=1.0, pool="max")
_content = softmax(20.0 * _closest)
_prior = Mix(
    softmax(BaseLevel(0.8, offset=60.0)),
    softmax(BaseLevel(0.2, of=EVERYONE, offset=60.0, window=2000)),
)


@attrs.frozen(repr=False)
class Temporal(Learner):
    """TemporalCombInt, after Harvey and Crestani (2015): base * (exp(-rate * age) + 0.5).

    The age is the days since anyone used the hashtag. Its rate depends on whether its uses are
    bunched in time: whether their normalised entropy over 10,000 bins is below 0.5.
    """

    base: Expression = attrs.field(
        default=Mix(softmax(Neighbours(similarity="cosine")), _content, beta=0.3)
    )
    bunched_rate: float = parameter(0.2, low=0)
    spread_rate: float = parameter(0.1, low=0)

    def train(self, training_data: TrainingData) -> Retrieve:
        past = training_data.posts()
        since = past.time - past.time.min(initial=np.inf)
        bins = np.minimum(since / (since.max(initial=0) or 1) * _BINS, _BINS - 1).astype(int)
        cells, counts = np.unique(
            pack(past.tag, bins.repeat(np.diff(past.offsets))), return_counts=True
        )
        shares = (counts + 0.01) / (np.bincount(past.tag)[cells >> 32] + 0.02 * _BINS)
        entropy = -np.bincount(cells >> 32, shares * np.log(shares)) / np.log(_BINS)
        spread = tuple(
            str(training_data.log.names[id]) for id in past.tags[entropy >= 0.5].tolist()
        )
        return Retrieve(log(Aged(self.base, spread, self.bunched_rate, self.spread_rate)))


@attrs.frozen(repr=False)
class Aged(Function):
    """A trained `Temporal`. `spread` lists the tags whose uses were not bunched in time."""

    spread: tuple[str, ...] = ()
    bunched_rate: float = parameter(0.2, low=0)
    spread_rate: float = parameter(0.1, low=0)

    def scores(self, requests: Requests) -> Scores:
        candidates, values, _ = self.of.cached_scores(requests)
        days = Batch.of(requests).since_anyone(candidates) / 86_400
        spread = [requests.id_of(tag) for tag in self.spread]
        rate = np.where(np.isin(candidates.chunk, spread), self.spread_rate, self.bunched_rate)
        return Scores(candidates, values * (np.exp(-rate * days) + 0.5), 0.0)

    def __str__(self) -> str:
        return f"Aged({self.of})"


TABLE: dict[str, tuple[str, Any]] = {
    "mp_i": ("mp_u, as hashtag studies call it", thesis.TABLE["mp_u"][1]),
    "mr_i": ("mr_u, as hashtag studies call it", thesis.TABLE["mr_u"][1]),
    "bll_i": ("base level, with a steeper decay", _individual),
    "mp_s": ("the followees' counts", log(Frequency(FOLLOWEES))),
    "mr_s": ("the followees' latest use", Recency(of=FOLLOWEES, window=500)),
    "bll_s": ("the followees' base level", _social),
    "bll_is": ("bll_i mixed with bll_s", log(_personal)),
    "sr": ("the most similar text", log(_closest)),
    "tci": ("sr mixed with cf, and damped by age", Temporal()),
    "bll_isc": ("bll_is mixed with sr", log(Mix(_personal, _content, beta=6 / 13))),
    "stanley_byrne": (
        "a base level as the prior, and spreading from words",
        Tuned(log(_prior) + 1.0 * Words(), ("weight", "beta")),
    ),
}
