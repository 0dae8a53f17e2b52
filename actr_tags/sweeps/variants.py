"""A model at a point of a grid."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import attrs

import actr_tags as at
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import Mechanism
from actr_tags.models import registry
from actr_tags.saving.cache_key import CacheKey

Point = dict[str, Any]


class Variant(NamedTuple):
    model: Any
    options: dict[str, Any]
    """The task's options that the point changes."""


class Family:
    """A model to evaluate or replay, and the `names` that a grid may set in it."""

    def __init__(self, given: Any, options: Mapping[str, Any], has_data: bool) -> None:
        self.options = options
        self.model = registry.model(given)
        self.names = list(self.model.parameters)

    def at(self, point: Point) -> Variant:
        return Variant(registry.holding(self.model, point), {})


class FitFamily(Family):
    """A model to fit. What the grid sets is held constant, which profiles the likelihood."""

    def at(self, point: Point) -> Variant:
        fixed = self.options.get("fixed", ())
        fixed = [fixed] if isinstance(fixed, str) else fixed
        values = dict(fixed) if isinstance(fixed, Mapping) else {}
        model = self.model.with_parameters(values | point)
        return Variant(model, {"fixed": sorted({*fixed, *point})})


class TaggerFamily(Family):
    """A grid may set the agents' model and habits, the schedule, and how they take suggestions."""

    def __init__(self, given: Any, options: Mapping[str, Any], has_data: bool) -> None:
        from actr_tags.simulation.fit_taggers import RECALL
        from actr_tags.simulation.population import settle

        self.options = options
        name, self._written = registry.parse(given) if isinstance(given, str) else ("", {})
        self._make = at.classic.CLASSICS.get(name.lower().replace("-", "_"))
        is_model = isinstance(given, str | at.Fit | Mechanism) or hasattr(given, "__fspath__")
        is_agents = self._make or isinstance(given, at.Tagger | at.Process)
        self._to_fit = has_data and (given is None or is_model) and not is_agents
        if self._to_fit:
            self.model = None if given is None else registry.model(given)
            self._tagger: Any = at.Tagger(RECALL.model if given is None else "bll")
            own = self._tagger if given is None else self._tagger.habits
            self.names = [*own.parameters, *getattr(self.model, "parameters", ())]
        else:
            self.model = given if isinstance(given, at.UserFits) else settle(given, None, None)
            self._tagger = getattr(self.model, "tagger", self.model)
            self.names = list(getattr(self._tagger, "parameters", ()))
        self._arguments = list(inspect.signature(self._make).parameters) if self._make else []
        self._own = self.names = self._arguments + self.names
        self._settings = {} if has_data else {"schedule": list(attrs.fields_dict(at.Schedule))}
        if options.get("suggestions") is not None:
            self._settings["suggestions"] = ["adoption", "shown"]
        self.names = self._own + [name for names in self._settings.values() for name in names]

    def at(self, point: Point) -> Variant:
        options, own = {}, within(point, self._own)
        for option, names in self._settings.items():
            if changes := {k: x for k, x in point.items() if k in names and k not in own}:
                options[option] = attrs.evolve(self.options.get(option) or at.Schedule(), **changes)
        model = self.model
        if self._to_fit:
            early = within(own, getattr(model, "parameters", ()))
            late = {name: own[name] for name in own if name not in early}
            self._tagger.with_parameters(late)  # to refuse a bad value now
            model = model and registry.holding(model, early)
            return Variant(model, options | {"after_fit": (CacheKey(model).digest, late)})
        if self._make is not None:
            arguments = {name: own.pop(name) for name in self._arguments if name in own}
            model = self._make(**self._written | arguments)
        if own and isinstance(model, at.FittedTaggers):
            model = attrs.evolve(model, tagger=model.tagger.with_parameters(own))
        elif own:
            model = model.with_parameters(own)
        return Variant(model, options)


def family_of(task: str, given: Any, options: Mapping[str, Any], has_data: bool) -> Family:
    kind = {"fit": FitFamily, "simulate": TaggerFamily}.get(task, Family)
    if given is None and kind is not TaggerFamily:
        raise ModelError("None is no model. Name one, such as 'bll'.")
    return kind(given, options, has_data)


def within(point: Point, names: Iterable[str]) -> Point:
    """Return the part of a point that sets these parameters, by their full or short names."""
    known = {spelling for name in names for spelling in (name, name.rpartition(".")[2])}
    return {name: value for name, value in point.items() if name.replace("__", ".") in known}
