"""Blending: the consensus of all matching chunks."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from actr_tags.errors import Error
from actr_tags.memory.candidates import Scores
from actr_tags.memory.choice import boltzmann
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.single.slots import Slots
from actr_tags.memory.terms.mismatch import Mismatch


class Blend(NamedTuple):
    """The outcome of blending, which is false if it failed. `activation` is the match score."""

    value: Any
    activation: float
    latency: float

    def __bool__(self) -> bool:
        return self.value is not None


def blend(
    model: Retrieve, scores: Scores, slots: Slots, name: str, temperature: float, likeness: Mismatch
) -> Blend:
    """Return the slot value that best fits all candidates, including those below the threshold.

    Chunk i has the weight p_i = softmax(A_i / t). Numbers give sum_i p_i v_i. Other values give
    the V among them with the least sum_i p_i sim(V, v_i) ** 2. The match score ln(sum_i exp(A_i))
    takes the place of the activation. Lebiere (1999), Kognitionswissenschaft 8, 5-19.
    """
    score = peak = float(scores.values.max(initial=-math.inf))
    if peak > -math.inf:
        score += math.log(np.exp(scores.values - peak).sum())
    succeeds, latency = model.outcome(score)
    if not succeeds:
        return Blend(None, score, latency)

    slot, weights = slots[name], boltzmann(scores.values, temperature)
    codes = slot.codes[scores.candidates.chunk]
    numbers = slot.numbers()[codes]
    if not math.isnan(mean := float(weights @ numbers)):
        return Blend(mean, score, latency)
    if not np.isnan(numbers).all():
        raise Error(f"The slot {name!r} holds both numbers and other values, so it has no blend.")
    present, value_of = np.unique(codes, return_inverse=True)
    support = np.bincount(value_of, weights)
    if not likeness.rule_for(name):
        costs = support * likeness.same**2 + (1 - support) * likeness.different**2
    else:
        rows = (slots.similarities(name, slot.values[code], likeness.compare) for code in present)
        costs = np.array([row[present] ** 2 @ support for row in rows])
    return Blend(slot.values[present[::-1][costs[::-1].argmin()]], score, latency)
