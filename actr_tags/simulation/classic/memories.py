"""Three classic models are one ACT-R agent, who reads a shared memory and sometimes coins a tag.

    B_i = ln sum_j (t_ij + offset) ** -d        P(i) = (1 - innovation) * softmax(B)_i

The softmax undoes the logarithm, so each past use is copied with the weight (t + offset) ** -d. At
d = 0 that leaves counts. With nothing left to copy the agent coins a tag, so the first post seeds
the urn.

All posts share one urn by default. An urn for each resource is far quicker, since their posts can
be scored together.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from actr_tags.choice.habits import Habits
from actr_tags.errors import ModelError
from actr_tags.memory.expressions import Expression
from actr_tags.memory.mixtures import log
from actr_tags.memory.parameters import Limits
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.counts import Frequency
from actr_tags.simulation.taggers import Tagger

Whose: TypeAlias = Literal["everyone", "resource"]
"""Whether all posts share one stream, or each resource has its own."""

_LIMITS = {
    "of": Limits(choices=("everyone", "resource")),
    "innovation": Limits(0, 1),
    "offset": Limits(0),
}


def polya(*, of: Whose = "everyone") -> Tagger:
    """Pólya's urn: copy any earlier assignment.

    P(i) = n_i / N. After Golder and Huberman (2006), Journal of Information Science 32, 198-208.
    """
    _check("polya", of=of)
    return _copier(log(Frequency(of)), 0.0)


def yule_simon(*, innovation: float = 0.1, of: Whose = "everyone") -> Tagger:
    """Yule-Simon: coin a tag at a constant rate, or else copy any earlier assignment.

    P(i) = (1 - innovation) * n_i / N. Simon (1955), Biometrika 42, 425-440.
    """
    _check("yule_simon", innovation=innovation, of=of)
    return _copier(log(Frequency(of)), innovation)


def cattuto(*, innovation: float = 0.1, offset: float = 20.0, of: Whose = "everyone") -> Tagger:
    """Yule-Simon with a fat-tailed memory: recent assignments are copied more.

    One that is x posts back in the stream has the weight 1 / (x + offset).
    After Cattuto, Loreto and Pietronero (2007), PNAS 104, 1461-1464.
    """
    _check("cattuto", innovation=innovation, offset=offset, of=of)
    return _copier(BaseLevel(1.0, of=of, clock="events", offset=offset), innovation)


def _copier(activation: Expression, innovation: float) -> Tagger:
    return Tagger(activation, Habits(retrieve=1 - innovation, coin=innovation))


def _check(model: str, **values: object) -> None:
    for name, value in values.items():
        if not _LIMITS[name].admit(value):
            raise ModelError(f"{model}'s {name} must be {_LIMITS[name]}, but got {value!r}.")
