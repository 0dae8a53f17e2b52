"""The optimiser: SciPy's trust-region method within bounds, with Fisher's information as the
curvature. It finds the peak that is nearest to its start.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Bools, Floats

_ROUND = 12
"""After this many trial steps, the units of the parameters are measured again."""


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Otherwise small matrices take 20 times as long on a busy core."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


class Problem(NamedTuple):
    """A log probability to maximise between `low` and `high`.

    Attributes:
        value: The log probability, or minus infinity where it is not defined.
        derivatives: Its gradient, and Fisher's information.
        linear: The parameters that are known to be weights, whose steps are never factors.
    """

    value: Callable[[Floats], float]
    derivatives: Callable[[Floats], tuple[Floats, Floats]]
    low: Floats
    high: Floats
    linear: Bools

    @classmethod
    def of_weights(cls, value: Any, derivatives: Any, size: int) -> Problem:
        far = np.full(size, np.inf)
        return cls(value, derivatives, -far, far, np.ones(size, bool))


@one_thread()
def maximise(problem: Problem, start: Floats, tolerance: float, steps: int) -> tuple[Floats, bool]:
    """Climb until less than `tolerance` is left to gain. Also returns whether `steps` sufficed."""
    problem = problem._replace(
        value=_cached(problem.value), derivatives=_cached(problem.derivatives)
    )
    values, converged = start, False
    with np.errstate(all="ignore"):
        while steps > 0 and not converged and problem.value(values) > -math.inf:
            before = problem.value(values)
            values, taken = _round(problem, values, tolerance, min(steps, _ROUND))
            steps -= taken
            step, promised = _newton(problem, values)
            converged = promised < tolerance or problem.value(values) - before < tolerance
        if converged:  # SciPy stays strictly inside the bounds, but the peak may be on one
            ends = np.where(step < 0, problem.low, problem.high)
            least = problem.value(values) - tolerance / 10
            for at in np.flatnonzero(abs(step) > abs(ends - values) / 2):
                moved = np.where(np.arange(len(values)) == at, ends, values)
                values = moved if problem.value(moved) > least else values
    return values, bool(converged)


def _round(problem: Problem, start: Floats, tolerance: float, steps: int) -> tuple[Floats, int]:
    """Return one run of `least_squares`, and the number of steps that it tried.

    Each parameter moves as the inverse hyperbolic sine of its value in standard errors. So it moves
    by amounts near 0 and by factors far from it, whatever its unit is.

    The loss is given as the square of one residual. Further residuals are always 0, and their rows
    of the Jacobian are a square root of the information, which thereby becomes the curvature.
    """
    from scipy.optimize import least_squares  # slow to import, and most runs fit nothing

    if _newton(problem, start)[1] < tolerance:
        return start, 1
    information = np.diag(problem.derivatives(start)[1])
    live = information > 0
    unit = (np.where(problem.linear, 1e4, 3) * information**-0.5)[live]
    low, high = problem.low[live], problem.high[live]
    origin = np.clip(0, low, high)
    first, *limits = (np.arcsinh((x - origin) / unit) for x in (start[live], low, high))
    shift = 1 - first  # SciPy takes the length of its start as the first radius

    def values_at(point: Floats) -> Floats:
        values = start.copy()
        if abs(point - 1).max() > 1e-9:
            values[live] = np.clip(origin + unit * np.sinh(point - shift), low, high)
        return values

    def residuals(point: Floats) -> Floats:
        values = values_at(point)
        loss = 1 - problem.value(values) if np.isfinite(values).all() else math.inf
        return np.append(math.sqrt(2 * max(loss, 0.5)), np.zeros(len(point)))

    def jacobian(point: Floats) -> Floats:
        values = values_at(point)
        if _newton(problem, values)[1] < tolerance:  # without a slope, SciPy stops
            return np.zeros((len(point) + 1, len(point)))
        gradient, information = problem.derivatives(values)
        rows = [-gradient[live] / residuals(point)[0], _root(information)[:, live]]
        return np.vstack([rows[0], np.linalg.qr(rows[1], "r")]) * unit * np.cosh(point - shift)

    found = least_squares(
        residuals,
        np.ones(len(unit)),
        jacobian,
        (np.minimum(limits[0] + shift, 1 - 2e-10), np.maximum(limits[1] + shift, 1 + 2e-10)),
        ftol=max(tolerance / 100 / abs(1 - problem.value(start)), 1e-15),
        xtol=1e-12,
        max_nfev=steps + 1,
    )
    return values_at(found.x), found.nfev


def _newton(problem: Problem, values: Floats) -> tuple[Floats, float]:
    """Return the quadratic model's best step within the bounds, and its promised gain."""
    from scipy.optimize import lsq_linear

    gradient, information = problem.derivatives(values)
    live, step = np.diag(information) > 0, np.zeros(len(values))
    if live.any():
        scale = np.sqrt(np.diag(information)[live])
        root = _root(information[np.ix_(live, live)], 1e-9) / scale
        target = np.linalg.solve(root.T, gradient[live] / scale)
        room = [(side - values)[live] * scale for side in (problem.low, problem.high)]
        step[live] = lsq_linear(root, target, room, "bvls").x / scale
    return step, float(gradient @ step - step @ information @ step / 2)


def _root(information: Floats, least: float = 0) -> Floats:
    """Return R for which R'R is the information, however much the parameters' units differ."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
    sizes, axes = np.linalg.eigh(np.clip(information / scale / scale[:, None], -1, 1))
    return np.sqrt(np.maximum(sizes, least))[:, None] * axes.T * scale


def _cached(function: Callable[[Floats], Any]) -> Callable[[Floats], Any]:
    by_bytes = cache(lambda key: function(np.frombuffer(key)))
    return lambda values: by_bytes(values.tobytes())
