"""Where an agent's next tag comes from, when the agent has to produce every tag itself.

This refines the `Backoff` of the choice rule, and leaves the model's own draws as they are there.
Each draw picks one of five disjoint sources, among those that have anything left:

1. `retrieve`: the model's candidates of finite activation, by softmax(activation / temperature);
2. `imitate`: the resource's other tags, by their appeal;
3. `repeat`: the agent's other tags, by its own counts;
4. `borrow`: all other tags, by the number of their users less a `discount`;
5. `coin`: a tag that no one has used.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from numba.extending import register_jitable

from actr_tags.arrays import Floats, Ints
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Scores
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import OWN

SOURCES = ("retrieve", "imitate", "repeat", "borrow", "coin")
RETRIEVE, IMITATE, REPEAT, BORROW, COIN = range(5)
CIRCUMSTANCES = ("experience", "resource", "community", "size")
"""How many tags the agent, the resource and everyone have so far, and the post's other tags."""
APPEAL = ("conformity", "recognition", "practice", "privacy")
_HEAD_START = 5000  # assignments beside the real ones, or the first tags would crowd at once


def _as_slopes(rows: Iterable[Iterable[float]]) -> tuple[tuple[float, ...], ...]:
    with contextlib.suppress(TypeError, ValueError):
        slopes = tuple(tuple(map(float, row)) for row in rows)
        if not slopes or (
            np.shape(slopes) == (5, len(CIRCUMSTANCES)) and np.abs(slopes).max() <= 8
        ):
            return slopes
    raise ModelError(
        f"slopes needs a row for each of {SOURCES}, "
        f"with a number from -8 to 8 for each of {CIRCUMSTANCES}."
    )


@attrs.frozen(repr=False, kw_only=True)
class Habits(Mechanism):
    """The weight of source s is rate_s * prod_c (1 + x_c) ** slope_sc, over the circumstances x.

    Only the ratios of the rates matter. With no source left, the agent coins a tag. Borrowing is
    the top level of a hierarchical Pitman-Yor process (Teh 2006, Proceedings of COLING/ACL,
    985-992).

    The log appeal of a tag that is n times on the resource is conformity * ln n. If the agent has
    used it m times, add recognition + practice * ln m. If it has only one user, subtract privacy.

    Args:
        retrieve, imitate, repeat, borrow, coin: The rate of each source.
        slopes: A row per source and a column per circumstance, or none for constant weights.
        discount: By how much less than its users a tag counts when it is borrowed. Below 0 it
            evens the tags out, as in a closed vocabulary.
        capacity: No word suits everything. A tag with the share p of all assignments is imitated
            and borrowed less, by exp(-(p / capacity) ** 2). None sets no limit.
    """

    retrieve: float = parameter(1.0, low=0)
    imitate: float = parameter(0.0, low=0)
    repeat: float = parameter(0.0, low=0)
    borrow: float = parameter(0.0, low=0)
    coin: float = parameter(0.0, low=0)
    slopes: tuple[tuple[float, ...], ...] = attrs.field(default=(), converter=_as_slopes)
    conformity: float = parameter(1.0, low=-50, high=50)
    recognition: float = parameter(0.0, low=-50, high=50)
    practice: float = parameter(0.0, low=-50, high=50)
    privacy: float = parameter(0.0, low=-50, high=50)
    discount: float = parameter(0.0, low=-1000, high=0.99)
    capacity: float | None = parameter(None, above=0)

    def weights(self, circumstances: Floats) -> Floats:
        """Return the weights, with a row per request and a column per source."""
        rates = np.array([self.retrieve, self.imitate, self.repeat, self.borrow, self.coin], float)
        if not self.slopes:
            return rates[None].repeat(len(circumstances), axis=0)
        # Not a matrix product, whose rounding depends on how many rows there are.
        return rates * np.exp((circumstances[:, None] * np.array(self.slopes)).sum(axis=2))


@register_jitable
def attractions(on_resource: Any, own_uses: Any, users: Any) -> Any:
    """Return the features that the `APPEAL` parameters weigh. Kernels pass single numbers."""
    return (
        np.log(on_resource),
        1.0 * (own_uses > 0),
        np.log(np.maximum(own_uses, 1)),
        -1.0 * (users == 1),
    )


@register_jitable
def crowding(uses: int, assignments: int, capacity: float) -> float:
    """Return how much a common tag's log weight is reduced. A cap keeps every tag possible."""
    return min((uses / (assignments + _HEAD_START) / capacity) ** 2, 7.0)


class Pools:
    """The tags at hand in each request: those of the first three sources, in that order.

    Attributes:
        tags: The candidates.
        ends: A row for each of the three sources, with the number of tags up to its last.
        activation, on_resource, own_uses: For each tag: its activation, if it is the model's, and
            its uses on the resource and by the agent.
    """

    def __init__(self, requests: Batch, activations: Scores) -> None:
        retrievable, levels, _ = activations
        if len(levels) and levels.item(levels.argmin()) == -np.inf:
            finite = levels > -np.inf
            retrievable, levels = retrievable.where(finite), levels[finite]
        own, seen = requests.uses(OWN, timed=False), requests.uses(requests.context, timed=False)
        both, first, in_view = requests.unite(retrievable, seen.candidates)
        self.tags, place, own_uses = requests.unite(both, own.candidates)
        self.ends = np.array([retrievable.sizes, both.sizes, self.tags.sizes])
        self.activation, self.on_resource, self.own_uses = self._columns = np.zeros(
            (3, len(self.tags))
        )
        self.activation[place[first]] = levels
        self.on_resource[place[in_view]], self.own_uses[own_uses] = seen.count, own.count

    def circumstances(self, community: Ints, sizes: Ints) -> Floats:
        """Return ln(1 + x), with a row per request and a column for each of `CIRCUMSTANCES`."""
        on_resource, own_uses = self.tags.per_request(np.add, self._columns[1:])
        return np.log1p(np.array([own_uses, on_resource, community, sizes - 1]).T)
