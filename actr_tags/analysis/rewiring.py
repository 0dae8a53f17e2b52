"""A network in which everyone keeps their numbers of followers and followees, and nothing else."""

from __future__ import annotations

import attrs
import numpy as np
import polars as pl
from numpy.random import Generator

from actr_tags.arrays import Ints, rows_of
from actr_tags.data.network import Network
from actr_tags.memory.population.compiling import kernel


def rewired(network: Network, seed: int = 0) -> Network:
    """Swap the followees of pairs of links (Maslov and Sneppen 2002). Followers keep their weights.

    A swap that would double a link, or make a self-link, is skipped. In a dense network most are
    skipped, so a small network gets 100 tries per link, and the largest get 4.
    """
    users = network.users.sort()
    offsets, followee, weight = network.among(users)
    follower, links = rows_of(np.diff(offsets)), len(followee)
    tries = max(4 * links, min(100 * links, 1_000_000))
    _trade(follower, followee, len(users), tries, np.random.default_rng(seed))
    ends = {"follower": users.gather(follower), "followee": users.gather(followee)}
    table = pl.DataFrame({**ends, "weight": weight})
    return attrs.evolve(network, links=table, name=f"{network.name}, rewired")


@kernel
def _trade(follower: Ints, followee: Ints, users: int, tries: int, random: Generator) -> None:
    start = follower.astype(np.int64) * users
    linked = {start[link] + followee[link]: True for link in range(len(start))}
    for _ in range(tries):
        one, two = int(random.random() * len(start)), int(random.random() * len(start))
        first, second = followee[one], followee[two]
        if follower[one] == second or follower[two] == first:
            continue
        if start[one] + second in linked or start[two] + first in linked:
            continue
        del linked[start[one] + first], linked[start[two] + second]
        linked[start[one] + second] = linked[start[two] + first] = True
        followee[one], followee[two] = second, first
