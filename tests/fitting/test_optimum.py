"""A fit reaches the same optimum whatever its parameters are called and wherever they start."""

import attrs
import numpy as np
import pytest

import actr_tags as at
from conftest import ROOT
from synthetic_agents import bursty, live, power

STARTS = [0, 1e-9, 1e-4, 0.03, 1, 30, 1e4, 1e9]
BUILT_IN = [
    *("bll", "exponential", "gpe", "ppe", "ampe", "spacing", "bll_ac+mp_r", "bll(keep=2)"),
    *("bll(clock=events)", "exponential(clock=seconds)", "ampe(clock=seconds)"),
]
# The values of a `Tuned` model are the centres of its priors, so other values make another model.
FILES = [
    str(path)
    for path in sorted((ROOT / "models").glob("*.py"))
    if not isinstance(at.model(path), at.Tuned)
]
FORMULAS = {
    "shifted": (lambda t, a, b: (t + a) ** -b, {"low": 0}, {"low": 0}),
    "undeclared": (lambda t, a, b: (1 + t / a) ** -b, {}, {}),
    "half-life": (lambda t, a, b: 0.5 ** (t / a) + b, {"low": 0}, {"low": 0}),
    "in days": (
        lambda t, a, b: b + (1 - b) * np.exp(-t / 86_400 / a),
        {"above": 0},
        {"low": 0, "high": 1},
    ),
    "stretched": (lambda t, a, b: np.exp(-((t / a) ** b)), {"above": 0}, {"above": 0, "high": 2}),
}


def law(formula, names=("a", "b"), values=(1.0, 0.5)):
    function, *limits = FORMULAS[formula]
    fields = {
        name: at.parameter(x, **own) for name, x, own in zip(names, values, limits, strict=True)
    }
    body = {"__call__": lambda self, lags: function(lags, *attrs.astuple(self))}
    return at.model(at.BaseLevel(attrs.make_class("Law", fields, (at.Decay,), body, frozen=True)()))


def moved(model, seed):
    rng, bounds = np.random.default_rng(seed), model.bounds()
    return model.with_parameters(
        {name: float(np.clip(rng.choice(STARTS), *bounds[name])) for name in bounds}
    )


@pytest.fixture(scope="module")
def tiny():
    return live(bursty(3, agents=10, posts=25), power(0.8, offset=3600), seed=3)


def test_the_higher_of_two_peaks_is_found_under_any_name(example):
    """A lower peak lies at a shift of 0, with a decay of 0.17."""
    fit = at.fit(example, law("shifted", ("tau", "d")), fixed="offset")
    assert fit.estimates["d"].value == pytest.approx(0.49, abs=0.01)


@pytest.mark.parametrize("names", [("rate", "offset"), ("noise", "body_clock"), ("a__b", "decay")])
def test_names_change_nothing(tiny, names):
    plain, named = (at.fit_users(tiny, law("shifted", x)) for x in (("a", "b"), names))
    assert list(named.pooled.estimates.values()) == list(plain.pooled.estimates.values())
    assert named.table.equals(plain.table)
    assert named.pooled.clock == "seconds"


@pytest.mark.parametrize(
    ("formula", "values"), [("undeclared", (0.0, 0.0)), ("half-life", (0.0, 0.0))]
)
def test_a_start_at_which_the_law_breaks_down(tiny, formula, values):
    broken, sound = (at.fit(tiny, law(formula, values=x), fixed="offset") for x in (values, (1, 1)))
    assert broken.log_likelihood == pytest.approx(sound.log_likelihood, abs=0.1)


def test_a_start_that_covers_fewer_tags(example):
    fits = [at.fit(example[:300], f"bll+mp_r(beta={x})", free="beta") for x in (0, 0.5, 1)]
    assert np.ptp([fit.log_likelihood for fit in fits]) < 0.01


def test_a_redundant_offset_is_not_held_where_it_costs_likelihood(tiny):
    near, far = (at.fit(tiny, at.model(ROOT / "models/hyperbolic.py", offset=x)) for x in (5, 1e9))
    assert far.log_likelihood == pytest.approx(near.log_likelihood, abs=0.02)
    assert (near.estimates["offset"].value, far.estimates["offset"].value) == (5, 0)


@pytest.mark.parametrize("name", ["bll", "exponential", "gpe", FILES[-1]])
def test_starts_change_nothing(tiny, name):
    model = at.model(name)
    first, second = (at.fit(tiny, x).log_likelihood for x in (model, moved(model, 0)))
    assert first == pytest.approx(second, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*BUILT_IN, *FILES, *FORMULAS])
def test_starts_change_nothing_for_any_law(tiny, example, name):
    model = law(name) if name in FORMULAS else at.model(name)
    for posts in tiny, example[:700]:
        fits = [at.fit(posts, x) for x in (model, *(moved(model, seed) for seed in range(3)))]
        assert np.ptp([fit.log_likelihood for fit in fits]) < 0.1
        assert all(fit.converged for fit in fits)


def test_a_term_is_not_scored_again_for_the_weight_of_another(tiny):
    calls = []

    @attrs.frozen
    class Step(at.Term):
        edge: float = at.parameter(1.0, free=False)
        offset: float = at.parameter(0.0, free=False)

        def __call__(self, traces):
            calls.append(self)
            return 1.0 * (traces.newest < self.edge)

    terms = [0.1 * Step(4.0**power) for power in range(3, 12)]
    at.fit(tiny, sum(terms[1:], terms[0]))
    assert len(calls) < 10 * len(terms)


def test_an_undeclared_scale_varies_among_users_by_factors():
    scales = np.geomspace(1e3, 1e6, 12)
    posts = live(bursty(1, agents=12, posts=60), lambda agent, t: 1 / (1 + t / scales[agent]), 1)
    users = at.fit_users(posts, law("undeclared", values=(1, 1)), free="a")
    assert users.scale == "log"
    assert 3e3 < users.centre < 3e5


def test_a_weight_reaches_the_bound_at_which_it_bars_a_term(tiny):
    """These agents never imitate."""
    fits = [at.fit(tiny, f"bll+mp_r(beta={x})", free="beta") for x in (0.5, 1)]
    assert fits[0].log_likelihood == pytest.approx(fits[1].log_likelihood)
    assert [fit.estimates["beta"][::3] for fit in fits] == [(1, "at bound")] * 2


def test_an_offset_at_the_shortest_lag_may_as_well_be_zero():
    """Posts at equal times put a kink in the likelihood where the offset reaches `min_lag`."""
    pairs = [
        [(time + later, 1) for time, _ in posts for later in (0, 0.01)]
        for posts in bursty(2, agents=20, posts=40)
    ]
    posts = live(pairs, lambda agent, lags: np.where(lags < 0.5, 0.001, lags + 300) ** -0.3, 2)
    posts = attrs.evolve(posts, time=np.floor(posts.time))
    offset = at.fit(posts, "bll(decay=0.3)", free="offset", ties="file").estimates["offset"]
    assert offset.value == pytest.approx(0.05, abs=0.002)
    assert offset.low == 0
