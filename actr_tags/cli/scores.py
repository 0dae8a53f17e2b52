"""What `replay` and `evaluate` show and write of their scores."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import new_console, show, show_json, show_reading
from actr_tags.cli.outputs import ACCURACY_FIGURES, beside, check_all, draw, each_tried
from actr_tags.errors import printable

if TYPE_CHECKING:
    import polars as pl

scoring = options.together(
    options.models,
    click.option(
        "--metrics",
        type=click.Choice(["standard", "thesis"]),
        default="standard",
        help="The definitions of F1, MRR and nDCG to use.  [default: standard]",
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
        "--against", metavar="MODEL", help="In --details, test the others against this one."
    ),
    click.option(
        "--per",
        type=click.Choice(["post", "user"]),
        default="post",
        help="Average over posts or users in --table, --details and the verdict.  [default: post]",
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
    against: str | None
    per: Any
    as_json: bool

    @classmethod
    def take(cls, given: dict[str, Any]) -> Outputs:
        """Remove these options from a command's arguments, and return them."""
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

        names = list(dict.fromkeys(options.labelled(models) or ["model"]))
        if self.against is not None and not self.details:
            raise at.Error("--against chooses the tests of --details. Add --details.")
        if self.against is not None and not (models and self.against in (*names, *self.rankings)):
            raise at.Error(f"--against names a --model by its label, but none is {self.against!r}.")
        paths = [self.predictions, self.report, checkpoint]
        if self.table is not None and Path(self.table).name:
            paths += [beside(self.table, name) for name in _DETAILS if self.details]
        if self.tagrec_metrics is not None:
            paths += map(self._tagrec_file, names)
        check_all(
            paths,
            [*files, *self.rankings],
            models,
            tables=[self.table],
            plots=self.plots,
            figures=ACCURACY_FIGURES,
        )
        encoding = click.get_current_context().params["encoding"]
        return {name: read_rankings(name, items, encoding) for name in self.rankings}

    def deliver(self, results: at.Results, rankings: Mapping[str, pl.DataFrame]) -> None:
        details: dict[str, Any] = {}
        with each_tried() as tried:
            for name, table in rankings.items():
                with tried():
                    results = results.with_rankings(table, name)
            for name, (_, make) in _DETAILS.items() if self.details else ():
                with tried():
                    if (table := make(results, self)) is not None:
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
                        at.export(table, beside(self.table, name))
            for run in results.runs if self.tagrec_metrics is not None else ():
                with tried():
                    results.write_tagrec_metrics(self._tagrec_file(run.name), run.name)
            for path in self.plots:
                with tried():
                    draw(results, path, ACCURACY_FIGURES)
            if self.report is not None:
                with tried():
                    at.write_report(results, self.report)

    def _tagrec_file(self, model: str) -> str:
        name = re.sub(r"[^\w+.=(),-]", "_", model)[-200:]
        return str(Path(str(self.tagrec_metrics), f"{name}_metrics_avg.txt"))


def _beyond(results: at.Results, asked: Outputs) -> Any:
    names = [f"{name}@10" for name in results.beyond]
    means = results.summary(names, per=asked.per).select("model", *names)
    return means.hstack(results.costs().drop("model"))


_DETAILS: dict[str, tuple[str, Callable[[at.Results, Outputs], Any]]] = {
    "intervals": (
        "Means per {per}, with 95% intervals over users",
        lambda results, asked: results.intervals(per=asked.per),
    ),
    "differences": (
        "Paired t-tests per {per}, with Holm's correction and the effective users",
        lambda results, asked: (
            results.differences(against=asked.against, per=asked.per)
            if len(results.runs) > 1
            else None
        ),
    ),
    "kinds": ("By kind of post", lambda results, asked: results.by_kind()),
    "beyond": ("Coverage, diversity, novelty and cost", _beyond),
}
"""The tables of `--details`: each one's title, and how it is made."""


def _show_results(results: at.Results, details: Mapping[str, pl.DataFrame], per: Any) -> None:
    from actr_tags.evaluation.tables import Shown

    console, data, tested = new_console(), results.data, results.tested
    console.print(printable(results.caption), style="bold", soft_wrap=True)
    show_reading(data)

    per_post, users = results.summary(), tested.counts["users"]
    unit = "posts" if results.items == "tags" else "users"
    tables = {f"mean of {len(tested):,} {unit}": per_post.drop("tested")}
    if users < len(tested):
        tables[f"mean of {users:,} users"] = results.summary(per="user").drop("tested", "seconds")
    for title, means in tables.items():
        shown = Shown.of(means.rename({"model": title}), 4)
        seconds = [[f"{x:.2f}" * (x >= 0) for x in row[5:]] for row in means.rows()]
        show(
            shown._replace(
                rows=[[*row[:5], *x] for row, x in zip(shown.rows, seconds, strict=True)]
            )
        )
    for name, detail in details.items():
        show(Shown.of(detail, 4, _DETAILS[name][0].format(per=per)))
    for note in results.remarks(per):
        console.print(f"\n{printable(note)}")
