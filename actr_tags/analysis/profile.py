"""All the tables of one data set, each computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from actr_tags.analysis import last_posts, nulls, social, summary, users
from actr_tags.analysis.lines import exponential_line, margin_of_r2, power_line
from actr_tags.analysis.need import Needs
from actr_tags.analysis.rates import in_doubling_bins, solid
from actr_tags.analysis.recency import Spells
from actr_tags.analysis.slopes import Slope
from actr_tags.analysis.stability import stability
from actr_tags.analysis.tails import Tail, fit_tail
from actr_tags.arrays import Floats
from actr_tags.data.posts import Posts
from actr_tags.data.splitting import split_last_post

UNITS = {"day": 86_400.0, "hour": 3_600.0, "minute": 60.0, "second": 1.0}
_FEWEST_UNITS, _GROUPS = 30, 20


def fitting_unit(posts: Posts) -> str:
    """Choose the day, as in the thesis, or a shorter unit if the stream lasts under 30 days."""
    period = np.ptp(posts.time)
    return next((name for name, size in UNITS.items() if period >= _FEWEST_UNITS * size), "second")


class Profile:
    def __init__(self, posts: Posts, unit: str, seed: int) -> None:
        self.posts, self.unit, self.seed = posts, unit, seed
        self._tables: dict[str, pl.DataFrame] = {}
        self._nulls: dict[object, Profile] = {}

    def table(self, name: str, *, shuffled: bool = False) -> pl.DataFrame:
        if shuffled:
            return self.null_of(name).table(name)
        if name not in self._tables:
            self._tables[name] = TABLES[name].make(self)
        return self._tables[name]

    def null_of(self, name: str) -> Profile:
        """Return the profile of the shuffled stream that a table is set against."""
        null = TABLES[name].null
        assert null is not None
        if null not in self._nulls:
            mixed = null(self.posts, np.random.default_rng(self.seed))
            self._nulls[null] = Profile(mixed, self.unit, self.seed)
        return self._nulls[null]

    def slope(self, name: str, x: str, y: str = "rate", **only: str) -> Slope:
        """Return the slope of a table of rates, or of its rows with the values in `only`."""
        whole, *groups = (part.table(name) for part in (self, *self.groups))
        if only:
            whole, *groups = (table.filter(**only) for table in (whole, *groups))
        return Slope.of(whole, groups, x, y)

    @cached_property
    def groups(self) -> list[Profile]:
        """The parts of the cases that count as independent of each other."""
        return [_Group(self, number) for number in range(_GROUPS)]

    @property
    def step(self) -> str:
        """The name of a step of the need odds."""
        return f"active {self.unit}"

    @cached_property
    def summary(self) -> dict[str, float]:
        return summary.summarize(self.posts)

    @cached_property
    def spells(self) -> Spells:
        return Spells(self.posts)

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.posts, UNITS[self.unit])

    @cached_property
    def cases(self) -> pl.DataFrame:
        posts = self.posts
        returns = np.bincount(posts.user).max() > 1
        train, test = split_last_post(posts) if returns else (posts, posts[:0])
        return last_posts.cases(train, test, UNITS[self.unit])

    @cached_property
    def lags(self) -> Floats:
        """The seconds after which tags were reused in last posts, in order."""
        return self.cases.filter("reused", pl.col("lag") > 0)["lag"].sort().to_numpy()

    @cached_property
    def tail(self) -> Tail:
        return fit_tail(self.lags)

    @cached_property
    def exposures(self) -> pl.DataFrame:
        from actr_tags.analysis.exposure import lags  # late, as it loads the compiler

        return lags(self.posts, self.seed)

    @cached_property
    def hourly(self) -> pl.DataFrame:
        return social.hourly_lags(self.exposures)


class _Group(Profile):
    """The cases of a twentieth of the users or, for need odds, of the tags."""

    def __init__(self, whole: Profile, number: int) -> None:
        super().__init__(whole.posts, whole.unit, whole.seed)
        self._whole, self._number = whole, number

    @cached_property
    def spells(self) -> Spells:
        return Spells(self.posts.take(self.posts.user % _GROUPS == self._number))

    @cached_property
    def needs(self) -> Needs:
        return self._whole.needs.group(self._number, _GROUPS)

    @cached_property
    def cases(self) -> pl.DataFrame:
        return self._whole.cases.filter(pl.col("user") % _GROUPS == self._number)


def _pools(factor: str, profile: Profile) -> pl.DataFrame:
    return last_posts.pools(profile.cases, factor)


def _binned(factor: str, profile: Profile) -> pl.DataFrame:
    pools = profile.table(f"{factor}_pools")
    return in_doubling_bins(factor, pools[factor], pools["cases"], pools["reuses"])


def _reuse_fits(profile: Profile) -> pl.DataFrame:
    """Fit the thesis' lines through the pools, except those of value 0 or with no reuse."""
    rows = []
    for factor in last_posts.FACTORS:
        pools = profile.table(f"{factor}_pools").filter(pl.col(factor) > 0)
        bins = solid(profile.table(f"last_post_{factor}"))
        points = pools[factor], pools["reuses" if factor == "recency" else "rate"]
        power, rival = power_line(*points), exponential_line(*points)
        binned = power_line(bins[factor], bins["rate"])
        r2 = power.r2, rival.r2
        margin = margin_of_r2(power, rival) if power.r2 >= 0 else np.nan
        rows.append((factor, power.points, power.slope, *r2, binned.slope, margin))
    names = ["factor", "pools", "slope", "r2_power", "r2_exponential", "binned_slope", "r2_margin"]
    return pl.DataFrame(rows, names, orient="row")


