"""Plan a sweep's cells from data sets, models, a grid and seeds, and refuse mistakes early."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from actr_tags.data.edges import read_network
from actr_tags.data.reading import read
from actr_tags.data.splitting import pair_up, split_last_post
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.fitting.observed import shared_sample
from actr_tags.models import registry
from actr_tags.saving.cache_key import CacheKey
from actr_tags.saving.dependencies import libraries, stamp
from actr_tags.seeds import in_order, settle_seed
from actr_tags.sweeps.tasks import OPTIONS, SharedInputs, Work
from actr_tags.sweeps.variants import Point, family_of, within

MAX_CELLS = 1_000_000


class Cell(NamedTuple):
    key: str
    """A digest of everything that determines the cell's result."""
    data: str | None
    model: str
    point: Point
    work: Work
    cache_key: CacheKey


def points_of(grid: Any) -> list[Point]:
    """Return every combination of a mapping's values, or of each mapping in a list."""
    if isinstance(grid, pl.DataFrame):
        grid = grid.to_dicts()
    grids = [grid or {}] if grid is None or isinstance(grid, Mapping) else grid
    grids = list(grids) if isinstance(grids, Iterable) else []
    if not grids or not all(isinstance(one, Mapping) for one in grids):
        raise Error(f"A grid is like {{'decay': [0.1, 0.5]}}, or a list of such, not {grid!r:.60}.")
    points = []
    for one in grids:
        axes = {str(name): _values(name, given) for name, given in one.items()}
        _check_size(math.prod(map(len, axes.values())))
        points += [dict(zip(axes, x, strict=True)) for x in itertools.product(*axes.values())]
    return points


def _values(name: str, given: Any) -> list[Any]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(itertools.islice(in_order(given), MAX_CELLS + 1)) if many else [given]
    if not values:
        raise Error(f"The sweep has no value for {name}. Give at least one.")
    return [x.item() if isinstance(x, np.generic) else x for x in values]


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Error(f"This sweep has over {MAX_CELLS:,} cells. Give fewer values or seeds.")


def seeds_of(task: str, seeds: Any) -> Sequence[int | None]:
    if seeds is None:
        return [None if task == "fit" else 1]
    if task == "fit":
        raise Error("A fit is not random, so it takes no seeds. Leave them out.")
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise Error(f"seeds is a list, such as [7] or range(10), but got {seeds!r}.")
    return list(dict.fromkeys(map(settle_seed, _values("seeds", seeds))))


def check_options(task: str, options: Mapping[str, Any], validation: bool) -> None:
    if task not in OPTIONS:
        raise Error(f"There is no task {task!r}. {suggest(str(task), OPTIONS)}")
    for name in options:
        if name not in OPTIONS[task]:
            hint = suggest(name, [*OPTIONS[task], "seeds", "workers"])
            raise Error(f"A sweep of {task} has no option {name!r}. {hint}")
    if validation and task != "evaluate":
        raise Error(
            f"Validation posts are for evaluate, not {task}. "
            "Sweep a replay `until` a date, and report on the posts after it."
        )


def inputs_of(
    task: str, data: Any, options: Mapping[str, Any], validation: bool
) -> dict[str | None, SharedInputs]:
    """Read each data set, and the files that the options name, and return them by label."""
    options = dict(options)
    network = options.pop("network", None)
    network = None if network is None else read_network(network)
    if data is None:
        if task != "simulate":
            raise Error(f"A sweep of {task} needs data. Name a file, or 'example'.")
        return {None: SharedInputs(None, options | {"network": network})}
    if "schedule" in options:
        raise Error("Agents keep the schedule of the data. Give a schedule or data, not both.")
    data = in_order(data)
    many = data.values() if isinstance(data, Mapping) else data
    sources = many if isinstance(data, Mapping | list | tuple) else [data]
    sets = [read(source, network=network) for source in sources]
    if not sets:
        raise Error("The list of data sets is empty. Name a file, or 'example'.")
    names = list(map(str, data)) if isinstance(data, Mapping) else [posts.name for posts in sets]
    if "test" in options:
        if len(sets) > 1:
            raise Error("A test set belongs to one training set. Sweep each pair by itself.")
        options["test"] = read(options["test"])
    if validation:
        test = options.pop("test", None)
        sets = [(split_last_post(x) if test is None else pair_up(x, test))[0] for x in sets]
    return {
        name: SharedInputs(x, options)
        for name, x in zip(registry.distinct(names), sets, strict=True)
    }


def models_of(task: str, models: Any, has_data: bool) -> list[tuple[str, Any]]:
    if models is None:
        return [("fitted agents", None) if task == "simulate" and has_data else ("bll", "bll")]
    names, given = zip(*registry.listed(models), strict=True)
    return list(zip(registry.distinct(names), given, strict=True))


def cells_of(
    task: str,
    shared_inputs: Mapping[str | None, SharedInputs],
    models: Sequence[tuple[str, Any]],
    points: Sequence[Point],
    seeds: Sequence[int | None],
    source_version: str,
) -> list[Cell]:
    """List the cells in table order. A model is not rerun for parameters that it lacks."""
    _check_size(len(shared_inputs) * len(models) * len(points) * len(seeds))
    options, has_data = next(iter(shared_inputs.values())).options, None not in shared_inputs
    families = [family_of(task, given, options, has_data) for _, given in models]
    known = dict.fromkeys(name for family in families for name in family.names)
    for name in dict.fromkeys(name for point in points for name in point):
        if not within({name: None}, known):
            raise ModelError(f"No model here has a parameter {name!r}. {suggest(name, known)}")
    variants = []
    for (label, given), family in zip(models, families, strict=True):
        is_named = isinstance(given, str | os.PathLike)
        file = registry.file_of(os.fspath(given)) if is_named else ""
        source = stamp(file) if file.lower().endswith(".py") else ""
        own = (within(point, family.names) for point in points)
        for point in {repr(sorted(point.items())): point for point in own}.values():
            variant = family.at(point)
            variants.append((label, point, variant, CacheKey((*variant, source))))
    cells = []
    for data, inputs in shared_inputs.items():
        settings = source_version, libraries(), task, sorted(inputs.options.items())
        common: dict[str, Any] = {}
        if task == "fit" and inputs.posts is not None:  # every cell explains the same posts
            fitted = (variant.model for _, _, variant, _ in variants)
            sample = shared_sample(inputs.posts, fitted, inputs.options)
            common = {"sample": sample} if sample else {}
        shared = CacheKey((settings, common, inputs.posts))
        for (label, point, variant, cache_key), seed in itertools.product(variants, seeds):
            key = CacheKey((shared.digest, cache_key.digest, seed)).digest[:32]
            sources = frozenset(shared.sources | cache_key.sources)
            cells.append(
                Cell(
                    key,
                    data,
                    label,
                    point,
                    Work(task, variant.model, variant.options | common, seed, sources),
                    cache_key,
                )
            )
    return cells
