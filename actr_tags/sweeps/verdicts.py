"""Which settings of a sweep predict worse than the best, beyond the margin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from actr_tags.evaluation.significance import holm, t_test
from actr_tags.phrases import NO_DIFFERENCE

Groups: TypeAlias = Mapping[str, list[float]]
"""What `Results.by_group` gave for one cell."""


def verdicts(settings: Sequence[Sequence[Groups]], metric: str) -> list[str | None]:
    """Judge each setting's cells: "best", "lower", or "no difference" from the highest.

    The tests are paired over groups of users, with Holm's correction. There are no verdicts for
    a single setting, a single user, or settings that were not tested on the same posts.
    """
    weights = {tuple(cell["weight"]) for cells in settings for cell in cells}
    weight = np.array(weights.pop())
    if weights or len(weight) < 2 or len(settings) < 2:
        return [None] * len(settings)
    means = np.array([np.mean([cell[metric] for cell in cells], axis=0) for cells in settings])
    top, group = int((means @ weight).argmax()), np.arange(len(weight))
    p = holm(np.array([t_test(x - means[top], weight, group)[3] for x in np.delete(means, top, 0)]))
    said: list[str | None] = ["lower" if one < 0.05 else NO_DIFFERENCE for one in p]
    said.insert(top, NO_DIFFERENCE if NO_DIFFERENCE in said else "best")
    return said
