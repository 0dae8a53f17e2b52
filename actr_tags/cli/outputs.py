"""Check outputs before the work starts, and write each of them even if another fails."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

import actr_tags as at

ACCURACY_FIGURES = "precision_recall", "accuracy_over_time"
FIT_FIGURES = "forgetting", "individuals"


def check_all(
    paths: Sequence[str | None],
    inputs: Sequence[str],
    models: Sequence[str] = (),
    *,
    tables: Sequence[str | None] = (),
    plots: Sequence[str | None] = (),
    figures: Sequence[str] = (),
) -> None:
    """Refuse outputs that cannot be written, or that are inputs or each other."""
    from actr_tags.output import check_output

    for path in filter(None, tables):
        from actr_tags.report import exporting

        exporting.format_of(path)
    for path in filter(None, plots):
        from actr_tags.report import drawing

        drawing.format_of(path)
        if figures:
            figure_of(path, figures)
    inputs, seen = [*inputs, *click.get_current_context().meta.get("using", ())], set()
    for model in models:
        from actr_tags.models.registry import file_of

        inputs.append(file_of(model))
    for path in (path for path in (*paths, *tables, *plots) if path is not None):
        check_output(path, inputs)
        if (target := Path(path).expanduser().resolve()) in seen:
            raise at.Error(f"Two outputs name the same file, {path}. Give each its own file.")
        seen.add(target)


def beside(path: str, name: str) -> str:
    """Name the file of an additional table, such as `results-kinds.tex` for `results.tex`."""
    return str(Path(path).with_stem(f"{Path(path).stem}-{name}"))


def figure_of(path: str, names: Sequence[str]) -> str:
    """Return the figure that a file's name ends in, such as `recency` for `lastfm-recency.pdf`."""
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
    """Yield a context manager that defers failures, so that one failed output stops no other."""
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
