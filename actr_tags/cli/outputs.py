"""What `replay` and `evaluate` show and write."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import actr_tags as at
from actr_tags.cli import options, terminal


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

    def check(self, files: Sequence[str], models: Sequence[str], items: str = "tags") -> None:
        """Refuse now what would fail after the work."""
        from actr_tags.evaluation.exporting import format_of

        paths = [*filter(None, [self.predictions, self.report, self.table])]
        if self.table is not None:
            format_of(self.table)
            paths += [self._beside(name) for name in _DETAILS if self.details]
        if self.tagrec_metrics is not None:
            paths.append(self._tagrec_file("model"))
        for path in paths:
            options.check_output(path, [*files, *self.rankings], models)
        if len({Path(path).expanduser().resolve() for path in paths}) < len(paths):
            raise at.Error("Two of the outputs name the same file. Give each its own file.")
        for name in self.rankings:
            from actr_tags.evaluation.rankings import read_rankings

            read_rankings(name, items)

    def deliver(self, results: at.Results) -> None:
        try:
            for name in self.rankings:
                results = results.with_rankings(name)
        finally:  # rankings of other posts lose no work
            self._deliver(results)

    def _deliver(self, results: at.Results) -> None:
        details = {name: make(results, self.per) for name, make in _DETAILS.items() if self.details}
        details = {name: table for name, table in details.items() if table is not None}
        if self.as_json:
            tables = {name: table.to_dicts() for name, table in details.items()}
            terminal.show_json(None, **results.to_dict(), **tables)
        else:
            terminal.show_results(results, details, self.per)
        if self.predictions is not None:
            results.write_predictions(self.predictions)
        if self.table is not None:
            at.export(results.summary(per=self.per), self.table)
            for name, table in details.items():
                at.export(table, self._beside(name))
        for run in results.runs if self.tagrec_metrics is not None else ():
            results.write_tagrec_metrics(self._tagrec_file(run.name), run.name)
        if self.report is not None:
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
