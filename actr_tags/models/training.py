"""Models that learn from the training data by themselves."""

from __future__ import annotations

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, ClassVar

import attrs

from actr_tags.arrays import Ints, spread_over
from actr_tags.choice.choices import Examples
from actr_tags.errors import ModelError
from actr_tags.folksonomy.training_posts import TrainingPosts
from actr_tags.likelihood.estimation import KEPT_LOAD, Likelihood, total_load
from actr_tags.likelihood.search import train
from actr_tags.likelihood.space import Space
from actr_tags.memory.algebra import Build, Model
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import Requests
from actr_tags.memory.retrieval import Retrieve, as_model, shared_settings
from actr_tags.seeds import in_order

_POSTS, _FEWEST_KEPT, _FEWEST_POSTS = 8000, 200, 20


@attrs.frozen(eq=False)
class TrainingData:
    """What a learner may know: the first `horizon` episodes of a log."""

    log: EpisodeLog
    horizon: int
    seed: int
    examples: Callable[[int], Sequence[Examples]]
    """Returns about this many training posts, each seeing what a predicted post would see there."""

    def posts(self) -> TrainingPosts:
        return TrainingPosts.of(self.log, self.horizon)


class Learner(Model, Mechanism, ABC):
    """A model that must be trained before it can rank. The protocol chooses the training data."""

    __slots__ = ()
    retrain_after: float = 1.0
    """A replay retrains once the posts have grown by this share. Parameters go stale slowly."""
    is_large: ClassVar[bool] = False
    """Whether the trained model is too large to keep from each checkpoint of a replay."""
    _level = 3

    @classmethod
    def _combined(cls, build: Build, operands: Sequence[Any]) -> Model:
        parts, models = [], []
        for operand in operands:
            whole = next(iter(getattr(operand, "_separately", ())), operand)
            inner = whole.model if isinstance(whole, Combination) else whole
            is_trained = isinstance(inner, Learner) or getattr(inner, "origin", None)
            models.append(Retrieve(Untrained(inner)) if is_trained else as_model(inner))
            parts.append(models[-1].activation)
        wrapped = (x.model if isinstance(x, Tuned | Combination) else x for x in operands)
        settings = shared_settings([x for x in wrapped if isinstance(x, Retrieve)])
        return Combination(Retrieve(build(*parts), **settings))

    def check(self) -> None:
        """Raise any error now that would later stop the training."""

    @abstractmethod
    def train(self, training_data: TrainingData) -> Retrieve:
        """Return the trained model."""


@attrs.frozen(kw_only=True, repr=False)
class Snapshot(Learner):
    """A learner that stores a summary of its training posts, and knows nothing newer.

    It is retrained often. Otherwise a replay would favour memory models, which use each post at
    once.
    """

    retrain_after: float = parameter(0.2, low=0.001, free=False)

    is_large = True


@attrs.frozen(repr=False)
class Untrained(Expression):
    """A placeholder in a `Combination` for a model that is trained separately."""

    model: Learner | Retrieve

    def __new__(cls, *fields: Any, **named: Any) -> Any:
        """Skip the conversion that other expressions apply to a model in their fields."""
        return object.__new__(cls)

    def scores(self, requests: Requests) -> Scores:
        raise ModelError(f"{self.model} must be trained before it can score tags.")

    def __str__(self) -> str:
        return str(self.model)


@attrs.frozen(repr=False)
class Combination(Learner):
    """An expression over models that train themselves, each in its own way."""

    model: Retrieve

    @property
    def learners(self) -> list[Learner]:
        held = (x.model for x in self.model.activation.terms() if isinstance(x, Untrained))
        return [model for model in held if isinstance(model, Learner)]

    @property
    def retrain_after(self) -> float:  # type: ignore[override]
        return min(learner.retrain_after for learner in self.learners)

    @property
    def is_large(self) -> bool:  # type: ignore[override]
        return any(learner.is_large for learner in self.learners)

    def check(self) -> None:
        for learner in self.learners:
            learner.check()

    def train(self, training_data: TrainingData) -> Retrieve:
        return self.with_models(
            lambda x: (x.train(training_data) if isinstance(x, Learner) else x).activation
        )

    def with_models(self, change: Callable[[Any], Expression]) -> Retrieve:
        """Return the expression with each model in it replaced by `change(model)`."""

        def changed(part: Any) -> Any:
            return change(part.model) if isinstance(part, Untrained) else part.with_parts(changed)

        return changed(self.model)

    def __str__(self) -> str:
        return str(self.model.activation)


