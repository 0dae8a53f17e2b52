"""`fit_taggers`: agents who tag as the people in a data set did."""

from __future__ import annotations

from typing import Any, Literal

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Floats, spread_over
from actr_tags.data.network import read_network
from actr_tags.data.reading import read
from actr_tags.errors import Error
from actr_tags.fitting.fit import fit_rows, prepare
from actr_tags.fitting.observed import Observed
from actr_tags.fitting.uncertainty import Estimate, show_estimates, tabulate
from actr_tags.generative.estimating import estimate_habits, observe_draws
from actr_tags.generative.schedules import shuffled
from actr_tags.generative.taggers import Tagger
from actr_tags.likelihood.habits import SOURCES
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.counts import Familiarity
from actr_tags.policies import naming
from actr_tags.policies.folksonomy import RESOURCE
from actr_tags.policies.training import Tuned

REMINDED = Tuned(1.0 * BaseLevel(0.5, offset=60.0) + 1.0 * Familiarity(RESOURCE, scale=0.1))
"""Her own tags by base level, and the more so the more often she sees them on the resource."""

_MODEL_POSTS, _HABIT_POSTS = 20_000, 300_000


@attrs.frozen(eq=False, repr=False, kw_only=True)
class FittedTaggers:
    """A `tagger` with estimated parameters, and each user's own factors on her habits."""

    tagger: Tagger
    estimates: dict[str, Estimate]
    """The model's free parameters, and then the habits, relative to `retrieve`."""
    factors: pl.DataFrame
    """A row per `user` and a column per source."""
    spread: dict[str, float]
    """The standard deviation of each source's log factors. Other users' are drawn with it."""
    notes: tuple[str, ...]

    def table(self) -> pl.DataFrame:
        """A row per estimate."""
        return tabulate(self.estimates)

    def __repr__(self) -> str:
        return "\n".join([str(self.tagger.model), show_estimates(self.estimates), *self.notes])

    def factors_of(self, users: pl.Series, rng: np.random.Generator) -> Floats:
        """A row for each of these users."""
        drawn = rng.lognormal(0, list(self.spread.values()), (len(users), len(SOURCES)))
        known = users.to_frame("user").join(self.factors, "user", "left", maintain_order="left")
        factors = known.select(SOURCES).to_numpy()
        return np.where(np.isnan(factors), drawn, factors)


def fit_taggers(
    posts: Any,
    model: naming.Model | None = None,
    *,
    network: Any = None,
    ties: Literal["shuffled", "file"] = "shuffled",
) -> FittedTaggers:
    """Estimate by likelihood how people retrieve, repeat, imitate, borrow and coin their tags.

    Args:
        posts: `Posts`, or anything that `read` takes.
        model: By which they retrieve. It keeps its values, except those that it leaves to be
            fitted, as in `"bll(decay=fit)"`. The default is a base level with reminding by the
            resource's tags, all fitted.
        network: Who follows whom, for a model that reads followees.
        ties: Posts of equal time see each other, in a random order or in that of the file.
    """
    if ties not in ("shuffled", "file"):
        raise Error(f"ties must be 'shuffled' or 'file', but got {ties!r}.")
    posts, given = read(posts), REMINDED if model is None else naming.model(model)
    if ties == "shuffled":
        posts = shuffled(posts, np.random.default_rng(0))
    start, space = (given, None) if isinstance(given, Retrieve) else prepare(given)
    links = None if network is None else read_network(network)
    observed = Observed(posts, [start], "file", None, None, links)
    estimates, notes = {}, tuple[str, ...]()
    if space is not None:
        rows = observed.rows[spread_over(len(observed.rows), _MODEL_POSTS)]
        found = fit_rows("model", start, space, observed, rows)
        start, estimates, notes = found.model, found.estimates, found.notes
    rows = spread_over(len(posts), _HABIT_POSTS)
    habits = estimate_habits(observe_draws(observed.stream, rows, start), len(posts.users))
    factors = pl.DataFrame(habits.factors, SOURCES, orient="row")
    return FittedTaggers(
        tagger=Tagger(start, habits.habits),
        estimates=estimates | habits.estimates,
        factors=factors.insert_column(0, posts.users.alias("user"))[np.unique(posts.user[rows])],
        spread=dict(zip(SOURCES, habits.spread.tolist(), strict=True)),
        notes=notes,
    )
