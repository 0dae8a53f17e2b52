"""Retrieval: from activations to a winner, or to a ranking."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import attrs

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Ranking, Scores
from actr_tags.memory.expressions import Expression, an_expression
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.requests import Population, Requests


class Retrieval(NamedTuple):
    """The outcome of a request. On failure `chunk` is None, and `activation` the best there was."""

    chunk: Any
    activation: float
    latency: float

    def __bool__(self) -> bool:
        return self.chunk is not None


@attrs.frozen(repr=False)
class Retrieve(Mechanism):
    """A model: the chunk with the highest activation wins, if that reaches the threshold.

    Noise is logistic with scale s, drawn afresh for each candidate at each request. A retrieval
    takes F * exp(-f * A), and a failure F * exp(-f * tau). With no threshold, a request fails
    only if nothing can be retrieved, and then takes F, as under ACT-R's default tau of 0.
    Anderson and Lebiere (1998), The Atomic Components of Thought, chapter 3.

    Args:
        activation: A term, or an expression of terms.
        noise: s. Its standard deviation is s * pi / sqrt(3).
        threshold: tau, or None.
        latency_factor: F, in seconds.
        latency_exponent: f.
    """

    activation: Expression = attrs.field(validator=an_expression)
    noise: float = parameter(0.0, low=0)
    threshold: float | None = parameter(None)
    latency_factor: float = parameter(1.0, low=0)
    latency_exponent: float = parameter(1.0, low=0)

    def activation_of(self, chunk: int, request: Requests) -> float:
        """One chunk's activation in a batch of one. Minus infinity if it is no candidate."""
        candidates, values, _ = self.activation.scores(request)
        return float(values[candidates.chunk == chunk].max(initial=-math.inf))

    def noisy_scores(self, requests: Requests) -> Scores:
        """The activations with which the candidates compete."""
        scores = self.activation.scores(requests)
        if not self.noise:
            return scores
        noise = self.noise * requests.logistic(scores.candidates)
        return Scores(scores.candidates, scores.values + noise, scores.rest)

    def retrieve(self, request: Requests) -> Retrieval:
        """Answer a batch of one request. A tie goes to the candidate met later."""
        candidates, values, _ = self.noisy_scores(request)
        activation = -math.inf
        if len(values):
            winner = len(values) - 1 - values[::-1].argmax()
            activation = values.item(winner)
        if activation == -math.inf or (self.threshold is not None and activation < self.threshold):
            return Retrieval(None, activation, self.latency(self.threshold or 0.0))
        chunk = request.name(candidates.chunk.item(winner))
        return Retrieval(chunk, activation, self.latency(activation))

    def latency(self, activation: float) -> float:
        """F * exp(-f * A), capped far beyond any real time so that it stays finite."""
        return self.latency_factor * math.exp(min(-self.latency_exponent * activation, 600))

    def rank(self, requests: Population, best: int) -> Ranking:
        """The `best` candidates of each request that reach the threshold."""
        floor = -math.inf if self.threshold is None else self.threshold
        return requests.top(self._for_best(best).noisy_scores(requests), best, floor)

    def load(self, requests: Population, best: int) -> Floats | float:
        """Roughly how many numbers `rank` needs for each request."""
        return self._for_best(best).activation.load(requests)

    def _for_best(self, best: int) -> Retrieve:
        return self if self.noise else attrs.evolve(self, activation=self.activation.for_best(best))


def as_model(model: Expression | Retrieve) -> Retrieve:
    """A bare expression stands for its retrieval without noise or threshold."""
    return model if isinstance(model, Retrieve) else Retrieve(model)
