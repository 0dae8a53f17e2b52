"""The commands that fit and compare models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import show, show_json, show_reading, working
from actr_tags.cli.outputs import FIT_FIGURES, beside, check_all, draw, each_tried, figure_of

_LAWS = "bll", "exponential", "gpe"


def _bounds(
    context: click.Context, option: click.Parameter, texts: Sequence[str]
) -> dict[str, Any]:
    bounds = {}
    for text in texts:
        name, _, span = text.partition("=")
        try:
            low, high = (float(limit) if limit.strip() else None for limit in span.split(":"))
        except ValueError:
            raise click.BadParameter(f"{text!r} must be like decay=0.1:2, or offset=:60.") from None
        bounds[name.strip()] = low, high
    return bounds


def _one_parameter(
    context: click.Context, option: click.Parameter, names: Sequence[str]
) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter(
            f"Only one parameter can differ among users in a fit, but got {' and '.join(names)}. "
            "Run the command once for each."
        )
    return names[0] if names else None


@click.command()
@options.models
@click.option("--free", multiple=True, metavar="NAME", help="Estimate only these parameters.")
@click.option("--fix", multiple=True, metavar="NAME", help="Keep a parameter at the model's value.")
@click.option(
    "--bound",
    multiple=True,
    metavar="NAME=LOW:HIGH",
    callback=_bounds,
    help="Keep a parameter within these limits.",
)
@click.option(
    "--per-user",
    multiple=True,
    metavar="NAME",
    callback=_one_parameter,
    help="Also estimate this parameter for each user.",
)
@options.out("Save the pooled fit, as JSON that --model takes.")
@options.plots(help="Draw forgetting.pdf, or with --per-user individuals.pdf; or .png or .svg.")
@options.choosing
@options.reading
def fit(
    data: str,
    models: Sequence[str],
    free: Sequence[str],
    fix: Sequence[str],
    bound: dict[str, Any],
    per_user: str | None,
    out: str | None,
    plots: Sequence[str],
    ties: Any,
    sample: int | None,
    table: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Estimate a model's parameters by maximum likelihood.

    Each tag is explained from the posts before it. The default model is bll.

    \b
    Examples:
      actr-tags fit example
      actr-tags fit tags.csv -m 'bll(offset=3600)' --fix offset --out bll.json
      actr-tags fit tags.csv -m my_model.py --bound rate=0:0.01 --per-user rate
    """
    if len(models) > 1 and (out or (per_user and (table or plots))):
        raise at.Error("--out, and the files of --per-user, each hold one fit. Give one --model.")
    figures = FIT_FIGURES if per_user else FIT_FIGURES[:1]
    settings: dict[str, Any] = {"free": free or None, "fixed": fix, "bounds": bound}
    settings |= {"ties": ties, "sample": sample}
    with working("Fitting") as progress:
        import attrs

        from actr_tags.fitting.fit import labelled, side_by_side
        from actr_tags.fitting.observed import shared_sample
        from actr_tags.models import registry

        posts, named = (
            options.read(data, reading),
            registry.listed(options.labelled(models) or "bll"),
        )
        tables = [table, *([beside(table, "users")] if table and per_user else [])]
        check_all([out], posts.files, models, tables=tables, plots=plots, figures=figures)
        fits, by_user = [], []
        for _, model in named:
            at.model(model)  # a mistake in the last should not wait for the first fit
        if len(named) > 1:
            settings["sample"] = shared_sample(posts, [model for _, model in named], settings)
        for name, model in named:
            if per_user:
                by_user.append(at.fit_users(posts, model, per_user, **settings, progress=progress))
            found = (
                by_user[-1].pooled
                if per_user
                else at.fit(posts, model, **settings, progress=progress)
            )
            fits.append(attrs.evolve(found, name=name))
    with each_tried() as tried:
        with tried():
            if out is not None:
                fits[0].save(out)
        for path, subject in zip(
            tables, [fits[0] if len(fits) == 1 else fits, *by_user], strict=False
        ):
            with tried():
                if path is not None:
                    at.export(subject, path)
        for path in plots:
            with tried():
                draw(
                    fits if figure_of(path, figures) == "forgetting" else by_user[0], path, figures
                )
        with tried():
            if as_json:
                results = [found.to_dict() for found in fits]
                for result, users in zip(results, by_user, strict=False):
                    result["per_user"] = users.to_dict()
                show_json(posts, results=results)
            else:
                show_reading(posts)
                show(side_by_side(labelled(fits) or {}, 4))
                for users in by_user:
                    show(users.shown(most=10))


@click.command()
@options.models
@click.option(
    "--test-share",
    type=float,
    default=0.25,
    metavar="SHARE",
    help="Hold out this share of the posts, the latest ones.  [default: 0.25]",
)
@click.option(
    "--individual", is_flag=True, help="Let each model's main parameter differ among users."
)
@options.plots(help="Draw forgetting.pdf, or .png or .svg.")
@options.choosing
@options.reading
def compare(
    data: str,
    models: Sequence[str],
    test_share: float,
    individual: bool,
    plots: Sequence[str],
    ties: Any,
    sample: int | None,
    table: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compare models by held-out likelihood, AIC and BIC.

    The default models are bll, exponential and gpe. Built-in models all count lags on one clock,
    unless a name sets its own, as 'gpe(clock=events)' does. All parameters are estimated, whatever
    their values: to estimate only some, write 'bll(decay=0.5, offset=fit)'.

    \b
    Examples:
      actr-tags compare example
      actr-tags compare tags.csv -m bll -m my_model.py --individual
    """
    with working("Fitting") as progress:
        posts = options.read(data, reading)
        check_all([], posts.files, models, tables=[table], plots=plots, figures=FIT_FIGURES[:1])
        comparison = at.compare(
            posts,
            options.labelled(models) or _LAWS,
            test_share=test_share,
            individual=individual,
            ties=ties,
            sample=sample,
            progress=progress,
        )
    with each_tried() as tried:
        with tried():
            if table is not None:
                at.export(comparison, table)
        for path in plots:
            with tried():
                draw(comparison, path, FIT_FIGURES)
        with tried():
            if as_json:
                rows = zip(comparison.table.to_dicts(), comparison.fits.values(), strict=True)
                results = [row | {"fit": found.to_dict()} for row, found in rows]
                verdict = {"best": comparison.best, "leaders": comparison.leaders}
                show_json(posts, **verdict, notes=comparison.notes, results=results)
            else:
                show_reading(posts)
                show(comparison.shown())
