"""What the protocols ask of a recommender."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, Protocol, TypeAlias, runtime_checkable

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.memory.candidates import Ranking
from actr_tags.memory.requests import Population, Requests
from actr_tags.memory.shared.batch import Batch

LIST_LENGTH = 10

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told a model's name, how many posts it has predicted, and how many it has to."""


@runtime_checkable
class Policy(Protocol):
    """A recommender. `Retrieve` is one."""

    @property
    def parameters(self) -> dict[str, Any]: ...

    @property
    def is_built_in(self) -> bool: ...

    def with_parameters(self, values: Mapping[str, Any], /) -> Policy: ...

    def load(self, requests: Population, best: int) -> Floats | float: ...

    def rank(self, requests: Population, best: int) -> Ranking: ...

    def explain(self, request: Requests, noisy: bool) -> pl.DataFrame: ...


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
            ranking = self.model.rank(block, LIST_LENGTH)
            if len(block) > 1 and not self.model.is_built_in:
                self._check_independence(block, ranking)
            self.predicted[row + done :][: len(block)] = ranking.chunk
            done += len(block)
        if progress:
            progress(self.name, done, len(requests))
        self.seconds += perf_counter() - began

    def _check_independence(self, block: Batch, ranking: Ranking) -> None:
        """A user's mechanism that mixes the requests of a block would let the future leak in."""
        answered = np.flatnonzero(ranking.chunk[:, 0] >= 0)
        for row in answered[:: max(len(answered) // 2, 1)].tolist():
            alone = self.model.rank(block.part(slice(row, row + 1)), LIST_LENGTH)
            if not np.allclose(alone.activation[0], ranking.activation[row], rtol=1e-7):
                raise ModelError(
                    f"{self.name} scores a request differently when it is asked alone. A mechanism "
                    "gets many requests at once, later ones too, so it must not reduce over a "
                    "whole array, as lags.max() does, or draw random numbers. Use traces.max(), "
                    "at.share() or the model's noise."
                )


def find_run(runs: Sequence[Run], name: str | None) -> Run:
    """The run of the model with this name, or with None the first."""
    for run in runs:
        if name in (None, run.name):
            return run
    raise Error(f"This run has no model {name!r}. {suggest(str(name), (run.name for run in runs))}")
