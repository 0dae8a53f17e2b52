"""`simulate`: agents tag by themselves, on SimPy."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags import __version__
from actr_tags.data import states
from actr_tags.data.edges import read_network
from actr_tags.data.posts import Posts, renumbered
from actr_tags.data.reading import read
from actr_tags.data.times import When
from actr_tags.errors import Error, ModelError
from actr_tags.evaluation.stream import Stream
from actr_tags.fitting.individuals import UserFits
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.parameters import Mechanism
from actr_tags.memory.requests import TEXT
from actr_tags.memory.retrieval import Fitted
from actr_tags.models import registry
from actr_tags.models.runs import Progress
from actr_tags.phrases import SYNTHETIC
from actr_tags.saving import checks
from actr_tags.saving.checkpoints import Checkpoint, refuse_observers
from actr_tags.saving.checks import State
from actr_tags.saving.digests import digest
from actr_tags.seeds import in_order, settle_seed
from actr_tags.simulation import population
from actr_tags.simulation.classic import by_name
from actr_tags.simulation.fit_taggers import FittedTaggers
from actr_tags.simulation.generated_stream import GeneratedStream
from actr_tags.simulation.schedules import Schedule, blank, tag_name
from actr_tags.simulation.taggers import Process, Suggestions
from actr_tags.simulation.world import Posted, World

_NAMED = 5


class Simulation(World):
    """Agents who choose their own tags, and remember what they do and see.

    Args:
        taggers: A model or its name, a `Tagger`, `FittedTaggers` or a `Process`. For a mixed
            population, `UserFits`, a list of models or `Tagger`s, or a mapping or function from
            an agent's name to one.
            With `like`, a model gets habits fitted to the data, and by default is fitted too.
        schedule: Who posts what and when, if that is made up.
        like: Posts whose users, resources, times and sizes are kept. Their tags are not.
            Their texts, without hashtags, cue a model that reads words.
        network: Who follows whom, for models that read the memory `of="followees"`.
        suggestions: A recommender whose tags agents are shown.
        seed, replication: Together they fix the run.
        progress: Called with a label, the posts that are done, and their total.
    """

    _KIND = "Simulation"
    replication: int
    taggers: Any

    def __init__(
        self,
        taggers: Any = None,
        schedule: Schedule | None = None,
        *,
        like: Any = None,
        network: Any = None,
        suggestions: Suggestions | None = None,
        seed: int | None = None,
        replication: int = 0,
        progress: Progress | None = None,
    ) -> None:
        self.seed, self.replication = settle_seed(seed), settle_seed(replication)
        if not isinstance(schedule, Schedule | None):
            raise Error("schedule must be an at.Schedule. For that of real posts, use like=.")
        if schedule is not None and like is not None:
            raise Error("Give either a schedule or like=, not both.")
        if not isinstance(suggestions, Suggestions | None):
            raise Error("suggestions must be like at.Suggestions('mp_r', adoption=0.3).")
        links = None if network is None else read_network(network)
        like = None if like is None else read(like, network=links)
        self.taggers = population.settle(taggers, like, progress)
        timing, lots, tagging = np.random.default_rng([self.seed, self.replication]).spawn(3)
        if like is not None:
            posts = blank(like, timing)
        else:
            posts = (schedule or Schedule()).draw(timing, links.users if links else None)
            posts = attrs.evolve(posts, network=links)
        if not isinstance(self.taggers, Process):
            agent_kinds = population.assign_kinds(self.taggers, posts.users, like, lots)
            key = int(tagging.integers(2**63))
            if not any(TEXT in kind.model.activation.memories for kind in agent_kinds.kinds):
                posts = posts if suggestions else attrs.evolve(posts, text=None)
            super().__init__(GeneratedStream(posts, agent_kinds, suggestions, key, progress))
        elif suggestions or posts.network:
            raise ModelError(
                f"{self.taggers} makes tags without memories, so it can see no suggestions or "
                "followees. Use a Tagger."
            )
        else:
            super().__init__(Stream(_processed(self.taggers, posts, tagging), [], "file", 0, None))

    @property
    def posts(self) -> Posts:
        """Every post so far, as an ordinary data set."""
        self._stream.log()
        note = (
            f"{SYNTHETIC}: actr-tags {__version__} generated its tags, with seed "
            f"{self.seed} in replication {self.replication}. {self.description}"
        )
        return attrs.evolve(renumbered(self._stream.so_far()), notes=(note,))

    @property
    def description(self) -> str:
        """Sentences that name the agents' models, with four digits, and any suggestions."""
        if not isinstance(stream := self._stream, GeneratedStream):
            text = f"The model is {self.taggers}."
        else:
            models = list(dict.fromkeys(str(kind.model) for kind in stream.agent_kinds.kinds))
            more = f", or by {len(models) - _NAMED:,} more" * (len(models) > _NAMED)
            text = f"The agents retrieve by {', or by '.join(models[:_NAMED])}{more}."
            text += f" They are shown {stream.suggestions}." * (stream.suggestions is not None)
        return re.sub(r"\d+\.\d{6,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", text)

    def run(self, until: When | None = None) -> Posts:
        """Run to the last post, or through the posts before `until`. A later call continues."""
        self._advance(until)
        return self.posts

    def _state(self) -> State:
        codec, stream, taggers = Codec(), self._stream, self.taggers
        state: State = {"seed": self.seed, "replication": self.replication}
        if isinstance(taggers, FittedTaggers):
            state["fitted"] = taggers._state()
        elif isinstance(taggers, Mechanism | list):
            state["taggers"] = codec.encode(taggers)
        posts = stream.posts
        if isinstance(stream, GeneratedStream):
            state["setting"] = stream.setting(codec)
            posts = attrs.evolve(posts, tag=np.zeros_like(posts.tag))
        return state | {"posts": states.state_of(posts), **self._progress_state(codec)}

    @classmethod
    def _restored(cls, state: State, codec: Codec) -> Simulation:
        self, posts = cls.__new__(cls), states.posts_from(state["posts"])
        self.seed, self.replication = map(checks.whole, (state["seed"], state["replication"]))
        if "setting" in state:
            stream: Stream = GeneratedStream.of_setting(posts, state["setting"], codec)
        else:
            checks.distinct_in_rows(posts.offsets, posts.tag)
            stream = Stream(posts, [], "file", 0, None)
        if "fitted" in state:
            self.taggers = FittedTaggers._restored(state["fitted"], codec)
        elif "taggers" in state or not isinstance(stream, GeneratedStream):
            self.taggers = codec.decode(state["taggers"])
        else:  # a mapping or a function said who is who
            kinds = [stream.agent_kinds.kinds[kind] for kind in stream.agent_kinds.kind]
            self.taggers = dict(zip(posts.users, kinds, strict=True))
        self._take_up(stream, state, codec)
        return self


