"""The command that analyses data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, outputs
from actr_tags.cli.console import indented, new_console, show, show_json, show_reading, working
from actr_tags.errors import printable


@click.command()
@options.out("Write the report, as one HTML file.", "--report")
@options.plots(help="Draw the figure that the name ends in, such as recency.pdf or zipf.png.")
@options.table
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME",
    help="Name DATA in figures. Repeat it to name OTHER.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Seed the shuffled data that the findings are compared with.",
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

    OTHER data sets are drawn on top of DATA. Several are taken as replications, and drawn as a
    band. --network adds the usage types and social recency, and applies to OTHER too.

    \b
    Examples:
      actr-tags analyze example --out report.html
      actr-tags analyze tags.csv --plot recency.pdf --label MovieLens
      actr-tags analyze tags.csv simulated-1.csv simulated-2.csv --out report.html
    """
    from actr_tags.report.findings import ALL_FINDINGS

    figures = list(ALL_FINDINGS)
    for path in plots:
        outputs.figure_of(path, figures)
    written = []
    with outputs.each_tried() as tried:
        with working("Analysing", compiled=reading["network"] is not None):
            network = options.take_network(reading)
            posts = at.read(data, **reading, network=network)
            others = [at.read(x, **_options_for(x, reading), network=network) for x in other]
            inputs = [file for one in (posts, *others) for file in one.files]
            outputs.check_all([out], inputs, tables=[table], plots=plots)
            analysis = at.analyze(posts, others, labels=list(labels) or None, seed=seed)
            writers: dict[str | None, Callable[[str], object]] = {
                out: analysis.write_report,
                table: lambda path: at.export(analysis, path),
                **dict.fromkeys(plots, partial(outputs.draw, analysis, names=figures)),
            }
            for path in filter(None, writers):
                with tried():
                    writers[path](path)
                    written.append(path)
            content = analysis.to_dict() if as_json else {} if written else analysis.findings
        with tried():
            if as_json:
                show_json(None, **content)
            else:
                _show_analysis(analysis, others, content, written)


def _options_for(name: str, reading: dict[str, Any]) -> dict[str, Any]:
    """Options that describe the layout of DATA do not apply to a file as `simulate` writes it."""
    from actr_tags.data.formats import is_as_written

    return {"revisit_after": reading["revisit_after"]} if is_as_written(name) else reading


def _show_analysis(
    analysis: at.Analysis,
    others: Sequence[at.Posts],
    findings: Mapping[str, str],
    written: Sequence[str],
) -> None:
    console = new_console()
    show_reading(analysis.first.posts)
    for posts in others:
        for remark in posts.remarks():
            console.print(printable(f"{posts.name}: {remark}"))
    show(analysis.shown())
    if written:
        console.print(f"\nWrote {printable(', '.join(written))}.", soft_wrap=True)
        return
    for name, finding in findings.items():
        console.print(f"\n{name}", style="bold")
        console.print(indented(finding))
    console.print("\n--out report.html draws the figures.")