def _names(given: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if given is None else (given,) if isinstance(given, str) else tuple(in_order(given))


def _pairs(given: Any) -> tuple[tuple[str, Any], ...]:
    pairs = dict(given).items()
    return tuple((name, tuple(x) if isinstance(x, list) else x) for name, x in pairs)


@attrs.frozen(repr=False)
class Tuned(Learner):
    """A model whose `free` parameters are fitted on the training data by likelihood.

    By default they are those that `fit` would free. `within` and `fixed` act as `bounds` and
    `fixed` do in `fit`. Parameters that declare a `spread` are held near their given values where
    data is scarce, and with under 20 posts nothing moves.
    """

    model: Retrieve = attrs.field(converter=as_model)
    free: tuple[str, ...] | None = attrs.field(default=None, converter=_names)
    within: tuple[tuple[str, Any], ...] = attrs.field(default=(), converter=_pairs)
    fixed: tuple[str, ...] | None = attrs.field(default=None, converter=_names)
    _separately: list[Model] = attrs.field(factory=list, init=False, eq=False, repr=False)
    """If operators made this model: its form beside another learner, whose parts train alone."""

    _level = 2

    def __attrs_post_init__(self) -> None:
        self._moving()

    @classmethod
    def _combined(cls, build: Build, operands: Sequence[Any]) -> Tuned:
        """Keep free parameters free. New terms are free too if an operand uses the defaults."""
        inner = [x.model if isinstance(x, Tuned) else as_model(x) for x in operands]
        joined, names = Retrieve.joining(build, inner)
        moving, held, within = list[str](), list[str](), dict[str, Any]()
        for operand, model, new in zip(operands, inner, names, strict=True):
            if isinstance(operand, Tuned):
                moves = operand._moving()
                moving += (new[name] for name in moves if name in new)
                held += (new[name] for name in model.bounds() if name in new.keys() - moves.keys())
                declared = model.bounds()
                within |= {new[k]: x for k, x in moves.items() if k in new and declared.get(k) != x}
            elif model.origin:
                unfitted = {name for name, x in model.origin.courses.items() if math.isnan(x.end)}
                held += (new[name] for name in model.bounds() if name in new.keys() - unfitted)
        frees_all = any(isinstance(x, Tuned) and x.free is None for x in operands)
        tuned = (
            cls(joined, None, within, held or None) if frees_all else cls(joined, moving, within)
        )
        with contextlib.suppress(ModelError):  # `without` and `replacing` have no such form.
            tuned._separately.append(Learner._combined(build, operands))
        return tuned

    def train(self, training_data: TrainingData) -> Retrieve:
        return self.optimum(self.suited(training_data.log.owners).likelihood(training_data, _POSTS))

    def holding(self, names: Iterable[str]) -> Tuned | Retrieve:
        """Return a copy in which these parameters keep their values."""
        held = attrs.evolve(self, fixed=(*(self.fixed or ()), *names))
        return held if held._moving() else self.model

    def suited(self, memories: Collection[str]) -> Tuned:
        activation = self.model.activation.suited(memories)
        return attrs.evolve(self, model=attrs.evolve(self.model, activation=activation))

    def likelihood(self, training_data: TrainingData, posts: int) -> Likelihood:
        """Return the likelihood of `posts` training posts, or fewer if histories are very long."""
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
    """Choose training rows from a stream's later half, since early posts had little history."""
    return posts // 2 + spread_over(posts - posts // 2, wanted)
