"""The commands that predict posts and score the predictions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, terminal


@click.command()
@options.scoring
@options.ties
@click.option("--until", metavar="DATE", help="Stop before this date, such as 2009-03-01.")
@options.reading
def replay(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    predictions: str | None,
    report: str | None,
    as_json: bool,
    ties: Any,
    until: str | None,
    **reading: Any,
) -> None:
    """Predict every post from the posts before it.

    Each user is an agent with a declarative memory, who lives through her posts in time order.

    \b
    Examples:
      actr-tags replay example --report replay.html
      actr-tags replay hetrec2011-lastfm-2k.zip -m bll -m bll_ac+mp_r
      actr-tags replay tags.csv -m my_model.py --predictions predicted.jsonl
    """
    with terminal.working("Reading") as progress:
        posts = at.read(data, **reading)
        _check_outputs(predictions, report, posts.files, models)
        results = at.replay(
            posts,
            models or None,
            until=until,
            ties=ties,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    _report(results, predictions, report, as_json)


@click.command()
@options.scoring
@click.option("--test", metavar="FILE", help="The posts to predict. DATA is then the training set.")
@options.reading
def evaluate(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    predictions: str | None,
    report: str | None,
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
    with terminal.working("Reading") as progress:
        posts = at.read(data, **reading)
        test_posts = None if test is None else at.read(test, **reading)
        _check_outputs(predictions, report, posts.files + (test_posts or posts).files, models)
        results = at.evaluate(
            posts,
            models or None,
            test=test_posts,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    _report(results, predictions, report, as_json)


def _check_outputs(
    predictions: str | None, report: str | None, files: Sequence[str], models: Sequence[str]
) -> None:
    for path in predictions, report:
        options.check_output(path, files, models)
    if (
        predictions
        and report
        and len({Path(x).expanduser().resolve() for x in (predictions, report)}) == 1
    ):
        raise at.Error(f"--predictions and --report both name {report}. Give each its own file.")


def _report(
    results: at.Results, predictions: str | None, report: str | None, as_json: bool
) -> None:
    if as_json:
        terminal.show_json(None, **results.to_dict())
    else:
        terminal.show_results(results)
    if predictions is not None:
        results.write_predictions(predictions)
    if report is not None:
        at.write_report(results, report)
