"""`fit_taggers`: agents who tag as the people in a data set did."""

from __future__ import annotations

from typing import Any, Literal

import attrs
import numpy as np
import polars as pl

from actr_tags.analysis.summary import ranked_counts
from actr_tags.arrays import Floats, spread_over
from actr_tags.choice.habits import SOURCES
from actr_tags.data.posts import Posts
from actr_tags.data.reading import read
from actr_tags.errors import Error, ModelError
from actr_tags.evaluation.tables import Shown
from actr_tags.fitting.fit import fit_rows, show_estimate
from actr_tags.fitting.observed import Observed
from actr_tags.fitting.starts import prepare
from actr_tags.fitting.uncertainty import Estimate, tabulate
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.mixtures import Mix, log, softmax
from actr_tags.memory.requests import FOLLOWEES
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.counts import Unseen
from actr_tags.models import registry
from actr_tags.models.leak_guard import FittedParameter, Origin, origin_state, with_origin
from actr_tags.models.post_hashes import SampledPostHashes
from actr_tags.models.runs import Progress
from actr_tags.models.training import Tuned
from actr_tags.saving import checks
from actr_tags.saving.checks import State
from actr_tags.saving.saveable import Saveable
from actr_tags.simulation.generated_stream import AgentKinds, GeneratedStream
from actr_tags.simulation.habit_estimation import estimate_habits, observe_choices
from actr_tags.simulation.schedules import blank, shuffled
from actr_tags.simulation.taggers import Tagger

RECALL = Tuned(1.0 * BaseLevel(0.5, offset=60.0) + Unseen(RESOURCE))
"""The default model. The agent recalls its tags by base level, but imitates the resource's."""
SOCIAL_RECALL = Tuned(
    log(
        Mix(
            softmax(BaseLevel(0.5, offset=60.0)),
            softmax(BaseLevel(1.0, of=FOLLOWEES, offset=60.0, window=500)),
        )
    )
    + Unseen(RESOURCE)
)
"""In a network, the agent also recalls what its followees posted."""

_MODEL_POSTS, _HABIT_POSTS, _PILOT_POSTS = 20_000, 300_000, 100_000


@attrs.frozen(eq=False, repr=False, kw_only=True)
class FittedTaggers(Saveable):
    """A `tagger` with estimated parameters, and each user's own factors on its habits."""

    _KIND = "FittedTaggers"
    tagger: Tagger
    estimates: dict[str, Estimate]
    """The estimates of the model's free parameters, then of the habits relative to `retrieve`."""
    factors: pl.DataFrame
    """Each user's factors on the habits, with a row per `user` and a column per source."""
    spread: dict[str, float]
    """The standard deviation of each source's log factors, used to draw those of new users."""
    notes: tuple[str, ...]

    def table(self) -> pl.DataFrame:
        """Return a row per estimate."""
        return tabulate(self.estimates)

    def to_dict(self) -> dict[str, Any]:
        """Return a dict for JSON, without the users' factors."""
        return {
            "formula": str(self.tagger.model),
            "parameters": {name: x._asdict() for name, x in self.estimates.items()},
            "capacity": self.tagger.habits.capacity,
            "spread": self.spread,
            "notes": list(self.notes),
        }

    def shown(self, digits: int = 3) -> Shown:
        rows = [(name, show_estimate(x, digits)) for name, x in self.estimates.items()]
        return Shown(str(self.tagger.model), ["", "estimate (95% interval)"], rows, self.notes)

    def __repr__(self) -> str:
        return str(self.shown(4))

    def factors_of(self, users: pl.Series, rng: np.random.Generator) -> Floats:
        """Return a row of factors for each of these users. Unknown users get random factors."""
        drawn = rng.lognormal(0, list(self.spread.values()), (len(users), len(SOURCES)))
        known = users.to_frame("user").join(self.factors, "user", "left", maintain_order="left")
        factors = known.select(SOURCES).to_numpy()
        return np.where(np.isnan(factors), drawn, factors)

    def _state(self) -> State:
        codec = Codec()
        return {
            "tagger": codec.encode(self.tagger),
            "origin": origin_state(self.tagger.model),
            "estimates": codec.encode(tuple((key, *x) for key, x in self.estimates.items())),
            "users": self.factors["user"].to_list(),
            "factors": self.factors.select(SOURCES).to_numpy(),
            "spread": np.array([self.spread[source] for source in SOURCES], float),
            "notes": self.notes,
        }

    @classmethod
    def _restored(cls, state: State, codec: Codec) -> FittedTaggers:
        users = pl.Series("user", checks.texts(state["users"]), pl.String)
        factors = checks.floats(state["factors"], len(users), len(SOURCES), least=0)
        checks.require(users.is_unique().all(), "users")
        spread = checks.floats(state["spread"], least=0).tolist()
        tagger = codec.decode_as(Tagger, state["tagger"])
        estimates = {key: Estimate(*x) for key, *x in codec.decode(state["estimates"])}
        origin = state["origin"] if "origin" in state else _lost_origin(tagger.model, estimates)
        return cls(
            tagger=attrs.evolve(tagger, model=with_origin(tagger.model, origin)),
            estimates=estimates,
            factors=pl.DataFrame(factors, SOURCES, orient="row").insert_column(0, users),
            spread=dict(zip(SOURCES, spread, strict=True)),
            notes=tuple(checks.texts(state["notes"])),
        )


