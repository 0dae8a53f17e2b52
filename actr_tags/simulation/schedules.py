"""Who posts what, when, and with how many tags. Agents choose only the tags."""

from __future__ import annotations

from typing import Literal

import attrs
import numpy as np
import polars as pl

from actr_tags.analysis.summary import is_first
from actr_tags.arrays import Floats, Ints, offsets_of, pack, rows_of
from actr_tags.data.posts import Posts
from actr_tags.data.times import When, to_seconds
from actr_tags.data.words import without_hashtags
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import Mechanism, choice, parameter

MAX_POSTS = 100_000_000
_REDRAWS = 12


@attrs.frozen(repr=False, kw_only=True)
class Schedule(Mechanism):
    """A made-up schedule. No agent tags a resource twice.

    Args:
        agents: The number of agents. With a network, they are its nodes instead.
        posts: The total number of posts.
        resources: The number of resources to pick from. With None, every post has a new one.
        popularity: The resource of rank r is picked in proportion to r ** -popularity.
        tags_per_post: The mean number of tags. A post has one tag and a Poisson number of others.
        arrivals: `"poisson"`, or `"bursty"` for log-normal waits between an agent's posts.
        burstiness: The waits' (sd - mean) / (sd + mean), after Goh and Barabási (2008).
            Few posts cannot be very bursty: 10 per agent reach 0.45, and 100 reach 0.75.
        inequality: The standard deviation of the logarithm of an agent's number of posts.
        days, start: How long the run lasts, and when it begins.
    """

    agents: int = parameter(100, low=1, high=MAX_POSTS, whole=True)
    posts: int = parameter(10_000, low=1, high=MAX_POSTS, whole=True)
    resources: int | None = attrs.field(default=1000)
    popularity: float = parameter(0.5, low=0, high=5)
    tags_per_post: float = parameter(2.0, low=1, high=1000)
    arrivals: Literal["poisson", "bursty"] = choice("poisson", "bursty")
    burstiness: float = parameter(0.5, low=0, high=0.99)
    inequality: float = parameter(0.0, low=0, high=10)
    days: float = parameter(365.0, above=0, high=365_000)
    start: When = attrs.field(default="2020-01-01")

    def __attrs_post_init__(self) -> None:
        to_seconds(self.start)
        if self.resources is not None and not (
            isinstance(self.resources, int | np.integer) and 1 <= self.resources <= MAX_POSTS
        ):
            raise ModelError(
                f"Schedule's resources must be a whole number from 1 to {MAX_POSTS:,}, or None, "
                f"but got {self.resources!r}."
            )

    def draw(self, rng: np.random.Generator, names: pl.Series | None = None) -> Posts:
        """Draw posts with blank tags, by agents with these names or else numbered ones."""
        users = _numbered("agent", self.agents) if names is None else names
        counts = self._apportion(rng.lognormal(0, self.inequality, len(users)))
        user = rows_of(counts)
        sizes = 1 + rng.poisson(self.tags_per_post - 1, self.posts)
        posts = Posts(
            user=user,
            resource=self._pick(rng, user, counts),
            time=self._arrive(rng, counts),
            offsets=offsets_of(sizes),
            tag=np.zeros(sizes.sum(), np.int32),
            users=users,
            resources=_numbered("resource", self.resources or self.posts),
            tags=pl.Series([tag_name(0)]),
            name="simulation",
        )
        return posts.take(posts.time_order())

    def _apportion(self, activity: Floats) -> Ints:
        """Share out the posts in proportion to activity, at most one per agent and resource."""
        most = self.resources or self.posts
        if most * len(activity) < self.posts:
            raise ModelError(
                f"{len(activity):,} agents cannot make {self.posts:,} posts on {most:,} resources, "
                "since none tags a resource twice. Add agents or resources."
            )
        counts = np.zeros(len(activity), np.int64)
        while left := self.posts - counts.sum():
            shares = (activity * (counts < most)).cumsum()
            more = np.diff(np.round(shares / shares[-1] * left), prepend=0)
            counts = np.minimum(counts + more.astype(np.int64), most)
        return counts

    def _arrive(self, rng: np.random.Generator, counts: Ints) -> Floats:
        """Draw each agent's waits, scaled to fill the run. Times are whole milliseconds."""
        size, ends = self.posts + len(counts), offsets_of(counts + 1)

        def scaled(waits: Floats) -> Floats:
            return waits / np.add.reduceat(waits, ends[:-1]).repeat(counts + 1)

        if self.arrivals == "poisson":
            waits = scaled(rng.exponential(size=size))
        else:  # by bisection, since scaling takes off the tail that a formula would count on
            normal, low, high = rng.normal(size=size), 0.0, 6.0
            for _ in range(10):
                waits = scaled(np.exp(normal * (middle := (low + high) / 2)))
                variation = (waits * (counts + 1).repeat(counts + 1)).std()
                too_even = (variation - 1) / (variation + 1) < self.burstiness
                low, high = (middle, high) if too_even else (low, middle)
        share = np.delete(waits.cumsum(), ends[1:] - 1) - rows_of(counts)
        return np.round((to_seconds(self.start) + share * self.days * 86_400) * 1000) / 1000

    def _pick(self, rng: np.random.Generator, user: Ints, counts: Ints) -> Ints:
        if self.resources is None:
            return np.arange(self.posts, dtype=np.int32)
        appeal = np.arange(1.0, self.resources + 1) ** -self.popularity
        appeal /= appeal.sum()
        picked, again = np.zeros(self.posts, np.int32), np.arange(self.posts)
        for _ in range(_REDRAWS):
            picked[again] = rng.choice(self.resources, len(again), p=appeal)
            again = np.flatnonzero(~is_first(pack(user, picked)))
        starts = offsets_of(counts)
        for agent in np.unique(user[again]).tolist():  # it has seen most that is popular
            own = again[slice(*again.searchsorted(starts[agent : agent + 2]))]
            rest = appeal.copy()
            rest[picked[starts[agent] : starts[agent + 1]]] = 0
            picked[own] = rng.choice(self.resources, len(own), replace=False, p=rest / rest.sum())
        return picked


def tag_name(id: int) -> str:
    return f"synthetic-{id + 1}"


def blank(posts: Posts, rng: np.random.Generator) -> Posts:
    """Turn real posts into a schedule: blank their tags, and shuffle those of equal time.

    Texts stay as cues, without the hashtags, which are real tags.
    """
    posts = shuffled(posts, rng)
    return attrs.evolve(
        posts,
        tag=np.zeros(len(posts.tag), np.int32),
        tags=pl.Series([tag_name(0)]),
        name=f"simulation like {posts.name}",
        text=None if posts.text is None else without_hashtags(posts.text),
        source_row=None,
        dropped={},
        notes=(),
    )


def shuffled(posts: Posts, rng: np.random.Generator) -> Posts:
    """Sort posts by time, and shuffle those of equal time, whose true order is unknown."""
    return posts.take(np.lexsort((rng.random(len(posts)), posts.time)))


def _numbered(kind: str, count: int) -> pl.Series:
    return f"{kind}-" + pl.int_range(1, count + 1, eager=True).cast(pl.String)
