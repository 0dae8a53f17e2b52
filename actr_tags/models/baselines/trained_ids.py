"""What models that are frozen at a checkpoint share: their ids, and their topics."""

from __future__ import annotations

import weakref
from collections.abc import Hashable
from functools import cached_property

import attrs
import numpy as np

from actr_tags.arrays import Ints, spread_over
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.folksonomy.training_posts import TrainingPosts
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import OWN, Requests
from actr_tags.models.baselines.topics import FLOOR, MOST, Chain, sample
from actr_tags.models.training import TrainingData

_SAMPLED_NAMES = 16


@attrs.frozen(eq=False, repr=False)
class TrainedIds:
    """The users, resources and tags of the training posts, by their rows in a trained model."""

    tags: Ints
    _rows: dict[str, Ints]
    _sampled_names: dict[int, Hashable]
    """The names of a few tags, used to detect that requests come from other data."""

    @classmethod
    def of(cls, past: TrainingPosts, log: EpisodeLog) -> TrainedIds:
        rows = {}
        for role, ids in (OWN, past.users), (RESOURCE, past.resources):
            rows[role] = np.full(ids.max(initial=-1) + 2, -1, np.int32)
            rows[role][ids] = np.arange(len(ids))
        some = past.tags[spread_over(len(past.tags), _SAMPLED_NAMES)].tolist()
        return cls(past.tags, rows, {id: log.names[id] for id in some})

    def rows(self, role: str, owners: Ints) -> Ints:
        """Return the row of each user or resource, or -1 for one that had no training post."""
        return self._rows[role][np.minimum(owners, len(self._rows[role]) - 1)]

    def askers(self, requests: Requests) -> tuple[Ints, Ints]:
        """Return the rows of each request's user and of its resource."""
        owners = self.batch(requests).owners
        return self.rows(OWN, owners[OWN]), self.rows(RESOURCE, owners[RESOURCE])

    def batch(self, requests: Requests) -> Batch:
        """Return the requests as a batch, or refuse them if the model was trained on other data."""
        requests = Batch.of(requests)
        names = requests.log.names
        if any(id >= len(names) or names[id] != name for id, name in self._sampled_names.items()):
            raise ModelError(
                "This model was trained on other posts, and knows only their users, resources and "
                "tags. Give it untrained, by its name, so that it is trained on these."
            )
        return requests


@attrs.frozen(eq=False, repr=False)
class TrainedTopics:
    """A topic model whose documents are the known users, or the known resources."""

    known: TrainedIds
    chain: Chain

    @cached_property
    def features(self) -> Ints:
        """Each document's leading topics, padded with -1. Row -1 is for an unknown document."""
        found = self.chain.last.likeliest(FLOOR).candidates
        table = np.full((len(found.sizes), MOST), -1, np.int32)
        table[np.arange(MOST) < found.sizes[:, None]] = found.chunk
        return table


_IN_USE: weakref.WeakValueDictionary[Hashable, TrainedTopics] = weakref.WeakValueDictionary()


def topics_of(training_data: TrainingData, role: str, topics: int, sweeps: int) -> TrainedTopics:
    """Return the topic model of a role. The models of a run share it while any of them uses it."""
    key = (
        weakref.ref(training_data.log),
        training_data.horizon,
        training_data.seed,
        role,
        topics,
        sweeps,
    )
    if (found := _IN_USE.get(key)) is None:
        past = training_data.posts()
        document = past.user if role == OWN else past.resource
        fitted = sample(
            document, past.offsets, past.tag, topics=topics, sweeps=sweeps, seed=training_data.seed
        )
        found = _IN_USE[key] = TrainedTopics(TrainedIds.of(past, training_data.log), fitted)
    return found
