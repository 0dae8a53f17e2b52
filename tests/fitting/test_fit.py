import json
import math

import attrs
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit

import actr_tags as at
from actr_tags.likelihood import estimation, search
from folksonomies import from_posts
from synthetic_agents import bursty, exponential, live, power, regular


@attrs.frozen
class Reciprocal(at.Decay):
    rate: float = at.parameter(1e-4, low=0)

    def __call__(self, lags):
        return 1 / (1 + self.rate * lags)


@pytest.fixture(scope="module")
def small():
    return live(bursty(0, agents=20, posts=40), power(0.6), seed=0)


@pytest.mark.parametrize("decay", [0.3, 0.5, 0.8, 1.2])
def test_decays_are_recovered(decay):
    fit = at.fit(live(bursty(1), power(decay), seed=1), "bll")
    assert (fit.choices, fit.converged) == (10_000, True)
    assert fit.estimates["decay"].value == pytest.approx(decay, abs=0.05)
    assert fit.backoff.new / (fit.backoff.new + fit.backoff.model) == pytest.approx(0.1, abs=0.015)


def test_an_offset_of_days_is_recovered():
    offset = at.fit(live(bursty(2, agents=60), power(1, offset=86_400), seed=2)).estimates["offset"]
    assert 3600 < offset.low < 86_400 < offset.high < 1e6


def test_the_estimate_is_that_of_a_naive_likelihood(small):
    def loss(decay):
        total, past = 0, {}
        for post in small:
            uses = past.setdefault(post.user, [])
            strengths = [((post.time - time + 1) ** -decay, tag) for time, tag in uses]
            if mine := sum(strength for strength, tag in strengths if tag == post.tags[0]):
                total -= math.log(mine / sum(strength for strength, _ in strengths))
            uses.append((post.time, post.tags[0]))
        return total

    naive, fit = minimize_scalar(loss, bounds=(0, 3)), at.fit(small, fixed=["offset"])
    assert fit.estimates["decay"].value == pytest.approx(naive.x, abs=2e-3)
    gain = fit.log_likelihood - at.fit(small, "bll(decay=2)", free=[]).log_likelihood
    assert gain == pytest.approx(loss(2) - naive.fun, abs=0.01)
    assert fit.log_likelihoods(small).sum() == pytest.approx(fit.log_likelihood)


