"""Models that learn from the training data by themselves."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import attrs

from actr_tags.arrays import Ints, spread_over
from actr_tags.choice.choices import Examples
from actr_tags.folksonomy.training_posts import TrainingPosts
from actr_tags.likelihood.estimation import KEPT_LOAD, Likelihood, total_load
from actr_tags.likelihood.search import train
from actr_tags.likelihood.space import Space
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.retrieval import Retrieve, as_model
from actr_tags.seeds import in_order

_POSTS, _FEWEST_KEPT, _FEWEST_POSTS = 8000, 200, 20


@attrs.frozen(eq=False)
class TrainingData:
    """What a learner may know: the first `horizon` episodes of a log."""

    log: EpisodeLog
    horizon: int
    seed: int
    examples: Callable[[int], Sequence[Examples]]
    """About so many training posts, each seeing what a predicted post would see in its place."""

    def posts(self) -> TrainingPosts:
        return TrainingPosts.of(self.log, self.horizon)


class Learner(Mechanism, ABC):
    """A model that must be trained before it ranks. Each protocol decides on what."""

    __slots__ = ()
    retrain_after: float = 1.0
    """In a replay, the share by which the posts must have grown. Parameters age slowly."""

    def check(self) -> None:
        """Raise now whatever would stop the training."""

    @abstractmethod
    def train(self, training_data: TrainingData) -> Retrieve:
        """The trained model."""


@attrs.frozen(kw_only=True, repr=False)
class Snapshot(Learner):
    """A learner that keeps what the posts say, and so knows nothing newer than its training.

    It is retrained often, or a replay would flatter memory, in which a post counts at once.
    """

    retrain_after: float = parameter(0.2, low=0.001, free=False)


def _names(given: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if given is None else (given,) if isinstance(given, str) else tuple(in_order(given))


def _pairs(given: Any) -> tuple[tuple[str, Any], ...]:
    pairs = dict(given).items()
    return tuple((name, tuple(x) if isinstance(x, list) else x) for name, x in pairs)


@attrs.frozen(repr=False)
class Tuned(Learner):
    """A model whose `free` parameters are fitted on the training data by likelihood.

    By default they are those that `fit` would free. `within` and `fixed` are its `bounds` and
    `fixed`. Parameters that
    declare a `spread` are held near their given values where data is scarce, and with under 20
    posts nothing moves.
    """

    model: Retrieve = attrs.field(converter=as_model)
    free: tuple[str, ...] | None = attrs.field(default=None, converter=_names)
    within: tuple[tuple[str, Any], ...] = attrs.field(default=(), converter=_pairs)
    fixed: tuple[str, ...] | None = attrs.field(default=None, converter=_names)

    def __attrs_post_init__(self) -> None:
        self._moving()

    def train(self, training_data: TrainingData) -> Retrieve:
        return self.optimum(self.suited(training_data.log.owners).likelihood(training_data, _POSTS))

    def holding(self, names: Iterable[str]) -> Tuned | Retrieve:
        """The same, but these parameters keep their values."""
        held = attrs.evolve(self, fixed=(*(self.fixed or ()), *names))
        return held if held._moving() else self.model

    def suited(self, memories: Collection[str]) -> Tuned:
        activation = self.model.activation.suited(memories)
        return attrs.evolve(self, model=attrs.evolve(self.model, activation=activation))

    def likelihood(self, training_data: TrainingData, posts: int) -> Likelihood:
        """Of so many training posts, or of fewer if they come at the end of very long lives."""
        examples = training_data.examples(posts)
        load = sum(total_load(self.model, requests) for requests, _ in examples)
        if load > 2 * KEPT_LOAD:
            given = sum(len(requests) for requests, _ in examples)
            examples = training_data.examples(max(int(given * KEPT_LOAD / load), _FEWEST_KEPT))
        return Likelihood(self.model, examples, self.space(), per_post=True)

    def space(self) -> Space:
        return Space.of(self.model, self._moving(), prior=True)

    @staticmethod
    def optimum(likelihood: Likelihood) -> Retrieve:
        if likelihood.posts < _FEWEST_POSTS:
            return likelihood.model
        return train(likelihood, tolerance=0.5)

    def _moving(self) -> dict[str, tuple[float, float]]:
        return self.model.bounds(self.free, dict(self.within), self.fixed or ())


def later_half(posts: int, wanted: int) -> Ints:
    """The rows of a stream to train on. Early posts saw too little to be like those to come."""
    return posts // 2 + spread_over(posts - posts // 2, wanted)
