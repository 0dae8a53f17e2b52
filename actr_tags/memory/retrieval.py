"""Retrieval: from activations to a winner, to its probability, or to a ranking."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, runtime_checkable

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import Error, ModelError
from actr_tags.memory import choice
from actr_tags.memory.algebra import Build, Model
from actr_tags.memory.candidates import Ranking, Scores
from actr_tags.memory.chunks import ByChunk
from actr_tags.memory.expressions import Expression, an_expression, require_expression
from actr_tags.memory.mixtures import Log
from actr_tags.memory.parameters import Mechanism, new_names, parameter
from actr_tags.memory.requests import Population, Requests
from actr_tags.memory.user_code_errors import FINITE

if TYPE_CHECKING:
    import polars as pl
    import simpy

Method: TypeAlias = Literal["race", "boltzmann"]


@attrs.define(on_setattr=attrs.setters.NO_OP)
class Retrieval:
    """The outcome of a request, which is false if it failed.

    After a failure, `chunk` is None and `activation` is the highest among the candidates.
    `explanation` is a table of the candidates, if one was asked for.
    """

    chunk: Any
    activation: float
    latency: float
    explanation: pl.DataFrame | None = attrs.field(default=None, repr=False, eq=False)

    def __bool__(self) -> bool:
        return self.chunk is not None

    def after_latency(self, env: simpy.Environment) -> simpy.Event:
        """Return a SimPy event that delivers this outcome once its latency has passed."""
        if self.latency > 1e12:
            raise Error(
                f"At the activation {self.activation:.1f}, a retrieval takes {self.latency:.0e} "
                "seconds. Give the model a threshold, so that it fails in good time."
            )
        return env.timeout(self.latency, self)


@attrs.frozen(repr=False)
class Retrieve(Model, Mechanism):
    """A model: the chunk with the highest activation wins, if that reaches the threshold.

    A retrieval takes F * exp(-f * A), and a failure F * exp(-f * tau). With no threshold, a request
    fails only if nothing can be retrieved, and then takes F, as under ACT-R's default tau of 0.
    Anderson and Lebiere (1998), The Atomic Components of Thought.

    Args:
        activation: A term, or an expression of terms.
        noise: The scale s of logistic noise, drawn afresh for each candidate at each request. Its
            standard deviation is s * pi / sqrt(3).
        permanent_noise: The scale of logistic noise that is drawn once for each agent and chunk.
        threshold: tau, or None.
        latency_factor: F, in seconds.
        latency_exponent: f.
        origin: The fit that its values came from, if any. It is no part of the model's identity.
    """

    activation: Expression = attrs.field(validator=an_expression)
    noise: float = parameter(0.0, low=0, free=False)
    permanent_noise: float = parameter(0.0, low=0, free=False)
    threshold: float | None = parameter(None, free=False)
    latency_factor: float = parameter(1.0, low=0, free=False)
    latency_exponent: float = parameter(1.0, low=0, free=False)
    origin: Any = attrs.field(default=None, eq=False, repr=False, kw_only=True)

    _level = 1

    @classmethod
    def _combined(cls, build: Build, operands: Sequence[Any]) -> Retrieve:
        return cls.joining(build, operands)[0]

    @classmethod
    def joining(
        cls, build: Build, operands: Sequence[Any]
    ) -> tuple[Retrieve, list[dict[str, str]]]:
        """Return the combined model, and the new names of each operand's parameters."""
        # Each operand is copied, so that its parameters can be traced in the combination.
        models = [as_model(operand).copied() for operand in operands]
        joined = cls(build(*(model.activation for model in models)), **shared_settings(models))
        names = [new_names(model, joined) for model in models]
        pairs = [(x.origin, new) for x, new in zip(models, names, strict=True) if x.origin]
        return attrs.evolve(
            joined, origin=pairs[0][0].joining(pairs, joined) if pairs else None
        ), names

    def _anchor(self, field: str) -> object:
        return Retrieve

    @property
    def temperature(self) -> float:
        """The softmax temperature that approximates the noise: sqrt(2) * s, or 1 without noise."""
        return math.sqrt(2) * self.noise or 1.0

    def scores(self, requests: Requests, noisy: bool) -> Scores:
        """Return activations with permanent noise and, if `noisy`, transient noise too."""
        candidates, values, rest = self.activation.scores(requests)
        if self.permanent_noise:
            values = values + requests.permanent(candidates, self.permanent_noise)
        if noisy and self.noise:
            values = values + requests.transient(candidates, self.noise)
        return Scores(candidates, values, rest)

    def activation_of(self, chunk: int, request: Requests) -> float:
        """Return one chunk's activation in a batch of one. Minus infinity if it is no candidate."""
        candidates, values, _ = self.scores(request, noisy=False)
        return float(values[candidates.chunk == chunk].max(initial=-math.inf))

    def retrieve(self, request: Requests, explain: bool = False) -> tuple[int, Retrieval]:
        """Return the winner's id, or -1, and the outcome. The candidate met later wins a tie."""
        candidates, values, _ = self.scores(request, True)
        activation = -math.inf
        if len(values):
            winner = len(values) - 1 - int(values[::-1].argmax())
            activation = values.item(winner)
        succeeds, latency = self.outcome(activation)
        id = candidates.chunk.item(winner) if succeeds else -1
        explanation = self.explain(request, noisy=True) if explain else None
        return id, Retrieval(
            request.name(id) if succeeds else None, activation, latency, explanation
        )

    def outcome(self, activation: float) -> tuple[bool, float]:
        """Return whether a request with this best activation succeeds, and how long it takes."""
        succeeds = activation > -math.inf and (
            self.threshold is None or activation >= self.threshold
        )
        exponent = -self.latency_exponent * (activation if succeeds else self.threshold or 0.0)
        return succeeds, self.latency_factor * math.exp(min(exponent, 600))  # so that it is finite

    def explain(self, request: Requests, noisy: bool) -> pl.DataFrame:
        """Explain each candidate's activation in a single request, term by term."""
        from actr_tags.memory.explaining import explain

        scores, noise = self.scores(request, noisy), {}
        if self.permanent_noise:
            noise["permanent_noise"] = request.permanent(scores.candidates, self.permanent_noise)
        if noisy and self.noise:
            noise["noise"] = request.transient(scores.candidates, self.noise)
        return explain(self.activation, request, scores, noise)

    def recall_probability(self, activation: float) -> float:
        """Return the probability that a chunk with this activation reaches the threshold."""
        return choice.recall(np.array([activation]), self.noise, self.floor).item()

    def probabilities(self, request: Requests, method: Method) -> dict[Any, float]:
        """Return each candidate's probability of winning one request. The key None is failure."""
        if method not in ("race", "boltzmann"):
            raise Error(f"method must be 'race' or 'boltzmann', but got {method!r}.")
        candidates, values, _ = self.scores(request, noisy=False)
        names = [*map(request.name, candidates.chunk.tolist()), None]
        if values.max(initial=-math.inf) == -math.inf or (method == "race" and not self.noise):
            certain = self.retrieve(request)[1].chunk
            return ByChunk({name: float(name == certain) for name in names})
        if method == "race":
            chances = choice.race(values, self.noise, self.floor)
        else:
            chances = choice.boltzmann(np.append(values, self.floor), self.temperature)
        return ByChunk(zip(names, chances.tolist(), strict=True))

    def rank(self, requests: Population, best: int) -> Ranking:
        """Return the `best` candidates of each request that reach the threshold."""
        return requests.top(
            self._for_best(best).scores(requests, noisy=True), best, self.least_listed
        )

    def load(self, requests: Population, best: int | None) -> Floats | float:
        """Estimate how many numbers each request needs to rank the `best`, or to score all."""
        activation = (self if best is None else self._for_best(best)).activation
        walks = any(term.walks_log for term in activation.terms())
        return activation.load(requests) / (requests.stretch if walks else 1)

    @property
    def floor(self) -> float:
        """The threshold, or minus infinity."""
        return -math.inf if self.threshold is None else self.threshold

    @property
    def least_listed(self) -> float:
        """The lowest activation that is listed. Minus infinity is listed only as the log of 0."""
        return self.floor if isinstance(self.activation, Log) else max(self.floor, FINITE)

    def require_logarithms(self) -> None:
        """Refuse a noiseless model of shares, which differ too little to act as activations."""
        if self.activation.is_share and not self.noise:
            raise ModelError(
                f"{self.activation} gives shares, but choices follow the softmax of an activation, "
                "which is a logarithm. Wrap it in at.log(), or give the model its own noise."
            )

    def _for_best(self, best: int) -> Retrieve:
        if self.noise or self.permanent_noise:
            return self
        activation = self.activation.for_best(best)
        return self if activation is self.activation else attrs.evolve(self, activation=activation)


def shared_settings(models: Sequence[Retrieve]) -> dict[str, Any]:
    """Return the noise, threshold and latency that these models set. They must agree."""
    settings: dict[str, Any] = {}
    fields: Sequence[Any] = attrs.fields(Retrieve)[1:-1]
    for model, field in itertools.product(models, fields):
        value = getattr(model, field.name)
        if value != field.default and settings.setdefault(field.name, value) != value:
            raise ModelError(
                f"Models with the {field.name} {settings[field.name]:g} and {value:g} cannot be "
                f"combined. Set it on the combination: at.model(a + b, {field.name}={value:g})."
            )
    return settings


@runtime_checkable
class Fitted(Protocol):
    """The part of a `Fit` that lets it be used as a model."""

    @property
    def model(self) -> Retrieve: ...

    @property
    def name(self) -> str: ...


def as_model(model: Any) -> Retrieve:
    """Return a fit's model, or wrap an expression in a retrieval with no noise or threshold."""
    if isinstance(model, Retrieve):
        return model
    if isinstance(model, Fitted):
        return model.model
    require_expression("A model", model)
    return Retrieve(model)
