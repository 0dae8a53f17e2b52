"""Options that several commands share."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

import actr_tags as at

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

layout = _together(
    *(
        click.option(f"--{role}-column", role, metavar="NAME", help=f"A table's {role} column.")
        for role in ("user", "resource", "tag", "time")
    ),
    click.option("--text-column", "text", metavar="NAME", help="Its text column; '' for no text."),
    click.option("--resource-text", metavar="FILE", help="A table of resources and their texts."),
    click.option(
        "--time-format",
        metavar="FORMAT",
        help="s, ms, us, ns, excel, dmy, mdy, ymd, or a pattern such as %d/%m/%Y.",
    ),
    click.option("--tag-separator", metavar="TEXT", help="What separates several tags in a cell."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, if several could be meant."),
    click.option(
        "--revisit-after",
        type=float,
        metavar="SECONDS",
        help="A later return to a resource is a post of its own.",
    ),
)
"""The arguments of `at.read`, under its own names."""
_network = partial(
    click.option,
    "--network",
    metavar="FILE",
    help="Who follows whom: an edge list, or Last.fm's folder.",
)
network = _network()


def _weighted(context: click.Context, _: click.Parameter, path: str | None) -> Any:
    """The network as `--exposure` weighs it."""
    exposure = context.meta.get("exposure")
    if exposure is None:
        return path
    if path is None:
        raise click.UsageError("--exposure weighs the links of a network. Name one with --network.")
    return at.read_network(path, weights=exposure)


_exposure = click.option(
    "--exposure",
    type=click.Choice(["given", "equal", "status"]),
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(exposure=value),
    help="What a followee's post weighs: her link's weight, 1, or log2(1 + her followers).  "
    "[default: given]",
)
reading = _together(click.argument("data"), layout, _network(callback=_weighted), _exposure)


def _run_files(context: click.Context, _: click.Parameter, paths: Sequence[str]) -> None:
    """Define the classes of the user's that a saved fit names, since loading it runs no code."""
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
    help="The .py file of a model of your own, for a saved fit of it. It is run.",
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
models = _together(_models, using)
table = click.option("--table", metavar="FILE", help="Write the table as .csv, .md or .tex.")
seed = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Fixes all chance.")
ties = click.option(
    "--ties",
    type=click.Choice(["hidden", "file"]),
    default="hidden",
    help="Whether posts of equal time are hidden from each other, or follow the order of the "
    "file. Choose `file` only if that order is real.  [default: hidden]",
)

choosing = _together(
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

scoring = _together(
    models,
    click.option(
        "--metrics",
        type=click.Choice(["standard", "thesis"]),
        default="standard",
        help="Which definitions of F1, MRR and nDCG.  [default: standard]",
    ),
    seed,
    click.option(
        "--predictions", metavar="FILE", help="Write each post's ten best tags as JSON Lines."
    ),
    click.option("--report", metavar="FILE", help="Write the results as one HTML file."),
    table,
    click.option(
        "--plot",
        "plots",
        multiple=True,
        metavar="FILE",
        help="Draw precision_recall.pdf or accuracy_over_time.pdf, or .png or .svg.",
    ),
    click.option(
        "--details",
        is_flag=True,
        help="Add intervals, paired tests, kinds of post, diversity, novelty and memory.",
    ),
    click.option(
        "--per",
        type=click.Choice(["post", "user"]),
        default="post",
        help="Which means --table and --details take.  [default: post]",
    ),
    click.option(
        "--rankings", multiple=True, metavar="FILE", help="Score an outside tool's rankings too."
    ),
    click.option("--tagrec-metrics", metavar="FOLDER", help="Write TagRec's metrics files there."),
    as_json,
)
