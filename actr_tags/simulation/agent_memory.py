"""An agent's memory in a replay."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import simpy

from actr_tags.arrays import Floats, locate, pack, picked
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.stream import Stream
from actr_tags.memory.chunks import several
from actr_tags.memory.interface import BaseMemory
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import OWN, Uses
from actr_tags.memory.retrieval import Retrieval, Retrieve
from actr_tags.read_only import ReadOnly
from actr_tags.seeds import in_order


class AgentMemory(BaseMemory, ReadOnly):
    """An agent's declarative memory, as of the replay's clock. It is a view, never a copy.

    Read it like a `Memory`, but pass a `resource`, whose tags are the context, in place of a
    request. A `time` must be now or later, and `model` defaults to the replay's first.
    """

    _INSTEAD = (
        "A run keeps the models that it was made with. To read this memory by another, pass it: "
        "memory.retrieve(model=...). To change what it holds, call learn() or forget()."
    )

    def __init__(
        self, stream: Stream, user: int, env: simpy.Environment, clock: Callable[[], float]
    ) -> None:
        self._stream, self._user, self._env, self._clock = stream, user, env, clock

    def __len__(self) -> int:
        return len(self._uses().candidates)

    def __contains__(self, tag: str) -> bool:
        return bool(self.uses(tag))

    def __repr__(self) -> str:
        uses, now = self._uses().count, show_time(self._clock())
        return f"<AgentMemory: {len(uses):,} tags, {uses.sum():,} uses by {now}>"

    @property
    def model(self) -> Retrieve:
        """The replay's first model in its current state, or in a simulation the agent's own."""
        return self._model(None)

    @property
    def now(self) -> float:
        """The replay's clock."""
        return self._clock()

    @property
    def chunks(self) -> list[str]:
        """The agent's tags, in order of first use."""
        return [self._stream.tags[id] for id in self._uses().candidates.chunk.tolist()]

    def uses(self, tag: str) -> list[float]:
        """Return the times at which the agent used a tag, oldest first."""
        uses = self._uses()
        wanted = uses.candidates.chunk == self._id(tag)
        return uses.times("seconds", np.zeros_like(uses.count), uses.count * wanted).tolist()

    def learn(self, *tags: str) -> None:
        """Add a use of each tag, now, in one episode. It is private: no one else counts it."""
        cleaned = dict.fromkeys(clean_tag(tag) if isinstance(tag, str) else "" for tag in tags)
        if not cleaned or "" in cleaned:
            raise Error(f"learn takes tags as text, as in learn('jazz', 'piano'), not {tags!r}.")
        self._stream.teach(self._user, cleaned, self._clock())

    def learn_together(self, tags: Iterable[str]) -> None:
        """Do the same as `learn(*tags)`, under the name that a lone `Memory` uses."""
        self.learn(*several(tags))

    def forget(self) -> None:
        """Empty this memory. What the agent posted stays on the resources, for everyone."""
        self._stream.forget(self._user)

    def retrieve(
        self,
        request: None = None,
        time: When | None = None,
        *,
        explain: bool = False,
        **situation: Any,
    ) -> Retrieval:
        """Retrieve the most active tag. This adds no use, and changes no prediction."""
        model, requests = self._situation(time, None, request, noisy=True, **situation)
        return model.retrieve(requests, explain)[1]

    def request(self, **options: Any) -> simpy.Event:
        """Start a retrieval now, and return a SimPy event that delivers it after the latency."""
        return self.retrieve(time=None, **options).after_latency(self._env)

    def history(
        self,
        tags: Iterable[str],
        times: Iterable[When],
        *,
        resource: str | None = None,
        model: Any = None,
    ) -> Floats:
        """Return past or future activations, with a row per time and a column per tag.

        Uses that `forget` removed are missing at past times too.
        """
        ids, when = (
            np.array([self._id(tag) for tag in several(tags)], int),
            np.array([*map(to_seconds, in_order(times))]),
        )
        requests = self._stream.probe(self._user, resource, when)
        candidates, values, _ = self._model(model).scores(requests, noisy=False)
        wanted = pack(np.arange(len(when))[:, None], ids).ravel()
        found = locate(pack(candidates.request, candidates.chunk), wanted)
        return picked(values, found, -np.inf).reshape(len(when), len(ids))

    def _model(self, given: Any) -> Retrieve:
        return self._stream.model_now(given, self._user)

    def _id(self, tag: str) -> int:
        return self._stream.log().id_of(clean_tag(str(tag)))

    def _uses(self) -> Uses:
        return self._stream.probe(self._user, None, np.array([self.now])).uses(OWN, timed=False)

    def _situation(
        self,
        time: When | None,
        only: int | None,
        request: Any = None,
        resource: str | None = None,
        model: Any = None,
        noisy: bool = False,
    ) -> tuple[Retrieve, Batch]:
        if request is not None:
            raise Error(
                f"Tags have no slots for the request {request!r:.40} to test. "
                "Name the argument that you mean: resource=, time= or model=."
            )
        now = self._clock()
        when = now if time is None else to_seconds(time)
        if when < now:
            raise Error(f"The run is already at {show_time(now)}, so {time!r} is past.")
        return self._model(model), self._stream.probe(self._user, resource, np.array([when]), noisy)
