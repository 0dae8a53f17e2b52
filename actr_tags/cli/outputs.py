"""What the long commands show and write."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

import actr_tags as at
from actr_tags.cli import terminal

checkpoint = click.option(
    "--checkpoint",
    metavar="FILE",
    help="Save the run there every minute and on Ctrl-C. The same command then resumes it.",
)


ACCURACY_FIGURES = "precision_recall", "accuracy_over_time"


def check_all(
    paths: Sequence[str | None],
    inputs: Sequence[str],
    models: Sequence[str] = (),
    *,
    tables: Sequence[str | None] = (),
    plots: Sequence[str | None] = (),
) -> None:
    """Refuse outputs that cannot be written, or that are inputs or each other."""
    from actr_tags.output import check_output

    for path in filter(None, tables):
        from actr_tags.evaluation import exporting

        exporting.format_of(path)
    for path in filter(None, plots):
        from actr_tags.report import drawing

        drawing.format_of(path)
    inputs, seen = [*inputs, *click.get_current_context().meta.get("using", ())], set()
    for model in models:
        from actr_tags.policies.naming import file_of

        inputs.append(file_of(model))
    for path in (path for path in (*paths, *tables, *plots) if path is not None):
        check_output(path, inputs)
        if (target := Path(path).expanduser().resolve()) in seen:
            raise at.Error(f"Two outputs name the same file, {path}. Give each its own file.")
        seen.add(target)


def figure_of(path: str, names: Sequence[str]) -> str:
    """The figure whose name ends the file's, as `recency` does `lastfm-recency.pdf`."""
    stem = Path(path).stem.lower().replace("-", "_")
    if not (found := [name for name in names if stem.endswith(name)]):
        raise at.Error(
            f"The name of a plot says what it shows, and {path!r} does not. "
            f"End it in one of these, before the suffix: {', '.join(names)}."
        )
    return max(found, key=len)


def draw(subject: Any, path: str, names: Sequence[str]) -> None:
    from actr_tags.report.drawing import save

    save(partial(getattr(at.figures, figure_of(path, names)), subject), path)


@contextlib.contextmanager
def each_tried() -> Iterator[Callable[[], contextlib.AbstractContextManager[None]]]:
    """Gives a context whose failure is raised only at the end, so that it costs no other output."""
    failures: list[BaseException] = []

    @contextlib.contextmanager
    def tried() -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as failure:  # rich exits when its pipe is closed
            failures.append(failure)

    yield tried
    if len(failures) > 1 and all(isinstance(failure, at.Error) for failure in failures):
        raise at.Error(" ".join(map(str, failures)))
    if failures:
        raise failures[0]


class Outputs(NamedTuple):
    """The options of `options.scoring` that say where results go."""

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
    ) -> None:
        """Refuse now what would fail after the work."""
        for path in self.plots:
            figure_of(path, ACCURACY_FIGURES)
        paths = [self.predictions, self.report, checkpoint]
        if self.table is not None and Path(self.table).name:
            paths += [self._beside(name) for name in _DETAILS if self.details]
        if self.tagrec_metrics is not None:
            paths += map(self._tagrec_file, dict.fromkeys(models or ["model"]))
        check_all(paths, [*files, *self.rankings], models, tables=[self.table], plots=self.plots)
        for name in self.rankings:
            from actr_tags.evaluation.rankings import read_rankings

            read_rankings(name, items)

    def deliver(self, results: at.Results) -> None:
        details: dict[str, Any] = {}
        with each_tried() as tried:
            for name in self.rankings:
                with tried():
                    results = results.with_rankings(name)
            for name, make in _DETAILS.items() if self.details else ():
                with tried():
                    if (table := make(results, self.per)) is not None:
                        details[name] = table
            with tried():
                if self.as_json:
                    tables = {name: table.to_dicts() for name, table in details.items()}
                    terminal.show_json(None, **results.to_dict(), **tables)
                else:
                    terminal.show_results(results, details, self.per)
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


_DETAILS = {
    "intervals": lambda results, per: results.intervals(per=per),
    "differences": lambda results, per: (
        results.differences(per=per) if len(results.runs) > 1 else None
    ),
    "kinds": lambda results, per: results.by_kind(),
    "beyond": _beyond,
}
