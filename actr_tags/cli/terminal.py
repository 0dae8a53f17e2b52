"""Tables and progress in a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from actr_tags.errors import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    import actr_tags as at
    from actr_tags.policies.running import Progress


def show_data(posts: at.Posts) -> None:
    about, total = posts.describe(), len(posts)
    table = _table()
    table.add_column(no_wrap=True)
    table.add_column(justify="right")
    table.add_column()
    for name, count in posts.counts.items():
        table.add_row(name, f"{count:,}")
    table.add_row("first post", about["first"][:10])
    table.add_row("last post", about["last"][:10])
    for label, key in (
        ("the same user's", "tied_with_own"),
        ("anyone's", "tied_with_any"),
    ):
        table.add_row(
            "tie in time",
            f"{about[key]:,}",
            f"{about[key] / total:.0%} of posts, with {label} previous one",
        )
    breadth = f"{about['posts_per_resource']:.2f} posts per resource"
    table.add_row("folksonomy", about["folksonomy"], breadth)
    for cause, count in (posts.dropped or {"": 0}).items():
        table.add_row("dropped", f"{count:,}", cause)
    console = _console()
    table.show_header = False
    console.print(printable(posts.name), style="bold", soft_wrap=True)
    console.print(table)
    for note in posts.notes:
        console.print(note)


def show_results(results: at.Results) -> None:
    console, data, tested = _console(), results.data, results.tested
    console.print(printable(results.caption), style="bold", soft_wrap=True)
    counts = ", ".join(f"{count:,} {name}" for name, count in data.counts.items())
    dropped = [f"Dropped {count:,} {cause}." for cause, count in data.dropped.items()]
    console.print("\n".join([f"Read {counts}.", *dropped, *data.notes]))

    per_post, users = results.summary(), tested.counts["users"]
    tables = {f"mean of {len(tested):,} posts": per_post.drop("tested")}
    if users < len(tested):
        tables[f"mean of {users:,} users"] = results.summary(per="user").drop("tested", "seconds")
    for title, means in tables.items():
        table = _table()
        table.add_column(title, overflow="fold", min_width=12)
        for name in means.columns[1:]:
            table.add_column(_HEADINGS[name], justify="right", no_wrap=True)
        for model, *values in means.iter_rows():
            scores, seconds = values[:4], values[4:]
            cells = [f"{score:.4f}" for score in scores] + [f"{time:.2f}" for time in seconds]
            table.add_row(printable(model), *cells)
        console.print()
        console.print(table)


def show_models(models: Mapping[str, at.Retrieve], summaries: Mapping[str, str]) -> None:
    table = _table()
    for heading in "model", "ranks tags by", "parameters":
        table.add_column(heading)
    shared = set.intersection(*(set(model.parameters) for model in models.values()))
    for name, model in models.items():
        own = (key for key in model.parameters if key not in shared)
        table.add_row(name, summaries[name], ", ".join(own))
    console = _console()
    console.print(table)
    console.print(f"All have {', '.join(sorted(shared))}. Set them as in 'bll(decay=0.8)'.")


@contextlib.contextmanager
def working() -> Iterator[Progress | None]:
    """Keep standard output for the result, whatever a user's model prints, and show progress."""
    bar = _progress_bar() if sys.stderr.isatty() else contextlib.nullcontext()
    with contextlib.redirect_stdout(sys.stderr), bar as progress:
        yield progress


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=_console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def advance(model: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=printable(model)[:40], completed=done, total=total)

        yield advance


_HEADINGS = {
    "f1@5": "F1@5",
    "mrr@10": "MRR@10",
    "map@10": "MAP@10",
    "ndcg@10": "nDCG@10",
    "seconds": "seconds",
}


def _console(stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _table() -> Table:
    from rich import box
    from rich.table import Table

    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
