"""A parameter for each user, shrunk towards the population."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from actr_tags.arrays import Floats, Ints
from actr_tags.data.reading import linked, read
from actr_tags.errors import ModelError
from actr_tags.evaluation.tables import as_text
from actr_tags.fitting.fit import Fit, fit_rows
from actr_tags.fitting.observed import Observed
from actr_tags.fitting.starts import prepare
from actr_tags.likelihood.estimation import Space
from actr_tags.memory.parameters import Bounds
from actr_tags.memory.retrieval import Retrieve
from actr_tags.policies import naming
from actr_tags.simulation.stream import Ties

_EVALUATED, _INTERPOLATED = 21, 401


class Variation:
    """How one parameter varies among users, by empirical Bayes. The others stay as `pooled`.

    Each user's likelihood is evaluated on a grid, and interpolated. The population is a normal
    distribution on that grid, whose mean and spread maximise the marginal likelihood. A parameter
    that is positive and has no upper limit, such as a rate, is taken on a logarithmic grid.
    """

    def __init__(
        self, pooled: Fit, parameter: str, space: Space, observed: Observed, rows: Ints
    ) -> None:
        self.pooled, self.parameter, self._observed = pooled, parameter, observed
        value = pooled.model.parameters[parameter]
        low, high = (
            float(bound[space.names.index(parameter)]) for bound in (space.low, space.high)
        )
        self.logarithmic = _is_scale(pooled, parameter)
        if self.logarithmic:
            span = (
                max(math.log(value) - 6, math.log(max(low, 1e-300))),
                min(math.log(value) + 6, math.log(high)),
            )
        else:
            reach = 1.5 * max(abs(value), 1)
            span = max(value - reach, low), min(value + reach, high)
        self._knots, self._grid = (np.linspace(*span, size) for size in (_EVALUATED, _INTERPOLATED))
        self.values = np.exp(self._grid) if self.logarithmic else self._grid

        profiles = self._profiles(rows)
        step, width = self._grid[1] - self._grid[0], span[1] - span[0]
        active = profiles[profiles.any(axis=1)]
        peaks = active.max(axis=1, keepdims=True)
        likelihoods = np.exp(active - peaks)
        best = minimize(
            lambda shape: -np.log(likelihoods @ np.exp(self._log_prior(*shape)) + 1e-300).sum(),
            [math.log(value) if self.logarithmic else value, width / 12],
            bounds=[span, (step / 2, width)],
            method="Nelder-Mead",
        )
        joint = profiles + self._log_prior(*best.x)
        prior = np.exp(self._log_prior(*best.x))  # which the ends of the grid may have cut off
        self.median = float(np.interp(0.5, prior.cumsum() - prior / 2, self.values))
        self.spread = math.sqrt(prior @ (self._grid - prior @ self._grid) ** 2)
        self.gains = logsumexp(joint, axis=1)
        """For each user: her marginal log-likelihood, less that at the pooled value."""
        self._log_posterior = joint - self.gains[:, None]

    def held_out_gains(self, rows: Ints) -> Floats:
        """For each user: what her posterior adds to the log-likelihood of other posts."""
        return logsumexp(self._log_posterior + self._profiles(rows), axis=1)

    def summaries(self) -> tuple[Floats, Floats, Floats]:
        """Each user's posterior mean, on the grid's scale, and 95% interval."""
        posterior = np.exp(self._log_posterior)
        mean, below = posterior @ self._grid, posterior.cumsum(axis=1)
        low, high = (self.values[(below < share).sum(axis=1)] for share in (0.025, 0.975))
        return np.exp(mean) if self.logarithmic else mean, low, high

    def _log_prior(self, mean: float, spread: float) -> Floats:
        return log_softmax(-(((self._grid - mean) / spread) ** 2) / 2)

    def _profiles(self, rows: Ints) -> Floats:
        """Each user's log-likelihood along the grid, less that at the pooled value."""
        model, users = self.pooled.model, self._observed.stream.posts.user[rows]
        likelihood, n_users = (
            self._observed.likelihood(model, rows=rows),
            len(self._observed.posts.users),
        )
        low, high = model.bounds([self.parameter])[self.parameter]
        knots = np.clip(np.exp(self._knots) if self.logarithmic else self._knots, low, high)
        models = [
            model,
            *(model.with_parameters({self.parameter: knot}) for knot in knots.tolist()),
        ]
        totals, first = np.zeros((len(models), n_users)), 0
        for block in likelihood.visit():
            for row, variant in enumerate(models):
                logs, request = block.log_probabilities(variant)
                totals[row] += np.bincount(users[first + request], logs, n_users)
            first += len(block.requests)
        return CubicSpline(self._knots, totals[1:] - totals[0])(self._grid).T


