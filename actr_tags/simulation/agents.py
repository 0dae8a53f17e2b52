"""The agents of a replay, and their memories."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np
import simpy

from actr_tags.simulation.agent_memory import AgentMemory
from actr_tags.simulation.stream import Stream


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
            memory = AgentMemory(self._stream, user, self.env, self._clock)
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
