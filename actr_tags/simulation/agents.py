"""The agents of a replay, and their memories."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import simpy

from actr_tags.data.cleaning import clean_tag
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.memory.requests import OWN
from actr_tags.memory.retrieval import Retrieval
from actr_tags.memory.shared.batch import Batch
from actr_tags.policies import naming
from actr_tags.simulation.stream import Stream


class AgentMemory:
    """An agent's declarative memory, as of the replay's clock. It is a view, never a copy.

    Methods that score take a `resource`, whose tags are then the context, a `time` that is now or
    later, and a `model`, which by default is the replay's first.
    """

    def __init__(self, stream: Stream, user: int, clock: Callable[[], float]) -> None:
        self._stream, self._user, self._clock = stream, user, clock

    def __len__(self) -> int:
        return len(self._probe().uses(OWN, timed=False).candidates)

    def __contains__(self, tag: str) -> bool:
        return bool(self.uses(tag))

    def __repr__(self) -> str:
        uses = self._probe().uses(OWN, timed=False).count
        return (
            f"<AgentMemory: {len(uses):,} tags, {uses.sum():,} uses by {show_time(self._clock())}>"
        )

    @property
    def chunks(self) -> list[str]:
        """The agent's tags, in order of first use."""
        ids = self._probe().uses(OWN, timed=False).candidates.chunk
        return [self._stream.tags[id] for id in ids.tolist()]

    def uses(self, tag: str) -> list[float]:
        """The times at which the agent used a tag, oldest first."""
        uses = self._probe().uses(OWN, timed=False)
        wanted = uses.candidates.chunk == self._id(tag)
        ages = uses.ages("seconds", np.zeros_like(uses.count), uses.count * wanted)
        return (self._clock() - ages).tolist()

    def activation(
        self, tag: str, time: When | None = None, *, resource: str | None = None, model: Any = None
    ) -> float:
        """A tag's activation without transient noise. Minus infinity if it is no candidate."""
        return self._model(model).activation_of(self._id(tag), self._probe(time, resource))

    def retrieve(
        self, *, time: When | None = None, resource: str | None = None, model: Any = None
    ) -> Retrieval:
        """The most active tag. This adds no use, and changes no prediction."""
        return self._model(model).retrieve(self._probe(time, resource))

    def learn(self, *tags: str) -> None:
        """Add a use of each tag, now, in one episode. It is private: no one else counts it."""
        cleaned = dict.fromkeys(clean_tag(tag) if isinstance(tag, str) else "" for tag in tags)
        if not cleaned or "" in cleaned:
            raise Error(f"learn takes tags as text, as in learn('jazz', 'piano'), not {tags!r}.")
        self._stream.teach(self._user, cleaned, self._clock())

    def forget(self) -> None:
        """Empty this memory. What the agent posted stays on the resources, for everyone."""
        self._stream.forget(self._user)

    def _id(self, tag: str) -> int:
        return self._stream.tag_ids.get(clean_tag(str(tag)), -1)

    def _model(self, model: Any) -> Any:
        return self._stream.first_model if model is None else naming.model(model)

    def _probe(self, time: When | None = None, resource: str | None = None) -> Batch:
        now = self._clock()
        when = now if time is None else to_seconds(time)
        if when < now:
            raise Error(f"The replay is already at {show_time(now)}, so {time!r} is past.")
        return self._stream.probe(self._user, None if resource is None else str(resource), when)


class Agent:
    """A user of the data set, with her `name` and `memory`."""

    def __init__(self, agents: Agents, user: int, name: str, memory: AgentMemory) -> None:
        self._agents, self._user, self.name, self.memory = agents, user, name, memory

    def __repr__(self) -> str:
        return f"<Agent {self.name!r}>"

    def next_post(self) -> simpy.Event:
        """A SimPy event that happens when this agent next posts. Its value is a `Posted`."""
        return self._agents.awaited.setdefault(self._user, self._agents.env.event())


class Agents(Mapping[str, Agent]):
    """Every user of the data set by name, whether or not she has posted yet."""

    def __init__(self, stream: Stream, env: simpy.Environment, clock: Callable[[], float]) -> None:
        self._stream, self.env, self._clock = stream, env, clock
        self._agents: dict[int, Agent] = {}
        self.awaited: dict[int, simpy.Event] = {}

    def __getitem__(self, name: str) -> Agent:
        if (user := self._ids.get(str(name))) is None:
            raise KeyError(f"{self._stream.posts.name} has no user {name!r}")
        if user not in self._agents:
            memory = AgentMemory(self._stream, user, self._clock)
            self._agents[user] = Agent(self, user, str(name), memory)
        return self._agents[user]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<{len(self):,} agents>"

    @cached_property
    def _ids(self) -> dict[str, int]:
        names, posts = self._stream.posts.users.to_list(), self._stream.posts
        return {names[user]: user for user in np.unique(posts.user).tolist()}
