"""The command that lets agents tag by themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options, outputs
from actr_tags.cli.console import new_console, show, show_json, show_reading, working
from actr_tags.errors import printable

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("scenario", required=False)
@click.option("--like", metavar="DATA", help="Fit agents to this data, and keep its schedule.")
@click.option(
    "--model",
    "-m",
    metavar="MODEL",
    help="The agents' memory model, or a classic model such as 'yule_simon(innovation=0.1)'.",
)
@options.using
@click.option("--agents", type=_COUNT, metavar="N", help="The number of agents.  [default: 100]")
@click.option("--posts", type=_COUNT, metavar="N", help="The number of posts.  [default: 10000]")
@click.option(
    "--resources", type=_COUNT, metavar="N", help="The number of resources.  [default: 1000]"
)
@click.option("--suggest", metavar="MODEL", help="Show agents this recommender's five best tags.")
@click.option(
    "--adoption",
    type=float,
    metavar="P",
    help="The probability that an agent takes a suggestion.  [default: 0.5]",
)
@click.option(
    "--replications",
    type=_COUNT,
    default=1,
    metavar="N",
    help="Run N times, and write FILE-1.csv and so on.",
)
@options.out("Write the posts as CSV, or in the format of a suffix such as .parquet.")
@click.option("--report", metavar="FILE", help="Write an HTML comparison with DATA.")
@options.checkpoint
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

            from actr_tags.simulation.scenarios import load
            from actr_tags.simulation.simulate import replicate

            run, named = (
                (_given(schedule=at.Schedule(**sizes) if sizes else None), [])
                if scenario is None
                else load(scenario, sizes)
            )
            network = options.take_network(reading)
            run |= _given(taggers=model, seed=seed, network=network)
            if like is not None:
                run["like"] = at.read(like, **reading, network=run.pop("network", None))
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
            inputs = [*(run["like"].files if like else ()), *(network.files if network else ())]
            inputs += filter(None, [scenario])
            paths = [*files, *filter(None, [report, checkpoint])]
            outputs.check_all(paths, inputs, [*named, *filter(None, [model, suggest])])

            made, format = [], None if out is None else _format(out, run)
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
                    at.analyze(first, others, seed=world.seed).write_report(report)
                    written.append(report)
            real, simulated = (
                like and at.summarize(run["like"]),
                [at.summarize(one) for one in made],
            )
        with tried():
            if as_json:
                taggers = world.taggers
                show_json(
                    run.get("like"),
                    version=at.__version__,
                    seed=world.seed,
                    taggers=taggers.to_dict()
                    if isinstance(taggers, at.FittedTaggers)
                    else str(taggers),
                    description=world.description,
                    real=real,
                    simulated=simulated,
                    files=[file for file in files if file in written],
                )
            else:
                _show_simulation(world, run.get("like"), real or None, simulated, written)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _format(out: str, run: Mapping[str, Any]) -> str:
    """Choose the format by the file's name (default CSV). Refuse one that cannot hold the posts."""
    import attrs
    import numpy as np

    from actr_tags.data.formats import choose_format
    from actr_tags.simulation.schedules import blank

    format, rng = choose_format(out, None, lax=True), np.random.default_rng(0)
    if "like" in run:
        format.posts_table(blank(run["like"], rng))
    else:
        names = at.read_network(run["network"]).users if "network" in run else None
        schedule = run.get("schedule", at.Schedule())
        sample = attrs.evolve(schedule, posts=min(schedule.posts, 1000))
        format.posts_table(sample.draw(rng, names))
    return format.name


def _numbered(out: str | None, count: int) -> list[str]:
    if out is None or count == 1:
        return [] if out is None else [out]
    path = Path(out)
    return [str(path.parent / f"{path.stem}-{n}{path.suffix}") for n in range(1, count + 1)]


def _show_simulation(
    world: at.Simulation,
    like: at.Posts | None,
    real: Mapping[str, float] | None,
    simulated: Sequence[Mapping[str, float]],
    written: Sequence[str],
) -> None:
    from actr_tags.analysis.margins import Gap, about_margins
    from actr_tags.evaluation.tables import Shown

    console, taggers = new_console(), world.taggers
    if like is not None:
        show_reading(like)
    console.print(printable(world.description), style="bold")
    for note in getattr(taggers, "notes", ()):
        console.print(note)
    rows = []
    for name in simulated[0]:
        runs = [run[name] for run in simulated]
        mean = sum(runs) / len(runs)
        values = [mean] if real is None else [real[name], mean]
        row = [name, *(f"{x:,.0f}" if name == "vocabulary" else f"{x:.3f}" for x in values)]
        rows.append(row if real is None else [*row, Gap.of(real[name], runs).shown()])
    headings = ["simulated"] if real is None else ["real", "simulated", "error"]
    notes = [] if real is None else [about_margins(len(simulated))]
    show(Shown("", ["", *headings], rows, notes))
    files = ", ".join(written)
    outcome = f"Wrote {printable(files)}." if files else "To keep the posts, give --out FILE."
    console.print(f"\nThe tags are synthetic. The seed is {world.seed}. {outcome}")
