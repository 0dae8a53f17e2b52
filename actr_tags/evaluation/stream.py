"""The state of a replay: what has been posted, remembered and predicted so far."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, Ints
from actr_tags.choice.choices import Examples
from actr_tags.data.posts import Post, Posts
from actr_tags.errors import Error, ModelError
from actr_tags.folksonomy.logs import Folksonomy, chosen_in, noise_keys
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.log import MAX_USES, EpisodeLog
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import registry
from actr_tags.models.runs import Policy, Progress, Run, find_run
from actr_tags.models.training import Learner, TrainingData, later_half
from actr_tags.saving import checks
from actr_tags.saving.checks import State

Ties: TypeAlias = Literal["hidden", "file"]
_MOST_FORGETTING, _FIRST_TRAINING = 10**8, 64


class TaughtTags(NamedTuple):
    """Tags that a script taught to a memory after `after` posts had happened."""

    after: int
    memory: int
    time: float
    tags: list[int]


class Stream:
    """Posts in time order, of which the first `posted` have happened.

    Predictions do not feed back, so posts are written to the log and predicted in blocks, when
    something is read. Writing freezes what each request may see: a horizon in the log, and the
    memory that its user had then. Forgetting gives the user a new one.
    """

    def __init__(
        self,
        posts: Posts,
        models: Sequence[tuple[str, Policy]],
        ties: Ties,
        seed: int,
        progress: Progress | None,
    ) -> None:
        if ties not in ("hidden", "file"):
            raise Error(f"ties must be 'hidden' or 'file', but got {ties!r}.")
        self.posts = posts.take(posts.time_order())
        self._folksonomy = Folksonomy(self.posts)
        self.tags, self._log = self._folksonomy.tags, self._folksonomy.log
        self.posted = 0
        self.models = models
        self._runs = [Run.start(name, model, len(posts)) for name, model in models]
        self.ties, self.progress = ties, progress
        self._random_keys = noise_keys(self.posts, seed)
        self._logged = 0
        self._taught: list[TaughtTags] = []
        self._memory_of: Ints = np.arange(len(posts.users), dtype=np.int32)
        self._memories = len(posts.users)
        self._own, self._position, self._horizon = np.empty((3, len(posts)), np.int32)
        self._probes: Counter[int] = Counter()

    def model_now(self, given: Any, user: int) -> Retrieve:
        """Return a user's current model: one of the run's (None means the first), or any other."""
        if given is None or (
            isinstance(given, str) and any(run.name == given for run in self._runs)
        ):
            run = find_run(self._runs, given)
            return run.as_of(_checkpoints(np.array([self.posted]), run.model).item(), self)
        model = registry.model(given)
        if isinstance(model, Learner):
            raise ModelError(f"{given} trains itself, so it must be one of the replay's models.")
        return model

    def checkpoints(self, rows: slice, model: Policy) -> Ints:
        return _checkpoints(self._visible(rows), model)

    def training_data(self, checkpoint: int) -> TrainingData:
        log = self.log()
        horizon = self._position.item(checkpoint - 1) + 1 if checkpoint else 0
        return TrainingData(
            log,
            horizon,
            self._random_keys.seed,
            lambda wanted: [self.examples(later_half(checkpoint, wanted))],
        )

    def examples(self, rows: Ints) -> Examples:
        return Examples(self.requests(rows), chosen_in(self.posts.take(rows)))

    def log(self) -> EpisodeLog:
        """Return the log, with every post so far."""
        if self._logged < self.posted:
            self._write(slice(self._logged, self.posted))
        return self._log

    def post(self, row: int) -> Post:
        """Return a post that has already happened."""
        posts = self.posts
        tags = posts.tag[posts.offsets[row] : posts.offsets[row + 1]].tolist()
        return Post(
            posts.users[posts.user.item(row)],
            posts.resources[posts.resource.item(row)],
            posts.time.item(row),
            tuple(self.tags[tag] for tag in tags),
        )

    def runs(self) -> list[Run]:
        """Return each model's predictions for every post so far."""
        frozen = cache(lambda row: self.requests(slice(row, self.posted)))
        for run in self._runs:
            if run.done < self.posted:
                requests = frozen(run.done)
                with run.measured():
                    run.predict(requests, run.done, self, self.progress)
        return [attrs.evolve(run, predicted=run.predicted[: self.posted]) for run in self._runs]

    def requests(self, rows: slice | Ints) -> Batch:
        """Return the requests of posts that have happened, as they were frozen."""
        self.log()
        return self._frozen(rows)

    def so_far(self) -> Posts:
        """Return the posts that have happened, with the names of any tags that a script taught."""
        tags = pl.Series(self.tags, dtype=pl.String)
        return attrs.evolve(self.posts.take(slice(self.posted)), tags=tags)

    def forget(self, user: int) -> None:
        self.log()
        self._memory_of[user] = self._memories
        self._memories += 1

    def teach(self, user: int, tags: Iterable[str], time: float) -> None:
        """Add an episode to a user's own memory alone."""
        ids = self.log().enrolled(tags)
        self._learn(TaughtTags(self._logged, self._memory_of.item(user), float(time), ids))

    def probe(self, user: int, resource: str | None, times: Floats, noisy: bool = False) -> Batch:
        """Build requests that are not posts. Each sees everything up to its time.

        They are numbered downwards, so that their noise is not that of any post.
        """
        log, folksonomy, size = self.log(), self._folksonomy, len(times)
        self._probes[user] += noisy
        known = (
            len(self.posts.resources)
            if resource is None
            else folksonomy.resources.get(str(resource))
        )
        if known is None:
            raise Error(f"{self.posts.name} has no resource {resource!r}. Omit it for a new one.")
        texts = folksonomy.text_ids[self.posts.resource == known] if log.texts else ()
        keys = self._random_keys._replace(
            agent=np.full(size, user, np.int32), number=np.full(size, -self._probes[user])
        )
        text, own = int(next(iter(texts), NOBODY)), self._memory_of.item(user)
        return folksonomy.ask(user, known, text, times, keys, own)

    def state(self, codec: Codec) -> State:
        """Return the progress so far, without the posts and models. No pending work is done."""
        return {
            "posted": self.posted,
            "tags": self.tags[len(self.posts.tags) :],
            "own": self._own[: self._logged],
            "memory_of": self._memory_of,
            "memories": self._memories,
            "lessons": self._taught,
            "probes": list(self._probes.items()),
            "runs": [run.state(codec) for run in self._runs],
        }

    def restore(self, state: State, codec: Codec) -> None:
        """Restore a saved state into a new stream of the same posts and models."""
        posts, whole = self.posts, checks.whole
        self.tags += checks.texts(state["tags"])
        self.posted = whole(state["posted"], len(posts))
        logged = whole(len(state["own"]), self.posted)
        self._memories = whole(state["memories"], len(posts.users) + _MOST_FORGETTING)
        self._memory_of = checks.ids(state["memory_of"], self._memories, len(posts.users))
        self._own[:logged] = checks.ids(state["own"], self._memories)
        self._probes.update({whole(user): whole(count, 2**62) for user, count in state["probes"]})
        all_taught = [
            TaughtTags(
                whole(after, logged),
                whole(memory, self._memories - 1),
                float(time),
                checks.ids(np.array(tags), len(self.tags)).tolist(),
            )
            for after, memory, time, tags in state["lessons"]
        ]
        checks.ordered(np.array([taught.after for taught in all_taught]), "lessons")
        for run, saved in zip(self._runs, state["runs"], strict=True):
            run.restore(saved, codec, self, self.posted, len(self.tags))
        self._rebuild(logged, all_taught)

    def _rebuild(self, posts: int, all_taught: Sequence[TaughtTags]) -> None:
        for taught in *all_taught, None:
            if (stop := taught.after if taught else posts) > self._logged:
                self._enter(slice(self._logged, stop))
            if taught:
                self._learn(taught)
        self._folksonomy.check()

    def _learn(self, taught: TaughtTags) -> None:
        self._folksonomy.add_private(taught.memory, taught.tags, taught.time)
        self._taught.append(taught)

    def _write(self, rows: slice) -> None:
        self._own[rows] = self._memory_of[self.posts.user[rows]]
        self._enter(rows)

    def _enter(self, rows: slice) -> None:
        self._position[rows] = self._log.size + np.arange(rows.stop - rows.start)
        self._horizon[rows] = self._position[self._visible(rows)]
        self._folksonomy.enter(rows, self._own[rows])
        self._logged = rows.stop

    def _frozen(self, rows: slice | Ints) -> Batch:
        owners, keys = self._folksonomy.owners(rows, self._own[rows]), self._random_keys.part(rows)
        return Batch(self._log, self.posts.time[rows], self._horizon[rows], owners, keys)

    def _visible(self, rows: slice) -> Ints:
        if self.ties == "file":
            return np.arange(rows.start, rows.stop)
        return self.posts.time.searchsorted(self.posts.time[rows])


def _checkpoints(visible: Ints, model: Policy) -> Ints:
    """Return how many posts a model was last trained on, given how many are visible."""
    if not isinstance(model, Learner):
        return np.zeros_like(visible)
    sizes = _training_sizes(model.retrain_after)
    return sizes[sizes.searchsorted(visible, "right") - 1]


@cache
def _training_sizes(growth: float) -> Ints:
    steps = np.arange(math.log(MAX_USES / _FIRST_TRAINING, 1 + growth) + 1)
    sizes = np.minimum(_FIRST_TRAINING * (1.0 + growth) ** steps, MAX_USES)
    return np.unique(np.append(0, sizes.round())).astype(int)