def test_the_order_of_tags_in_a_file_does_not_bias_the_decay():
    schedule = [[(time // 2 * 60.0, 4) for time in range(40)] for _ in range(40)]
    fit = at.fit(live(schedule, power(1.2), seed=3, shuffle=True), fixed=["offset"])
    assert fit.estimates["decay"].value == pytest.approx(1.2, abs=0.08)


def test_intervals_cover_and_allow_for_users_who_differ():
    """Intervals that took posts to be independent would be less than half as wide."""
    found = []
    for seed in range(40):
        decays = np.random.default_rng(seed).choice([0.1, 1.1], 25)
        posts = live(bursty(seed, agents=25, posts=40), power(decays), seed)
        found.append(at.fit(posts, fixed=["offset"]).estimates["decay"][:3])
    values, lows, highs = np.transpose(found)
    assert ((lows < values.mean()) & (values.mean() < highs)).sum() >= 35
    assert (highs - lows).mean() / (2 * 1.96 * values.std()) == pytest.approx(1, abs=0.3)


def test_a_law_of_ones_own_is_fitted_and_saved(tmp_path):
    posts = live(bursty(4, agents=40), lambda agent, lags: 1 / (1 + lags / 100_000), seed=4)
    fit = at.fit(posts, at.BaseLevel(Reciprocal()))
    assert fit.estimates["rate"][:3] == pytest.approx([1e-5] * 3, rel=0.5)
    fit.save(tmp_path / "fit.json")
    assert at.load(tmp_path / "fit.json") == fit


def test_the_temperature_can_be_freed():
    posts = live(bursty(5, agents=40), power(0.5), seed=5)
    noise = at.fit(posts, free=["decay", "noise"]).estimates["noise"]
    assert noise.low < 2**-0.5 < noise.high < 0.8


def test_fixed_and_bounded_parameters(small):
    fit = at.fit(small, fixed={"offset": 5}, bounds={"decay": (None, 0.2)})
    assert (list(fit.estimates), fit.model.parameters["offset"]) == (["decay"], 5)
    assert (fit.estimates["decay"].value, fit.estimates["decay"].status) == (0.2, "at bound")
    assert "on a bound" in fit.notes[0]


@pytest.mark.parametrize(
    ("model", "options", "lost"),
    [
        ("exponential", {}, {"offset"}),
        (2 * at.BaseLevel(), {"free": ["decay", "weight", "noise"]}, {"weight", "noise"}),
        (at.BaseLevel(Reciprocal()), {}, {"offset"}),
        ("bll+mp_r", {"fixed": "offset"}, {"beta"}),  # no resource is ever tagged by two
    ],
)
def test_what_is_not_identified_is_named(small, model, options, lost):
    own_resources = from_posts([post._replace(resource=f"{post[:2]}") for post in small])
    fit = at.fit(own_resources, model, **options)
    assert {name for name, x in fit.estimates.items() if x.status == "not identified"} == lost
    assert fit.converged


def test_a_fit_that_stops_early_says_so(small, monkeypatch):
    monkeypatch.setattr(
        search, "_explore", lambda sample: [search._at(sample, sample.space.centre)]
    )
    monkeypatch.setattr(search, "FIRST_STEPS", 1)
    monkeypatch.setattr(estimation, "_MOST_STEPS", 1)
    fit = at.fit(small, "bll(decay=15)")
    assert not fit.converged
    assert "did not converge" in repr(fit)


def test_one_user_and_a_sample():
    fit = at.fit(live(bursty(6, agents=1, posts=800), power(0.5), seed=6), sample=400)
    assert 0.3 < fit.estimates["decay"].low < 0.5 < fit.estimates["decay"].high < 0.7
    assert "too few users" in " ".join(fit.notes)
    assert fit.posts == 400


def test_users_are_shrunk_towards_the_population():
    decays = np.random.default_rng(7).normal(0.7, 0.2, 60)
    schedule = bursty(7, agents=60, posts=120)
    schedule[0] = schedule[0][:2]
    users = at.fit_users(live(schedule, power(decays), seed=7), fixed="offset")
    table = users.table
    assert (users.centre, users.spread) == pytest.approx((decays.mean(), decays.std()), abs=0.04)
    assert np.corrcoef(table["value"], decays)[0, 1] > 0.85
    assert ((table["low"].to_numpy() < decays) & (decays < table["high"].to_numpy())).sum() >= 53
    assert users.model_of("0").parameters["decay"] == pytest.approx(users.centre, abs=1e-3)


LAWS = {"power": at.BaseLevel(), "exponential": at.BaseLevel(at.Exponential())}


@pytest.mark.parametrize(
    ("law", "name"), [(power(0.5), "power"), (exponential(0.1), "exponential")]
)
def test_comparison_picks_the_law_that_made_the_data(law, name):
    comparison = at.compare(live(regular(agents=40), law, seed=8), LAWS)
    assert comparison.best == name
    assert comparison.table["aic"].to_list() == pytest.approx(
        [fit.aic for fit in comparison.fits.values()]
    )


def test_individual_differences_unmask_a_fake_power_law():
    posts = live(regular(agents=40), exponential(np.geomspace(0.005, 1.5, 40)), seed=9)
    assert at.compare(posts, LAWS).best == "power"
    assert at.compare(posts, LAWS, individual=True).best == "exponential"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["decy"]}, "Did you mean 'decay'"),
        ({"fixed": ["decy"]}, "Did you mean 'decay'"),
        ({"free": ["clock"]}, "cannot be fitted"),
        ({"bounds": {"decay": (2, 1)}}, "no room"),
        ({"model": "bll(threshold=0)"}, "no threshold"),
        ({"model": "boosted"}, "no likelihood"),
        ({"where": [True]}, "truth values"),
        ({"sample": 0}, "whole number"),
        ({"posts": from_posts([("ann", "p", 1, "a"), ("ann", "q", 1, "a")])}, "nothing to fit"),
    ],
)
def test_bad_requests(small, options, message):
    with pytest.raises(at.Error, match=message):
        at.fit(**{"posts": small} | options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "{}", "not a saved fit"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: text.replace('"class": "PowerLaw"', '"class": "os.system"'), "is damaged"),
        (
            lambda text: text.replace('"class": "PowerLaw"', '"own class": "Hers"'),
            "your class Hers",
        ),
        (lambda text: text.replace('"min_lag": 0.05', '"min_lag": -1'), "min_lag must be"),
    ],
)
def test_a_file_that_cannot_be_loaded(small, tmp_path, damage, message):
    path = tmp_path / "fit.json"
    at.fit(small, free=[]).save(path)
    assert json.loads(path.read_text())["format"] == "actr-tags fit"
    path.write_text(damage(path.read_text()))
    for load in at.load, at.model:
        with pytest.raises(at.ModelError, match=message):
            load(path)


def test_a_file_of_format_1_still_opens(request):
    fit = at.load(request.path.with_name("format_1.json"))
    assert fit.model == at.model(
        "bll_ac+mp_r", **{name: x.value for name, x in fit.estimates.items()}
    )
    assert (fit.choices, fit.data["name"]) == (6575, "example")