def _reuse_lags(profile: Profile) -> pl.DataFrame:
    lags = profile.lags
    grid = 10 ** (np.arange(-30, 120) / 10)
    grid = grid[(grid > lags[0] / 1.26) & (grid <= lags[-1])] if len(lags) else lags
    return pl.DataFrame({"lag": grid, "share": 1 - lags.searchsorted(grid) / max(len(lags), 1)})


class Recipe(NamedTuple):
    make: Callable[[Profile], pl.DataFrame]
    null: Callable[[Posts, np.random.Generator], Posts] | None = None


_RATIOS, _BURSTINESS = 2.0 ** (np.arange(-28, 25) / 4), np.arange(-20, 21) / 20

SOCIAL_TABLES = {
    "usage_types": Recipe(lambda p: social.usage_types(p.exposures)),
    "individual_recency": Recipe(lambda p: social.binned(p.hourly, "own")),
    "individual_fits": Recipe(lambda p: social.fits(p.exposures, p.hourly, "own")),
    "social_recency": Recipe(lambda p: social.binned(p.hourly, *social.NETWORKS)),
    "social_fits": Recipe(lambda p: social.fits(p.exposures, p.hourly, *social.NETWORKS)),
    "exposures": Recipe(
        lambda p: p.exposures.with_columns(user=p.posts.users.gather(p.exposures["user"]))
    ),
    "hourly_lags": Recipe(lambda p: p.hourly),
}
TABLES = {
    "summary": Recipe(lambda p: pl.DataFrame([p.summary])),
    "recency": Recipe(lambda p: p.spells.by_lag(), nulls.own_order),
    "frequency": Recipe(lambda p: p.spells.by_frequency()),
    **{f"last_post_{name}": Recipe(partial(_binned, name)) for name in last_posts.FACTORS},
    **{f"{name}_pools": Recipe(partial(_pools, name)) for name in last_posts.FACTORS},
    "reuse_fits": Recipe(_reuse_fits),
    "reuse_lags": Recipe(_reuse_lags),
    "tail": Recipe(lambda p: pl.DataFrame([p.tail._asdict()])),
    "users": Recipe(lambda p: users.user_types(p.posts)),
    "user_types": Recipe(lambda p: users.cumulative(p.table("users")["ratio"], _RATIOS)),
    "zipf": Recipe(lambda p: summary.rank_frequency(p.posts)),
    "heaps": Recipe(lambda p: summary.vocabulary_growth(p.posts), nulls.any_order),
    "stability": Recipe(lambda p: stability(p.posts), nulls.dealt_tags),
    "rhythms": Recipe(lambda p: users.rhythms(p.posts), nulls.poisson_times),
    "burstiness": Recipe(
        lambda p: users.cumulative(p.table("rhythms")["burstiness"], _BURSTINESS),
        nulls.poisson_times,
    ),
    "need_recency": Recipe(lambda p: p.needs.by_recency(), nulls.any_order),
    "need_frequency": Recipe(lambda p: p.needs.by_frequency(), nulls.any_order),
    "spacing": Recipe(lambda p: p.needs.by_spacing(), nulls.any_order),
    **SOCIAL_TABLES,
}
