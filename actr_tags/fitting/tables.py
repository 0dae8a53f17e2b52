"""Fits as a table."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from actr_tags.evaluation.tables import Shown, with_interval
from actr_tags.fitting.uncertainty import Estimate
from actr_tags.memory.retrieval import Fitted
from actr_tags.models.registry import distinct

if TYPE_CHECKING:
    from actr_tags.fitting.fit import Fit


def show_estimate(x: Estimate, digits: int = 3) -> str:
    return with_interval(x.value, x.low, x.high, digits) + f", {x.status}" * (x.status != "free")


def comparable(fits: Collection[Fit]) -> bool:
    """Whether all fits to one data set explain as many of its posts and choices."""
    samples = {(fit.data["digest"], fit.posts, fit.choices) for fit in fits}
    return len(samples) == len({digest for digest, *_ in samples})


def side_by_side(fits: Mapping[str, Fit], digits: int = 3) -> Shown:
    """A column for each fit: its estimates with 95% intervals, and how well it fits."""
    every = list(fits.values())
    rows = [
        [
            name,
            *(
                show_estimate(x.estimates[name], digits) if name in x.estimates else ""
                for x in every
            ),
        ]
        for name in dict.fromkeys(name for fit in every for name in fit.estimates)
    ]
    rows += [
        ["ln L", *(f"{fit.log_likelihood:,.1f}" for fit in every)],
        ["AIC", *(f"{fit.aic:,.1f}" for fit in every)],
        ["BIC", *(f"{fit.bic:,.1f}" for fit in every)],
    ] * comparable(every)
    rows += [
        ["posts", *(f"{fit.posts:,}" for fit in every)],
        ["choices", *(f"{fit.choices:,}" for fit in every)],
        ["among its candidates", *(f"{fit.covered:,}" for fit in every)],
    ]
    if any(fit.model.noise for fit in every):
        rows.append(["temperature", *(f"{fit.model.temperature:.3g}" for fit in every)])
    headings = [name + f" (lags in {fit.clock})" * bool(fit.clock) for name, fit in fits.items()]
    notes = [
        "These fits explain different posts of the same data, so their likelihoods are left out. "
        "Give them the same `sample`, or use compare."
    ] * (not comparable(every))
    for note in dict.fromkeys(note for fit in every for note in fit.notes):
        whose = [name for name, fit in fits.items() if note in fit.notes]
        notes.append(f"{', '.join(whose)}: " * (len(whose) < len(fits)) + note)
    sources = " and ".join(dict.fromkeys(fit.data["name"] for fit in every))
    return Shown(f"Fitted to {sources}, with 95% intervals", ["", *headings], rows, notes)


def labelled(given: Any) -> dict[str, Fit] | None:
    """A fit, a list or mapping of fits, or a comparison's, by name. None for anything else."""
    given = getattr(given, "fits", getattr(given, "pooled", given))
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [given]
        given = dict(zip(distinct(getattr(x, "name", "") for x in listed), listed, strict=True))
    are_fits = given and all(isinstance(fit, Fitted) for fit in given.values())
    return {str(name): fit for name, fit in given.items()} if are_fits else None
