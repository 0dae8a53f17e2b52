"""The command that lets agents tag by themselves."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, outputs, terminal
from actr_tags.cli.console import working

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("scenario", required=False)
@click.option("--like", metavar="DATA", help="Fit agents to this data, and keep its schedule.")
@click.option(
    "--model",
    "-m",
    metavar="MODEL",
    help="By which agents retrieve, or a classic model such as 'yule_simon(innovation=0.1)'.",
)
@options.using
@click.option("--agents", type=_COUNT, metavar="N", help="From scratch.  [default: 100]")
@click.option("--posts", type=_COUNT, metavar="N", help="From scratch.  [default: 10000]")
@click.option("--resources", type=_COUNT, metavar="N", help="From scratch.  [default: 1000]")
@click.option("--suggest", metavar="MODEL", help="Show agents this recommender's five best tags.")
@click.option(
    "--adoption", type=float, metavar="P", help="How often they take one.  [default: 0.5]"
)
@click.option(
    "--replications", type=_COUNT, default=1, metavar="N", help="Writes FILE-1.csv and so on."
)
@click.option("--out", "-o", metavar="FILE", help="Write the posts: CSV, or .jsonl or .parquet.")
@click.option("--report", metavar="FILE", help="Write the analysis, beside DATA's, as HTML.")
@outputs.checkpoint
@options.seed
@options.as_json
@options.network
@options.layout
def simulate(
    scenario: str | None,
    like: str | None,
    model: str | None,
    agents: int | None,
    posts: int | None,
    resources: int | None,
    suggest: str | None,
    adoption: float | None,
    replications: int,
    out: str | None,
    report: str | None,
    checkpoint: str | None,
    seed: int | None,
    as_json: bool,
    network: str | None,
    **reading: Any,
) -> None:
    """Let agents tag by themselves: like a data set, or from scratch.

    SCENARIO is a TOML file. Options override it.

    \b
    Examples:
      actr-tags simulate --like example --seed 1 --out simulated.csv
      actr-tags simulate --like tags.csv --replications 5 --report likeness.html
      actr-tags simulate -m 'bll(decay=0.8)' --agents 50 --suggest mp_r --out simulated.csv
      actr-tags simulate scenario.toml --out simulated.csv
    """
    sizes = _given(agents=agents, posts=posts, resources=resources)
    if like is not None and sizes:
        raise at.Error(f"--like keeps the data's schedule, so --{next(iter(sizes))} cannot apply.")
    written: list[str] = []
    with outputs.each_tried() as tried:
        with working("Fitting" if like else "Generating") as progress:
            import attrs

            from actr_tags.analysis.summary import summary
            from actr_tags.generative.scenarios import load
            from actr_tags.generative.simulating import replicate

            run, named = (
                (_given(schedule=at.Schedule(**sizes) if sizes else None), [])
                if scenario is None
                else load(scenario, sizes)
            )
            run |= _given(
                taggers=model, seed=seed, network=network, like=like and at.read(like, **reading)
            )
            if suggest is not None:
                settings = {
                    key: getattr(run.get("suggestions"), key, None) for key in ("adoption", "shown")
                }
                run["suggestions"] = at.Suggestions(suggest, **_given(**settings))
            if adoption is not None:
                if "suggestions" not in run:
                    raise at.Error("--adoption needs suggestions. Name their model with --suggest.")
                run["suggestions"] = run["suggestions"].with_parameters(adoption=adoption)
            files = _numbered(out, replications)
            inputs = [*(run["like"].files if like else ()), *filter(None, [scenario, network])]
            paths = [*files, *filter(None, [report, checkpoint])]
            outputs.check_all(paths, inputs, [*named, *filter(None, [model, suggest])])

            made, format = [], _format(out, run.get("like"))
            for world, one in replicate(replications, checkpoint, **run, progress=progress):  # noqa: B007
                made.append(one)
                if files:
                    with tried():
                        at.write(
                            attrs.evolve(one, network=None, text=None), files[len(made) - 1], format
                        )
                        written.append(files[len(made) - 1])
            if report is not None:
                first, *others = [run["like"], *made] if like else made
                with tried():
                    at.analyze(first, others).write_report(report)
                    written.append(report)
            real, simulated = like and summary(run["like"]), [summary(one) for one in made]
        if as_json:
            taggers = world.taggers
            terminal.show_json(
                run.get("like"),
                version=at.__version__,
                seed=world.seed,
                taggers=taggers.to_dict()
                if isinstance(taggers, at.FittedTaggers)
                else str(taggers),
                real=real,
                simulated=simulated,
                files=[file for file in files if file in written],
            )
        else:
            terminal.show_simulation(world, run.get("like"), real or None, simulated, written)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _format(out: str | None, like: at.Posts | None) -> str:
    """CSV, unless the name asks for another. One that cannot hold the schedule is refused now."""
    import numpy as np

    from actr_tags.data.formats import FORMATS
    from actr_tags.generative.schedules import blank

    suffix = Path(out or "").suffix.lower()[1:]
    format = suffix if suffix in ("tsv", "jsonl", "parquet") else "csv"
    if suffix in ("gz", "zip", "xlsx"):
        raise at.Error(f"{out} would hold plain CSV. End its name in .csv, or in .parquet.")
    if out is not None and like is not None:
        FORMATS[format].posts_table(blank(like, np.random.default_rng(0)))
    return format


def _numbered(out: str | None, count: int) -> list[str]:
    if out is None or count == 1:
        return [] if out is None else [out]
    path = Path(out)
    return [str(path.parent / f"{path.stem}-{n}{path.suffix}") for n in range(1, count + 1)]
