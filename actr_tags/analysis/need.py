"""Need odds: Anderson and Schooler (1991), Psychological Science 2, 396-408.

A step is a unit of time in which anyone posted. At each step that has a whole window before it,
every tag that anyone used in that window is a case. Its odds are those of being used at the step.
"""

from __future__ import annotations

import copy

import numpy as np
import polars as pl

from actr_tags.analysis.rates import in_doubling_bins
from actr_tags.arrays import Bools, Ints, pack
from actr_tags.data.posts import Posts

_LONGEST_WINDOW = 100


class Needs:
    """The cases, in runs of steps over which a tag's uses in the window stay the same."""

    def __init__(self, posts: Posts, unit: float) -> None:
        periods, step = np.unique(posts.time // unit, return_inverse=True)
        self.steps = len(periods)
        self.window = window = min(_LONGEST_WINDOW, self.steps // 3)
        self.short_gap = max(1, window // 10)
        uses = pl.Series(pack(posts.tag, step.repeat(posts.sizes))).unique().sort().to_numpy()
        changes = np.sort(np.concatenate([uses + 1, uses + window + 1]), kind="stable")
        start, stop = changes[:-1], changes[1:]
        latest = uses.searchsorted(start) - 1
        frequency = latest + 1 - uses.searchsorted(start - window)
        origin = start >> 32 << 32
        start, stop = np.maximum(start, origin + window), np.minimum(stop, origin + self.steps)
        runs = (frequency > 0) & (start < stop)
        start, stop, latest = start[runs], stop[runs], latest[runs]

        self._tag, self._frequency = start >> 32, frequency[runs]
        self._gap = uses[latest] - uses[latest - 1]
        self._first, self._last = start - uses[latest], stop - 1 - uses[latest]
        self._needed = np.append(uses, -1)[latest + 1] == stop - 1

    def group(self, number: int, groups: int) -> Needs:
        """Return the cases of group `number`, when the tags are split into `groups` groups."""
        part, rows = copy.copy(self), np.flatnonzero(self._tag % groups == number)
        vars(part).update({k: x[rows] for k, x in vars(self).items() if isinstance(x, np.ndarray)})
        return part

    def by_frequency(self) -> pl.DataFrame:
        """Tabulate the odds by the number of steps in the window at which the tag was used."""
        cases = self._last - self._first + 1
        return _with_odds(in_doubling_bins("uses", self._frequency, cases, self._needed))

    def by_recency(self) -> pl.DataFrame:
        """Tabulate the odds by the steps since the latest use, for all tags and those used once."""
        return self._by_lag("tags", {"all": self._frequency > 0, "used once": self._frequency == 1})

    def by_spacing(self) -> pl.DataFrame:
        """Tabulate that for tags used twice. A gap is short if within a tenth of the window."""
        twice, short = self._frequency == 2, self._gap <= self.short_gap
        return self._by_lag("gap", {"short": twice & short, "long": twice & ~short})

    def _by_lag(self, name: str, groups: dict[str, Bools]) -> pl.DataFrame:
        def count(lags: Ints) -> Ints:
            return np.bincount(lags, minlength=self.window + 2)

        tables = []
        for label, runs in groups.items():
            cases = (count(self._first[runs]) - count(self._last[runs] + 1)).cumsum()
            needed = count(self._last[runs & self._needed])
            table = in_doubling_bins("lag", np.arange(len(cases)), cases, needed)
            table = table.with_columns(pl.col("high").clip(upper_bound=self.window + 1))
            middle = (pl.col("low") * (pl.col("high") - 1)).sqrt()
            tables.append(
                table.with_columns(lag=middle).insert_column(0, pl.lit(label).alias(name))
            )
        return _with_odds(pl.concat(tables))


def _with_odds(table: pl.DataFrame) -> pl.DataFrame:
    misses = pl.col("cases") - pl.col("reuses")
    return table.with_columns(odds=pl.when(misses > 0).then(pl.col("reuses") / misses))
