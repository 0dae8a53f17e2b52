"""The commands that predict posts and score the predictions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import working
from actr_tags.cli.scores import Outputs, scoring


@click.command()
@scoring
@options.ties
@click.option("--until", metavar="DATE", help="Stop before this date, such as 2009-03-01.")
@options.checkpoint
@options.reading
def replay(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    ties: Any,
    until: str | None,
    checkpoint: str | None,
    **reading: Any,
) -> None:
    """Predict every post from the posts before it.

    Each user is an agent with a declarative memory, who lives through their posts in time order.

    \b
    Examples:
      actr-tags replay example --report replay.html
      actr-tags replay hetrec2011-lastfm-2k.zip -m bll -m bll_ac+mp_r
      actr-tags replay tags.csv -m my_model.py --predictions predicted.jsonl
    """
    outputs = Outputs.take(reading)
    with working("Reading") as progress:
        posts = options.read(data, reading)
        rankings = outputs.check(posts.files, models, checkpoint=checkpoint)
        results = at.replay(
            posts,
            options.labelled(models),
            until=until,
            checkpoint=checkpoint,
            ties=ties,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    outputs.deliver(results, rankings)


@click.command()
@scoring
@click.option("--test", metavar="FILE", help="The posts to predict. DATA is then the training set.")
@click.option(
    "--scenario",
    type=click.IntRange(1, 2),
    help="For hashtags, test those who follow someone: 1 hides the text, and 2 skips retweets.",
)
@click.option(
    "--resources",
    is_flag=True,
    help="Predict the resources of the last fifth of each user's posts, instead of tags.",
)
@options.reading
def evaluate(
    data: str,
    models: Sequence[str],
    metrics: Any,
    seed: int | None,
    test: str | None,
    scenario: int | None,
    resources: bool,
    **reading: Any,
) -> None:
    """Predict each user's last post, as the thesis did.

    The training data then includes other users' later posts. To avoid that, use `replay`.

    \b
    Examples:
      actr-tags evaluate example
      actr-tags evaluate ml-10m.zip -m mp_r -m 'bll+mp_r(beta=0.3)' --metrics thesis
      actr-tags evaluate lastfm_train.txt --test lastfm_test.txt --json
      actr-tags evaluate example -m bll -m cf --details --table results.tex
      actr-tags evaluate example --resources -m cf -m cirtt
    """
    outputs = Outputs.take(reading)
    with working("Reading") as progress:
        posts = options.read(data, reading)
        test_posts = None if test is None else at.read(test, **reading)
        rankings = outputs.check(
            posts.files + (test_posts or posts).files, models, "resources" if resources else "tags"
        )
        if resources and scenario:
            raise at.Error("--scenario is for hashtags, and --resources for resources. Give one.")
        tags = partial(at.evaluate, scenario=scenario)  # type: ignore[arg-type]
        results = (at.evaluate_resources if resources else tags)(
            posts,
            options.labelled(models),
            test=test_posts,
            metrics=metrics,
            seed=seed,
            progress=progress,
        )
    outputs.deliver(results, rankings)
