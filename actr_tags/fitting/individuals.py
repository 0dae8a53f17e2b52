"""A parameter for each user, shrunk towards the population."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, logsumexp

from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.data.reading import read
from actr_tags.errors import ModelError
from actr_tags.evaluation.stream import Ties
from actr_tags.evaluation.tables import Shown, with_interval
from actr_tags.fitting.fit import Fit, fit_rows
from actr_tags.fitting.observed import Observed
from actr_tags.fitting.starts import prepare
from actr_tags.likelihood.space import Space
from actr_tags.memory.parameters import Bounds
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import registry
from actr_tags.models.runs import Progress

_EVALUATED, _INTERPOLATED, _WIDENINGS = 21, 401, 4
Scale: TypeAlias = Literal["linear", "log", "logit"]
_SCALES: dict[Scale, tuple[Any, Any]] = {
    "linear": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "logit": (logit, expit),
}


class Variation:
    """How one parameter varies among users, by empirical Bayes. The others stay as `pooled`.

    Each user's likelihood is evaluated on a grid, and interpolated. The population is a normal
    distribution on that grid, whose mean and spread maximise the marginal likelihood. The grid is
    logarithmic for a rate or the like, and in log odds for a share. It widens while users crowd
    at an end that is no bound.
    """

    def __init__(
        self, pooled: Fit, parameter: str, space: Space, observed: Observed, rows: Ints
    ) -> None:
        self.pooled, self.parameter, self._observed = pooled, parameter, observed
        self.scale, at = _scale_of(pooled, parameter), space.names.index(parameter)
        self._bounds = space.low[at], space.high[at]
        value = pooled.model.parameters[parameter]
        if self._bounds[0] < 0 < value:  # it is a scale after all, if the model fails below 0
            only = Space.of(pooled.model, {parameter: self._bounds}, prior=False)
            if observed.likelihood(pooled.model, only, rows).objective(-only.centre).covered < 0:
                self.scale, self._bounds = "log", (0, self._bounds[1])
        forth, self._back = _SCALES[self.scale]
        with np.errstate(divide="ignore"):
            centre, *limits = forth(np.array([value, *self._bounds], float))
        centre = np.clip(centre, -4, 4) if self.scale == "logit" else centre
        reach = np.array([-1, 1]) * (1.5 * max(abs(value), 1) if self.scale == "linear" else 6)
        for widenings in range(_WIDENINGS):
            low, high = np.clip(centre + reach, *limits)
            self._knots = np.linspace(low, high, _EVALUATED + 10 * widenings)
            crowded = self._estimate(rows, centre) & (self._grid[[0, -1]] == centre + reach)
            if not crowded.any():
                break
            reach = reach * np.where(crowded, 3 if self.scale == "linear" else 1.5, 1)

    def _estimate(self, rows: Ints, centre: float) -> Bools:
        """Estimate the population, and return whether users crowd at each end of the grid."""
        gains, whole = self._at_knots(rows)
        self._knots, gains = self._knots[whole], gains[whole]
        self._grid = np.linspace(self._knots[0], self._knots[-1], _INTERPOLATED)
        self.values, profiles = self._back(self._grid), self._interpolated(gains)
        step, width = self._grid[1] - self._grid[0], np.ptp(self._grid)
        active = profiles.any(axis=1)
        likelihoods = np.exp(profiles[active] - profiles[active].max(axis=1, keepdims=True))
        best = minimize(
            lambda shape: -np.log(likelihoods @ np.exp(self._log_prior(*shape)) + 1e-300).sum(),
            [np.clip(centre, *self._grid[[0, -1]]), width / 12],
            bounds=[self._grid[[0, -1]], (step / 2, width)],
            method="Nelder-Mead",
        )
        joint = profiles + self._log_prior(*best.x)
        prior = np.exp(self._log_prior(*best.x))  # which the ends of the grid may have cut off
        self.median = float(np.interp(0.5, prior.cumsum() - prior / 2, self.values))
        self.spread = math.sqrt(prior @ (self._grid - prior @ self._grid) ** 2)
        self.gains = logsumexp(joint, axis=1)
        """Each user's marginal log-likelihood, less the log-likelihood at the pooled value."""
        self._log_posterior = joint - self.gains[:, None]
        at_ends = np.exp(self._log_posterior[:, [0, -1]]) * _INTERPOLATED
        return (at_ends[active].max(axis=0, initial=0) > 2) | (prior[[0, -1]] > 0.1 * prior.max())

    def held_out_gains(self, rows: Ints) -> Floats:
        """Return what each user's posterior adds to the log-likelihood of other posts."""
        return logsumexp(self._log_posterior + self._interpolated(self._at_knots(rows)[0]), axis=1)

    def summaries(self) -> tuple[Floats, Floats, Floats]:
        """Return each user's posterior mean, taken on the grid's scale, and 95% interval.

        The more a user's value is shrunk, the more its interval includes the uncertainty of the
        pooled value (Morris 1983).
        """
        posterior, grid = np.exp(self._log_posterior), self._grid
        mean, below = posterior @ grid, posterior.cumsum(axis=1)
        shrunk = np.minimum((posterior @ grid**2 - mean**2) / self.spread**2, 1)
        pooled = np.interp(self.pooled.estimates[self.parameter][:3], self.values, grid)
        ends = []
        for sign, share, doubt in (-1, 0.025, pooled[1]), (1, 0.975, pooled[2]):
            width = np.hypot(grid[(below < share).sum(axis=1)] - mean, shrunk * (doubt - pooled[0]))
            ends.append(self._back(np.clip(mean + sign * width, grid[0], grid[-1])))
        return self._back(mean), ends[0], ends[1]

    def _log_prior(self, mean: float, spread: float) -> Floats:
        return log_softmax(-(((self._grid - mean) / spread) ** 2) / 2)

    def _interpolated(self, gains: Floats) -> Floats:
        return CubicSpline(self._knots, gains)(self._grid).T

    def _at_knots(self, rows: Ints) -> tuple[Floats, Bools]:
        """Return each user's gain in log-likelihood at each knot, and which knots lose no draw.

        A draw is lost if its tag's strength becomes 0. It then costs as much as an underflow.
        """
        model, users = self.pooled.model, self._observed.stream.posts.user[rows]
        likelihood = self._observed.likelihood(model, rows=rows)
        knots = np.clip(self._back(self._knots), *self._bounds).tolist()
        models = [model, *(model.with_parameters({self.parameter: knot}) for knot in knots)]
        n_users, first = len(self._observed.posts.users), 0
        totals, covered = np.zeros((2, len(models), n_users))
        for block in likelihood.visit():
            for row, variant in enumerate(models):
                logs, request = block.log_probabilities(variant)
                totals[row] += np.bincount(users[first + request], logs, n_users)
                covered[row] += np.bincount(users[first + request], minlength=n_users)
            first += len(block.requests)
        lost = np.maximum(covered[0] - covered[1:], 0)
        whole = ~lost.any(axis=1)
        return totals[1:] - totals[0] - 700 * lost, whole | (whole.sum() < 4)


