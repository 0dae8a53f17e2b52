"""Traits of the user and of the resource: read off their past, or given in a table."""

from __future__ import annotations

import os
from functools import cached_property
from numbers import Real
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Bools, Floats
from actr_tags.data.cleaning import clean_name
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.chunks import Stated, stated
from actr_tags.memory.episodes import episodes_in
from actr_tags.memory.expressions import Expression, Pointwise
from actr_tags.memory.parameters import choice
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.similar_memories import Neighbourhood
from actr_tags.memory.requests import OWN, Population, Requests
from actr_tags.memory.terms.decay import PowerLaw

_RECENT_POSTS = 30
_FADING = PowerLaw(0.5)


def _by_name(table: Any) -> Stated:
    if hasattr(table, "columns"):
        if len(table.columns) != 2:
            raise ModelError(
                f"A Trait's table needs a column of names and one of values, but it has "
                f"{list(table.columns)}. Select two columns."
            )
        table = zip(*(table[name] for name in table.columns), strict=True)
    if isinstance(table, str | os.PathLike):
        raise ModelError(f"A Trait takes a table, not a path. Give it pl.read_csv({str(table)!r}).")
    values: dict[str, Any] = {}
    for name, value in table.items() if hasattr(table, "items") else table:
        if value is None or str(value) in ("nan", "<NA>"):
            continue
        if not isinstance(value, Real):
            raise ModelError(f"A Trait holds numbers, but that of {name!r} is {value!r}.")
        if values.setdefault(clean_name(name), value) != value:
            raise ModelError(f"The Trait's table has two values for {name!r}. Give it one.")
    return stated(values.items(), chunks=1)


@attrs.frozen(repr=False)
class Trait(Pointwise):
    """A number for each user, or for each resource, from a mapping or a table of two columns.

    It is the same for all of a request's candidates, so multiply a term by it, as in
    `at.Trait(ages) * at.Frequency("resource")`. A name with no value in the table is an error,
    unless `default` gives one.
    """

    table: Stated = attrs.field(converter=_by_name)
    of: str = attrs.field(default="user", validator=attrs.validators.in_(["user", RESOURCE]))
    default: float | None = None

    stands_alone = False
    memories = frozenset[str]()

    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        names = Batch.of(requests).names_of(self.of)
        values = [self._values.get(name, self.default) for name in names]
        if None in values:
            raise ModelError(
                f"The Trait's table has no value for the {self.of} {names[values.index(None)]!r}. "
                "Add it, or give the Trait a `default`."
            )
        return np.array(values, float).repeat(chunks.sizes)

    def knows_any(self, requests: Batch) -> bool:
        """Whether the table has a value for any of these requests."""
        return not self._values.keys().isdisjoint(requests.names_of(self.of))

    @cached_property
    def _values(self) -> dict[Any, float]:
        return dict(self.table)

    def __str__(self) -> str:
        return f"Trait({len(self.table):,} {self.of}s)"


@attrs.frozen(repr=False)
class PostCount(Pointwise):
    """How many posts the memory `of` has, such as the user's or the resource's."""

    of: str = OWN

    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        counts = requests.uses(self.of, timed=self.of == OWN).episode_counts
        return counts.astype(float).repeat(chunks.sizes)


@attrs.frozen(repr=False)
class Tendency(Pointwise):
    """How the user has been tagging in the last 30 posts. Multiply a term by it.

    `"novelty"` is the log odds that a tag was new to the user, and `"imitation"` that others gave
    it to the same resource. In both, a post that lies k posts back counts k ** -0.5. `"verbosity"`
    is the mean number of tags in a post, and `"conformity"` the mean of ln(1 + a tag's users).
    """

    kind: str = choice("novelty", "imitation", "verbosity", "conformity")

    stands_alone = False

    def of_chunks(self, requests: Requests, chunks: Candidates) -> Floats:
        return getattr(_RecentTagging.of(requests), self.kind).repeat(chunks.sizes)


@attrs.frozen(repr=False)
class Borrowed(Expression):
    """For each of the user's tags, the share of its recent uses that others gave the resource too.

    It is (shared + 0.5) / (uses + 1) over the user's last 30 posts.
    """

    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        recent = _RecentTagging.of(requests)
        return Scores(recent.candidates, recent.borrowed, 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(OWN, _RECENT_POSTS)


class _RecentTagging:
    """The tendencies for each request, and `borrowed` for each of the user's `candidates`."""

    def __init__(self, batch: Batch) -> None:
        users, resources = Neighbourhood.of(batch, OWN), Neighbourhood.of(batch, RESOURCE)
        recent = episodes_in(batch, OWN, _RECENT_POSTS)
        own, tags = recent.uses, batch.log.contents(recent.id).joined(recent.offsets)
        place = batch.align(tags, own.candidates)
        weight = _FADING(recent.ago).repeat(recent.size)

        def log_odds(yes: Bools, no: Bools) -> Floats:
            totals = [tags.per_request(np.add, weight * side) + 0.5 for side in (yes, no)]
            return np.log(totals[0] / totals[1])

        first_uses = own.times("events", np.zeros_like(own.count), np.ones_like(own.count))
        number = (own.episode_counts[recent.request] - recent.ago).repeat(recent.size)
        is_first = first_uses[place] == number
        self.novelty = log_odds(is_first & (number > 0), ~is_first)
        shared = resources.counts_in(recent, tags) > 1
        had_others = (resources.sizes_of(recent) > 1).repeat(recent.size)
        self.imitation = log_odds(shared, ~shared & had_others)
        times = [np.bincount(place, side, len(own.count)) for side in (shared, None)]
        self.candidates, self.borrowed = own.candidates, (times[0] + 0.5) / (times[1] + 1)
        self.verbosity = tags.sizes / np.maximum(recent.per_request, 1)
        log_users = tags.per_request(np.add, np.log1p(users.holders(tags)))
        self.conformity = log_users / np.maximum(tags.sizes, 1)

    @classmethod
    def of(cls, requests: Requests) -> _RecentTagging:
        batch = Batch.of(requests)
        return batch.once(cls, lambda: cls(batch))
