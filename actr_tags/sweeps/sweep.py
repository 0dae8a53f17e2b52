"""`sweep`: one task, over data sets, models, parameters and seeds."""

from __future__ import annotations

import html
import logging
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs
import polars as pl

from actr_tags.errors import Error, printable, suggest
from actr_tags.evaluation.tables import HEADINGS, Shown, show, with_interval
from actr_tags.models.runs import Progress
from actr_tags.phrases import counted
from actr_tags.saving.cache_key import CacheKey
from actr_tags.saving.dependencies import source_version
from actr_tags.sweeps import planning, running
from actr_tags.sweeps.store import FOLDER, ResultStore
from actr_tags.sweeps.verdicts import Groups, verdicts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Task = Literal["evaluate", "replay", "fit", "simulate"]
_HEADLINE = {"fit": "log_likelihood", "simulate": "vocabulary"}


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Sweep:
    """What a sweep found. `at.export` writes its table."""

    table: pl.DataFrame
    """A row per cell: `data`, `model`, the parameters, `seed`, the figures, and any `error`."""
    task: Task
    parameters: tuple[str, ...]
    """The columns that the grid set. One is null for a model that does not have it."""
    validation: bool
    tunable: bool
    """Whether the best cell can be picked without looking at test posts."""
    reused: int
    """How many cells came from the store."""
    seconds: tuple[float | None, ...]
    """The seconds that each cell took. The table omits them, so that it repeats exactly."""
    groups: tuple[Groups | None, ...]
    """For each cell that predicted posts, its means in groups of users."""
    version: str
    notes: tuple[str, ...]

    @property
    def failures(self) -> pl.DataFrame:
        """The cells that failed, with the `error` of each."""
        return self.table.drop_nulls("error").select(*self._keys, "seed", "error")

    @property
    def figures(self) -> list[str]:
        """The columns that hold results as numbers."""
        return self.table.drop(*self._keys, "seed").select(pl.selectors.numeric()).columns

    def means(self) -> pl.DataFrame:
        """Return each figure's mean over the finished `seeds`, per data set, model and point."""
        cells = self.table.filter(pl.col("error").is_null()).group_by(
            self._keys, maintain_order=True
        )
        return cells.agg(pl.len().alias("seeds"), *(pl.mean(name) for name in self.figures))

    def verdicts(self, by: str | None = None, *, each_model: bool = False) -> pl.DataFrame:
        """Return the `means` with a `verdict` that compares each row with the highest on its data.

        It is "lower" beyond the margin, and otherwise "no difference". The highest is "best" only
        if all others are lower. With `each_model`, only a model's own rows are compared. Fits and
        simulations have no verdicts.
        """
        if not any(self.groups) or "@" not in (by := self.figure(by)):
            return self.means()
        cells = self.table.with_row_index("#").filter(pl.col("error").is_null())
        rows = cells.group_by(self._keys, maintain_order=True).agg("#").with_row_index("#row")
        said = dict[int, str | None]()
        for part in rows.partition_by(["data", "model"][: 1 + each_model]):
            settings: Any = [[self.groups[cell] for cell in row] for row in part["#"]]
            said.update(zip(part["#row"], verdicts(settings, by), strict=True))
        return self.means().hstack([pl.Series("verdict", map(said.get, rows["#row"]), pl.String)])

    def best(self, by: str | None = None, *, on_test: bool = False) -> pl.DataFrame:
        """Return the best of the `means` for each data set and model, by nDCG or by likelihood.

        Picking by test posts is refused, since it gives too good a score, unless `on_test` is true.
        The `verdict` is "no difference" if another of the model's rows is within the margin.
        """
        if not (self.tunable or on_test):
            remedy = "validation=True" if self.task == "evaluate" else "until= an earlier date"
            raise Error(
                f"To pick the best cell here is to tune on the test posts. Sweep with {remedy}, "
                "or call best(on_test=True) for a score that is an upper bound."
            )
        if by is None and self.task == "simulate":
            raise Error("No simulation is best by itself. Name the figure that should be highest.")
        by = self.figure(by)
        value = pl.col(by).fill_nan(None)
        place = value.arg_min() if by in ("aic", "bic") else value.arg_max()
        rows = self.verdicts(by, each_model=True)
        return rows.filter((pl.int_range(pl.len()) == place).over("data", "model"))

    def figure(self, name: str | None = None) -> str:
        """Check that `name` is one of the `figures`, and return it. None gives the main one."""
        if not self.figures:
            raise Error(f"Every cell failed, the first with: {self.table['error'][0]}")
        name = name or _HEADLINE.get(self.task, "ndcg@10")
        if name not in self.figures:
            raise Error(f"The sweep has no figure {name!r}. {suggest(name, self.figures)}")
        return name

    def plot(self, y: str | None = None, *, x: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw a figure against a parameter, with a line for each setting of all else."""
        from actr_tags.sweeps.plotting import plot

        return plot(self.table, self.parameters, self.figure(y), x, ax, self.validation)

    @property
    def caption(self) -> str:
        cells, posts = len(self.table), " on validation posts" * self.validation
        return (
            f"Sweep of {self.task}{posts}: {counted(cells, 'cell')}, "
            f"{self.reused:,} from the store, {len(self.failures):,} failed"
        )

    def shown(self, decimals: int = 3, most: int | None = None) -> Shown:
        """Format the `means` without uninformative columns, each estimate beside its interval."""
        means, figures = self.verdicts(), self.figures
        judged = ["verdict"] * ("verdict" in means.columns and means["verdict"].count() > 0)
        keys = ["data"] * (self.table["data"].n_unique() > 1) + ["model", *self.parameters]
        keys += ["seeds"] * (self.table["seed"].n_unique() > 1)
        estimated = [
            name.removesuffix("_estimate") for name in figures if name.endswith("_estimate")
        ]
        parts = {f"{name}_{part}" for name in estimated for part in ("estimate", "low", "high")}
        figures = [name for name in figures if name not in {"tested", "choices", *parts}]

        def cells(row: dict[str, Any]) -> list[str]:
            found = [
                [row[f"{x}_{part}"] for part in ("estimate", "low", "high")] for x in estimated
            ]
            return [
                *(f"{row[x]:.12g}" if isinstance(row[x], float) else show(row[x], 0) for x in keys),
                *(show(row[name], decimals) for name in figures),
                *("" if x is None else with_interval(x, low, high) for x, low, high in found),
                *(row[name] or "" for name in judged),
            ]

        notes = [f"... and {len(means) - most:,} more rows."] if most and len(means) > most else []
        for row in self.failures[:most].to_dicts():
            error = row.pop("error")
            place = ", ".join(f"{name}={value}" for name, value in row.items() if value is not None)
            notes.append(f"Failed: {place}: {error}")
        remarks = self.table["notes"].drop_nulls() if "notes" in self.table.columns else ()
        headings = [HEADINGS.get(name, name) for name in (*keys, *figures, *estimated, *judged)]
        rows = list(map(cells, means[:most].to_dicts()))
        notes += dict.fromkeys([*"\n".join(remarks).splitlines(), *self.notes])
        names = [at for at, key in enumerate(keys) if not means.schema[key].is_numeric()]
        if judged:
            names.append(len(headings) - 1)
            notes.insert(0, "A verdict sets a row's nDCG@10 against the highest, by a paired test.")
        return Shown(self.caption, headings, rows, notes, names)

    def __repr__(self) -> str:
        return str(self.shown(4, most=40))

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p>{self.caption}</p>{self.table._repr_html_()}{notes}"

    @property
    def _keys(self) -> list[str]:
        return ["data", "model", *self.parameters]


def sweep(
    posts: Any = None,
    models: Any = None,
    grid: Any = None,
    *,
    task: Task = "evaluate",
    seeds: Any = None,
    validation: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    store: str | os.PathLike[str] | None = FOLDER,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Run a task for every data set, model, point of a grid and seed.

    Args:
        posts: Anything that `read` takes, a list of such, or a mapping from labels to them.
            A simulation is like the data, or with none is from scratch.
        models: A model or its name, a list of them, or a mapping from labels to them.
        grid: A mapping from parameters to their values, which are crossed, or a list of mappings.
        task: `"evaluate"`, `"replay"`, `"fit"` or `"simulate"`.
        seeds: The seeds with which each setting is run. By default the seed is 1.
        validation: Set the test posts of `evaluate` aside, and predict the last of the rest.
        workers: How many processes; by default, one per core. With 0, cells run in this one.
        scheduler: The address of a Dask scheduler, or a Dask client or cluster, to run on instead.
        store: The folder that keeps finished cells, which a rerun skips. None keeps nothing.
        progress: Called with a label, the cells that are done, and their total.
        options: The options of the task, such as `ties`. `per="user"` takes means over users.
    """
    options = {name: value for name, value in options.items() if value is not None}
    planning.check_options(task, options, validation)
    running.check_place(workers, scheduler)
    points, seeds = planning.points_of(grid), planning.seeds_of(task, seeds)
    named = planning.models_of(task, models, posts is not None)
    shared_inputs, version = planning.inputs_of(task, posts, options, validation), source_version()
    cells = planning.cells_of(task, shared_inputs, named, points, seeds, version)
    tunable = task in _HEADLINE or validation or "until" in options or len(points) == 1
    notes = []
    if not tunable:
        remedy = "validation posts" if task == "evaluate" else "a replay until an earlier date"
        notes.append(f"To pick the best cell here is to tune on the test posts. Pick on {remedy}.")

    kept, distinct = ResultStore(store), {cell.key: cell for cell in cells}
    done = {key: outcome for key in distinct if (outcome := kept.get(key))}
    reused = sum(cell.key in done for cell in cells)
    waiting = [cell for key, cell in distinct.items() if key not in done]
    name = f"actr-tags-{CacheKey([store and os.path.realpath(store), *distinct]).digest[:16]}"
    report = progress or (lambda *_: None)
    report("Sweeping", len(done), len(distinct))
    ends = running.outcomes(waiting, shared_inputs, workers, scheduler, name)
    try:
        for key, outcome in ends:
            done[key] = outcome
            if "error" not in outcome:
                kept.put(key, outcome)
            report("Sweeping", len(done), len(distinct))
    except KeyboardInterrupt as interrupt:
        if store is not None:
            interrupt.add_note(
                kept.failure or "Finished cells are kept. Repeat the sweep to go on."
            )
        raise
    finally:
        ends.close()

    outcomes = [done[cell.key] for cell in cells]
    table, parameters = _tabulate(cells, outcomes)
    if len(errors := table["error"].drop_nulls()):
        message = "%d of %d cells failed, the first with: %s"
        logging.getLogger("actr_tags").warning(
            message, len(errors), len(cells), printable(errors[0])
        )
    return Sweep(
        table=table,
        task=task,
        parameters=parameters,
        validation=validation,
        tunable=tunable,
        reused=reused,
        seconds=tuple(outcome.get("seconds") for outcome in outcomes),
        groups=tuple(outcome.get("row", {}).get("groups") for outcome in outcomes),
        version=version,
        notes=(*notes, *filter(None, [kept.failure])),
    )


def _tabulate(
    cells: Sequence[planning.Cell], outcomes: Sequence[Mapping[str, Any]]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    rows = [outcome.get("row", {}) for outcome in outcomes]
    names = sorted(dict.fromkeys(name for row in rows for name in row), key="notes".__eq__)
    names = [name for name in names if name != "groups"]
    figures = [_column(name, [row.get(name) for row in rows]) for name in names]
    taken = {"data", "model", "seed", "error", "seeds", *names}
    parameters = [
        _column(name + "_parameter" * (name in taken), [cell.point.get(name) for cell in cells])
        for name in dict.fromkeys(name for cell in cells for name in cell.point)
    ]
    columns = [
        pl.Series("data", [cell.data for cell in cells], pl.String),
        pl.Series("model", [cell.model for cell in cells], pl.String),
        *parameters,
        pl.Series("seed", [cell.work.seed for cell in cells], pl.UInt64),
        *figures,
        pl.Series("error", [outcome.get("error") for outcome in outcomes], pl.String),
    ]
    return pl.DataFrame(columns), tuple(column.name for column in parameters)


def _column(name: str, values: list[Any]) -> pl.Series:
    """Build a column of numbers or of booleans if all values are such, and otherwise of text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({int}, {bool}):
        return pl.Series(name, values)
    if kinds and kinds <= {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    return pl.Series(name, [None if x is None else str(x) for x in values], pl.String)
