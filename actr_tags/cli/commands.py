"""The program, and the commands that describe things."""

from __future__ import annotations

from typing import Any

import click

import actr_tags as at
from actr_tags.cli import (
    analysing,
    fitting,
    options,
    predicting,
    preparing,
    simulating,
    sweeping,
    terminal,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(at.__version__)
def main() -> None:
    """ACT-R memory models of how people reuse tags.

    DATA is a CSV file, a file of TagRec's, the folder, zip or tag file of Last.fm 2k or MovieLens,
    a table of tweets, Stack Exchange's Posts.xml, or `example`, a small synthetic data set.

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
        terminal.show_json(posts)
    else:
        terminal.show_data(posts)


@main.command()
def models() -> None:
    """List the built-in models and their parameters.

    \b
    Example:
      actr-tags models
    """
    from actr_tags.policies.naming import MODELS, SUMMARIES

    terminal.show_models(MODELS, SUMMARIES)
    click.echo(f"`simulate` also takes the classic models: {', '.join(at.classic.CLASSICS)}.")


@main.command()
@click.argument("model")
@options.using
def check(model: str) -> None:
    """Check a model against the contracts that the built-in ones meet.

    \b
    Example:
      actr-tags check my_model.py
    """
    for contract in at.check_model(model):
        click.echo(f"ok  {contract}")


for command in (
    predicting.replay,
    predicting.evaluate,
    fitting.fit,
    fitting.compare,
    fitting.recommend,
    simulating.simulate,
    sweeping.sweep,
    analysing.analyze,
    preparing.prepare,
):
    main.add_command(command)
