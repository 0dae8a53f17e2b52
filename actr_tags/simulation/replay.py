"""Replaying a real stream of posts on SimPy."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

from actr_tags.data import states
from actr_tags.data.posts import Posts
from actr_tags.data.reading import read
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.evaluation.stream import Stream, Ties
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.parameters import Mechanism
from actr_tags.models import registry
from actr_tags.models.idle_terms import idle_in_runs
from actr_tags.models.registry import Models
from actr_tags.models.runs import Progress
from actr_tags.saving import checks
from actr_tags.saving.checkpoints import Checkpoint, refuse_observers
from actr_tags.saving.checks import State
from actr_tags.seeds import settle_seed
from actr_tags.simulation.world import Posted, World


class Replay(World):
    """The users of a data set as agents, who live through their posts in time order.

    Every post is predicted from the posts with a strictly earlier time, and then learnt.

    Args:
        posts: `Posts`, or anything that `read` takes.
        models: A model or its name, a list of them, or a mapping from labels to them.
        network: Who follows whom, for the social models.
        ties: With `"file"`, a post also sees those of its own time that precede it in the file.
            That is right only if the file's order is known to be the real one.
        metrics: `"standard"` or `"thesis"` definitions.
        seed: Fixes the noise, if a model has any.
        progress: Called with a model's name, the posts that it has predicted, and their total.
    """

    _KIND = "Replay"
    _seed_was_given = True
    posts: Posts

    def __init__(
        self,
        posts: Any,
        models: Models = None,
        *,
        network: Any = None,
        ties: Ties = "hidden",
        metrics: Definitions = "standard",
        seed: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_definitions(metrics)
        self.seed, self._seed_was_given = settle_seed(seed), seed is not None
        self.posts = read(posts, network=network)
        self._definitions = metrics
        named, self._notes = registry.for_predicting(self.posts, models)
        self._until: float | None = None
        super().__init__(Stream(self.posts, named, ties, self.seed, progress))

    @property
    def results(self) -> Results:
        """The results for every post so far."""
        so_far, runs = self._stream.so_far(), self._stream.runs()
        requests = self._stream.requests(slice(self._stream.posted))
        return Results(
            protocol=("replay" if self._stream.ties == "hidden" else "replay, ties in file order")
            + ("" if self._until is None else f" until {show_time(self._until)}"),
            data=self.posts,
            train=so_far,
            tested=so_far,
            requests=requests,
            runs=runs,
            definitions=self._definitions,
            seed=self.seed,
            seed_was_given=self._seed_was_given,
            notes=[*self._notes, *idle_in_runs(runs, requests)],
        )

    def run(self, until: When | None = None) -> Results:
        """Run to the last post, or through the posts before `until`. A later call continues."""
        self._advance(until)
        self._until = None if until is None else to_seconds(until)
        return self.results

    def _state(self) -> State:
        codec = Codec()
        return {
            "posts": states.state_of(self.posts),
            "models": [[name, codec.encode(model)] for name, model in self._stream.models],
            "ties": self._stream.ties,
            "metrics": self._definitions,
            "seed": self.seed,
            "notes": self._notes,
            "until": self._until,
            **self._progress_state(codec),
        }

    @classmethod
    def _restored(cls, state: State, codec: Codec) -> Replay:
        self, posts = cls.__new__(cls), states.posts_from(state["posts"])
        checks.distinct_in_rows(posts.offsets, posts.tag)
        named = [
            (str(name), registry.model(codec.decode_as(Mechanism, model)))  # type: ignore[arg-type]
            for name, model in state["models"]
        ]
        check_definitions(state["metrics"])
        self.posts, self.seed = posts, checks.whole(state["seed"])
        self._definitions, self._notes = state["metrics"], checks.texts(state["notes"])
        self._until = None if state["until"] is None else float(state["until"])
        self._take_up(Stream(posts, named, state["ties"], self.seed, None), state, codec)
        return self


def replay(
    posts: Any,
    models: Models = None,
    *,
    network: Any = None,
    ties: Ties = "hidden",
    until: When | None = None,
    metrics: Definitions = "standard",
    seed: int | None = None,
    observers: Iterable[Callable[[Posted], object]] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Results:
    """Predict every post from those before it. The other arguments are those of `Replay`.

    With a `checkpoint`, the run is saved to that file about every minute and when it ends, even by
    an error. Repeating the call resumes the run.
    """
    world = Replay(
        posts, models, network=network, ties=ties, metrics=metrics, seed=seed, progress=progress
    )
    for observer in observers:
        world.observe(observer)
    if until is not None and to_seconds(until) <= world.now:
        raise Error(
            f"{world.posts.name} has no post before {until!r}: it starts {show_time(world.now)}."
        )
    if checkpoint is None:
        return world.run(until)
    refuse_observers(world._observers)
    return _run_saving(world, until, checkpoint, seed, progress)


def _run_saving(
    world: Replay,
    until: When | None,
    path: str | os.PathLike[str],
    seed: int | None,
    progress: Progress | None,
) -> Results:
    posts, models, ties = world.posts, world._stream.models, world._stream.ties
    checkpoint = Checkpoint(
        path,
        posts.files,
        "Replay",
        [model for _, model in models],
        data=states.content_digest(posts),
        options=[ties, world._definitions, None if until is None else to_seconds(until)],
    )
    report = checkpoint.watching(progress)
    with checkpoint.resuming(seed) as state:
        if state is None:
            world._stream.progress = report
        else:
            vars(world)["seed"] = checks.whole(state["seed"])
            world._take_up(Stream(posts, models, ties, world.seed, report), state, checkpoint.codec)
    with checkpoint.keeping(world._state, at_once=False):
        return world.run(until)
