"""Comparing models on the same choices."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints
from actr_tags.data.reading import read
from actr_tags.errors import DataError, Error
from actr_tags.evaluation.significance import half_widths
from actr_tags.evaluation.stream import Ties
from actr_tags.evaluation.tables import Shown
from actr_tags.fitting.fit import Fit, fit_rows, score
from actr_tags.fitting.individuals import Variation, main_parameter
from actr_tags.fitting.observed import Observed
from actr_tags.fitting.starts import on_one_clock
from actr_tags.models import registry
from actr_tags.models.runs import Progress

_LEAST_MARGIN = 0.2
"""Two fits of one model may differ by this much, since the optimiser stops just short of a peak."""


@attrs.frozen(repr=False, eq=False)
class Comparison:
    """A comparison of fitted models. `table` has a row per model, in the order given.

    `held_out` is the log-likelihood of the later posts, and `aic` and `bic` come from the earlier
    ones. Each has a `_gap` column, its distance from the best model, and a `_margin` column, half
    that gap's 95% interval. A gap within its margin is no difference. `posts` and `held_out_posts`
    count the two parts, and `sampled_from` all the posts if those are a sample of them.
    """

    table: pl.DataFrame
    fits: dict[str, Fit]
    """Each model's fit to the earlier posts."""
    caption: str
    varied: dict[str, str]
    """For each model with individual differences, the parameter that had them."""
    leaders: tuple[str, ...]
    """The models that no other beats by more than the margin: first by held-out likelihood, and
    among the rest by BIC."""
    notes: tuple[str, ...]
    """Notes that apply to all the models, such as that the posts are a sample."""

    @property
    def best(self) -> str | None:
        """The one model that leads, or None if there is no difference among the `leaders`."""
        return self.leaders[0] if len(self.leaders) == 1 else None

    def shown(self, digits: int = 3) -> Shown:
        """Format the comparison for reading, and show each model's clock if they differ."""

        def gap(row: dict[str, Any], name: str) -> str:
            size, margin = row[f"{name}_gap"], row[f"{name}_margin"]
            if size > margin:
                return f"{size:,.1f} ± {margin:,.1f}"
            if (self.table[f"{name}_gap"] <= self.table[f"{name}_margin"]).sum() == 1:
                return "best"
            return "no difference" + f" ({size:,.1f} ± {margin:,.1f})" * (size > 0)

        clocks = {fit.clock for fit in self.fits.values()} - {""}
        mixed = len(clocks) > 1
        rows = [
            [
                *(row["model"], *[row["clock"]] * mixed, str(row["parameters"])),
                f"{row['held_out']:,.1f}",
                *(gap(row, name) for name in ("held_out", "aic", "bic")),
            ]
            for row in self.table.to_dicts()
        ]
        headings = ["model", *["lags in"] * mixed, "parameters", "held-out ln L", "its gap"]
        notes = [
            f"Preferred, by held-out likelihood and then BIC: {self.best}."
            if self.best is not None
            else f"No model is preferred: there is no difference between "
            f"{', '.join(self.leaders[:-1])} and {self.leaders[-1]}.",
            "Each gap is from the model with the best figure, and comes with its 95% margin.",
            "The parameters include the weights of the back-off.",
            *(f"Lags are in {clock}." for clock in clocks if not mixed),
            *self.notes,
            *(self._remark(name, digits) for name in self.fits),
        ]
        return Shown(self.caption, [*headings, "AIC gap", "BIC gap"], rows, notes, range(1 + mixed))

    def __repr__(self) -> str:
        return str(self.shown())

    def _remark(self, name: str, digits: int) -> str:
        fit = self.fits[name]
        values = (
            f"{key} {x.value:.{digits}g}"
            + f" ({x.status})" * (x.status != "free")
            + " (varies by user)" * (key == self.varied.get(name))
            for key, x in fit.estimates.items()
        )
        listed = ", ".join(values) if len(fit.estimates) < 12 else "many weights"
        return f"{name}: {listed or 'nothing free'}{'' if fit.converged else ' (not converged)'}."


