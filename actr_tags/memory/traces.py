"""Usage traces, as a term sees them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, ranges
from actr_tags.memory.episodes import Episodes
from actr_tags.memory.requests import Clock, Requests, Uses
from actr_tags.memory.score_arithmetic import ln


class Groups:
    """Converts between values per use and values per candidate."""

    __slots__ = ()

    @property
    def _sizes(self) -> Ints:
        raise NotImplementedError

    def sum(self, values: Floats | Bools) -> Floats:
        """Per candidate: the sum of a value over its uses."""
        return self._reduce(np.add, values)

    def min(self, values: Floats) -> Floats:
        """Per candidate: the least of a value over its uses."""
        return self._reduce(np.minimum, values)

    def max(self, values: Floats) -> Floats:
        """Per candidate: the greatest of a value over its uses."""
        return self._reduce(np.maximum, values)

    def log_sum_exp(self, values: Floats) -> Floats:
        """Per candidate: ln(sum(exp(value))) over its uses, without underflow."""
        peak = np.maximum(self.max(values), np.finfo(float).min)
        with np.errstate(divide="ignore"):
            return peak + np.log(self.sum(np.exp(values - self.each(peak))))

    def each(self, values: Floats) -> Floats:
        """Per use: the value of its candidate."""
        return values.repeat(self._sizes)

    def _reduce(self, reduction: np.ufunc, values: Floats | Bools) -> Floats:
        offsets = offsets_of(self._sizes)
        if np.shape(values) != (offsets[-1],):
            raise ValueError(
                f"expected a value for each of {offsets[-1]} uses, not {np.shape(values)}"
            )
        return reduction.reduceat(values, offsets[:-1], dtype=float)


class Traces(Groups):
    """The past uses of every candidate in a batch of requests, as flat arrays.

    An array has either a value per candidate or a value per use. Uses are grouped by candidate,
    oldest first, and every candidate has at least one. `sum`, `min` and `max` turn values per use
    into values per candidate, and `each` does the reverse. Only `lags`, `gaps`, `decayed` and
    `fixed_at_use` cost more as uses accumulate.
    """

    __slots__ = (
        *("_clock", "_keep", "_lags", "_min_lag", "_offset", "_requests", "_term", "_uses"),
        "candidates",
    )

    def __init__(
        self,
        uses: Uses,
        clock: Clock,
        offset: float,
        min_lag: float,
        keep: int | None = None,
        requests: Any = None,
        term: Any = None,
    ) -> None:
        self._uses = uses
        self._requests: Requests = requests
        self._term = term
        self.candidates = uses.candidates
        self._clock = clock
        self._offset = offset
        self._min_lag = min_lag
        self._keep = keep
        self._lags: Floats | None = None

    def __len__(self) -> int:
        return len(self.candidates.chunk)

    def __repr__(self) -> str:
        return f"<Traces: {len(self):,} candidates, {self._sizes.sum():,} uses, in {self._clock}>"

    @property
    def count(self) -> Floats:
        """Per candidate: the number of uses."""
        return self._sizes.astype(float)

    @property
    def mass(self) -> Floats:
        """Per candidate: the `count`, with each use taken at its weight."""
        return self.sum(self.weights) if self._keep else self._uses.mass

    @property
    def weights(self) -> Floats:
        """Per use: its weight, which is 1, or for a followee's use the weight of the link."""
        weights = self._uses.weights(*self._span)
        return np.ones(self._sizes.sum()) if weights is None else weights

    def weighted(self, logs: Floats) -> Floats:
        """Per use: a log strength, plus the logarithm of its weight."""
        weights = self._uses.weights(*self._span)
        return logs if weights is None else logs + ln(weights)

    @property
    def lags(self) -> Floats:
        """Per use: max(now - then + offset, min_lag)."""
        if self._lags is None:
            self._lags = self._as_lags(self._uses.ages(self._clock, *self._span))
        return self._lags

    @property
    def gaps(self) -> Floats:
        """Per use: the time since the candidate's previous use. Infinite for its first."""
        gaps = np.diff(self._uses.times(self._clock, *self._span), prepend=0.0)
        gaps[offsets_of(self._sizes)[:-1]] = np.inf
        return gaps

    @property
    def newest(self) -> Floats:
        """Per candidate: the lag of the latest use."""
        return self._lag_of(self._uses.count - 1)

    @property
    def oldest(self) -> Floats:
        """Per candidate: the lag of the first use, which is the chunk's lifetime."""
        return self._lag_of(self._span[0])

    @property
    def place(self) -> Ints:
        """Per candidate: its position, from 0, in the latest episode that held it."""
        count = self._uses.count
        return self._uses.places(count - 1, np.ones_like(count))

    @property
    def chosen(self) -> Bools:
        """Per candidate: whether a recommender was told that it is already in this post."""
        return self._requests.places(self.candidates, self._requests.chosen()) >= 0

    def posts(self, latest: int | None = None) -> Episodes:
        """Return the memory's posts as wholes: all of them, or only the `latest` ones."""
        return Episodes(self._uses, latest)

    def across(self, reduction: np.ufunc, values: Floats) -> Floats:
        """Per candidate: a reduction such as `np.maximum` over the candidates of its request."""
        return self.candidates.across(reduction, values)

    def values_of(self, expression: Any) -> Floats:
        """Per candidate: the value of an expression that is one of the term's fields."""
        if not any(expression is part for part in self._term.inputs):
            raise ValueError(
                "values_of() takes a field of the term, so that a run knows what it reads"
            )
        with np.errstate(all="ignore"):
            return expression.values(self._requests, self.candidates, {})

    def latest(self, uses: int) -> Traces:
        """Return the same candidates with only their newest `uses` uses, at least one."""
        if uses < 1:
            raise ValueError(f"latest() needs at least 1 use, not {uses}")
        keep = min(uses, self._keep or uses, 2**31 - 1)
        return Traces(
            self._uses, self._clock, self._offset, self._min_lag, keep, self._requests, self._term
        )

    def decayed(self, law: Callable[[Floats], Floats]) -> Floats:
        """Per candidate: `sum(law(lags) * weights)`, but faster, with one lag per episode."""
        if self._keep:
            return self.sum(law(self.lags) * self.weights)
        return self._uses.total(self._clock, lambda ages: law(self._as_lags(ages)))

    def cached(self, function: Callable[[Traces], Floats]) -> Floats:
        """Return `function(self)`, computed once per fit. It must read no lag or parameter."""
        if self._keep:
            return function(self)
        return self._requests.cached((function, self._uses, self._clock), lambda: function(self))

    def fixed_at_use(
        self, key: Hashable, first: float, rule: Callable[[Earlier], Floats]
    ) -> Floats:
        """Per use: a value that was settled when the use happened, such as its own decay.

        A candidate's first use has the value `first`. For each later one, `rule` gets the uses
        before it, and returns a value per candidate. Values are remembered under `key`, which
        must differ whenever the rule does. A term can pass itself.
        """
        count = self._uses.count
        everything = np.zeros_like(count), count
        ids, memo = self._uses.ids(*everything), self._uses.memo(key)
        missing = np.flatnonzero(np.isnan(memo[ids]))
        if len(missing):
            missing = missing[np.unique(ids[missing], return_index=True)[1]]
            starts = offsets_of(count)
            number = missing - starts[starts.searchsorted(missing, "right") - 1]
            times = self._uses.times(self._clock, *everything)
            order = number.argsort()
            for group in np.split(order, np.flatnonzero(np.diff(number[order])) + 1):
                uses, sizes = missing[group], number[group]
                before = ranges(uses - sizes, sizes)
                lags = self._as_lags(times[uses].repeat(sizes) - times[before])
                earlier = Earlier(sizes, lags, memo[ids[before]])
                memo[ids[uses]] = rule(earlier) if sizes[0] else first
        return memo[self._uses.ids(*self._span) if self._keep else ids]

    @property
    def _sizes(self) -> Ints:
        count = self._uses.count
        return np.minimum(count, self._keep) if self._keep else count

    @property
    def _span(self) -> tuple[Ints, Ints]:
        """How many uses of each candidate to skip, and how many to take."""
        sizes = self._sizes
        return self._uses.count - sizes, sizes

    def _lag_of(self, number: Ints) -> Floats:
        return self._as_lags(self._uses.ages(self._clock, number, np.ones_like(number)))

    def _as_lags(self, ages: Floats) -> Floats:
        if self._offset:
            ages = ages + self._offset
        return ages if self._offset >= self._min_lag else np.maximum(ages, self._min_lag)


class Earlier(Groups):
    """The uses of the same chunk that preceded each use, with their `lags` then and `values`."""

    __slots__ = ("_count", "lags", "values")

    def __init__(self, count: Ints, lags: Floats, values: Floats) -> None:
        self._count, self.lags, self.values = count, lags, values

    @property
    def _sizes(self) -> Ints:
        return self._count