@pytest.mark.parametrize(
    ("bad", "good"), [("bll(decay=0)", "bll"), ("exponential(rate=100)", "exponential(rate=0.01)")]
)
def test_a_bad_start_reaches_the_same_fit(example, bad, good):
    first, second = (at.fit(example, model, sample=700) for model in (bad, good))
    assert first.log_likelihood == pytest.approx(second.log_likelihood, abs=0.05)


def test_an_interval_reaches_a_distant_peak_that_fits_as_well(example):
    fit = at.fit(example[:500])
    assert at.fit(example[:500], fixed={"decay": 0.4}).log_likelihood > fit.log_likelihood - 1.92
    assert fit.estimates["decay"].high > 0.4


def test_weights_that_the_data_says_nothing_of_keep_the_width_of_their_prior(example):
    fit = at.fit(example[:30], "fitted")
    assert min(x.high - x.low for x in fit.estimates.values()) > 0.5
    assert fit.n_parameters < 20


def test_the_population_of_users_stays_within_its_bounds():
    posts = live(bursty(1, agents=20), power(np.tile([0.2, 1.2], 10)), seed=1)
    assert at.fit_users(posts, free=["decay"]).centre == pytest.approx(0.7, abs=0.15)
    values = at.fit_users(posts, free=["decay"], bounds={"decay": (0.4, 0.6)}).table["value"]
    assert values.is_between(0.4, 0.6).all()
    with pytest.raises(at.ModelError, match="identified"):
        at.fit_users(posts, "exponential", "offset")


def test_comparing_fits_keeps_each_and_what_it_had_fixed(small):
    fits = [at.fit(small, fixed={"decay": 2, "offset": 1}), at.fit(small, fixed="offset")]
    table = at.compare(small, fits).table
    assert (table["parameters"].diff()[1], table["held_out_gap"][1]) == (1, 0)


@attrs.frozen
class Stretched(at.Decay):
    tau: float = at.parameter(86_400.0, above=0)
    shape: float = at.parameter(0.3, above=0, high=2)

    def __call__(self, lags):
        return np.exp(-((lags / self.tau) ** self.shape))


def test_a_curved_ridge_is_climbed_and_its_interval_follows_it(small):
    model = at.BaseLevel(Stretched())
    fit = at.fit(small, model, fixed="offset")
    assert fit.converged
    for tau in 10.0 ** np.arange(-9, 4, 3):
        drop = (
            fit.log_likelihood
            - at.fit(small, model, fixed={"tau": tau, "offset": 0}).log_likelihood
        )
        assert drop > -0.05
        assert drop > 1 or tau < 10 * fit.estimates["tau"].high


def test_a_wild_start_spoils_no_later_gradient(small):
    @attrs.frozen
    class Shifted(at.Decay):
        d: float = at.parameter(0.5, low=0)  # so that a start is tried at 500

        def __call__(self, lags):
            return (1 + lags) ** -self.d

    mine = at.fit(small, at.BaseLevel(Shifted()))
    ours = at.fit(small, "bll", bounds={"offset": (1, None)})
    assert mine.converged
    assert mine.log_likelihood == pytest.approx(ours.log_likelihood, abs=0.02)
    assert mine.estimates["offset"].high == pytest.approx(ours.estimates["offset"].high, rel=0.1)


@pytest.mark.parametrize("start", [1e4, 1e9])
def test_a_cut_off_is_refused(small, start):
    @attrs.frozen
    class Finite(at.Decay):
        horizon: float = at.parameter(start, above=1)

        def __call__(self, lags):
            return np.maximum(0, 1 - np.log1p(lags) / np.log1p(self.horizon))

    with pytest.raises(at.ModelError, match="horizon sets which tags"):
        at.fit(small, at.BaseLevel(Finite()), free="horizon")
    assert at.fit(small, at.BaseLevel(Finite()), free=[]).converged


def test_shares_are_no_activations(small):
    shares = at.Mix(at.softmax(at.BaseLevel()), at.share(at.Frequency("resource")))
    for use in at.Tagger, lambda model: at.fit(small, model):
        with pytest.raises(at.ModelError, match=r"Wrap it in at\.log"):
            use(shares)
    assert at.fit(small, at.Retrieve(shares, noise=0.1), free=[]).converged


def test_a_fit_stands_for_its_model(small):
    fit = at.fit(small, "bll(decay=0.9)", fixed="offset")
    assert at.Memory(fit).model == fit.model
    assert at.Tuned(fit).model == fit.model
    with pytest.raises(at.ModelError, match=r"at\.BaseLevel\(Reciprocal\(\)\)"):
        at.fit(small, Reciprocal)


def test_a_law_that_only_underflows_is_no_cut_off(small):
    @attrs.frozen
    class Logistic(at.Decay):
        rate: float = at.parameter(1e-2, above=0)

        def __call__(self, lags):
            return expit(-self.rate * lags)  # which sets none of NumPy's flags

    assert at.fit(small, at.BaseLevel(Logistic()), free="rate").converged
