"""The activation of `fitted`: a weighted sum of memory terms."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression, shares
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN, TEXT, Population, Requests
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.decay import PowerLaw
from actr_tags.models.fitted.context import Social, Verbal
from actr_tags.models.fitted.evidence import Evidence
from actr_tags.models.fitted.terms import FADING, MECHANISMS, STEADY, Strengths

NAMES = (*FADING, *STEADY)
_DAY = 86_400.0


def _weights(name: str, terms: Iterable[str], doc: str) -> Any:
    fields = {term: parameter(_STARTS.get(term, 0.0), spread=0.5) for term in terms}
    body = {"__module__": __name__, "__doc__": doc}
    return attrs.make_class(name, fields, (Mechanism,), body, frozen=True, repr=False)


_STARTS = {"pooled": 1.0, "words_similar": 0.5, "words_associated": 0.5, "words_name": 0.5}
Weights = _weights("Weights", NAMES, "At first only the pooled term counts.")
WordWeights = _weights("WordWeights", Verbal.NAMES, "For data with text.")
SocialWeights = _weights("SocialWeights", Social.NAMES, "For data with a network.")


@attrs.frozen(repr=False)
class Additive(Expression):
    """sum_k w_k * x_k over the terms of `policies.fitted.terms`, for a shortlist of tags.

    Args:
        weights: w.
        words, social: w for the terms of the text and of the network, or None to do without.
        decay, offset: Of the user's base level in seconds.
        post_decay: Of the user's base level in posts.
        episode_decay: Of the user's posts as episodes, in posts.
    """

    weights: Any = attrs.field(default=Weights())
    decay: float = parameter(0.5, low=0, high=3, spread=0.3, role="main")
    offset: float = parameter(60.0, low=1, high=30 * _DAY, spread=_DAY)
    post_decay: float = parameter(0.5, low=0, high=3, spread=0.3)
    episode_decay: float = parameter(0.5, low=0, high=3, spread=0.3)

    words: Any = None
    social: Any = None

    compares = True
    stands_alone = False

    @property
    def linear_parameters(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*FADING, *self._steady)

    @property
    def memories(self) -> frozenset[str]:
        return frozenset([EVERYONE, *self._roles])

    def suited(self, memories: Collection[str]) -> Additive:
        words = self.words or (WordWeights() if TEXT in memories else None)
        social = self.social or (SocialWeights() if FOLLOWEES in memories else None)
        return attrs.evolve(self, words=words, social=social)

    def gather(self, requests: Requests) -> tuple[Evidence, Floats]:
        """The evidence of a batch, and a row for each of its steady terms."""
        requests = Batch.of(requests)
        if (key := ("evidence", self._roles)) not in requests.gathered:
            evidence = Evidence(requests, self._roles)
            steady = [*(term(evidence) for term in STEADY.values()), *evidence.further.values()]
            requests.gathered[key] = evidence, np.array(steady, np.float32)
        return requests.gathered[key]

    def scores(self, requests: Requests) -> Scores:
        evidence, steady = self.gather(requests)
        weights = tuple(self._steady.values())
        values = requests.cached(weights, lambda: (steady * np.array(weights)[:, None]).sum(0))
        for name, column in self._fading(requests).items():
            values = values + getattr(self.weights, name) * column
        return Scores(evidence.candidates, values, -np.inf)

    def columns(self, requests: Requests) -> Mapping[str, Floats]:
        steady = self.gather(requests)[1]
        return self._fading(requests) | dict(zip(self._steady, steady, strict=True))

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        totals = dict.fromkeys(MECHANISMS, np.zeros(1))
        for name, column in self.columns(request).items():
            mechanism = name.partition("_")[0]
            weight = self._steady[name] if name in self._steady else getattr(self.weights, name)
            totals[mechanism] = totals.get(mechanism, 0) + weight * column.astype(float)
        return totals

    def load(self, requests: Population) -> Floats:
        words = 20 * requests.load(TEXT, None) if self.words else 0
        searches = np.maximum(requests.load(requests.context, 0), 800)
        return requests.load(OWN, None) + searches + words + 200 * len(self._roles)

    @cached_property
    def _roles(self) -> tuple[str, ...]:
        return (*[TEXT] * bool(self.words), *[FOLLOWEES] * bool(self.social))

    @cached_property
    def _steady(self) -> dict[str, float]:
        """The weight of each row of `gather`."""
        weights = {name: getattr(self.weights, name) for name in STEADY}
        for further in filter(None, (self.words, self.social)):
            weights |= attrs.asdict(further)
        return weights

    @cached_property
    def _base_levels(self) -> tuple[BaseLevel, BaseLevel]:
        return BaseLevel(self.decay, offset=self.offset), BaseLevel(self.post_decay, clock="events")

    def _fading(self, requests: Requests) -> dict[str, Floats]:
        def columns() -> dict[str, Floats]:
            evidence, strengths = self.gather(requests)[0], self.strengths(requests)
            return {name: term(evidence, strengths) for name, term in FADING.items()}

        key = "fading", self.decay, self.offset, self.post_decay, self.episode_decay
        return requests.cached(key, columns)

    def strengths(self, requests: Requests) -> Strengths:
        evidence = self.gather(requests)[0]
        own, posts = requests.uses(OWN, timed=True).candidates, evidence.posts

        def share(strengths: Floats) -> Floats:
            return evidence.of_own(shares(Scores(own, strengths, 0.0)).values)

        def by_time() -> tuple[Floats, Floats]:
            term = self._base_levels[0]
            strengths = np.exp(term.scores(requests).values)
            return share(strengths), evidence.of_own(
                strengths / term.decay(np.array([_DAY + self.offset]))
            )

        def by_posts() -> Floats:
            return share(np.exp(self._base_levels[1].scores(requests).values))

        def episodic() -> Floats:  # the tags of a post share its attention
            vividness = PowerLaw(self.episode_decay)(posts.ago) / posts.size
            return share(posts.total((evidence.resemblance + 0.01) * vividness))

        return Strengths(
            *requests.cached(("time", self.decay, self.offset), by_time),
            requests.cached(("posts", self.post_decay), by_posts),
            requests.cached(("episodes", self.episode_decay), episodic),
        )
