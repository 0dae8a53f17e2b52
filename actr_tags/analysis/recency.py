"""Reuse over the whole stream.

At each of a user's posts, every tag that they used at a strictly earlier time is a *case*, and is
*reused* if the post has it. Cases are counted in spells, without being listed.
"""

from __future__ import annotations

import math

import numpy as np
import polars as pl

from actr_tags.analysis.rates import in_doubling_bins, with_rates
from actr_tags.arrays import Floats, pack, ranges, rows_of, stable_order
from actr_tags.data.posts import Posts

_MOST_DOUBLINGS = 32


class Spells:
    """A spell runs from a user's use of a tag to the next use, or to the user's last post.

    Posts are numbered by user and then by time. A spell's cases are the posts `start` to `stop`.
    """

    def __init__(self, posts: Posts) -> None:
        by_time = posts.time_order()
        order = by_time[stable_order(posts.user[by_time])]
        self._user, time, sizes = posts.user[order], posts.time[order], posts.sizes[order]
        self._times, self._moment = np.unique(time, return_inverse=True)
        self._keys = pack(self._user, self._moment)
        after = self._keys.searchsorted(self._keys, "right")
        ends = np.bincount(self._user).cumsum()[self._user]

        tag = posts.tag[ranges(posts.offsets[order], sizes)]
        by_tag = stable_order(tag)
        tag, post = tag[by_tag], rows_of(sizes)[by_tag]
        heads = np.flatnonzero(np.diff(pack(tag, after[post]), prepend=-1))
        uses, post = np.diff(heads, append=len(tag)), post[heads]
        opens = np.diff(pack(tag[heads], self._user[post]), prepend=-1) != 0
        goes_on, following = ~np.roll(opens, -1), np.roll(post, -1)

        self._post = post
        self.start = after[post]
        self.stop = np.where(goes_on, after[following], ends[post])
        self.reused = np.where(goes_on, np.roll(uses, -1), 0)
        """How many of the posts that end the spell have the tag."""
        self.lag = np.where(goes_on, time[following] - time[post], np.nan)
        """The seconds until the tag is reused, or NaN if it never is."""
        self.frequency = heads + uses - np.maximum.accumulate(np.where(opens, heads, 0))
        """The user's uses of the tag so far."""
        self.edges = _doublings(time[after[after < ends]] - time[after < ends], self._times)

    def by_lag(self) -> pl.DataFrame:
        low, high = self.edges[:-1], self.edges[1:]
        cases = np.zeros(len(low))
        post, start, stop = self._post, self.start, self.stop
        for place, edge in enumerate(high):
            moment = self._times.searchsorted(self._times + edge)[self._moment]
            reached = self._keys.searchsorted(pack(self._user, moment))[post].clip(start, stop)
            cases[place] = (reached - start).sum()
            left = reached < stop
            post, start, stop = post[left], reached[left], stop[left]
        ended = self.reused > 0
        places = low[1:].searchsorted(self.lag[ended], "right")
        reuses = np.bincount(places, self.reused[ended], len(low))
        return with_rates({"lag": np.sqrt(low * high), "low": low, "high": high}, cases, reuses)

    def by_frequency(self) -> pl.DataFrame:
        return in_doubling_bins("uses", self.frequency, self.stop - self.start, self.reused)


def _doublings(gaps: Floats, times: Floats) -> Floats:
    """Return powers of two, from below the shortest gap to above the whole period."""
    if not len(gaps):
        return np.zeros(0)
    last = math.floor(math.log2(np.ptp(times))) + 1
    first = max(math.floor(math.log2(gaps.min())), last - _MOST_DOUBLINGS)
    return np.ldexp(1.0, np.arange(first, last + 1))
