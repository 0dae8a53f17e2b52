"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

reading = _together(
    click.argument("data"),
    *(
        click.option(f"--{role}-column", role, metavar="NAME", help=f"A table's {role} column.")
        for role in ("user", "resource", "tag", "time")
    ),
    click.option(
        "--time-format", metavar="FORMAT", help="s, ms, us, ns, or a pattern such as %d/%m/%Y."
    ),
    click.option("--tag-separator", metavar="TEXT", help="What separates several tags in a cell."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--revisit-after",
        type=float,
        metavar="SECONDS",
        help="A later return to a resource is a post of its own.",
    ),
)
"""The arguments of `at.read`, under its own names."""

scoring = _together(
    click.option(
        "--model",
        "-m",
        "models",
        multiple=True,
        metavar="MODEL",
        help="A name, a name with parameters, or a .py file. Repeat it to compare. "
        "`actr-tags models` lists the names.",
    ),
    click.option(
        "--metrics",
        type=click.Choice(["standard", "thesis"]),
        default="standard",
        help="Which definitions of F1, MRR and nDCG.  [default: standard]",
    ),
    click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Fixes the noise."),
    click.option(
        "--predictions", metavar="FILE", help="Write each post's ten best tags as JSON Lines."
    ),
    as_json,
)
