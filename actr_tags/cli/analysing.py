"""The command that analyses data."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, outputs, terminal
from actr_tags.cli.console import working

_SIMULATED = re.compile(rb"user,resource,tag,time\r?\n.*,-?[\d.]+\r?\n")


@click.command()
@click.option("--out", "-o", metavar="FILE", help="Write the report, as one HTML file.")
@click.option(
    "--plot",
    "plots",
    multiple=True,
    metavar="FILE",
    help="Draw the figure that the name ends in, such as recency.pdf, zipf.png or heaps.svg.",
)
@options.table
@click.option(
    "--label", "labels", multiple=True, metavar="NAME", help="For DATA, and then for OTHER."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Fixes the random nulls."
)
@options.as_json
@options.reading
@click.argument("other", nargs=-1)
def analyze(
    data: str,
    other: Sequence[str],
    out: str | None,
    plots: Sequence[str],
    table: str | None,
    labels: Sequence[str],
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Show how tags are reused, and how their stream behaves.

    OTHER is laid over DATA. Several are taken as replications, and drawn as a band.
    --network adds the usage types and social recency, and holds for OTHER too.

    \b
    Examples:
      actr-tags analyze example --out report.html
      actr-tags analyze tags.csv --plot recency.pdf --label MovieLens
      actr-tags analyze tags.csv simulated-1.csv simulated-2.csv --out report.html
    """
    figures = (
        [name for name in at.figures.__all__ if name not in outputs.ACCURACY_FIGURES]
        if plots
        else []
    )
    for path in plots:
        outputs.figure_of(path, figures)
    busy = working("Analysing", compiled=reading["network"] is not None)
    with outputs.each_tried() as tried, busy:
        posts = at.read(data, **reading)
        network = None if reading.pop("network") is None else posts.network
        others = [at.read(name, **_options_for(name, reading), network=network) for name in other]
        inputs = [file for one in (posts, *others) for file in one.files]
        outputs.check_all([out], inputs, tables=[table], plots=plots)
        analysis = at.analyze(posts, others, labels=list(labels) or None, seed=seed)
        for path in plots:
            with tried():
                outputs.draw(analysis, path, figures)
        if table is not None:
            with tried():
                at.export(analysis, table)
        if out is not None:
            analysis.write_report(out)
        written = [*filter(None, [out, table]), *plots]
        content = analysis.to_dict() if as_json else {} if written else analysis.findings
    if as_json:
        terminal.show_json(None, **content)
    else:
        terminal.show_analysis(analysis, content, written)


def _options_for(name: str, reading: dict[str, Any]) -> dict[str, Any]:
    """Options that describe the layout of DATA do not apply to a file as `simulate` writes it."""
    if os.path.isfile(name) and os.access(name, os.R_OK):
        with Path(name).open("rb") as file:
            if _SIMULATED.match(file.read(4096)):
                return {"revisit_after": reading["revisit_after"]}
    return reading
