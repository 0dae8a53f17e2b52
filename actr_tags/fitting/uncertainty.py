"""Intervals that allow for the dependence among one user's posts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.evaluation.significance import half_widths
from actr_tags.likelihood.estimation import Gradient, Likelihood, Objective
from actr_tags.memory.shortlists import ShortlistSum

REJECTING_LOSS = 1.92
"""A likelihood-ratio test of one parameter rejects, at 5%, a fit that loses more than this."""
_MAGNITUDES = 10


class Estimate(NamedTuple):
    """A parameter's value and 95% interval.

    `status` is `"free"`, `"at bound"` or `"not identified"`. The interval of a parameter that is
    not identified is its whole allowed range.
    """

    value: float
    low: float
    high: float
    status: str


def tabulate(found: Mapping[str, Estimate]) -> pl.DataFrame:
    schema = {"parameter": str, "value": float, "low": float, "high": float, "status": str}
    return pl.DataFrame([(name, *x) for name, x in found.items()], schema, orient="row")


def estimates(
    likelihood: Likelihood, values: Floats, cluster: Ints
) -> tuple[dict[str, Estimate], int, list[Floats]]:
    """Wald intervals from the sandwich estimator, clustered (Liang and Zeger 1986).

    Also returns how many parameters the fit really has, and values beyond the intervals that the
    likelihood does not reject.
    """
    space = likelihood.space
    if not len(values):
        return {}, 0, []
    gradient = likelihood.gradient(values)
    basis, identified = _identify(gradient.information)
    is_open = (space.low > 0) & (space.low <= 1e-12)  # as `above=0` is
    at_bound = (values <= space.low * np.where(is_open, 10, 1)) | (values >= space.high)
    bread = np.zeros_like(gradient.information)
    bread[np.ix_(basis, basis)] = _inverse(
        _curvature(likelihood, values, gradient, basis, at_bound)
    )
    widths = half_widths(bread @ gradient.by_request, gradient.draws, cluster)
    # A prior acts as imaginary data, which adds variance and uses up degrees of freedom.
    widths = np.hypot(widths, 1.96 * np.sqrt(bread**2 @ space.precision))
    freedom = len(basis) - round(float(np.diag(bread) @ space.precision))

    peak = likelihood.value(values)

    def rejected(at: int, other: float) -> bool:
        moved = np.where(np.arange(len(values)) == at, other, values)
        return likelihood.objective(moved).plus(REJECTING_LOSS) < peak

    found, distant = {}, []
    for at, name in enumerate(space.names):
        value, low, high, width = (float(x[at]) for x in (values, space.low, space.high, widths))
        # A parameter with no slope may still matter, as a weight that bars a term does.
        is_level = at_bound[at] and not gradient.information[at, at]
        if is_level and rejected(at, space.neutral[at]):
            found[name], freedom = Estimate(value, low, high, "at bound"), freedom + 1
            continue
        if not identified[at] or not math.isfinite(width):
            found[name] = Estimate(value, low, high, "not identified")
            continue
        interval = value - width, value + width
        if low >= 0 and high == math.inf:  # a scale
            if width < 1.5 * value:  # is symmetric in its logarithm
                interval = value * math.exp(-width / value), value * math.exp(width / value)
            elif value > 0:  # or else may run on for orders of magnitude
                allowed = max(width**2 / bread[at, at] / 2, REJECTING_LOSS)
                distant += _ridge(likelihood, values, peak, at, interval[1], allowed)
            # Beside a kink, as at the shortest lag, the curvature can hide a level stretch.
            if interval[0] > low and not rejected(at, low):
                interval = low, interval[1]
        status = "at bound" if at_bound[at] else "free"
        found[name] = Estimate(value, max(interval[0], low), min(interval[1], high), status)
    return found, freedom, distant


def _ridge(
    likelihood: Likelihood, values: Floats, peak: Objective, at: int, end: float, allowed: float
) -> list[Floats]:
    """Find points above `end` whose profile likelihood is within `allowed` of the peak."""
    space, least, points = likelihood.space, peak.plus(-allowed), [values]
    for factor in 3 * 10.0 ** np.arange(_MAGNITUDES):
        start = points[-1].copy()
        if len(points) > 2:  # the others may go on by the same factors as before
            start *= np.divide(start, points[-2], np.ones(len(start)), where=points[-2] * start > 0)
        start[at] = factor * end
        point = np.clip(start, space.low, space.high)
        if likelihood.objective(point) < least:
            start = np.where(np.arange(len(start)) == at, start, points[-1])
            point, objective = likelihood.profile(start, at, max(allowed / 20, 0.2))
            if objective < least:
                break
        points.append(point)
    return points[1:]


def redundant(likelihood: Likelihood, values: Floats) -> list[str]:
    """Auxiliary parameters that add no freedom, as an offset cancels in an exponential."""
    space = likelihood.space
    if not space.auxiliary.any() or space.precision.any() or likelihood.objective(values)[0] < 1:
        return []
    order, information = space.auxiliary.argsort(kind="stable"), likelihood.derivatives(values)[1]
    basis = order[_identify(information[np.ix_(order, order)])[0]]
    return [space.names[at] for at in np.flatnonzero(space.auxiliary) if at not in basis]


def _identify(information: Floats) -> tuple[Ints, Bools]:
    """Find a set of parameters that spans the information, and those that no others can mimic."""
    scale = np.sqrt(np.maximum(np.diag(information), 0))
    live = np.flatnonzero(scale > 0)
    correlation = information[np.ix_(live, live)] / np.outer(scale[live], scale[live])

    def rank(chosen: list[int]) -> int:
        return int((np.linalg.eigvalsh(correlation[np.ix_(chosen, chosen)]) > 1e-6).sum())

    basis: list[int] = []
    for at in range(len(live)):
        basis += [at] * (rank([*basis, at]) > len(basis))
    identified = np.zeros(len(scale), bool)
    for at in basis:
        identified[live[at]] = rank([other for other in range(len(live)) if other != at]) < len(
            basis
        )
    return live[basis], identified


def _curvature(
    likelihood: Likelihood, values: Floats, gradient: Gradient, basis: Ints, at_bound: Bools
) -> Floats:
    """Return the observed information, which unlike Fisher's holds for a misspecified model.

    On a bound the likelihood need not be curved like a peak, and Fisher's stands in.
    """
    fisher = gradient.information[np.ix_(basis, basis)]
    observed, space = fisher.copy(), likelihood.space
    activation = likelihood.model.activation  # The two agree for weights that enter it linearly.
    exact = activation.linear_parameters if isinstance(activation, ShortlistSum) else ()
    inner = [at for at, index in enumerate(basis) if not at_bound[index]]
    for at in (at for at in inner if space.names[basis[at]] not in exact):
        index, moved = basis[at], values.copy()
        room = min(space.high[index] - values[index], values[index] - space.low[index])
        step = min(0.05 / math.sqrt(fisher[at, at]), 0.05 * room)
        moved[index] += step
        slope = (gradient.total - likelihood.gradient(moved).total)[basis] / step
        observed[at, inner] = observed[inner, at] = slope[inner]
    scale = np.sqrt(np.diag(fisher))
    peaked = np.linalg.eigvalsh(observed / np.outer(scale, scale)).min(initial=1) > 0
    return observed if peaked else fisher


def _inverse(matrix: Floats) -> Floats:
    scales = np.outer(*[np.sqrt(np.diag(matrix))] * 2)
    return np.linalg.inv(matrix / scales) / scales
