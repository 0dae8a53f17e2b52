"""Adding, weighing and normalising scores whose candidates may differ."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates, Rest, Scores, rest_of
from actr_tags.memory.requests import Requests


def ln(values: Floats) -> Floats:
    """Return the natural logarithm, with minus infinity for 0 and no warning."""
    if not len(values) or values[values.argmin()] > 0:  # quicker than errstate on few values
        return np.log(values)
    with np.errstate(divide="ignore"):
        return np.log(values)


def added(addends: Iterable[Scores], requests: Requests) -> Scores:
    remaining = iter(addends)
    candidates, values, rest = next(remaining)
    for other in remaining:
        if other.candidates is candidates:
            values = values + other.values
        else:
            candidates, mine, theirs = requests.unite(candidates, other.candidates)
            values = widened(values, mine, rest, candidates)
            values += widened(other.values, theirs, other.rest, candidates)
        rest = _added_rests(rest, other.rest)
    return Scores(candidates, values, rest)


def widened(values: Floats, places: Ints, rest: Rest, union: Candidates) -> Floats:
    """Spread a part's values over a union, in which its candidates have these places."""
    widened = rest_of(rest if len(places) < len(union) else 0.0, union)
    widened[places] = values
    return widened


def _added_rests(first: Rest, second: Rest) -> Rest:
    if callable(first) or callable(second):
        return lambda chunks: rest_of(first, chunks) + rest_of(second, chunks)
    return first + second


def weighed(scores: Scores, weight: float) -> Scores:
    candidates, values, rest = scores
    if callable(rest) and weight:
        return Scores(candidates, times(values, weight), lambda x: times(rest(x), weight))
    return Scores(candidates, times(values, weight), float(times(rest, weight)) if weight else 0.0)


def times(values: Any, weight: float) -> Any:
    """Multiply by a weight. A negative one keeps a barred chunk barred, and 0 removes the term."""
    if weight > 0:
        return weight * values
    return np.where(values > -np.inf, weight * values, -np.inf) if weight else np.zeros_like(values)


def shares(scores: Scores) -> Scores:
    totals = scores.candidates.across(np.add, scores.values)
    return Scores(scores.candidates, scores.values / np.maximum(totals, 5e-324), 0.0)
