"""Options that several commands share."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

import actr_tags as at

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

layout = together(
    *(
        click.option(f"--{role}-column", role, metavar="NAME", help=f"A table's {role} column.")
        for role in ("user", "resource", "tag", "time")
    ),
    click.option(
        "--text-column", "text", metavar="NAME", help="A table's text column, or '' for none."
    ),
    click.option("--resource-text", metavar="FILE", help="A table of resources and their texts."),
    click.option(
        "--time-format",
        metavar="FORMAT",
        help="How times are written: s, ms, us, ns, excel, dmy, mdy, ymd, or a pattern such as "
        "%d/%m/%Y.",
    ),
    click.option("--tag-separator", metavar="TEXT", help="What separates several tags in a cell."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not UTF-8."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    click.option(
        "--revisit-after",
        type=float,
        metavar="SECONDS",
        help="A return to a resource after this long is a new post; inf merges all visits.  "
        "[default: 3600]",
    ),
)
"""The arguments of `at.read`, under its own names."""
network = together(
    click.option(
        "--network", metavar="FILE", help="Who follows whom: an edge list, or Last.fm's folder."
    ),
    click.option(
        "--exposure",
        type=click.Choice(["given", "equal", "status"]),
        help="What a followee's post weighs: the link's weight, 1, or log2(1 + its followers).  "
        "[default: given]",
    ),
)
reading = together(click.argument("data"), layout, network)


def take_network(reading: dict[str, Any]) -> at.Network | None:
    """Read the network, and remove its options, so that those of `layout` are left."""
    source, exposure = reading.pop("network"), reading.pop("exposure")
    if source is not None:
        return at.read_network(source, weights=exposure or "given", encoding=reading["encoding"])
    if exposure is not None:
        raise at.Error("--exposure weighs the links of a network. Name one with --network.")
    return None


def read(data: str, reading: dict[str, Any]) -> at.Posts:
    """Read DATA, together with the network that the options name."""
    network = take_network(reading)
    return at.read(data, **reading, network=network)


def out(help: str, *aliases: str) -> Decorator:
    """Make the --out option, which names a command's main output file."""
    return click.option("--out", "-o", *aliases, "out", metavar="FILE", help=help)


def _run_files(context: click.Context, _: click.Parameter, paths: Sequence[str]) -> None:
    """Run the user's files to define the classes that a saved fit names. Loading runs no code."""
    context.meta["using"] = paths
    for path in paths:
        if not path.lower().endswith(".py"):
            raise click.BadParameter(f"{path!r} must be the .py file of the model that was fitted.")
        with contextlib.redirect_stdout(sys.stderr):
            at.model(path)


using = click.option(
    "--using",
    multiple=True,
    metavar="FILE",
    expose_value=False,
    callback=_run_files,
    help="Run this .py file first, to define your own model for a saved fit of it.",
)
_models = click.option(
    "--model",
    "-m",
    "models",
    multiple=True,
    metavar="MODEL",
    help="A name, a name with parameters, a .py file or a saved fit. Repeat it to compare. "
    "`actr-tags models` lists the names.",
)
_labels = click.option(
    "--label",
    multiple=True,
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, labels: context.meta.update(labels=labels),
    help="What tables and figures call each --model, in order.",
)
models = together(_models, _labels, using)


def labelled(models: Sequence[str]) -> Any:
    """The models under their labels, or None for the default ones."""
    if not (labels := click.get_current_context().meta["labels"]):
        return models or None
    if not len(models) == len(labels) == len(set(labels)):
        raise at.Error("Give each --model a different --label, or give no labels at all.")
    return dict(zip(labels, models, strict=True))


table = click.option("--table", metavar="FILE", help="Write the table as .csv, .md or .tex.")
plots = partial(click.option, "--plot", "plots", multiple=True, metavar="FILE")
checkpoint = click.option(
    "--checkpoint",
    metavar="FILE",
    help="Save the run there every minute and on Ctrl-C. The same command then resumes it.",
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Seed all random draws."
)
ties = click.option(
    "--ties",
    type=click.Choice(["hidden", "file"]),
    default="hidden",
    help="Whether posts of equal time are hidden from each other, or follow the order of the "
    "file. Choose `file` only if that order is real.  [default: hidden]",
)

choosing = together(
    ties,
    click.option(
        "--sample",
        type=click.IntRange(min=1),
        metavar="N",
        help="Explain at most N posts.  [default: all, unless the data is very large]",
    ),
    table,
    as_json,
)
