"""Replaying a real stream of posts on SimPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from actr_tags.data.reading import linked, read
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.memory.seeds import settle_seed
from actr_tags.policies import naming
from actr_tags.policies.naming import Models
from actr_tags.policies.running import Progress
from actr_tags.simulation.stream import Stream, Ties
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
        given = naming.listed(models)
        named = [(name, naming.model(model)) for name, model in given]
        self.seed = settle_seed(seed)
        self.posts = linked(read(posts), network)
        self._definitions = metrics
        self._notes = naming.leak_notes(given, lambda: self.posts.digest)
        self._protocol = "replay" if ties == "hidden" else "replay, ties in file order"
        self._until: float | None = None
        super().__init__(Stream(self.posts, named, ties, self.seed, progress))

    @property
    def results(self) -> Results:
        """The results for every post so far."""
        return Results(
            protocol=self._protocol
            + ("" if self._until is None else f" until {show_time(self._until)}"),
            data=self.posts,
            train=self._stream.so_far(),
            tested=self._stream.so_far(),
            requests=self._stream.requests(slice(self._stream.posted)),
            runs=self._stream.runs(),
            definitions=self._definitions,
            seed=self.seed,
            notes=self._notes,
        )

    def run(self, until: When | None = None) -> Results:
        """Run to the last post, or through the posts before `until`. It can then be run on."""
        self._advance(until)
        self._until = None if until is None else to_seconds(until)
        return self.results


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