def _lost_origin(model: Retrieve, estimates: dict[str, Estimate]) -> State:
    """Invent an origin for a version 1 file, which kept none, from the default starts."""
    values = model.parameters
    starts = RECALL.model.parameters | SOCIAL_RECALL.model.parameters
    courses = {
        name: FittedParameter(min(max(starts.get(name, 0.5), low), high), low, high, values[name])
        for name, (low, high) in model.bounds([x for x in estimates if x in values]).items()
    }
    return Origin(courses, True, (SampledPostHashes(),)).to_dict()


def fit_taggers(
    posts: Any,
    model: registry.Model | None = None,
    *,
    network: Any = None,
    ties: Literal["shuffled", "file"] = "shuffled",
    calibrate: bool | None = None,
    progress: Progress | None = None,
) -> FittedTaggers:
    """Estimate by likelihood how people retrieve, repeat, imitate, borrow and coin their tags.

    Args:
        posts: `Posts`, or anything that `read` takes.
        model: The model by which they retrieve. It keeps its values, except those that it leaves to
            be
            fitted, as in `"bll(decay=fit)"`. The default is a fitted base level of own tags
            that are not on the resource.
        network: Who follows whom, for a model that reads followees.
        ties: Posts of equal time see each other, in a random order or in that of the file.
        calibrate: Whether pilot runs set the `capacity`, to match the share of the ten commonest
            tags. By default, only the default model is calibrated.
        progress: Called with a label, the posts of a pilot run that are done, and their total.
    """
    if ties not in ("shuffled", "file"):
        raise Error(f"ties must be 'shuffled' or 'file', but got {ties!r}.")
    posts = read(posts, network=network)
    default = RECALL if posts.network is None else SOCIAL_RECALL
    given = default if model is None else registry.model(model)
    if ties == "shuffled":
        posts = shuffled(posts, np.random.default_rng(0))
    to_fit = None if isinstance(given, Retrieve) else prepare(given, posts)
    start: Any = to_fit.model if to_fit else given
    if start.threshold is not None:
        raise ModelError(
            "Data shows no failed retrievals, so habits cannot be fitted beside a threshold. "
            "Leave it out, or give a Tagger with habits of your own."
        )
    observed = Observed(posts, [start], "file", None, None)
    estimates, notes = {}, tuple[str, ...]()
    if to_fit:
        rows = observed.rows[spread_over(len(observed.rows), _MODEL_POSTS)]
        found = fit_rows("model", to_fit, observed, rows, progress)
        start, estimates, notes = found.model, found.estimates, found.notes
    rows = spread_over(len(posts), _HABIT_POSTS)
    habits = estimate_habits(observe_choices(observed.stream, rows, start), len(posts.users))
    tagger, factors = (
        Tagger(start, habits.habits),
        pl.DataFrame(habits.factors, SOURCES, orient="row"),
    )
    if model is None if calibrate is None else calibrate:
        pilot = observed.stream.posts[:_PILOT_POSTS]
        tagger = _calibrated(tagger, habits.factors, pilot, progress)
        notes += (
            f"capacity, {tagger.habits.capacity:.3g}, is calibrated on the share of the ten "
            "commonest tags. All else is estimated by likelihood.",
        )
    return FittedTaggers(
        tagger=tagger,
        estimates=estimates | habits.estimates,
        factors=factors.insert_column(0, posts.users.alias("user"))[np.unique(posts.user[rows])],
        spread=dict(zip(SOURCES, habits.spread.tolist(), strict=True)),
        notes=notes,
    )


def _calibrated(tagger: Tagger, factors: Floats, posts: Posts, progress: Progress | None) -> Tagger:
    """Calibrate `capacity` by stochastic approximation (Robbins and Monro 1951) on pilot runs.

    Less data gets more runs. The likelihood cannot set it: it never sees a tag as common as a run
    can make one. The share of the ten commonest tags grows about as the root of the capacity.
    """
    wanted = ranked_counts(posts.tag)[:10].sum()
    capacity = 1.25 * wanted / 10 / len(posts.tag)
    for pilot in range(int(np.clip(_PILOT_POSTS // len(posts), 2, 8))):
        agent_kinds = AgentKinds(
            [tagger.with_parameters(capacity=capacity)], np.zeros(len(factors), int), factors
        )
        report = progress and (lambda _, done, total: progress("Calibrating", done, total))
        run = GeneratedStream(
            blank(posts, np.random.default_rng(pilot)), agent_kinds, None, pilot, report
        )
        run.posted = len(posts)
        run.log()
        shortfall = wanted / ranked_counts(run.posts.tag)[:10].sum()
        capacity *= float(np.clip(shortfall, 0.5, 2)) ** (2 / (1 + 0.6 * pilot))
    return tagger.with_parameters(capacity=float(capacity))