@attrs.frozen(repr=False, eq=False, kw_only=True)
class UserFits:
    """One parameter's estimate for each user, in `table`."""

    pooled: Fit
    """The fit in which all users are alike."""
    parameter: str
    table: pl.DataFrame
    """A row per `user`, with their `posts`, the posterior mean `value` and its 95% interval."""
    centre: float
    """The population's median, after it is cut off at the parameter's bounds."""
    spread: float
    """The population's standard deviation, on the `scale` on which it is taken to be normal."""
    scale: Scale
    gain: float
    """What individual differences add to the log-likelihood, for one more parameter."""

    def model_of(self, user: str) -> Retrieve:
        """Return the model with a user's value, or with the population's for an unknown user."""
        own = {self.parameter: self._values.get(str(user), self.centre)}
        model = self.pooled.model.with_parameters(own)
        return attrs.evolve(model, origin=model.origin.ending_at(own))

    @cached_property
    def _values(self) -> dict[str, float]:
        return dict(self.table.select("user", "value").iter_rows())

    def to_dict(self) -> dict[str, Any]:
        """Return a dict for JSON, without the pooled fit."""
        summary = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("pooled", "table"))
        return summary | {"users": self.table.to_dicts()}

    @property
    def caption(self) -> str:
        spread = {
            "linear": f"{self.spread:.3g}",
            "log": f"a factor of {math.exp(self.spread):.3g}",
            "logit": f"{self.spread:.3g} in log odds",
        }[self.scale]
        return (
            f"{self.parameter} by user: centre {self.centre:.3g}, standard deviation {spread}. "
            f"That adds {self.gain:,.1f} to the log-likelihood."
        )

    def shown(self, digits: int = 3, most: int | None = None) -> Shown:
        """Format a table of the `most` users who have the most posts."""
        busiest = self.table.sort("posts", descending=True, maintain_order=True)[:most]
        rows = [
            (user, f"{n:,}", with_interval(x, low, high, digits))
            for user, n, x, low, high in busiest.iter_rows()
        ]
        rest = [f"... and {len(self.table) - len(rows):,} more users."] * (
            len(rows) < len(self.table)
        )
        return Shown(
            self.caption, ["user", "posts", f"{self.parameter} (95% interval)"], rows, rest
        )

    def __repr__(self) -> str:
        return str(self.shown(most=10))


