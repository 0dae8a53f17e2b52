"""A simulation described in a TOML file."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import attrs

from actr_tags.choice.habits import Habits
from actr_tags.errors import Error, suggest
from actr_tags.memory.parameters import Limits
from actr_tags.models.registry import file_of
from actr_tags.simulation.classic import by_name
from actr_tags.simulation.schedules import Schedule
from actr_tags.simulation.taggers import USUAL_HABITS, Suggestions, Tagger

_MAX_BYTES, _MAX_LINKS = 2**20, 20_000_000
_SHAPES = "small_world", "scale_free", "random"


def read_scenario(path: str | os.PathLike[str], **schedule: Any) -> dict[str, Any]:
    """Read a scenario file into arguments for `simulate`. No code is run.

    Keywords override the settings of its schedule.
    """
    return load(path, schedule)[0]


def load(
    path: str | os.PathLike[str], schedule: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Return a scenario's arguments and models. Paths are relative to the file's folder."""
    file, models = Path(path).expanduser(), list[str]()

    def located(value: Any, key: str = "") -> Any:
        if key == "model":
            beside = file.parent / file_of(_model(value))
            models.append(str(file.parent / value) if os.path.isfile(beside) else value)
            return models[-1]
        if isinstance(value, list):
            return [located(item) for item in value]
        return {k: located(x, k) for k, x in value.items()} if isinstance(value, dict) else value

    try:
        if file.stat().st_size > _MAX_BYTES or file.suffix.lower() != ".toml":
            raise Error("a scenario is a small .toml file. To tag like a data set, use --like.")
        return _arguments(located(tomllib.loads(file.read_text("utf-8-sig"))), schedule), models
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Error(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, Error) as error:
        raise Error(f"{path}: {error}") from None


def _arguments(scenario: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    _table(scenario, "the file", ["seed", "model", "schedule", "taggers", "suggestions", "network"])
    timing = (
        _table(scenario.get("schedule", {}), "schedule", attrs.fields_dict(Schedule)) | overrides
    )
    if timing.get("resources") == "new":
        timing["resources"] = None
    schedule = Schedule(**timing)
    arguments: dict[str, Any] = {"seed": scenario.get("seed")}
    if timing:
        arguments["schedule"] = schedule
    if "model" in scenario and "taggers" in scenario:
        raise Error("give one model or a list of [[taggers]], not both.")
    if "model" in scenario:
        arguments["taggers"] = _model(scenario["model"])
    if (kinds := scenario.get("taggers")) is not None:
        arguments["taggers"] = [
            _tagger(kind) for kind in (kinds if isinstance(kinds, list) else [kinds])
        ]
    if "suggestions" in scenario:
        arguments["suggestions"] = _build(Suggestions, scenario["suggestions"], "suggestions")
    if "network" in scenario:
        settings = _table(scenario["network"], "network", ["shape", "degree", "rewiring", "seed"])
        arguments["network"] = _graph(schedule.agents, **settings)
    return arguments


def _tagger(table: Any) -> Tagger:
    habits = _table(table, "taggers", attrs.fields_dict(Tagger)).get("habits")
    if isinstance(classic := by_name(table.get("model")), Tagger) and habits is None:
        return classic.with_parameters(share=table.get("share", 1))
    built = USUAL_HABITS if habits is None else _build(Habits, habits, "habits")
    return _build(Tagger, table | {"habits": built}, "taggers")


def _build(kind: Callable[..., Any], table: Any, where: str) -> Any:
    fields = attrs.fields_dict(kind)  # type: ignore[arg-type]
    settings = dict(_table(table, where, fields))
    if "model" in settings or kind is Suggestions:
        settings["model"] = _model(settings.get("model"))
    return kind(**settings)


def _table(table: Any, where: str, keys: Iterable[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise Error(f"{where} must be a table, such as [{where}], but is {table!r:.40}.")
    for key in table:
        if key not in keys:
            raise Error(f"there is no setting {key!r} in {where}. {suggest(key, keys)}")
    return table


def _model(name: Any) -> str:
    if not isinstance(name, str):
        raise Error(f'a model is named in quotes, as in model = "bll", but got {name!r:.40}.')
    if file_of(name).lower().endswith(".py"):
        raise Error(f"reading a scenario runs no code. Give {name} with --model instead.")
    return name


def _graph(
    agents: int, shape: str = "small_world", degree: int = 10, rewiring: float = 0.1, seed: int = 0
) -> Any:
    """Build a Watts-Strogatz, Barabási-Albert or Erdős-Rényi graph, equal in all replications."""
    import networkx as nx

    for name, value, limits in (
        ("shape", shape, Limits(choices=_SHAPES)),
        ("degree", degree, Limits(2, min(agents - 1, _MAX_LINKS // agents), whole=True)),
        ("rewiring", rewiring, Limits(0, 1)),
        ("seed", seed, Limits(0, whole=True)),
    ):
        if not limits.admit(value):
            raise Error(f"the network's {name} must be {limits}, but got {value!r}.")
    if shape == "small_world":
        graph = nx.watts_strogatz_graph(agents, degree, rewiring, seed)
    elif shape == "scale_free":
        graph = nx.barabasi_albert_graph(agents, degree // 2, seed)
    else:
        graph = nx.gnm_random_graph(agents, agents * degree // 2, seed)
    return nx.relabel_nodes(graph, lambda node: f"agent-{node + 1}")
