"""What a cell does, and the row of figures that it gives."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

import actr_tags as at
from actr_tags.saving.dependencies import watching_reads

if TYPE_CHECKING:
    from actr_tags.data.posts import Posts

Row = dict[str, Any]


@attrs.frozen(eq=False)
class SharedInputs:
    """What the cells of one data set share."""

    posts: Posts | None
    options: dict[str, Any]
    fitted: dict[str, Any] = attrs.field(factory=dict)
    """The latest agents that were fitted to the posts, for the next seed."""


class Work(NamedTuple):
    """The settings that belong to one cell alone."""

    task: str
    model: Any
    options: dict[str, Any]
    seed: int | None
    sources: frozenset[str]
    """The files that the user's own code came from."""


def perform(work: Work, inputs: SharedInputs) -> dict[str, Any]:
    """Run a cell. Return its `row`, its `seconds` and the `files` that it read, or its `error`."""
    began = time.perf_counter()
    try:
        with watching_reads(work.sources) as files:
            row = TASKS[work.task](work, inputs, **inputs.options | work.options)
    except (Exception, SystemExit) as error:
        return failure(error)
    plain = {name: x.item() if hasattr(x, "item") else x for name, x in row.items()}
    return {"row": plain, "seconds": time.perf_counter() - began, "files": dict(files)}


def failure(error: BaseException) -> dict[str, Any]:
    kind = "" if isinstance(error, at.Error) else f"{type(error).__name__}: "
    return {"error": f"{kind}{error}"}


def _predict(work: Work, inputs: SharedInputs, per: Any = "post", **options: Any) -> Row:
    results = getattr(at, work.task)(
        inputs.posts, {"The model": work.model}, seed=work.seed, **options
    )
    row = results.summary(per=per).drop("model", "seconds").row(0, named=True)
    row["groups"] = results.by_group([name for name in row if "@" in name], per)
    return row | ({"notes": "\n".join(results.notes)} if results.notes else {})


def _fit(work: Work, inputs: SharedInputs, **options: Any) -> Row:
    fit = at.fit(inputs.posts, work.model, **options)
    names = "log_likelihood", "aic", "bic", "posts", "choices", "converged"
    row = {name: getattr(fit, name) for name in names}
    for name, x in fit.estimates.items():
        row |= {f"{name}_estimate": x.value, f"{name}_low": x.low, f"{name}_high": x.high}
    return row | {"notes": "\n".join(fit.notes) or None}


def _simulate(
    work: Work, inputs: SharedInputs, after_fit: tuple[str, Row] | None = None, **options: Any
) -> Row:

    taggers = work.model
    if after_fit is not None:
        key, changes = after_fit
        if key not in inputs.fitted:
            inputs.fitted.clear()
            inputs.fitted[key] = at.fit_taggers(inputs.posts, taggers)
        fitted = inputs.fitted[key]
        taggers = attrs.evolve(fitted, tagger=fitted.tagger.with_parameters(changes))
    return at.summarize(at.simulate(taggers, like=inputs.posts, seed=work.seed, **options))


TASKS: dict[str, Callable[..., Row]] = {
    "evaluate": _predict,
    "replay": _predict,
    "fit": _fit,
    "simulate": _simulate,
}
OPTIONS = {
    "evaluate": ("test", "network", "scenario", "metrics", "per"),
    "replay": ("until", "network", "ties", "metrics", "per"),
    "fit": ("free", "fixed", "bounds", "network", "ties", "where", "sample"),
    "simulate": ("schedule", "network", "suggestions"),
}
