"""Kinds of agent, and the suggestions that they can be shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from actr_tags.choice.habits import Habits
from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import registry
from actr_tags.models.runs import Policy
from actr_tags.models.training import Tuned

USUAL_HABITS = Habits(retrieve=0.6, imitate=0.2, borrow=0.1, coin=0.1)


def _ready(given: registry.Model) -> Retrieve:
    model = registry.model(given)
    if not isinstance(model, Retrieve):
        raise ModelError(
            f"{registry.label(given)} must be trained before agents can tag by it. "
            + ("Give them a fit of it." if isinstance(model, Tuned) else "Show it as suggestions.")
        )
    model.require_logarithms()
    return model


@attrs.frozen(repr=False)
class Tagger(Mechanism):
    """A kind of agent: the model by which it retrieves, and its habits when it does not.

    Args:
        model: A model, its name, or a fit.
        habits: How often it retrieves, imitates, repeats, borrows and coins.
        share: In a list of kinds, the relative number of agents of this one.
    """

    model: Retrieve = attrs.field(default=_ready("bll"), converter=_ready)
    habits: Habits = attrs.field(default=USUAL_HABITS)
    share: float = parameter(1.0, above=0, free=False)

    @habits.validator
    def _check_habits(self, field: object, habits: object) -> None:
        if not isinstance(habits, Habits):
            raise ModelError(f"A Tagger needs at.Habits(coin=0.1) or the like, not {habits!r:.60}.")


@attrs.frozen(repr=False)
class Suggestions(Mechanism):
    """A recommender's best tags, shown with every post.

    At each draw, with the probability `adoption`, the agent takes any of those that its post does
    not have yet. It remembers that like a tag of its own.
    """

    model: Policy = attrs.field(converter=registry.model)
    adoption: float = parameter(0.5, low=0, high=1)
    shown: int = parameter(5, low=1, high=100, whole=True)


class Process(Mechanism, ABC):
    """A rule that makes tags without the agents' memories, as some classic models do."""

    __slots__ = ()

    @abstractmethod
    def __call__(self, schedule: Posts, rng: np.random.Generator) -> Iterator[Sequence[Any]]:
        """Yield, for each post in turn, as many distinct words as `schedule.sizes` says.

        A word is any hashable. The schedule is in time order, and its own tags are blank.
        """
