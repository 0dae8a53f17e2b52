"""An agent's memory in a replay."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
import simpy

from actr_tags.arrays import Floats, locate, pack, picked
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.stream import Stream
from actr_tags.memory.chunks import several
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import OWN, Uses
from actr_tags.memory.retrieval import Method, Retrieval, Retrieve
from actr_tags.read_only import ReadOnly
from actr_tags.seeds import in_order


class AgentMemory(ReadOnly):
    """An agent's declarative memory, as of the replay's clock. It is a view, never a copy.

    It is read like a `Memory`, but by a `resource`, whose tags are the context, in place of a
    request. A `time` is now or later, and a `model` is by default the replay's first.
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

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>{self.explain().head(10)._repr_html_()}"

    @property
    def model(self) -> Retrieve:
        """A replay's first model as it stands, or in a simulation the agent's own."""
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
        """The times at which the agent used a tag, oldest first."""
        uses = self._uses()
        wanted = uses.candidates.chunk == self._id(tag)
        return uses.times("seconds", np.zeros_like(uses.count), uses.count * wanted).tolist()

    def learn(self, *tags: str) -> None:
        """Add a use of each tag, now, in one episode. It is private: no one else counts it."""
        cleaned = dict.fromkeys(clean_tag(tag) if isinstance(tag, str) else "" for tag in tags)
        if not cleaned or "" in cleaned:
            raise Error(f"learn takes tags as text, as in learn('jazz', 'piano'), not {tags!r}.")
        self._stream.teach(self._user, cleaned, self._clock())

    def forget(self) -> None:
        """Empty this memory. What the agent posted stays on the resources, for everyone."""
        self._stream.forget(self._user)

    def activation(
        self, tag: str, time: When | None = None, *, resource: str | None = None, model: Any = None
    ) -> float:
        """A tag's activation without transient noise. Minus infinity if it is no candidate."""
        return self._model(model).activation_of(self._id(tag), self._probe(time, resource))

    def retrieve(
        self,
        *,
        time: When | None = None,
        resource: str | None = None,
        model: Any = None,
        explain: bool = False,
    ) -> Retrieval:
        """The most active tag. This adds no use, and changes no prediction."""
        return self._model(model).retrieve(self._probe(time, resource, noisy=True), explain)[1]

    def request(self, **options: Any) -> simpy.Event:
        """`retrieve` as a SimPy event: it starts now, and has its `Retrieval` after the latency."""
        return self.retrieve(time=None, **options).after_latency(self._env)

    def recall_probability(self, tag: str, time: When | None = None, **options: Any) -> float:
        """The probability that a tag reaches the threshold, whatever the others do."""
        activation = self.activation(tag, time, **options)
        return self._model(options.get("model")).recall_probability(activation)

    def probabilities(
        self,
        *,
        time: When | None = None,
        resource: str | None = None,
        model: Any = None,
        method: Method = "race",
    ) -> dict[str | None, float]:
        """The probability that each candidate is retrieved; under None, that none is."""
        return self._model(model).probabilities(self._probe(time, resource), method)

    def explain(
        self, *, time: When | None = None, resource: str | None = None, model: Any = None
    ) -> pl.DataFrame:
        """Each candidate's activation without transient noise, term by term, best first."""
        return self._model(model).explain(self._probe(time, resource), noisy=False)

    def history(
        self,
        tags: Iterable[str],
        times: Iterable[When],
        *,
        resource: str | None = None,
        model: Any = None,
    ) -> Floats:
        """Activations as they were, or will be, with a row per time and a column per tag.

        What was forgotten is gone from the past too.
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
        return self._probe(None, None).uses(OWN, timed=False)

    def _probe(self, time: When | None, resource: str | None, noisy: bool = False) -> Batch:
        now = self._clock()
        when = now if time is None else to_seconds(time)
        if when < now:
            raise Error(f"The run is already at {show_time(now)}, so {time!r} is past.")
        return self._stream.probe(self._user, resource, np.array([when]), noisy)
