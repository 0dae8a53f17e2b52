"""The agents of a replay, and their memories."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np
import simpy

from actr_tags.evaluation.stream import Stream
from actr_tags.read_only import ReadOnly
from actr_tags.simulation.agent_memory import AgentMemory


class Agent(ReadOnly):
    """A user of the data set, with a `name` and a `memory`."""

    _INSTEAD = (
        "A run keeps the models that it was made with. In a Simulation, give each agent its own "
        "with a mapping from names to models. To read a memory by another model, call "
        "agent.memory.retrieve(model=...)."
    )
    name: str
    memory: AgentMemory

    def __init__(self, agents: Agents, user: int, name: str, memory: AgentMemory) -> None:
        self._agents, self._user, self.name, self.memory = agents, user, name, memory

    def __repr__(self) -> str:
        return f"<Agent {self.name!r}>"

    def next_post(self) -> simpy.Event:
        """Return a SimPy event that happens when this agent next posts. Its value is a `Posted`."""
        return self._agents.awaited.setdefault(self._user, self._agents.env.event())


class Agents(Mapping[str, Agent]):
    """Every user of the data set by name, including those who have not posted yet.

    An integer key is read as a name if any user's name is a number, and otherwise as a position.
    """

    def __init__(self, stream: Stream, env: simpy.Environment, clock: Callable[[], float]) -> None:
        self._stream, self.env, self._clock = stream, env, clock
        self._agents: dict[int, Agent] = {}
        self.awaited: dict[int, simpy.Event] = {}

    def __getitem__(self, name: str | int) -> Agent:
        if isinstance(name, int | np.integer) and -len(self._positions) <= name < len(
            self._positions
        ):
            name = self._positions[name]
        if (user := self._ids.get(str(name))) is None:
            first = ", ".join(map(repr, islice(self, 3)))
            raise KeyError(f"{self._stream.posts.name} has no user {name!r}. The first are {first}")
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
    def _positions(self) -> list[str]:
        """The names by position, or none if a position could be mistaken for a name."""
        return [] if any(name.removeprefix("-").isdecimal() for name in self) else list(self)

    @cached_property
    def _ids(self) -> dict[str, int]:
        names, posts = self._stream.posts.users.to_list(), self._stream.posts
        return {names[user]: user for user in np.unique(posts.user).tolist()}
