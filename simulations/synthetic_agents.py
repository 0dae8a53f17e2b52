"""Agents with a known memory, in plain NumPy, to see whether fitting finds it.

They share no code with the package, apart from reading their posts.
"""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

import actr_tags as at

Schedule = list[list[tuple[float, int]]]
"""For each agent, the time and the number of tags of each post, in time order."""
Law = Callable[[int, at.Floats], at.Floats]
"""From an agent and the lags of its uses to their strengths."""

COINING = 0.1


def regular(agents: int = 100, posts: int = 100) -> Schedule:
    """One tag a second."""
    return [[(float(time), 1) for time in range(posts)] for _ in range(agents)]


def bursty(seed: int, agents: int = 100, posts: int = 100) -> Schedule:
    """One tag a post, after log-normal waits of minutes to weeks."""
    waits = np.random.default_rng(seed).lognormal(8, 2.5, (agents, posts))
    return [[(time, 1) for time in times] for times in np.ceil(waits).cumsum(axis=1).tolist()]


def schedule_of(posts: at.Posts, choices: int) -> Schedule:
    """The real times and sizes of the first users' posts, up to about so many tags."""
    users = int(np.bincount(posts.user, posts.sizes).cumsum().searchsorted(choices)) + 1
    schedule: Schedule = [[] for _ in range(users)]
    for row in posts.time_order().tolist():
        if posts.user[row] < users:
            schedule[posts.user[row]].append(
                (posts.time[row], posts.offsets[row + 1] - posts.offsets[row])
            )
    return schedule


def power(decay: float | at.Floats, offset: float = 0) -> Law:
    """With one decay for all, or one for each agent."""
    return lambda agent, lags: (lags + offset) ** -np.take(decay, agent, mode="clip")


def exponential(rate: float | at.Floats) -> Law:
    return lambda agent, lags: np.exp(-np.take(rate, agent, mode="clip") * (lags - lags.min()))


def live(
    schedule: Schedule, law: Law, seed: int, topics: int = 1, shuffle: bool = False
) -> at.Posts:
    """Each tag is newly coined, or else one of the agent's own, in proportion to its strength.

    With several `topics`, it stays on one for about ten posts, and other topics' tags barely come
    to mind. With `shuffle`, a post's tags are not listed in the order in which they were drawn.
    """
    rng = np.random.default_rng(seed)

    def posts_of(agent: int) -> Iterator[tuple[int, int, float, list[str]]]:
        times, used, topic_of, topic = list[float](), list[int](), list[int](), 0
        for number, (time, size) in enumerate(schedule[agent]):
            topic = int(rng.integers(topics)) if rng.random() < 0.1 else topic
            seen = int(np.searchsorted(times, time))
            strength = np.zeros(len(topic_of))
            if seen:
                np.add.at(strength, used[:seen], law(agent, time - np.array(times[:seen])))
                strength *= np.where(np.array(topic_of) == topic, 1, 0.02)
            tags = []
            for _ in range(size):
                if rng.random() < COINING or not strength.any():
                    tags.append(len(topic_of))
                    topic_of.append(topic)
                else:
                    below = strength.cumsum()
                    tags.append(int(below.searchsorted(rng.random() * below[-1], "right")))
                    strength[tags[-1]] = 0
            times += [time] * size
            used += tags
            listed = rng.permutation(tags) if shuffle else tags
            yield agent, number, time, [f"{agent}-{tag}" for tag in listed]

    rows = [row for agent in range(len(schedule)) for row in posts_of(agent)]
    return at.read(pl.DataFrame(rows, ["user", "resource", "time", "tags"], orient="row"))
