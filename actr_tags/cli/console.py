"""What every command prints with: tables, JSON and progress. Text in them is never markup."""

from __future__ import annotations

import contextlib
import json
import math
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from actr_tags.cli import startup
from actr_tags.errors import printable
from actr_tags.phrases import counted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    import actr_tags as at
    from actr_tags.evaluation.tables import Shown
    from actr_tags.models.runs import Progress


def show_json(posts: at.Posts | None, **content: Any) -> None:
    """Print one JSON object. JSON has no infinity, so infinite values become null."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    data = {} if posts is None else {"data": posts.provenance()}
    print(json.dumps(finite(data | content), indent=2, default=float))


def show_reading(posts: at.Posts) -> None:
    counts = ", ".join(counted(count, name[:-1]) for name, count in posts.counts.items())
    new_console().print("\n".join([f"Read {counts}.", *map(printable, posts.remarks())]))


def indented(text: str) -> Any:
    from rich.padding import Padding
    from rich.text import Text

    return Padding(Text(text), (0, 0, 0, 3), expand=False)


def show(table: Shown) -> None:
    console = new_console()
    console.print()
    table.print(console)


@contextlib.contextmanager
def working(doing: str, *, compiled: bool = True) -> Iterator[Progress | None]:
    """Keep standard output for the result, whatever a user's model prints, and show progress."""
    bar = _progress_bar(doing) if sys.stderr.isatty() else contextlib.nullcontext()
    with contextlib.redirect_stdout(sys.stderr), bar as progress:
        if compiled:
            startup.load_numba()
        yield progress


@contextlib.contextmanager
def _progress_bar(doing: str) -> Iterator[Progress]:
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=new_console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=None)

        def advance(model: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            step = "" if total else f", step {done}"
            bar.update(
                task, description=printable(model)[:50] + step, completed=done, total=total or None
            )

        yield advance


def new_console(stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def new_table() -> Table:
    from rich import box
    from rich.table import Table

    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
