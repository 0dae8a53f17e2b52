"""The state of a replay: what has been posted, remembered and predicted so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Ints
from actr_tags.data.posts import Posts
from actr_tags.errors import Error
from actr_tags.memory.requests import OWN
from actr_tags.memory.shared import streams
from actr_tags.memory.shared.batch import Batch
from actr_tags.memory.shared.log import NOBODY, Log
from actr_tags.policies.folksonomy import memories, new_log, noise_keys
from actr_tags.policies.policy import Policy, Progress, Run

Ties: TypeAlias = Literal["hidden", "file"]


class Stream:
    """Posts in time order, of which the first `posted` have happened.

    Predictions do not feed back, so posts are written to the log and predicted in blocks, when
    something is read. Writing freezes what each request may see: a horizon in the log, and the
    memory that its user had then. Forgetting gives her a new one.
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
        self.tags: list[str] = posts.tags.to_list()
        self.posted = 0
        self._runs = [Run.start(name, model, len(posts)) for name, model in models]
        self._ties, self._seed, self._progress = ties, seed, progress
        self._log = new_log(self.tags)
        self._logged = self._predicted = 0
        self._memory_of: Ints = np.arange(len(posts.users), dtype=np.int32)
        self._memories = len(posts.users)
        self._own, self._horizon = np.empty((2, len(posts)), np.int32)
        self._probes: Counter[int] = Counter()

    @property
    def first_model(self) -> Policy:
        return self._runs[0].model

    @cached_property
    def tag_ids(self) -> dict[str, int]:
        return {tag: id for id, tag in enumerate(self.tags)}

    def log(self) -> Log:
        """The log, with every post so far."""
        if self._logged < self.posted:
            rows, first = slice(self._logged, self.posted), self._log.size
            new = self.posts.take(rows)
            self._own[rows] = self._memory_of[new.user]
            self._log.extend(new.time, new.sizes, new.tag, memories(self._own[rows], new.resource))
            by_file = self._ties == "file"
            self._horizon[rows] = (
                first + np.arange(len(new)) if by_file else self._log.before(new.time)
            )
            self._logged = self.posted
        return self._log

    def runs(self) -> list[Run]:
        """Each model's predictions for every post so far."""
        if self._predicted < self.posted:
            rows = slice(self._predicted, self.posted)
            requests = Batch(
                self.log(),
                time=self.posts.time[rows],
                horizon=self._horizon[rows],
                owners=memories(self._own[rows], self.posts.resource[rows]),
                keys=lambda: self._noise_keys[rows],
            )
            for run in self._runs:
                run.predict(requests, rows.start, self._progress)
            self._predicted = self.posted
        return [attrs.evolve(run, predicted=run.predicted[: self.posted]) for run in self._runs]

    def so_far(self) -> Posts:
        """The posts that have happened, with the names of any tags that a script taught."""
        tags = pl.Series(self.tags, dtype=pl.String)
        return attrs.evolve(self.posts.take(slice(self.posted)), tags=tags)

    def forget(self, user: int) -> None:
        self.log()
        self._memory_of[user] = self._memories
        self._memories += 1

    def teach(self, user: int, tags: Iterable[str], time: float) -> None:
        """Add an episode to a user's own memory alone."""
        log, ids = self.log(), []
        for tag in tags:
            if tag not in self.tag_ids:
                self.tag_ids[tag] = len(self.tags)
                self.tags.append(tag)
            ids.append(self.tag_ids[tag])
        owners = {role: np.array([NOBODY]) for role in log.owners}
        owners[OWN] = self._memory_of[[user]]
        log.extend(np.array([time]), np.array([len(ids)]), np.array(ids), owners)

    def probe(self, user: int, resource: str | None, time: float) -> Batch:
        """A request outside the stream, which sees everything so far and changes nothing."""
        log = self.log()
        known = self._resource_ids.get(resource, len(self._resource_ids))

        def keys() -> streams.Keys:
            self._probes[user] += 1
            key = streams.keys_for([("probe", self.posts.users[user])], self._seed)
            return streams.branch(key, np.array([self._probes[user]]))

        owners = memories(self._memory_of[[user]], np.array([known], np.int32))
        return Batch(log, np.array([time]), np.array([log.size], np.int32), owners, keys)

    @cached_property
    def _resource_ids(self) -> dict[str | None, int]:
        return {name: id for id, name in enumerate(self.posts.resources)}

    @cached_property
    def _noise_keys(self) -> streams.Keys:
        return noise_keys(self.posts, self._seed)
