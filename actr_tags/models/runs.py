"""Running a model over the requests of a protocol."""

from __future__ import annotations

import contextlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from time import perf_counter
from typing import Any, Protocol, TypeAlias

import attrs
import numpy as np

from actr_tags.arrays import Ints
from actr_tags.errors import Error, ModelError, suggest
from actr_tags.memory.candidates import Ranking
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.peak_ram import PeakRam
from actr_tags.models.training import Learner, TrainingData
from actr_tags.saving import checks
from actr_tags.saving.checks import State

LIST_LENGTH = 10

Policy: TypeAlias = Retrieve | Learner
Progress: TypeAlias = Callable[[str, int, int], None]
"""A callback that gets a model's name, how many posts it has predicted, and the total."""


class RetrainSchedule(Protocol):
    """When a protocol retrains a `Learner`, and on what."""

    def checkpoints(self, rows: slice, model: Policy) -> Ints:
        """Return the checkpoint that applies at each of these posts. They never decrease."""

    def training_data(self, checkpoint: int) -> TrainingData: ...


@attrs.define(eq=False)
class Run:
    """One model's predictions: a row of tag ids for each post, best first and padded with -1."""

    name: str
    model: Policy
    predicted: Ints
    seconds: float = 0.0
    peak_mb: float = 0.0
    """The most memory that the process held while this model worked."""
    trained: dict[int, Retrieve | None] = attrs.field(factory=dict)
    """The trained model at each checkpoint, or None if it must be trained again when needed."""
    _since: list[tuple[int, int]] = attrs.field(factory=list)  # first rows, and their checkpoints
    done: int = 0
    """How many posts have been predicted."""
    _retraining: RetrainSchedule | None = None
    _began: float | None = None

    @classmethod
    def start(cls, name: str, model: Policy, posts: int) -> Run:
        return cls(name, model, np.empty((posts, LIST_LENGTH), np.int32))

    def part(self, rows: Ints) -> Run:
        """Return the run for a subset of the posts, given in order."""
        since = [(int(rows.searchsorted(row)), checkpoint) for row, checkpoint in self._since]
        return attrs.evolve(self, predicted=self.predicted[rows], since=since)

    def model_at(self, row: int) -> Retrieve:
        """Return the model that predicted a post."""
        if isinstance(self.model, Retrieve):
            return self.model
        if not self._since:
            raise Error(f"{self.name} gave only its lists, so there is no model to inspect.")
        checkpoint = self._since[bisect_right(self._since, (row, np.inf)) - 1][1]
        return self.as_of(checkpoint, self._retraining)

    def as_of(self, checkpoint: int, schedule: RetrainSchedule | None) -> Retrieve:
        if isinstance(self.model, Retrieve):
            return self.model
        if (model := self.trained.get(checkpoint)) is None:
            assert schedule is not None
            if self.model.is_large:
                self.trained, self._retraining = dict.fromkeys(self.trained), schedule
            model = self.trained[checkpoint] = self.model.train(schedule.training_data(checkpoint))
        return model

    @contextlib.contextmanager
    def measured(self) -> Iterator[None]:
        self._began = perf_counter()
        try:
            with PeakRam() as peak:
                yield
            self.peak_mb = max(self.peak_mb, peak.megabytes)
        finally:
            self.seconds, self._began = self._seconds_so_far(), None

    def state(self, codec: Codec) -> State:
        return {
            "predicted": self.predicted[: self.done],
            "seconds": self._seconds_so_far(),
            "peak_mb": self.peak_mb,
            "trained": [[at, encode_trained(model, codec)] for at, model in self.trained.items()],
            "since": [[int(row), checkpoint] for row, checkpoint in self._since],
        }

    def restore(
        self, state: State, codec: Codec, schedule: RetrainSchedule, posts: int, tags: int
    ) -> None:
        """Restore a saved state, in a run that has seen `posts` posts and `tags` tags."""
        self.done = done = checks.whole(len(state["predicted"]), posts)
        self.predicted[:done] = checks.ids(state["predicted"], tags, done, LIST_LENGTH, least=-1)
        self.seconds, self.peak_mb = float(state["seconds"]), float(state["peak_mb"])
        self.trained = {
            checks.whole(at, posts): model and codec.decode_as(Retrieve, model)
            for at, model in state["trained"]
        }
        self._since = [(checks.whole(row), checks.whole(at, posts)) for row, at in state["since"]]
        self._retraining = schedule

    def _seconds_so_far(self) -> float:
        return self.seconds + (0 if self._began is None else perf_counter() - self._began)

    def predict(
        self, requests: Batch, row: int, schedule: RetrainSchedule, progress: Progress | None
    ) -> None:
        """Answer requests in blocks, and keep the answers from `row` on."""
        total = len(requests)
        report = progress or (lambda *_: None)
        checkpoints = schedule.checkpoints(slice(row, row + total), self.model)
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(checkpoints)) + 1, total]):
            report(self.name, start, total)
            checkpoint = int(checkpoints[start])
            model, stage = self.as_of(checkpoint, schedule), requests.part(slice(start, stop))
            if not self._since or self._since[-1][1] != checkpoint:
                self._since.append((row + start, checkpoint))
            is_checked = not model.is_built_in
            for rows in stage.blocks(model.load(stage, LIST_LENGTH)):
                block = stage.part(rows)
                ranking = model.rank(block, LIST_LENGTH)
                if len(block) > 1 and is_checked:
                    check_independence(self.name, model, block, ranking)
                self.predicted[row + start :][rows] = ranking.chunk
                self.done = int(row + start + rows.stop)
                report(self.name, start + rows.stop, total)


def encode_trained(model: Retrieve | None, codec: Codec) -> Any:
    """Encode a trained model. One with trees, topics or factors gives None, and is retrained."""
    try:
        encoded = (trial := Codec(codec.named.values())).encode(model)
    except ModelError:
        return None
    return encoded if len(trial.named) == len(codec.named) else None


def check_independence(name: str, model: Retrieve, block: Batch, ranking: Ranking) -> None:
    """Refuse a user's mechanism that mixes the requests of a block, which would leak the future."""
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
    """Return the run of the model with this name, or the first run if the name is None."""
    for run in runs:
        if name in (None, run.name):
            return run
    raise Error(f"This run has no model {name!r}. {suggest(str(name), (run.name for run in runs))}")
