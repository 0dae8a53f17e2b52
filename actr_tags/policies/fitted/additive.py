"""The activation of `fitted`: a weighted sum of memory terms."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression, shares
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.requests import OWN, Population, Requests
from actr_tags.memory.shared.batch import Batch
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.decay import PowerLaw
from actr_tags.policies.fitted.evidence import Evidence
from actr_tags.policies.fitted.terms import FADING, MECHANISMS, STEADY, Strengths

NAMES = (*FADING, *STEADY)
_DAY = 86_400.0

Weights: Any = attrs.make_class(
    "Weights",
    {name: parameter(float(name == "pooled"), spread=0.5) for name in NAMES},
    bases=(Mechanism,),
    class_body={"__module__": __name__, "__doc__": "At first only the pooled term counts."},
    frozen=True,
    repr=False,
)


@attrs.frozen(repr=False)
class Additive(Expression):
    """sum_k w_k * x_k over the terms of `policies.fitted.terms`, for a shortlist of tags.

    Args:
        weights: w.
        decay, offset: Of her base level in seconds.
        post_decay: Of her base level in posts.
        episode_decay: Of her posts as episodes, in posts.
    """

    weights: Any = attrs.field(default=Weights())
    decay: float = parameter(0.5, low=0, high=3, spread=0.3)
    offset: float = parameter(60.0, low=1, high=30 * _DAY, spread=_DAY)
    post_decay: float = parameter(0.5, low=0, high=3, spread=0.3)
    episode_decay: float = parameter(0.5, low=0, high=3, spread=0.3)

    linear_parameters = NAMES
    browses = compares = True
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        evidence, steady = gather(requests)
        weights = tuple(getattr(self.weights, name) for name in STEADY)
        values = requests.remembered(weights, lambda: (steady * np.array(weights)[:, None]).sum(0))
        for name, column in self._fading(requests).items():
            values = values + getattr(self.weights, name) * column
        return Scores(evidence.candidates, values, -np.inf)

    def columns(self, requests: Requests) -> Mapping[str, Floats]:
        steady = gather(requests)[1]
        return self._fading(requests) | dict(zip(STEADY, steady, strict=True))

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        totals = dict.fromkeys(MECHANISMS, np.zeros(1))
        for name, column in self.columns(request).items():
            mechanism = name.partition("_")[0]
            totals[mechanism] = totals[mechanism] + getattr(self.weights, name) * column.astype(
                float
            )
        return totals

    def load(self, requests: Population) -> Floats:
        return requests.load(OWN, None) + 800

    @cached_property
    def _base_levels(self) -> tuple[BaseLevel, BaseLevel]:
        return BaseLevel(self.decay, offset=self.offset), BaseLevel(self.post_decay, clock="events")

    def _fading(self, requests: Requests) -> dict[str, Floats]:
        evidence, strengths = gather(requests)[0], self.strengths(requests)
        return {name: term(evidence, strengths) for name, term in FADING.items()}

    def strengths(self, requests: Requests) -> Strengths:
        evidence = gather(requests)[0]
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
            *requests.remembered(("time", self.decay, self.offset), by_time),
            requests.remembered(("posts", self.post_decay), by_posts),
            requests.remembered(("episodes", self.episode_decay), episodic),
        )


def gather(requests: Requests) -> tuple[Evidence, Floats]:
    """The evidence of a batch, and a row for each of its steady terms."""
    if not isinstance(requests, Batch):
        raise ModelError(
            "This model reads the memories of resources and of other users, but a lone Memory has "
            "only its own. Use it in a replay, or in at.Recommender."
        )
    if "evidence" not in requests.gathered:
        evidence = Evidence(requests)
        steady = np.array([term(evidence) for term in STEADY.values()], np.float32)
        requests.gathered["evidence"] = evidence, steady
    return requests.gathered["evidence"]