def can_vary(pooled: Fit, name: str) -> bool:
    """Return whether a parameter is identified and, if it is on a log scale, above 0."""
    x = pooled.estimates.get(name)
    if x is None or x.status == "not identified":
        return False
    return not (_scale_of(pooled, name) == "log" and x.value <= 1e-300)


def _scale_of(pooled: Fit, name: str) -> Scale:
    limits = pooled.model.limits[name]
    if (limits.low, limits.high) == (0, 1):
        return "logit"
    return "log" if limits.low >= 0 and limits.high >= 1000 else "linear"


def main_parameter(pooled: Fit) -> str | None:
    """Return the first parameter declared as main, as built-in decays are, or else the first."""
    limits = pooled.model.limits
    usable = [x for x in pooled.estimates if can_vary(pooled, x) and limits[x].role != "auxiliary"]
    return min(usable, key=lambda name: limits[name].role != "main", default=None)


def fit_users(
    posts: Any,
    model: registry.Model = "bll",
    parameter: str | None = None,
    *,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    bounds: Bounds | None = None,
    network: Any = None,
    ties: Ties = "hidden",
    where: Any = None,
    sample: int | None = None,
    progress: Progress | None = None,
) -> UserFits:
    """Fit a model to everyone, and then one of its parameters to each user.

    A user with few posts stays near the population, and one with many gets their own value.
    `parameter` defaults to the decay, or else to the first free parameter. The options are those of
    `fit`.
    """
    also_free: Bounds = {parameter: (None, None)} if parameter else {}
    posts = read(posts, network=network)
    start = prepare(model, posts, free, fixed, {**also_free, **(bounds or {})})
    observed = Observed(posts, [start.model], ties, where, sample)
    pooled = fit_rows(registry.label(model), start, observed, observed.rows, progress)
    name = start.model.full_name(parameter) if parameter else main_parameter(pooled)
    if name is None or not can_vary(pooled, name):
        raise ModelError(
            f"{name or 'A parameter'} can differ among users only if the pooled fit estimates it, "
            f"finds it identified, and puts a scale above 0. See at.fit for {pooled.name}."
        )
    variation = Variation(pooled, name, start.space, observed, observed.rows)
    value, low, high = variation.summaries()
    users = observed.posts.users
    counts = np.bincount(observed.stream.posts.user[observed.rows], minlength=len(users))
    table = pl.DataFrame({"user": users, "posts": counts, "value": value, "low": low, "high": high})
    return UserFits(
        pooled=pooled,
        parameter=variation.parameter,
        table=table.filter(counts > 0),
        centre=variation.median,
        spread=variation.spread,
        scale=variation.scale,
        gain=float(variation.gains.sum()),
    )
