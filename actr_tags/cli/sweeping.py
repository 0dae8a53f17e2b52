"""The command that runs a grid."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import grids, options, outputs
from actr_tags.cli.console import show, show_json, show_reading, working

_MOST_ROWS = 60


@click.command()
@click.argument("data", nargs=-1)
@options.models
@click.option(
    "--grid",
    "-g",
    multiple=True,
    metavar="NAME=VALUES",
    callback=grids.grid,
    help="Try values, as in decay=0.1,0.5 or decay=0.1:0.9:0.2. Repeat it to cross parameters.",
)
@click.option(
    "--point",
    "points",
    multiple=True,
    metavar="SETTINGS",
    callback=grids.points,
    help="Try one setting, such as decay=0.5,beta=0.3. Repeat it to list several.",
)
@click.option(
    "--task",
    type=click.Choice(["evaluate", "replay", "fit", "simulate"]),
    default="evaluate",
    help="What each cell does.  [default: evaluate]",
)
@click.option(
    "--seeds",
    "--seed",
    multiple=True,
    metavar="SEEDS",
    callback=grids.seeds,
    help="The seeds to run, such as 1,2,3 or 1:10.  [default: 1]",
)
@click.option("--validation", is_flag=True, help="Set the test posts aside, to tune on the rest.")
@options.out("Write the table as .csv, .md or .tex.", "--table")
@options.plots(help="Plot the results as .png, .svg or .pdf.")
@click.option(
    "--x", metavar="NAME", help="The parameter to plot.  [default: the one with most values]"
)
@click.option("--y", metavar="NAME", help="The result to plot, such as f1@5.")
@click.option(
    "--workers",
    "-j",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many processes. With 0, cells run in this one.  [default: one per core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "--store", metavar="FOLDER", help="Keep finished cells here.  [default: .actr-tags-sweeps]"
)
@click.option("--no-store", is_flag=True, help="Run every cell, and keep none.")
@click.option("--test", metavar="FILE", help="evaluate: the posts to predict.")
@click.option("--scenario", type=click.IntRange(1, 2), help="evaluate: the hashtag scenario.")
@click.option(
    "--metrics",
    type=click.Choice(["standard", "thesis"]),
    help="evaluate, replay: the definitions of the metrics.",
)
@click.option(
    "--per",
    type=click.Choice(["post", "user"]),
    help="evaluate, replay: average over posts or users.",
)
@click.option("--until", metavar="DATE", help="replay: stop before this date.")
@click.option(
    "--ties",
    type=click.Choice(["hidden", "file"]),
    help="replay, fit: how to order posts of equal time.",
)
@click.option("--free", multiple=True, metavar="NAME", help="fit: estimate only these parameters.")
@click.option(
    "--fix",
    "fixed",
    multiple=True,
    metavar="NAME",
    help="fit: also hold these parameters constant.",
)
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="fit: use at most N posts.")
@click.option("--suggest", metavar="MODEL", help="simulate: show agents this recommender's tags.")
@options.as_json
@options.network
@options.layout
def sweep(
    data: Sequence[str],
    models: Sequence[str],
    grid: dict[str, Any],
    points: list[dict[str, Any]],
    out: str | None,
    plots: Sequence[str],
    x: str | None,
    y: str | None,
    store: str | None,
    no_store: bool,
    test: str | None,
    suggest: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Run a grid of parameters, over models, data sets and seeds.

    Cells run on all cores, and a rerun skips those that are finished. Picking the best cell tunes
    the model on the posts that it predicted, so use --validation when you pick.

    \b
    Examples:
      actr-tags sweep example -m bll --grid decay=0.1,0.5,0.9 --out sweep.csv
      actr-tags sweep a.csv b.csv -m bll+mp_r -g beta=0:1:0.1 --validation --plot beta.png
      actr-tags sweep --task simulate -g decay=0.2,0.8 -g agents=50,100 --seeds 1:10
      actr-tags sweep tags.csv -m mine.py -g rate=1e-5,1e-4 --scheduler tcp://127.0.0.1:8786
    """
    names = (
        "task seeds validation workers scheduler scenario metrics per until ties free fixed sample"
    )
    settings = {name: given for name in names.split() if (given := reading.pop(name)) != ()}
    if no_store or store is not None:
        settings["store"] = None if no_store else store
    if both := [name for point in points for name in point if name in grid]:
        raise at.Error(f"{both[0]} is in both --grid and --point. Set it in one.")
    with working("Reading") as progress:
        import logging

        # Dask logs a traceback for a lost scheduler, which the sweep reports by itself.
        logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
        network = options.take_network(reading)
        sets = [at.read(source, network=network, **reading) for source in data]
        tested = None if test is None else at.read(test, **reading)
        inputs = [file for one in (*sets, tested, network) if one is not None for file in one.files]
        outputs.check_all([], inputs, [*models, suggest or "bll"], tables=[out], plots=plots)
        found = at.sweep(
            sets or None,
            options.labelled(models),
            [point | grid for point in points] or grid,
            test=tested,
            network=None if sets else network,
            suggestions=suggest and at.Suggestions(suggest),
            progress=progress,
            **settings,
        )
    with outputs.each_tried() as tried:
        with tried():
            if out is not None:
                at.export(found, out)
        for path in plots if found.figures else ():
            from actr_tags.report.drawing import save

            with tried():
                save(partial(found.plot, y, x=x), path, scale=1.25)
        with tried():
            (_show_json if as_json else _show)(found, sets)
        with tried():
            if failed := len(found.failures):
                cells = f"{failed:,} of {len(found.table):,} cells"
                raise at.Error(f"{cells} failed. A rerun tries them again.")


def _show_json(found: at.Sweep, sets: Sequence[at.Posts]) -> None:
    names = "version", "task", "validation", "reused", "notes", "seconds"
    show_json(
        None,
        data=[posts.provenance() for posts in sets],
        results=found.table.to_dicts(),
        means=found.verdicts().to_dicts(),
        **{name: getattr(found, name) for name in names},
    )


def _show(found: at.Sweep, sets: Sequence[at.Posts]) -> None:
    for posts in sets:
        show_reading(posts)
    show(found.shown(4, most=_MOST_ROWS))
