"""The classic models of tagging. `simulate` takes any of them in place of a memory model."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from actr_tags.errors import ModelError, suggest
from actr_tags.models import registry
from actr_tags.simulation.classic.memories import cattuto, polya, yule_simon
from actr_tags.simulation.classic.sampling import coined, distinct, turns, uniform_from
from actr_tags.simulation.classic.semantic import SemanticImitation, SemanticWalk
from actr_tags.simulation.classic.streams import Epistemic, Halpin, Triggering
from actr_tags.simulation.taggers import Process, Tagger

__all__ = [
    "CLASSICS",
    "Epistemic",
    "Halpin",
    "SemanticImitation",
    "SemanticWalk",
    "Triggering",
    "cattuto",
    "coined",
    "distinct",
    "polya",
    "turns",
    "uniform_from",
    "yule_simon",
]

CLASSICS: Mapping[str, Callable[..., Tagger | Process]] = MappingProxyType(
    {
        "polya": polya,
        "yule_simon": yule_simon,
        "cattuto": cattuto,
        "halpin": Halpin,
        "epistemic": Epistemic,
        "semantic_imitation": SemanticImitation,
        "semantic_walk": SemanticWalk,
        "triggering": Triggering,
    }
)
"""The classic models by name. Each takes keyword parameters, all of which have defaults."""


def by_name(given: Any) -> Any:
    """Build a classic model from its name and any parameters. Return anything else unchanged."""
    name, parameters = registry.parse(given) if isinstance(given, str) else ("", {})
    if (make := CLASSICS.get(name.lower().replace("-", "_"))) is None:
        return given
    for key in parameters:
        if key not in (known := inspect.signature(make).parameters):
            raise ModelError(f"{name} has no parameter {key!r}. {suggest(key, known)}")
    return make(**parameters)
