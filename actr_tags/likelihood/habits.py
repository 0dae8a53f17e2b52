"""Where a tagger's next tag comes from, when she has to produce all of them herself.

This refines the `Backoff` of the choice rule, and leaves the model's own draws as they are there.
Each draw picks one of five disjoint sources, among those that have anything left:

1. `retrieve`: the model's candidates of finite activation, by softmax(activation / temperature);
2. `repeat`: her other tags, by her own counts;
3. `imitate`: the resource's other tags, by its counts;
4. `borrow`: all other tags, by the number of their users less a `discount`;
5. `coin`: a tag that no one has used.
"""

from __future__ import annotations

from collections.abc import Iterable

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Scores
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.requests import OWN
from actr_tags.memory.shared.batch import Batch

SOURCES = ("retrieve", "repeat", "imitate", "borrow", "coin")
RETRIEVE, REPEAT, IMITATE, BORROW, COIN = range(5)
CIRCUMSTANCES = ("experience", "repertoire", "resource", "community", "size")
"""Her uses, her distinct tags, the resource's uses, everyone's, and the post's further tags."""


def _as_slopes(rows: Iterable[Iterable[float]]) -> tuple[tuple[float, ...], ...]:
    slopes = tuple(tuple(map(float, row)) for row in rows)
    if slopes and not (np.shape(slopes) == (5, len(CIRCUMSTANCES)) and np.isfinite(slopes).all()):
        raise ModelError(f"slopes needs a row for each of {SOURCES}, over {CIRCUMSTANCES}.")
    return slopes


@attrs.frozen(repr=False, kw_only=True)
class Habits(Mechanism):
    """The weight of source s is rate_s * prod_c (1 + x_c) ** slope_sc, over the circumstances x.

    Only the ratios of the rates matter. With no source left, she coins a tag. Borrowing is the top
    level of a hierarchical Pitman-Yor process (Teh 2006, Proceedings of COLING/ACL, 985-992).

    Args:
        retrieve, repeat, imitate, borrow, coin: The rates.
        discount: By how much less than its users a tag counts when it is borrowed.
        slopes: A row per source and a column per circumstance, or none for constant weights.
    """

    retrieve: float = parameter(1.0, low=0)
    repeat: float = parameter(0.0, low=0)
    imitate: float = parameter(0.0, low=0)
    borrow: float = parameter(0.0, low=0)
    coin: float = parameter(0.0, low=0)
    discount: float = parameter(0.0, low=0, high=0.99)
    slopes: tuple[tuple[float, ...], ...] = attrs.field(default=(), converter=_as_slopes)

    def weights(self, circumstances: Floats) -> Floats:
        """A row per request and a column per source."""
        rates = np.array([self.retrieve, self.repeat, self.imitate, self.borrow, self.coin], float)
        if not self.slopes:
            return rates[None].repeat(len(circumstances), axis=0)
        # Not a matrix product, whose rounding depends on how many rows there are.
        return rates * np.exp((circumstances[:, None] * np.array(self.slopes)).sum(axis=2))


class Pools:
    """The tags at hand in each request: those of the first three sources, in that order.

    Attributes:
        tags: The candidates.
        ends: A row for each of the three sources, with the number of tags up to its last.
        values: Tempered activations for the first source, and counts for the others.
        hers: The positions of the asker's own tags.
    """

    def __init__(self, requests: Batch, activations: Scores) -> None:
        retrievable, levels, _ = activations
        if len(levels) and levels.item(levels.argmin()) == -np.inf:
            finite = levels > -np.inf
            retrievable, levels = retrievable.where(finite), levels[finite]
        self._own = own = requests.uses(OWN, timed=False)
        self._seen = seen = requests.uses(requests.context, timed=False)
        both, first, hers = requests.unite(retrievable, own.candidates)
        self.tags, place, on_resource = requests.unite(both, seen.candidates)
        self.ends = np.array([retrievable.sizes, both.sizes, self.tags.sizes])
        self.hers, self.values = place[hers], np.empty(len(self.tags))
        self.values[on_resource] = seen.count
        self.values[self.hers] = own.count
        self.values[place[first]] = levels

    def circumstances(self, community: Ints, sizes: Ints) -> Floats:
        """ln(1 + x), with a row per request and a column for each of `CIRCUMSTANCES`."""
        own, seen = self._own, self._seen
        columns = (
            own.candidates.per_request(np.add, own.count),  # type: ignore[arg-type]
            own.candidates.sizes,
            seen.candidates.per_request(np.add, seen.count),  # type: ignore[arg-type]
            community,
            sizes - 1,
        )
        return np.log1p(np.array(columns, float).T)
