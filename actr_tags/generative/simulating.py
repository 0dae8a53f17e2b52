"""`simulate`: agents tag by themselves, on SimPy."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags import __version__
from actr_tags.data.cleaning import renumbered
from actr_tags.data.network import read_network
from actr_tags.data.posts import Posts
from actr_tags.data.reading import linked, read
from actr_tags.data.times import When
from actr_tags.errors import Error, ModelError
from actr_tags.generative.classic import by_name
from actr_tags.generative.generation import Cast, Generation
from actr_tags.generative.likeness import FittedTaggers, fit_taggers
from actr_tags.generative.schedules import Schedule, blank, tag_name
from actr_tags.generative.taggers import Process, Suggestions, Tagger
from actr_tags.likelihood.habits import SOURCES
from actr_tags.memory.parameters import Mechanism
from actr_tags.memory.seeds import settle_seed
from actr_tags.policies.running import Progress
from actr_tags.simulation.stream import Stream
from actr_tags.simulation.world import Posted, World


class Simulation(World):
    """Agents who choose their own tags, and remember what they do and see.

    Args:
        taggers: A model or its name, a `Tagger`, `FittedTaggers` or a `Process`. For a mixed
            population, a list of `Tagger`s, or a mapping or function from an agent's name to one.
            With `like`, a model gets habits fitted to the data, and by default is fitted too.
        schedule: Who posts what and when, if that is made up.
        like: Posts whose users, resources, times and sizes are kept. None of their tags is.
        network: Who follows whom, for models that read the memory `of="followees"`.
        suggestions: A recommender whose tags agents are shown.
        seed, replication: Together they fix the run.
        progress: Called with a label, the posts that are done, and their total.
    """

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
            raise Error("Give a schedule or posts to be like, not both.")
        if not isinstance(suggestions, Suggestions | None):
            raise Error("suggestions must be like at.Suggestions('mp_r', adoption=0.3).")
        links = None if network is None else read_network(network)
        like = None if like is None else linked(read(like), links)
        self.taggers = settle(taggers, like, progress)
        timing, casting, tagging = np.random.default_rng([self.seed, self.replication]).spawn(3)
        if like is not None:
            posts = blank(like, timing)
        else:
            posts = (schedule or Schedule()).draw(timing, links.users if links else None)
            posts = attrs.evolve(posts, network=links)
        if not isinstance(self.taggers, Process):
            cast, key = _cast(self.taggers, posts.users, casting), int(tagging.integers(2**63))
            super().__init__(Generation(posts, cast, suggestions, key, progress))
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
            f"This data set is synthetic: actr-tags {__version__} generated its tags, with seed "
            f"{self.seed} in replication {self.replication}."
        )
        return attrs.evolve(renumbered(self._stream.so_far()), notes=(note,), text=None)

    def run(self, until: When | None = None) -> Posts:
        """Run to the last post, or through the posts before `until`. It can then be run on."""
        self._advance(until)
        return self.posts


def simulate(
    taggers: Any = None,
    schedule: Schedule | None = None,
    *,
    observers: Iterable[Callable[[Posted], object]] = (),
    **options: Any,
) -> Posts:
    """Let agents tag. The arguments are those of `Simulation`."""
    world = Simulation(taggers, schedule, **options)
    for observer in observers:
        world.observe(observer)
    return world.run()


def settle(taggers: Any, like: Posts | None, progress: Progress | None) -> Any:
    """What was given, with a bare model made into a tagger: by a fit, if there is data."""
    taggers = by_name(taggers)
    if isinstance(taggers, list | tuple):
        if len(taggers) == 1:
            return settle(taggers[0], like, progress)
        return [_as_tagger(kind) for kind in taggers]
    if isinstance(taggers, Tagger | FittedTaggers | Process | Mapping) or _is_function(taggers):
        return taggers
    if like is not None:
        return fit_taggers(like, taggers, progress=progress)
    return Tagger() if taggers is None else Tagger(taggers)


def _is_function(given: Any) -> bool:
    return callable(given) and not isinstance(given, type | Mechanism)


def _as_tagger(given: Any) -> Tagger:
    if isinstance(given := by_name(given), Process | FittedTaggers):
        kind = type(given).__name__
        raise ModelError(f"{kind} makes all the tags of a run, so it cannot be mixed with others.")
    return given if isinstance(given, Tagger) else Tagger(given)


def _cast(taggers: Any, users: pl.Series, rng: np.random.Generator) -> Cast:
    kind, factors = np.zeros(len(users), np.int64), np.ones((len(users), len(SOURCES)))
    if isinstance(taggers, FittedTaggers):
        return Cast([taggers.tagger], kind, taggers.factors_of(users, rng))
    if isinstance(taggers, Tagger):
        return Cast([taggers], kind, factors)
    if isinstance(taggers, list):
        if not taggers:
            raise ModelError("The list of taggers is empty. Name one, such as 'bll'.")
        shares = np.cumsum([tagger.share for tagger in taggers])
        places = (rng.permutation(len(users)) + 0.5) / len(users)
        return Cast(taggers, shares.searchsorted(places * shares[-1]), factors)
    kinds: dict[Tagger, int] = {}
    look_up = taggers if callable(taggers) else {str(k): v for k, v in taggers.items()}.get
    for user, name in enumerate(users):
        if (given := look_up(name)) is None:
            raise ModelError(f"There is no tagger for the agent {name!r}. Give one for each.")
        kind[user] = kinds.setdefault(_as_tagger(given), len(kinds))
    return Cast(list(kinds), kind, factors)


def _processed(process: Process, schedule: Posts, rng: np.random.Generator) -> Posts:
    """The schedule with a process's words as its tags."""
    ids: dict[Hashable, int] = {}
    tags: list[int] = []
    posts = iter(process(schedule, rng))
    for size in schedule.sizes.tolist():
        words = next(posts, ())
        if not len(words) == len(set(words)) == size:
            raise ModelError(f"{process} gave {words!r:.60} for a post of {size} distinct tags.")
        tags += [ids.setdefault(word, len(ids)) for word in words]
    names = pl.Series(map(tag_name, range(len(ids))), dtype=pl.String)
    return attrs.evolve(schedule, tag=np.array(tags, np.int32), tags=names)