@attrs.frozen(repr=False, eq=False, kw_only=True)
class UserFits:
    """One parameter's estimate for each user, in `table`."""

    pooled: Fit
    """The fit in which all users are alike."""
    parameter: str
    table: pl.DataFrame
    """`user`, her `posts`, and the posterior mean `value` with its 95% interval."""
    centre: float
    """The population's median."""
    spread: float
    """Its standard deviation: of the logarithm, if `logarithmic`."""
    logarithmic: bool
    gain: float
    """What individual differences add to the log-likelihood, for one more parameter."""

    def model_of(self, user: str) -> Retrieve:
        """The model with a user's value, or the population's if she is not in the table."""
        value = self.table.filter(pl.col("user") == str(user))["value"].to_list() or [self.centre]
        return self.pooled.model.with_parameters({self.parameter: value[0]})

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, without the pooled fit."""
        summary = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("pooled", "table"))
        return summary | {"users": self.table.to_dicts()}

    @property
    def caption(self) -> str:
        spread = (
            f"a factor of {math.exp(self.spread):.3g}" if self.logarithmic else f"{self.spread:.3g}"
        )
        return (
            f"{self.parameter} by user: centre {self.centre:.3g}, standard deviation {spread}. "
            f"That adds {self.gain:,.1f} to the log-likelihood."
        )

    def __repr__(self) -> str:
        return f"{self.caption}\n{as_text(self.table, rows=10)}"


def can_vary(pooled: Fit, name: str) -> bool:
    """It must be identified, and a scale must be above 0 to have a logarithm."""
    x = pooled.estimates.get(name)
    if x is None or x.status == "not identified":
        return False
    return not (_is_scale(pooled, name) and x.value <= 1e-300)


def _is_scale(pooled: Fit, name: str) -> bool:
    limits = pooled.model.limits[name]
    return limits.low >= 0 and limits.high == math.inf


def main_parameter(pooled: Fit) -> str | None:
    """The decay, or else the first that is no offset."""
    usable = [name for name in pooled.estimates if can_vary(pooled, name) and "offset" not in name]
    return min(usable, key=lambda name: "decay" not in name, default=None)


def fit_users(
    posts: Any,
    model: naming.Model = "bll",
    parameter: str | None = None,
    *,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    bounds: Bounds | None = None,
    network: Any = None,
    ties: Ties = "hidden",
    where: Any = None,
    sample: int | None = None,
) -> UserFits:
    """Fit a model to everyone, and then one of its parameters to each user.

    A user with few posts stays near the population, and one with many gets her own value.
    `parameter` is by default the decay, or else the first. The options are those of `fit`.
    """
    also_free: Bounds = {parameter: (None, None)} if parameter else {}
    posts = linked(read(posts), network)
    start = prepare(model, posts, free, fixed, {**also_free, **(bounds or {})})
    observed = Observed(posts, [start.model], ties, where, sample)
    pooled = fit_rows(naming.label(model), start, observed, observed.rows)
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
        logarithmic=variation.logarithmic,
        gain=float(variation.gains.sum()),
    )
