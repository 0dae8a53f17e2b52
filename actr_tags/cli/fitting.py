"""The commands that fit and compare models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import filled, new_console, show_json, show_reading, working
from actr_tags.cli.outputs import check_all, each_tried
from actr_tags.errors import printable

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


@click.command()
@options.models
@click.option("--free", multiple=True, metavar="NAME", help="Estimate only these parameters.")
@click.option("--fix", multiple=True, metavar="NAME", help="Keep a parameter at the model's value.")
@click.option(
    "--bound", multiple=True, metavar="NAME=LOW:HIGH", callback=_bounds, help="Limit one."
)
@click.option("--per-user", metavar="NAME", help="Also estimate this parameter for each user.")
@options.out("Save the pooled fit, as JSON that --model takes.")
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
    if (out, table) != (None, None) and len(models) > 1:
        raise at.Error("--out and --table each hold one fit. Give one --model.")
    settings: dict[str, Any] = {"free": free or None, "fixed": fix, "bounds": bound}
    settings |= {"ties": ties, "sample": sample}
    with working("Fitting"):
        posts = options.read(data, reading)
        check_all([out], posts.files, models, tables=[table])
        for model in models:
            at.model(model)
        by_user = [
            at.fit_users(posts, model, per_user, **settings)
            for model in models or ["bll"]
            if per_user
        ]
        fits = [users.pooled for users in by_user] or [
            at.fit(posts, model, **settings) for model in models or ["bll"]
        ]
    with each_tried() as tried:
        with tried():
            if out is not None:
                fits[0].save(out)
        with tried():
            if table is not None:
                at.export(fits[0], table)
        with tried():
            if as_json:
                results = [found.to_dict() for found in fits]
                for result, users in zip(results, by_user, strict=False):
                    result["per_user"] = users.to_dict()
                show_json(posts, results=results)
            else:
                _show_fits(posts, fits, by_user)


@click.command()
@options.models
@click.option(
    "--test-share",
    type=float,
    default=0.25,
    metavar="SHARE",
    help="To hold out: the latest posts.  [default: 0.25]",
)
@click.option(
    "--individual", is_flag=True, help="Let each model's main parameter differ among users."
)
@options.choosing
@options.reading
def compare(
    data: str,
    models: Sequence[str],
    test_share: float,
    individual: bool,
    ties: Any,
    sample: int | None,
    table: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compare models by held-out likelihood, AIC and BIC.

    The default models are bll, exponential and gpe, each on both clocks. A parameter's value is
    only its start: to free just some, write 'bll(decay=0.5, offset=fit)'.

    \b
    Examples:
      actr-tags compare example
      actr-tags compare tags.csv -m bll -m my_model.py --individual
    """
    with working("Fitting"):
        posts = options.read(data, reading)
        check_all([], posts.files, models, tables=[table])
        chosen = models or [
            f"{law}(clock={clock})" for clock in ("seconds", "events") for law in _LAWS
        ]
        comparison = at.compare(
            posts, chosen, test_share=test_share, individual=individual, ties=ties, sample=sample
        )
    with each_tried() as tried:
        with tried():
            if table is not None:
                at.export(comparison, table)
        with tried():
            if as_json:
                rows = zip(comparison.table.to_dicts(), comparison.fits.values(), strict=True)
                results = [row | {"fit": found.to_dict()} for row, found in rows]
                show_json(posts, best=comparison.best, results=results)
            else:
                _show_comparison(comparison)


def _show_fits(posts: at.Posts, fits: Sequence[at.Fit], by_user: Sequence[at.UserFits]) -> None:
    console = new_console()
    show_reading(posts)
    for number, fit in enumerate(fits):
        console.print(f"\n{printable(fit.caption)}", style="bold")
        rows = [
            (name, f"{x.value:.4g}", f"{x.low:.4g} to {x.high:.4g}", x.status)
            for name, x in fit.estimates.items()
        ]
        if rows:
            console.print(filled(["parameter", "estimate", "95% interval", "status"], rows))
        console.print(
            f"AIC {fit.aic:,.1f}, BIC {fit.bic:,.1f}, temperature {fit.model.temperature:.3g}."
        )
        for note in fit.notes:
            console.print(note)
        if by_user:
            users = by_user[number]
            console.print(f"\n{users.caption} --json lists every user.")
            busiest = users.table.sort("posts", descending=True, maintain_order=True).head(10)
            rows = [
                (user, f"{n:,}", f"{x:.3g}", f"{low:.3g} to {high:.3g}")
                for user, n, x, low, high in busiest.iter_rows()
            ]
            console.print(filled(["busiest users", "posts", users.parameter, "95% interval"], rows))


def _show_comparison(comparison: at.Comparison) -> None:
    def gap(row: Mapping[str, float], name: str) -> str:
        size, margin = row[f"{name}_gap"], row[f"{name}_margin"]
        return f"{size:,.0f} ± {margin:,.0f}" if size else "best"

    rows = [
        (
            row["model"],
            str(row["parameters"]),
            f"{row['held_out']:,.1f}",
            *(gap(row, name) for name in ("held_out", "aic", "bic")),
        )
        for row in comparison.table.to_dicts()
    ]
    console = new_console()
    console.print(printable(comparison.caption), style="bold")
    console.print(
        filled(["model", "parameters", "held-out ln L", "its gap", "AIC gap", "BIC gap"], rows)
    )
    console.print(
        "A gap is from the best model, with its 95% margin. Within that it decides nothing."
    )
    console.print(f"Preferred, by held-out likelihood and then BIC: {printable(comparison.best)}.")
    for remark in comparison.remarks:
        console.print(printable(remark))
