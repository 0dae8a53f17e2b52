"""What the protocols ask of a recommender."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any, Protocol, TypeAlias, runtime_checkable

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Ranking
from actr_tags.memory.requests import Population
from actr_tags.memory.shared.batch import Batch

LIST_LENGTH = 10

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told a model's name, how many posts it has predicted, and how many it has to."""


@runtime_checkable
class Policy(Protocol):
    """A recommender. `Retrieve` is one."""

    @property
    def parameters(self) -> dict[str, Any]: ...

    def with_parameters(self, values: Mapping[str, Any], /) -> Policy: ...

    def load(self, requests: Population, best: int) -> Floats | float: ...

    def rank(self, requests: Population, best: int) -> Ranking: ...


@attrs.define(eq=False)
class Run:
    """One model's predictions: a row of tag ids for each post, best first and padded with -1."""

    name: str
    model: Policy
    predicted: Ints
    seconds: float = 0.0

    @classmethod
    def start(cls, name: str, model: Policy, posts: int) -> Run:
        return cls(name, model, np.empty((posts, LIST_LENGTH), np.int32))

    def predict(self, requests: Batch, row: int, progress: Progress | None) -> None:
        """Answer requests in blocks, and keep the answers from `row` on."""
        began, done = perf_counter(), 0
        for block in requests.blocks(self.model.load(requests, LIST_LENGTH)):
            if progress:
                progress(self.name, done, len(requests))
            self.predicted[row + done :][: len(block)] = self.model.rank(block, LIST_LENGTH).chunk
            done += len(block)
        if progress:
            progress(self.name, done, len(requests))
        self.seconds += perf_counter() - began
