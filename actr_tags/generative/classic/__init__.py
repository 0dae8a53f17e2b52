"""The classic models of tagging. Each is something that `simulate` takes in place of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType

from actr_tags.generative.classic.memories import cattuto, polya, yule_simon
from actr_tags.generative.classic.semantic import SemanticImitation, SemanticWalk
from actr_tags.generative.classic.streams import Epistemic, Halpin, Triggering
from actr_tags.generative.taggers import Process, Tagger

__all__ = [
    "CLASSICS",
    "Epistemic",
    "Halpin",
    "SemanticImitation",
    "SemanticWalk",
    "Triggering",
    "cattuto",
    "polya",
    "summary",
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
"""Each takes its parameters by keyword, and has a default for all of them."""


def summary(name: str) -> str:
    """One of the `CLASSICS` in a line."""
    return (CLASSICS[name].__doc__ or "").partition("\n")[0]
