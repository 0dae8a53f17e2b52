"""Replaying a real stream of posts on SimPy."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

import attrs
import numpy as np
import polars as pl
import simpy

from actr_tags.data.reading import read
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.memory.seeds import settle_seed
from actr_tags.policies import naming
from actr_tags.policies.naming import Models
from actr_tags.policies.running import Progress, find_run
from actr_tags.simulation.agents import Agent, Agents
from actr_tags.simulation.stream import Stream, Ties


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
        """Why a model, by default the first, predicted what it did: a row per candidate."""
        requests = self._stream.requests(slice(self._row, self._row + 1))
        return (
            find_run(self._stream.runs(), model).model_at(self._row).explain(requests, noisy=True)
        )


Observer = TypeVar("Observer", bound=Callable[[Posted], object])


class Replay:
    """The users of a data set as agents, who live through their posts in time order.

    Every post is predicted from the posts with a strictly earlier time, and then learnt. The clock
    of `env` is in seconds since 1970. A script's events come before any posts of the same time.

    Args:
        posts: `Posts`, or anything that `read` takes.
        models: A model or its name, a list of them, or a mapping from labels to them.
        ties: With `"file"`, a post also sees those of its own time that precede it in the file.
            That is right only if the file's order is known to be the real one.
        metrics: `"standard"` or `"thesis"` definitions.
        seed: Fixes the noise, if a model has any.
        progress: Called with a model's name, the posts that it has predicted, and their total.
    """

    def __init__(
        self,
        posts: Any,
        models: Models = None,
        *,
        ties: Ties = "hidden",
        metrics: Definitions = "standard",
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_definitions(metrics)
        given = naming.listed(models)
        named = [(name, naming.model(model)) for name, model in given]
        self.seed = settle_seed(seed)
        self.posts = read(posts)
        self._definitions = metrics
        self._notes = naming.leak_notes(given, lambda: self.posts.digest)
        self._protocol = "replay" if ties == "hidden" else "replay, ties in file order"
        self._stream = Stream(self.posts, named, ties, self.seed, progress)
        self._until: float | None = None
        self._observers: list[Callable[[Posted], object]] = []
        self.env = simpy.Environment(initial_time=float(self.posts.time.min()))
        self.agents = Agents(self._stream, self.env, lambda: self.now)
        self._feeder = self.env.process(self._feed())

    def __repr__(self) -> str:
        done = f"{self._stream.posted:,} of {len(self.posts):,} posts"
        return f"<Replay of {self.posts.name!r} at {show_time(self.now)}: {done}>"

    @property
    def now(self) -> float:
        """The clock, without the rounding that would put it on the wrong side of a post."""
        time, posted = self._stream.posts.time, self._stream.posted
        now = max(self.env.now, time[posted - 1]) if posted else self.env.now
        return float(min(now, time[posted]) if posted < len(time) else now)

    @property
    def results(self) -> Results:
        """The results for every post so far."""
        return Results(
            protocol=self._protocol
            + ("" if self._until is None else f" until {show_time(self._until)}"),
            data=self.posts,
            tested=self._stream.so_far(),
            requests=self._stream.requests(slice(self._stream.posted)),
            runs=self._stream.runs(),
            definitions=self._definitions,
            seed=self.seed,
            notes=self._notes,
        )

    def observe(self, observer: Observer) -> Observer:
        """Call a function with a `Posted` after every post. Also works as a decorator."""
        if inspect.isgeneratorfunction(observer):
            raise Error("An observer cannot yield. Start such a function with env.process().")
        self._observers.append(observer)
        return observer

    def at(self, when: When) -> simpy.Timeout:
        """An event for a process to wait for: a date, or now if that has passed."""
        return self.env.timeout(max(0.0, to_seconds(when) - self.env.now))

    def run(self, until: When | None = None) -> Results:
        """Run to the last post, or through the posts before `until`. It can then be run on."""
        env, stream = self.env, self._stream
        stop = math.inf if until is None else to_seconds(until)
        if stream.posted and stop < self.now:
            raise Error(f"The replay is already at {show_time(self.now)}, so {until!r} is past.")
        self._until = None if until is None else stop
        try:
            while env.peek() < stop and (until is not None or self._feeder.is_alive):
                env.step()
            if until is None:
                env.run(self._feeder)  # raises what ended it, if that was an error
            elif stop > env.now:
                env.run(stop)
        except BaseException:
            self._feeder = env.process(self._feed())  # so that the replay can be run on
            raise
        return self.results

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
        """Let the next post happen, and tell those who wait for it."""
        stream, row = self._stream, self._stream.posted
        stream.posted += 1
        awaited = self.agents.awaited.pop(int(stream.posts.user[row]), None)
        if awaited is not None or self._observers:
            post = stream.posts[row]
            posted = Posted(self.agents[post.user], *post, stream, row)
            for observer in self._observers:
                observer(posted)
            if awaited is not None:
                awaited.succeed(posted)


def replay(
    posts: Any,
    models: Models = None,
    *,
    until: When | None = None,
    observers: Iterable[Callable[[Posted], object]] = (),
    **options: Any,
) -> Results:
    """Predict every post from those before it. The arguments are those of `Replay`."""
    world = Replay(posts, models, **options)
    for observer in observers:
        world.observe(observer)
    if until is not None and to_seconds(until) <= world.now:
        raise Error(
            f"{world.posts.name} has no post before {until!r}: it starts {show_time(world.now)}."
        )
    return world.run(until)
