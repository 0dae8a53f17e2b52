"""Running a model over the requests of a protocol."""

from __future__ import annotations

import contextlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from time import perf_counter
from typing import Protocol, TypeAlias

import attrs
import numpy as np

from actr_tags.arrays import Ints
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.memory.candidates import Ranking
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shared.batch import Batch
from actr_tags.policies.peak import PeakMemory
from actr_tags.policies.training import Learner, Teacher

LIST_LENGTH = 10

Policy: TypeAlias = Retrieve | Learner
Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told a model's name, how many posts it has predicted, and how many it has to."""


class Curriculum(Protocol):
    """When a protocol retrains a `Learner`, and on what."""

    def checkpoints(self, rows: slice) -> Ints:
        """The checkpoint in force at each of these posts. They never decrease."""

    def teacher(self, checkpoint: int) -> Teacher: ...


@attrs.define(eq=False)
class Run:
    """One model's predictions: a row of tag ids for each post, best first and padded with -1."""

    name: str
    model: Policy
    predicted: Ints
    seconds: float = 0.0
    peak_mb: float = 0.0
    """The most memory that the process held while this model worked."""
    trained: dict[int, Retrieve] = attrs.field(factory=dict)
    """What a learner became, by checkpoint."""
    _since: list[tuple[int, int]] = attrs.field(factory=list)  # first rows, and their checkpoints

    @classmethod
    def start(cls, name: str, model: Policy, posts: int) -> Run:
        return cls(name, model, np.empty((posts, LIST_LENGTH), np.int32))

    def part(self, rows: Ints) -> Run:
        """For some of the posts, in order."""
        since = [(int(rows.searchsorted(row)), checkpoint) for row, checkpoint in self._since]
        return attrs.evolve(self, predicted=self.predicted[rows], since=since)

    def model_at(self, row: int) -> Retrieve:
        """The model that predicted a post."""
        if isinstance(self.model, Retrieve):
            return self.model
        if not self._since:
            raise Error(f"{self.name} gave only its lists, so there is no model to look into.")
        return self.trained[self._since[bisect_right(self._since, (row, np.inf)) - 1][1]]

    def as_of(self, checkpoint: int, curriculum: Curriculum) -> Retrieve:
        if isinstance(self.model, Retrieve):
            return self.model
        if checkpoint not in self.trained:
            self.trained[checkpoint] = self.model.train(curriculum.teacher(checkpoint))
        return self.trained[checkpoint]

    @contextlib.contextmanager
    def measured(self) -> Iterator[None]:
        began = perf_counter()
        with PeakMemory() as peak:
            yield
        self.seconds += perf_counter() - began
        self.peak_mb = max(self.peak_mb, peak.megabytes)

    def predict(
        self, requests: Batch, row: int, curriculum: Curriculum, progress: Progress | None
    ) -> None:
        """Answer requests in blocks, and keep the answers from `row` on."""
        total = len(requests)
        report = progress or (lambda *_: None)
        checkpoints = np.zeros(total, int)
        if isinstance(self.model, Learner):
            checkpoints = curriculum.checkpoints(slice(row, row + total))
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(checkpoints)) + 1, total]):
            report(self.name, start, total)
            checkpoint = int(checkpoints[start])
            model, stage = self.as_of(checkpoint, curriculum), requests.part(slice(start, stop))
            if not self._since or self._since[-1][1] != checkpoint:
                self._since.append((row + start, checkpoint))
            for rows in stage.blocks(model.load(stage, LIST_LENGTH)):
                block = stage.part(rows)
                ranking = model.rank(block, LIST_LENGTH)
                if len(block) > 1 and not model.is_built_in:
                    check_independence(self.name, model, block, ranking)
                self.predicted[row + start :][rows] = ranking.chunk
                report(self.name, start + rows.stop, total)


def check_independence(name: str, model: Retrieve, block: Batch, ranking: Ranking) -> None:
    """A user's mechanism that mixes the requests of a block would let the future leak in."""
    answered = np.flatnonzero(ranking.chunk[:, 0] >= 0)
    for row in answered[:: max(len(answered) // 2, 1)].tolist():
        alone = model.rank(block.part(slice(row, row + 1)), LIST_LENGTH)
        if not np.allclose(alone.activation[0], ranking.activation[row], rtol=1e-7):
            raise ModelError(
                f"{name} scores a request differently when it is asked alone. A mechanism gets "
                "many requests at once, later ones too, so it must not reduce over a whole array, "
                "as lags.max() does, or draw random numbers. Use traces.max(), at.share() or the "
                "model's noise."
            )


def find_run(runs: Sequence[Run], name: str | None) -> Run:
    """The run of the model with this name, or with None the first."""
    for run in runs:
        if name in (None, run.name):
            return run
    raise Error(f"This run has no model {name!r}. {suggest(str(name), (run.name for run in runs))}")
