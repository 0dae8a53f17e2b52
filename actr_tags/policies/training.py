"""Models that learn from the training data by themselves."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

import attrs

from actr_tags.likelihood.choices import Examples
from actr_tags.memory.parameters import Mechanism
from actr_tags.memory.retrieval import Retrieve, as_model

Teacher: TypeAlias = Callable[[int], Sequence[Examples]]
"""Gives about so many training posts, each seeing what a predicted post would see in its place."""

_FEWEST_POSTS = 20


class Learner(Mechanism, ABC):
    """A model that must be trained before it ranks. Each protocol decides on what."""

    __slots__ = ()

    @abstractmethod
    def train(self, teacher: Teacher) -> Retrieve:
        """The trained model."""


@attrs.frozen(repr=False)
class Tuned(Learner):
    """A model whose `free` parameters are fitted on the training data by likelihood.

    By default they are those that `fit` would free. Parameters that declare a `spread` are held
    near their given values where data is scarce, and with under 20 posts nothing moves.
    """

    model: Retrieve = attrs.field(converter=as_model)
    free: tuple[str, ...] | None = attrs.field(
        default=None, converter=attrs.converters.optional(tuple)
    )

    def __attrs_post_init__(self) -> None:
        self.model.bounds(self.free)

    def train(self, teacher: Teacher) -> Retrieve:
        return self.train_on(teacher(10_000))

    def train_on(self, examples: Sequence[Examples]) -> Retrieve:
        from actr_tags.likelihood.estimation import Likelihood, Space  # SciPy is slow to import

        if sum(len(requests) for requests, _ in examples) < _FEWEST_POSTS:
            return self.model
        space = Space.of(self.model, self.model.bounds(self.free), prior=True)
        return Likelihood(self.model, examples, space, per_post=True).maximise(tolerance=0.5).model
