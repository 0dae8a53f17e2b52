"""What `replay` and `evaluate` show and write of their scores."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import filled, new_console, new_table, show_json, show_reading
from actr_tags.cli.outputs import ACCURACY_FIGURES, check_all, draw, each_tried, figure_of
from actr_tags.errors import printable

if TYPE_CHECKING:
    import polars as pl

scoring = options.together(
    options.models,
    click.option(
        "--metrics",
        type=click.Choice(["standard", "thesis"]),
        default="standard",
        help="Which definitions of F1, MRR and nDCG.  [default: standard]",
    ),
    options.seed,
    click.option(
        "--predictions", metavar="FILE", help="Write each post's ten best tags as JSON Lines."
    ),
    click.option("--report", metavar="FILE", help="Write the results as one HTML file."),
    options.table,
    options.plots(help="Draw precision_recall.pdf or accuracy_over_time.pdf, or .png or .svg."),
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
    options.as_json,
)


class Outputs(NamedTuple):
    """The options of `scoring` that say where results go."""

    predictions: str | None
    report: str | None
    table: str | None
    plots: Sequence[str]
    tagrec_metrics: str | None
    rankings: Sequence[str]
    details: bool
    per: Any
    as_json: bool

    @classmethod
    def take(cls, given: dict[str, Any]) -> Outputs:
        """Remove them from a command's options."""
        return cls(*(given.pop(name) for name in cls._fields))

    def check(
        self,
        files: Sequence[str],
        models: Sequence[str],
        items: str = "tags",
        checkpoint: str | None = None,
    ) -> dict[str, pl.DataFrame]:
        """Refuse now what would fail after the work. Returns the outside rankings, as read."""
        from actr_tags.evaluation.rankings import read_rankings

        for path in self.plots:
            figure_of(path, ACCURACY_FIGURES)
        paths = [self.predictions, self.report, checkpoint]
        if self.table is not None and Path(self.table).name:
            paths += [self._beside(name) for name in _DETAILS if self.details]
        if self.tagrec_metrics is not None:
            paths += map(self._tagrec_file, dict.fromkeys(models or ["model"]))
        check_all(paths, [*files, *self.rankings], models, tables=[self.table], plots=self.plots)
        return {name: read_rankings(name, items) for name in self.rankings}

    def deliver(self, results: at.Results, rankings: Mapping[str, pl.DataFrame]) -> None:
        details: dict[str, Any] = {}
        with each_tried() as tried:
            for name, table in rankings.items():
                with tried():
                    results = results.with_rankings(table, name)
            for name, (_, make) in _DETAILS.items() if self.details else ():
                with tried():
                    if (table := make(results, self.per)) is not None:
                        details[name] = table
            with tried():
                if self.as_json:
                    tables = {name: table.to_dicts() for name, table in details.items()}
                    show_json(None, **results.to_dict(), **tables)
                else:
                    _show_results(results, details, self.per)
            if self.predictions is not None:
                with tried():
                    results.write_predictions(self.predictions)
            if self.table is not None:
                with tried():
                    at.export(results, self.table, per=self.per)
                for name, table in details.items():
                    with tried():
                        at.export(table, self._beside(name))
            for run in results.runs if self.tagrec_metrics is not None else ():
                with tried():
                    results.write_tagrec_metrics(self._tagrec_file(run.name), run.name)
            for path in self.plots:
                with tried():
                    draw(results, path, ACCURACY_FIGURES)
            if self.report is not None:
                with tried():
                    at.write_report(results, self.report)

    def _beside(self, name: str) -> str:
        table = Path(str(self.table))
        return str(table.with_stem(f"{table.stem}-{name}"))

    def _tagrec_file(self, model: str) -> str:
        name = re.sub(r"[^\w+.=(),-]", "_", model)[-200:]
        return str(Path(str(self.tagrec_metrics), f"{name}_metrics_avg.txt"))


def _beyond(results: at.Results, per: Any) -> Any:
    names = [f"{name}@10" for name in results.beyond]
    return (
        results.summary(names, per=per)
        .select("model", *names)
        .join(results.costs(), "model", maintain_order="left")
    )


_DETAILS: dict[str, tuple[str, Callable[[at.Results, Any], Any]]] = {
    "intervals": (
        "Means per {per}, with 95% intervals over users",
        lambda results, per: results.intervals(per=per),
    ),
    "differences": (
        "Paired t-tests per {per}, with Holm's correction and the effective users",
        lambda results, per: results.differences(per=per) if len(results.runs) > 1 else None,
    ),
    "kinds": ("By kind of post", lambda results, per: results.by_kind()),
    "beyond": ("Coverage, diversity, novelty and cost", _beyond),
}
"""The tables of `--details`: each one's title, and how it is made."""


def _show_results(results: at.Results, details: Mapping[str, pl.DataFrame], per: str) -> None:
    from actr_tags.evaluation.exporting import show_number
    from actr_tags.evaluation.results import HEADINGS

    console, data, tested = new_console(), results.data, results.tested
    console.print(printable(results.caption), style="bold", soft_wrap=True)
    show_reading(data)

    per_post, users = results.summary(), tested.counts["users"]
    unit = "posts" if results.items == "tags" else "users"
    tables = {f"mean of {len(tested):,} {unit}": per_post.drop("tested")}
    if users < len(tested):
        tables[f"mean of {users:,} users"] = results.summary(per="user").drop("tested", "seconds")
    for title, means in tables.items():
        table = new_table()
        table.add_column(title, overflow="fold", min_width=12)
        for name in means.columns[1:]:
            table.add_column(HEADINGS.get(name, name), justify="right", no_wrap=True)
        for model, *values in means.iter_rows():
            scores, seconds = values[:4], values[4:]
            cells = [f"{score:.4f}" for score in scores] + [f"{x:.2f}" for x in seconds if x >= 0]
            table.add_row(printable(model), *cells)
        console.print()
        console.print(table)
    for name, detail in details.items():
        rows = [
            [show_number(x, 0 if x > 99 else 4) if isinstance(x, float) else str(x) for x in row]
            for row in detail.iter_rows()
        ]
        console.print(f"\n{_DETAILS[name][0].format(per=per)}", style="bold")
        console.print(filled([HEADINGS.get(key, key) for key in detail.columns], rows))
    for note in results.notes:
        console.print(printable(note))
