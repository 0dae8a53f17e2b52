"""The SimPy side of a run: the clock, the agents, and the process that lets posts happen."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

import attrs
import numpy as np
import polars as pl
import simpy

from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.stream import Stream
from actr_tags.memory.json_codec import Codec
from actr_tags.models.runs import find_run
from actr_tags.read_only import ReadOnly
from actr_tags.saving import checks
from actr_tags.saving.checks import State
from actr_tags.saving.saveable import Saveable
from actr_tags.simulation.agents import Agent, Agents


@attrs.frozen(eq=False)
class Posted:
    """A post that has just happened. The agent's memory already holds it."""

    agent: Agent = attrs.field(repr=False)
    user: str
    resource: str
    time: float
    tags: tuple[str, ...]
    _stream: Stream = attrs.field(repr=False)
    _row: int = attrs.field(repr=False)

    @property
    def predicted(self) -> dict[str, list[str]]:
        """What each model predicted for this post. Reading it at every post slows a replay."""
        names = self._stream.tags
        return {
            run.name: [names[id] for id in run.predicted[self._row].tolist() if id >= 0]
            for run in self._stream.runs()
        }

    def explain(self, model: str | None = None) -> pl.DataFrame:
        """Explain the prediction of a model, by default the first, with a row per candidate."""
        requests = self._stream.requests(slice(self._row, self._row + 1))
        return (
            find_run(self._stream.runs(), model).model_at(self._row).explain(requests, noisy=True)
        )


Observer = TypeVar("Observer", bound=Callable[[Posted], object])


class World(ReadOnly, Saveable):
    """Agents who live through a stream of posts.

    The clock of `env` is in seconds since 1970. A script's events come before any posts of the
    same time.

    `save` writes the run with its posts, but not observers or a script's own processes. Start those
    again after loading.
    """

    _INSTEAD = "A run keeps the settings that it was made with. Make another with the new value."
    seed: int
    env: simpy.Environment
    agents: Agents

    def __init__(self, stream: Stream, now: float | None = None) -> None:
        self._stream = stream
        self._observers: list[Callable[[Posted], object]] = []
        self.env = simpy.Environment(stream.posts.time.item(0) if now is None else now)
        self.agents = Agents(stream, self.env, lambda: self.now)
        self._feeder = self.env.process(self._feed())

    def __repr__(self) -> str:
        posts = self._stream.posts
        done = f"{self._stream.posted:,} of {len(posts):,} posts"
        return f"<{type(self).__name__} of {posts.name!r} at {show_time(self.now)}: {done}>"

    @property
    def now(self) -> float:
        """The clock, without the rounding that would put it on the wrong side of a post."""
        time, posted = self._stream.posts.time, self._stream.posted
        now = max(self.env.now, time[posted - 1]) if posted else self.env.now
        return float(min(now, time[posted]) if posted < len(time) else now)

    def observe(self, observer: Observer) -> Observer:
        """Call a function with a `Posted` after every post. Also works as a decorator."""
        if inspect.isgeneratorfunction(observer):
            raise Error("An observer cannot yield. Start such a function with env.process().")
        self._observers.append(observer)
        return observer

    def at(self, when: When) -> simpy.Timeout:
        """Return an event that happens at this date, or at once if the date has passed."""
        return self.env.timeout(max(0.0, to_seconds(when) - self.env.now))

    def _inputs(self) -> Iterable[str]:
        return self._stream.posts.files

    def _progress_state(self, codec: Codec) -> State:
        return {"now": float(self.env.now), "stream": self._stream.state(codec)}

    def _take_up(self, stream: Stream, state: State, codec: Codec) -> None:
        stream.restore(state["stream"], codec)
        checks.require(math.isfinite(state["now"]), "times")
        for name in "env", "agents":  # a run that resumes from a checkpoint has them already
            vars(self).pop(name, None)
        World.__init__(self, stream, state["now"])

    def _advance(self, until: When | None) -> None:
        env, stream = self.env, self._stream
        stop = math.inf if until is None else to_seconds(until)
        if stream.posted and stop < self.now:
            raise Error(f"The run is already at {show_time(self.now)}, so {until!r} is past.")
        try:
            while env.peek() < stop and (until is not None or self._feeder.is_alive):
                env.step()
            if until is None:
                env.run(self._feeder)  # raises what ended it, if that was an error
            elif stop > env.now:
                env.run(stop)
        except BaseException:
            self._feeder = env.process(self._feed())  # so that it can be run on
            raise

    def _feed(self) -> Generator[simpy.Event, None, None]:
        env, stream, awaited = self.env, self._stream, self.agents.awaited
        times, feeder = stream.posts.time, env.active_process
        ends = np.append(np.flatnonzero(np.diff(times)) + 1, len(times))
        ends = ends[ends > stream.posted]
        for time, end in zip(times[ends - 1].tolist(), ends.tolist(), strict=True):
            yield env.timeout(max(0.0, time - env.now))
            while feeder is self._feeder:
                if env.peek() <= env.now:  # scripts go first, and may react to each post
                    yield env.timeout(0)
                elif stream.posted < end and (self._observers or awaited):
                    self._announce()
                else:
                    stream.posted = end
                    break
            else:
                return

    def _announce(self) -> None:
        stream, row = self._stream, self._stream.posted
        stream.posted += 1
        awaited = self.agents.awaited.pop(int(stream.posts.user[row]), None)
        if awaited is not None or self._observers:
            post = stream.post(row)
            posted = Posted(self.agents[post.user], *post, stream, row)
            for observer in self._observers:
                observer(posted)
            if awaited is not None:
                awaited.succeed(posted)
