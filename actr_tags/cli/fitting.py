"""The commands that fit models, and the one that uses a fitted model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, terminal
from actr_tags.cli.console import working
from actr_tags.cli.outputs import check_all, each_tried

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
@click.option("--out", metavar="FILE", help="Save the pooled fit, as JSON that --model takes.")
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
        posts = at.read(data, **reading)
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
        if as_json:
            results = [found.to_dict() for found in fits]
            for result, users in zip(results, by_user, strict=False):
                result["per_user"] = users.to_dict()
            terminal.show_json(posts, results=results)
        else:
            terminal.show_fits(posts, fits, by_user)


@click.command()
@options.models
@click.option(
    "--held-out",
    type=float,
    default=0.25,
    metavar="SHARE",
    help="Of the latest posts.  [default: 0.25]",
)
@click.option(
    "--individual", is_flag=True, help="Let each model's main parameter differ among users."
)
@options.choosing
@options.reading
def compare(
    data: str,
    models: Sequence[str],
    held_out: float,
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
        posts = at.read(data, **reading)
        check_all([], posts.files, models, tables=[table])
        chosen = models or [
            f"{law}(clock={clock})" for clock in ("seconds", "events") for law in _LAWS
        ]
        comparison = at.compare(
            posts, chosen, test_share=held_out, individual=individual, ties=ties, sample=sample
        )
    with each_tried() as tried:
        with tried():
            if table is not None:
                at.export(comparison, table)
        if as_json:
            rows = zip(comparison.table.to_dicts(), comparison.fits.values(), strict=True)
            results = [row | {"fit": found.to_dict()} for row, found in rows]
            terminal.show_json(posts, best=comparison.best, results=results)
        else:
            terminal.show_comparison(comparison)


@click.command()
@click.option("--user", "asker", metavar="USER", help="Who tags. She may be unknown.")
@click.option("--resource", "asked", metavar="RESOURCE", help="What is tagged. It may be unknown.")
@click.option("--text", "words", metavar="TEXT", help="What the post says, if DATA has texts.")
@click.option("--model", "-m", default="fitted", metavar="MODEL", help="[default: fitted]")
@options.using
@click.option("-k", type=click.IntRange(min=1), default=10, help="How many tags.  [default: 10]")
@click.option("--at", "when", metavar="DATE", help="When.  [default: at the latest post]")
@click.option("--explain", is_flag=True, help="Say why, in words and numbers.")
@options.seed
@options.as_json
@options.reading
def recommend(
    data: str,
    asker: str | None,
    asked: str | None,
    words: str | None,
    model: str,
    k: int,
    when: str | None,
    explain: bool,
    seed: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Rank tags for a user and a resource.

    \b
    Examples:
      actr-tags recommend example --user user-07 --resource album-001 --explain
      actr-tags recommend tags.csv --user 18 --resource 1221 -m bll.json --json
      actr-tags recommend Posts.xml --text "How do I restore my wallet?" --explain
    """
    with working("Training"):
        posts = at.read(data, **reading)
        recommender = at.Recommender(posts, model, seed=seed)
        table = recommender.explain(asker, asked, k, time=when, text=words)
    known = {"user": recommender.knows(user=asker), "resource": recommender.knows(resource=asked)}
    if as_json:
        why = {"explanation": table.to_dicts()} if explain else {}
        terminal.show_json(
            posts,
            model=model,
            seed=recommender.seed,
            known=known,
            tags=table["tag"].to_list(),
            **why,
        )
    else:
        terminal.show_tags(table, {"user": asker, "resource": asked}, known, explain)
