"""Finding the highest peak of a likelihood, wherever its parameters start.

The search begins at a point that depends on the parameters' bounds alone. It tries each parameter
at every order of magnitude, and climbs again from those at which the parameter does something new.
The model's own values are one more start.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats
from actr_tags.likelihood.estimation import FIRST_STEPS, Likelihood, Objective
from actr_tags.likelihood.optimiser import one_thread
from actr_tags.memory.retrieval import Retrieve

_MAGNITUDES = 10.0 ** np.arange(-12, 13)
_NEARBY = np.array([0.2, 5])
_ROUNDS = 4
_ALIKE = 0.8
"""The correlation above which two changes of the activations count as the same kind of change."""
_UNCHANGED = 0.05
"""A smaller change of the activations does not count as a new starting point."""
TIE = 0.01
"""Log-likelihoods that differ by less than this count as equal."""


class Point(NamedTuple):
    objective: Objective
    values: Floats


class Optimum(NamedTuple):
    values: Floats
    converged: bool
    others: list[Floats]
    """Where the other climbs ended."""


@one_thread()
def find_optimum(likelihood: Likelihood) -> Optimum:
    """Search on a sample of the posts, and then climb its best peaks on all of them."""
    space = likelihood.space
    if not space.names:
        return Optimum(space.centre, True, [])
    if space.precision.all():  # a prior says where each parameter is
        start = likelihood.part().climb(space.centre, 0.5, FIRST_STEPS)[0]
        return Optimum(*likelihood.climb(start), [])
    sample = likelihood.sample()
    ends = _explore(sample)
    given = _climbed(sample, space.centre)
    ends.sort(key=lambda end: end.objective, reverse=True)
    if given.objective.plus(5 * TIE) > ends[0].objective:
        ends.insert(0, given)
    else:
        ends.append(given)

    distinct: list[Floats] = []
    for end in ends:
        if all(sample.distance(end.values, other) > 1 for other in distinct):
            distinct.append(end.values)
    peaks = sorted((_at(likelihood, x) for x in distinct), key=lambda x: x.objective, reverse=True)
    # A peak of the sample falls short on all posts by about this much for each parameter.
    margin = 2 + 2 * len(space.names) * (likelihood.posts / sample.posts - 1)
    best, converged, reached = peaks[0], False, []
    for peak in (peak for peak in peaks if peak.objective.plus(margin) >= peaks[0].objective):
        values, settled = likelihood.climb(peak.values)
        reached.append(_at(likelihood, values))
        if len(reached) == 1 or reached[-1].objective > best.objective.plus(TIE):
            best, converged = reached[-1], settled
    values = best.values
    for at, value in enumerate(space.centre):  # what changes nothing keeps the model's value
        restored = _moved(values, at, value)
        if value != values[at] and sample.distance(restored, values) < 1e-9:
            values = (
                restored if likelihood.objective(restored).plus(1e-6) > best.objective else values
            )
    return Optimum(values, converged, [point.values for point in (*reached, *ends)])


def train(likelihood: Likelihood, tolerance: float) -> Retrieve:
    """Return the best model. In a sum of many terms, only the weights are fitted on all posts.

    Each other parameter would cost a rescoring at every step.
    """
    space, linear = likelihood.space, likelihood.model.activation.linear_parameters
    weights, part = [name in linear for name in space.names], likelihood.part()
    if not any(weights):
        return likelihood.at(find_optimum(likelihood).values)
    if part is likelihood:
        return likelihood.at(likelihood.climb(space.centre, tolerance)[0])
    values = part.climb(space.centre, tolerance, FIRST_STEPS)[0]
    narrowed = likelihood.holding([name for name in space.names if name not in linear], values)
    return narrowed.at(narrowed.climb(values[weights], tolerance)[0])


def _explore(likelihood: Likelihood) -> list[Point]:
    """Return where all climbs end. They start from the model's own values only if they must.

    Auxiliary parameters may take over another's part, and hide what that does at other magnitudes.
    So if they have moved, and several others are free, the search runs again with them held at 0.
    """
    space, ends = likelihood.space, _restarted(likelihood, _first_climbs(likelihood))
    start, best = np.where(space.auxiliary, space.neutral, space.centre), _highest(ends)
    if np.count_nonzero(~space.auxiliary) < 2 or (best.values == start)[space.auxiliary].all():
        return ends
    for end in _explore(likelihood.holding(list(compress(space.names, space.auxiliary)), start)):
        values = start.copy()
        values[~space.auxiliary] = end.values
        ends.append(Point(end.objective, values))
    if _highest(ends).objective > best.objective.plus(0.1):
        ends += _restarted(likelihood, [_climbed(likelihood, _highest(ends).values)])
    return ends


def _first_climbs(likelihood: Likelihood) -> list[Point]:
    """Climb from the neutral start, after moving each parameter in turn to its best magnitude."""
    space = likelihood.space
    searched = np.flatnonzero((space.precision == 0) & ~space.auxiliary).tolist()
    for start in space.neutral, space.centre:
        best = _at(likelihood, start)
        for at in searched:
            for point, _ in _scan(likelihood, best, at):
                best = point if point.objective > best.objective.plus(TIE) else best
        if best.objective.covered > 0:
            break
    # Those moves are greedy, so with several parameters the start itself may lead higher.
    return [_climbed(likelihood, x) for x in [best.values, start][: 1 + (len(searched) > 1)]]


def _restarted(likelihood: Likelihood, ends: list[Point]) -> list[Point]:
    """Climb from other magnitudes of each parameter, for as long as that finds higher peaks."""
    space, best = likelihood.space, _highest(ends)
    searched = np.flatnonzero(space.precision == 0).tolist()
    for _ in range(_ROUNDS):
        centre = best
        for at, powers in _directions(likelihood, centre.values, searched):
            points = list(_scan(likelihood, centre, at, powers))
            starts = [point.values for point, is_new in points if is_new]
            highest = _highest([centre, *(point for point, _ in points)])
            starts += [highest.values] * (highest.objective > centre.objective.plus(TIE))
            if len(starts) > 1 and powers is None and centre.values[at]:  # peaks may lie closer
                nearby = np.clip(centre.values[at] * _NEARBY, space.low[at], space.high[at])
                starts += [_moved(centre.values, at, value) for value in nearby]
            for values in {values.tobytes(): values for values in starts}.values():
                ends.append(end := _climbed(likelihood, values))
                best = end if end.objective > best.objective.plus(TIE) else best
        if centre.objective.plus(0.1) >= best.objective:
            break
    return ends


def _directions(
    likelihood: Likelihood, values: Floats, searched: list[int]
) -> Iterator[tuple[int, Floats | None]]:
    """Yield each parameter alone, then the least certain one with the others along its ridge.

    To make up for a factor on that parameter, each of the others takes some power of that factor.
    """
    yield from ((at, None) for at in searched)
    information = likelihood.derivatives(values)[1] * np.outer(values, values)  # of logarithms
    covariance = np.linalg.pinv(information + 1e-2 * np.eye(len(values)), hermitian=True)
    doubts = np.diag(covariance) * (np.diag(information) > 1)
    if searched and doubts[at := max(searched, key=lambda at: doubts[at])] > 1:
        yield at, covariance[at] / covariance[at, at]


def _scan(
    likelihood: Likelihood, centre: Point, at: int, powers: Floats | None = None
) -> Iterator[tuple[Point, bool]]:
    """Try one parameter at other magnitudes, and say if each changes the activations in a new way.

    A weight always changes them in the same way, and so has one peak. A time scale acts on other
    uses at each magnitude, and may have a peak at any of them.
    """
    space, value = likelihood.space, centre.values[at]
    ladder, seen = _ladder(space.low[at], space.high[at]), list[Floats]()

    def values_at(rung: float) -> Floats:
        values = centre.values
        if powers is not None and rung * value > 0:
            values = np.clip(values * (rung / value) ** powers, space.low, space.high)
        return _moved(values, at, rung)

    for rungs in ladder[ladder > value], ladder[ladder < value][::-1]:
        for values, change in _changes(likelihood, centre.values, list(map(values_at, rungs))):
            point = _at(likelihood, values)
            if point.objective.covered < max(centre.objective.covered, 0):
                continue
            if point.objective < Objective(
                centre.objective.covered, 3 * centre.objective.total - 10
            ):
                break
            is_new = all(abs(change @ other) < _ALIKE for other in seen)
            seen += [change] * is_new
            yield point, is_new and len(seen) > 1


def _changes(
    likelihood: Likelihood, start: Floats, path: list[Floats]
) -> Iterator[tuple[Floats, Floats]]:
    """Yield the points of a path at which the activations moved, and the move's direction."""
    before, at, stride = likelihood.activations(start), 0, 1
    while at < len(path):
        ahead = min(at + stride, len(path)) - 1
        after = likelihood.activations(path[ahead])
        change = None if after is None else after if before is None else after - before
        if change is not None and abs(change).max(initial=0) < _UNCHANGED and before is not None:
            at, stride = ahead + 1, 4  # a plateau is crossed in strides
        elif ahead > at:
            stride = 1
        else:
            at += 1
            if change is not None:
                before = after
                yield path[ahead], change / (np.linalg.norm(change) or 1)


def _ladder(low: float, high: float) -> Floats:
    """Return values at every order of magnitude within the bounds, and some near each bound."""
    origin = min(max(0, low), high)
    rungs = [origin - _MAGNITUDES, origin + _MAGNITUDES, np.array([low, origin, high])]
    if math.isfinite(high - low):
        rungs.append(low + (high - low) * np.array([0.1, 0.5, 0.9, 0.99]))
    ladder = np.unique(np.concatenate(rungs))
    return ladder[(low <= ladder) & (ladder <= high) & np.isfinite(ladder)]


def _highest(points: list[Point]) -> Point:
    return max(points, key=lambda point: point.objective)


def _moved(values: Floats, at: int, value: float) -> Floats:
    return np.where(np.arange(len(values)) == at, value, values)


def _at(likelihood: Likelihood, values: Floats) -> Point:
    return Point(likelihood.objective(values), values)


def _climbed(likelihood: Likelihood, start: Floats) -> Point:
    return _at(likelihood, likelihood.climb(start, 2 * TIE, 2 * FIRST_STEPS)[0])
