"""What the long commands show and write."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

import actr_tags as at
from actr_tags.cli import options, terminal

checkpoint = click.option(
    "--checkpoint",
    metavar="FILE",
    help="Save the run there every minute and on Ctrl-C. The same command then resumes it.",
)


def check_all(paths: Sequence[str], inputs: Sequence[str], models: Sequence[str]) -> None:
    """Refuse outputs that cannot be written, or that are inputs or each other."""
    seen = set()
    for path in paths:
        options.check_output(path, inputs, models)
        if (target := Path(path).expanduser().resolve()) in seen:
            raise at.Error(f"Two of the outputs name the same file, {path}. Give each its own.")
        seen.add(target)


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
        from actr_tags.evaluation.exporting import format_of

        paths = [*filter(None, [self.predictions, self.report, self.table, checkpoint])]
        if self.table is not None:
            format_of(self.table)
            paths += [self._beside(name) for name in _DETAILS if self.details]
        if self.tagrec_metrics is not None:
            paths += map(self._tagrec_file, dict.fromkeys(models or ["model"]))
        check_all(paths, [*files, *self.rankings], models)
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
                    at.export(results.summary(per=self.per), self.table)
                for name, table in details.items():
                    with tried():
                        at.export(table, self._beside(name))
            for run in results.runs if self.tagrec_metrics is not None else ():
                with tried():
                    results.write_tagrec_metrics(self._tagrec_file(run.name), run.name)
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