def compare(
    posts: Any,
    models: registry.Models,
    *,
    test_share: float = 0.25,
    individual: bool = False,
    network: Any = None,
    ties: Ties = "hidden",
    where: Any = None,
    sample: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Fit each model to the earlier posts, and score it on the later ones.

    Every model gives every tag a probability, so the likelihoods are comparable whatever the
    candidates. To free only some parameters, name them as in `"bll(decay=fit)"`. Built-in
    models that are named without a clock count lags as the other models do.

    Args:
        posts: `Posts`, or anything that `read` takes.
        models: A list of models or names, or a mapping from labels to them.
        test_share: The share of the posts, latest first, that no fit sees.
        individual: Whether each model's main parameter differs among users, as in `fit_users`.
        network, ties, where, sample, progress: As in `fit`.
    """
    if not 0 < test_share < 1:
        raise Error(f"test_share must lie between 0 and 1, but got {test_share!r}.")
    posts, (names, given) = read(posts, network=network), zip(*registry.listed(models), strict=True)
    starts = dict(zip(registry.distinct(names), on_one_clock(given, posts), strict=True))
    observed = Observed(posts, [start.model for start in starts.values()], ties, where, sample)
    time, user = (
        column[observed.rows] for column in (observed.stream.posts.time, observed.stream.posts.user)
    )
    later = time >= time[min(int(len(time) * (1 - test_share)), len(time) - 1)]
    if later.all():
        raise DataError(
            f"{observed.posts.name} has no post to fit before the latest {test_share:.0%} of them."
        )
    train, test = observed.rows[~later], observed.rows[later]

    fits, varied, fitted, predicted, sizes = {}, {}, [], [], []
    for name, start in starts.items():
        fit = fits[name] = fit_rows(name, start, observed, train, progress)
        logs, extra = [score(fit, observed, rows) for rows in (train, test)], 0
        if individual and (parameter := main_parameter(fit)):
            variation, extra = Variation(fit, parameter, start.space, observed, train), 1
            varied[name] = parameter
            gains = variation.gains, variation.held_out_gains(test)
            for posts_logs, gain, users in zip(
                logs, gains, (user[~later], user[later]), strict=True
            ):
                posts_logs += gain[users] / np.bincount(users)[users]
        fitted.append(logs[0])
        predicted.append(logs[1])
        sizes.append(fit.n_parameters + extra)

    choices = next(iter(fits.values())).choices
    columns: dict[str, Any] = {"model": list(fits), "clock": [x.clock for x in fits.values()]}
    columns["parameters"] = sizes
    columns["log_likelihood"] = np.sum(fitted, axis=1)
    columns |= _gaps("held_out", -np.array(predicted), 0, observed.clusters(test)[0])
    columns["held_out"] = -columns["held_out"]
    losses, cluster = -2 * np.array(fitted), observed.clusters(train)[0]
    penalties = {"aic": 2 * np.array(sizes), "bic": math.log(choices) * np.array(sizes)}
    for name, penalty in penalties.items():
        columns |= _gaps(name, losses, penalty, cluster)
    level = np.flatnonzero(columns["held_out_gap"] <= columns["held_out_margin"])
    among = _gaps("bic", losses[level], penalties["bic"][level], cluster)
    leaders = tuple(columns["model"][at] for at in level[among["bic_gap"] <= among["bic_margin"]])
    columns |= {"posts": len(train), "held_out_posts": len(test)}
    columns["sampled_from"] = observed.sampled_from
    caption = (
        f"{observed.posts.name}: {len(train):,} posts fitted, {len(test):,} later ones held out"
    )
    return Comparison(
        pl.DataFrame(columns), fits, caption, varied, leaders, tuple(observed.sampling)
    )


def _gaps(name: str, losses: Floats, penalties: Floats | float, cluster: Ints) -> dict[str, Floats]:
    """Total each model's losses into a criterion, with its gap from the best and a margin."""
    totals = losses.sum(axis=1) + penalties
    differences = losses - losses[totals.argmin()]
    centred = differences - differences.mean(axis=1, keepdims=True)
    margins = half_widths(centred, np.ones(len(cluster), int), cluster)
    margins = np.maximum(margins, _LEAST_MARGIN * (totals > totals.min()))
    return {name: totals, f"{name}_gap": totals - totals.min(), f"{name}_margin": margins}
