"""The commands."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, terminal


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(at.__version__)
def main() -> None:
    """ACT-R memory models of how people reuse tags.

    DATA is a CSV file, a file of TagRec's, the folder, zip or tag file of Last.fm 2k or MovieLens,
    or `example`, a small synthetic data set.

    \b
    Examples:
      actr-tags info tags.csv
      actr-tags replay example
      actr-tags evaluate tags.csv -m bll -m 'bll(decay=0.8)'
    """


@main.command()
@options.as_json
@options.reading
def info(data: str, as_json: bool, **reading: Any) -> None:
    """Say what was read, and what was dropped.

    \b
    Examples:
      actr-tags info example
      actr-tags info hetrec2011-lastfm-2k.zip --json
      actr-tags info mine.csv --user-column subject --time-format %d/%m/%Y
    """
    posts = at.read(data, **reading)
    if as_json:
        _print_json({"data": {"name": posts.name, **posts.describe(), "digest": posts.digest}})
    else:
        terminal.show_data(posts)


@main.command()
@options.scoring
@click.option(
    "--ties",
    type=click.Choice(["hidden", "file"]),
    default="hidden",
    help="Whether posts of equal time are hidden from each other, or follow the order of the "
    "file. Choose `file` only if that order is real.  [default: hidden]",
)
@click.option("--until", metavar="DATE", help="Stop before this date, such as 2009-03-01.")
@options.reading
def replay(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    predictions: str | None,
    as_json: bool,
    ties: Any,
    until: str | None,
    **reading: Any,
) -> None:
    """Predict every post from the posts before it.

    Each user is an agent with a declarative memory, who lives through her posts in time order.

    \b
    Examples:
      actr-tags replay example
      actr-tags replay hetrec2011-lastfm-2k.zip -m bll -m bll_ac+mp_r
      actr-tags replay tags.csv -m my_model.py --predictions predicted.jsonl
    """
    with terminal.working() as progress:
        posts = at.read(data, **reading)
        _check_output(predictions, posts.files, models)
        results = at.replay(
            posts,
            models or None,
            until=until,
            ties=ties,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    _report(results, predictions, as_json)


@main.command()
@options.scoring
@click.option("--test", metavar="FILE", help="The posts to predict. DATA is then the training set.")
@options.reading
def evaluate(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    predictions: str | None,
    as_json: bool,
    test: str | None,
    **reading: Any,
) -> None:
    """Predict each user's last post, as the thesis did.

    The training data then includes other users' later posts; that of `replay` does not.

    \b
    Examples:
      actr-tags evaluate example
      actr-tags evaluate ml-10m.zip -m mp_r -m 'bll+mp_r(beta=0.3)' --metrics thesis
      actr-tags evaluate lastfm_train.txt --test lastfm_test.txt --json
    """
    with terminal.working() as progress:
        posts = at.read(data, **reading)
        test_posts = None if test is None else at.read(test, **reading)
        _check_output(predictions, posts.files + (test_posts or posts).files, models)
        results = at.evaluate(
            posts,
            models or None,
            test=test_posts,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    _report(results, predictions, as_json)


@main.command()
def models() -> None:
    """List the built-in models and their parameters.

    \b
    Example:
      actr-tags models
    """
    from actr_tags.policies.naming import MODELS, SUMMARIES

    terminal.show_models(MODELS, SUMMARIES)


@main.command()
@click.argument("model")
def check(model: str) -> None:
    """Check a model against the contracts that the built-in ones meet.

    \b
    Example:
      actr-tags check my_model.py
    """
    for contract in at.check_model(model):
        click.echo(f"ok  {contract}")


def _check_output(path: str | None, files: Sequence[str], models: Sequence[str]) -> None:
    from actr_tags.data.output import check_output
    from actr_tags.policies.naming import file_of

    if path is not None:
        check_output(path, [*files, *map(file_of, models)])


def _report(results: at.Results, predictions: str | None, as_json: bool) -> None:
    if as_json:
        _print_json(results.to_dict())
    else:
        terminal.show_results(results)
    if predictions is not None:
        results.write_predictions(predictions)


def _print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content, indent=2, default=float))
