"""The program, and the commands that describe things."""

from __future__ import annotations

import warnings
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import (
    analysing,
    fitting,
    options,
    predicting,
    preparing,
    recommending,
    simulating,
    sweeping,
)
from actr_tags.cli.console import new_console, new_table, show_json, working
from actr_tags.errors import printable

_FIRST_POSTS = 5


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
    warnings.simplefilter("ignore", at.DataWarning)  # Each command prints what was dropped.


@main.command()
@options.as_json
@options.reading
def info(data: str, as_json: bool, **reading: Any) -> None:
    """Say what was read from which column, and what was dropped.

    \b
    Examples:
      actr-tags info example
      actr-tags info hetrec2011-lastfm-2k.zip --json
      actr-tags info mine.csv --user-column subject --time-format %d/%m/%Y
    """
    with working("Reading", compiled=False):
        posts = options.read(data, reading)
    if as_json:
        first = [post._asdict() for post in posts[:_FIRST_POSTS]]
        show_json(posts, columns=dict(posts.columns), first_posts=first)
    else:
        _show_data(posts)


def _show_data(posts: at.Posts) -> None:
    about, total = posts.describe(), len(posts)
    table = new_table()
    table.add_column(no_wrap=True)
    table.add_column(justify="right")
    table.add_column()
    for name, count in posts.counts.items():
        table.add_row(name, f"{count:,}")
    table.add_row("first post", about["first"][:10])
    table.add_row("last post", about["last"][:10])
    for label, key in (
        ("the same user's", "tied_with_own"),
        ("anyone's", "tied_with_any"),
    ):
        table.add_row(
            "tie in time",
            f"{about[key]:,}",
            f"{about[key] / total:.0%} of posts, with {label} previous one",
        )
    breadth = f"{about['posts_per_resource']:.2f} posts per resource"
    table.add_row("folksonomy", about["folksonomy"], breadth)
    if texts := about.get("with_text"):
        table.add_row("text", f"{texts:,}", f"{texts / total:.0%} of posts have one")
    dropped = dict(posts.dropped)
    if network := about.get("network"):
        table.add_row("network", f"{network['links']:,}", "links between users")
        table.add_row("", f"{network['following_no_one']:,}", "users follow no one")
        dropped["links that name an unknown user"] = network["with_unknown_users"]
        if repeated := network["repeated_or_to_self"]:
            dropped["links that are repeated, or to oneself"] = repeated
    for cause, count in (dropped or {"": 0}).items():
        table.add_row("dropped", f"{count:,}", cause)
    console = new_console()
    table.show_header = False
    console.print(printable(posts.name), style="bold", soft_wrap=True)
    console.print(table)
    for note in posts.notes:
        console.print(printable(note))
    _show_first_posts(posts)


def _show_first_posts(posts: at.Posts) -> None:
    from actr_tags.data.times import show_time

    first, table = posts[:_FIRST_POSTS], new_table()
    for role in "user", "resource", "time", "tag", *["text"] * (first.text is not None):
        origin = f"from {posts.columns[role]}" if role in posts.columns else "no column"
        table.add_column(f"{role}\n{printable(origin)}", overflow="fold")
    for at_row, post in enumerate(first):
        cells = [post.user, post.resource, show_time(post.time)[:19].replace("T", " ")]
        cells.append(", ".join(map(repr, post.tags)))
        cells += [] if first.text is None else [first.text[at_row] or ""]
        table.add_row(*(printable(x if len(x) <= 60 else x[:57] + "...") for x in cells))
    console = new_console()
    console.print("\nThe first posts, as they were read:")
    console.print(table)


@main.command()
def models() -> None:
    """List the built-in models and their parameters.

    \b
    Example:
      actr-tags models
    """
    from actr_tags.models.registry import MODELS, SUMMARIES

    table = new_table()
    for heading in "model", "ranks tags by", "parameters":
        table.add_column(heading)
    shared = set.intersection(
        *(set(model.parameters) for model in MODELS.values() if hasattr(model, "activation"))
    )
    for name, model in MODELS.items():
        own = [key for key in model.parameters if key not in shared]
        table.add_row(name, SUMMARIES[name], ", ".join(own) if len(own) < 12 else "learnt")
    console = new_console()
    console.print(table)
    console.print(f"Models also have {', '.join(sorted(shared))}. Set them as in 'bll(decay=0.8)'.")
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
    recommending.recommend,
    simulating.simulate,
    sweeping.sweep,
    analysing.analyze,
    preparing.prepare,
):
    main.add_command(command)