def simulate(
    taggers: Any = None,
    schedule: Schedule | None = None,
    *,
    like: Any = None,
    network: Any = None,
    suggestions: Suggestions | None = None,
    seed: int | None = None,
    replication: int = 0,
    observers: Iterable[Callable[[Posted], object]] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Posts:
    """Let agents tag. The other arguments are those of `Simulation`.

    With a `checkpoint`, the run is saved to that file after any fit, about every minute and when it
    ends, even by an error. Repeating the call resumes the run.
    """
    options = {"like": like, "network": network, "suggestions": suggestions, "seed": seed}
    options |= {"replication": replication, "progress": progress}
    if checkpoint is not None:
        refuse_observers(observers)
        [(_, posts)] = replicate(1, checkpoint, taggers=taggers, schedule=schedule, **options)
        return posts
    world = Simulation(taggers, schedule, **options)
    for observer in observers:
        world.observe(observer)
    return world.run()


def replicate(
    count: int, path: str | os.PathLike[str] | None, replication: int = 0, **run: Any
) -> Iterator[tuple[Simulation, Posts]]:
    """Yield the latest run and each replication's posts. All share a fit, seed and checkpoint."""
    checkpoint, world, made = None, None, list[Posts]()
    if path is not None:
        checkpoint = _checkpoint(path, run, [replication, count])
        run["progress"] = checkpoint.watching(run.get("progress"))
        with checkpoint.resuming(run.get("seed")) as state:
            if state is not None:
                world = Simulation._restored(state, checkpoint.codec)
                world._stream.progress = run["progress"]
                made = [states.posts_from(posts) for posts in state["earlier"]]
                checks.require(world.replication == replication + len(made), "replications")
    for number in range(count):
        if world is None or world.replication < replication + number:
            if world is not None:
                run |= {"taggers": world.taggers, "seed": world.seed}
            world = Simulation(**run, replication=replication + number)
        if checkpoint is None:
            yield world, world.run()
            continue
        if number == len(made):
            with checkpoint.keeping(partial(_with_earlier, world, made), at_once=not number):
                posts = world.run()
            made.append(posts)
        yield world, made[number]


def _with_earlier(world: Simulation, made: list[Posts]) -> State:
    return world._state() | {"earlier": [states.state_of(posts) for posts in made]}


def _checkpoint(path: str | os.PathLike[str], run: dict[str, Any], numbers: Any) -> Checkpoint:
    """Make the run's checkpoint. The data is read into `run`, so that it is read only once."""

    def described(given: Any) -> Any:
        if isinstance(given := by_name(in_order(given)), FittedTaggers):
            return given.tagger, digest({k: x for k, x in given._state().items() if k != "origin"})
        if isinstance(given, UserFits):
            return given.pooled.model, given.centre, tuple(given.table.rows())
        if isinstance(given, Mapping):
            return {str(name): described(tagger) for name, tagger in given.items()}
        if isinstance(given, list | tuple):
            return tuple(map(described, given))
        return registry.model(given) if isinstance(given, str | os.PathLike | Fitted) else given

    data = []
    for key, reader in ("like", read), ("network", read_network):
        run[key] = None if run.get(key) is None else reader(run[key])
        data.append(run[key])
    return Checkpoint(
        path,
        [file for given in data if given is not None for file in given.files],
        "Simulation",
        (described(run.get("taggers")), run.get("suggestions")),
        data=[states.content_digest(given) for given in data],
        options=Codec().encode((run.get("schedule"), numbers)),
    )


def _processed(process: Process, schedule: Posts, rng: np.random.Generator) -> Posts:
    ids: dict[Hashable, int] = {}
    tags: list[int] = []
    posts = iter(process(schedule, rng))
    for size in schedule.sizes.tolist():
        words = in_order(next(posts, ()))
        if not len(words) == len(set(words)) == size:
            raise ModelError(f"{process} gave {words!r:.60} for a post of {size} distinct tags.")
        tags += [ids.setdefault(word, len(ids)) for word in words]
    names = pl.Series(map(tag_name, range(len(ids))), dtype=pl.String)
    return attrs.evolve(schedule, tag=np.array(tags, np.int32), tags=names, text=None)
