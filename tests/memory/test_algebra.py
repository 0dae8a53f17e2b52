"""Any model combines with any term, and keeps all that it did."""

import pickle

import attrs
import numpy as np
import pytest

import actr_tags as at
from folksonomies import predictions


def activations(model, posts, user="user-02", resource="album-001"):
    table = at.Recommender(posts, model).explain(user, resource, k=999)
    return dict(zip(table["tag"], table["activation"], strict=True))


@pytest.fixture(scope="module")
def posts(example):
    return example.take(example.user < 12)


B, N, R = at.BaseLevel(), at.Frequency(), at.Frequency("resource")
FORMULAS = [
    lambda b, n, r: b * n,
    lambda b, n, r: b - 0.5 * n,
    lambda b, n, r: (b + 3) / (n + r + 1),
    lambda b, n, r: np.sqrt(n) * r + np.exp(b) ** 2,
    lambda b, n, r: np.maximum(n, r) - abs(1 - n),
    lambda b, n, r: -(2 * n - 3 * r) + 2**n,
    lambda b, n, r: np.tanh(sum([n, r, n]) / 4),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_an_expression_has_the_values_of_its_formula(formula, posts):
    b, n, r = (activations(term, posts) for term in (B, N, R))
    found = activations(formula(B, N, R), posts)
    assert set(b) <= set(found)
    for tag, value in found.items():
        assert value == pytest.approx(formula(b.get(tag, -np.inf), n.get(tag, 0), r.get(tag, 0)))
    assert pickle.loads(pickle.dumps(formula(B, N, R))) == formula(B, N, R)


def test_an_undefined_value_is_named(posts):
    with pytest.raises(at.ModelError, match=r"sqrt\(BaseLevel\(\)\) is undefined"):
        at.evaluate(posts, at.sqrt(B))
    with pytest.raises(at.ModelError, match=r"at\.model\('bll'\)"):
        B + "bll"


@pytest.mark.parametrize(
    ("model", "weights"),
    [
        (B - 0.5 * N, [-0.5]),
        (B - N, [-1]),
        (2 * (0.5 * N), [1]),
        (B - (0.5 * N + 2 * R), [-0.5, -2]),
        (B * N / 4 + 1, []),
    ],
)
def test_no_weight_stands_twice(model, weights):
    assert [x for name, x in model.parameters.items() if name.endswith("weight")] == weights


def test_a_named_model_keeps_its_noise():
    model = at.log(at.softmax(at.model("bll(noise=0.3)")) + at.share(R))
    assert model == at.Retrieve(at.log(at.softmax(at.BaseLevel(offset=1)) + at.share(R)), noise=0.3)
    with pytest.raises(at.ModelError, match=r"noise 0\.3 and 0\.5"):
        model + at.model("bll(noise=0.5)")


@pytest.mark.parametrize("name", ["fitted", "bll+mp_r(decay=fit)", "3lt+mp_r(sweeps=5)"])
def test_adding_nothing_changes_no_prediction(name, posts):
    texts = "shelf" + posts.resources.gather(posts.resource).str.tail(1)
    posts, model = attrs.evolve(posts, text=texts), at.model(name)
    before, after = (at.evaluate(posts, {"m": x}, seed=1) for x in (model, model + at.Constant(0)))
    assert predictions(after) == predictions(before)
    assert before.trained().parameters.items() <= after.trained().parameters.items()
    assert set(before.explain(0).columns) <= set(after.explain(0).columns)


def test_what_was_free_stays_free_under_its_new_name(posts):
    model = at.Tuned(B, "decay", {"decay": (0.1, 0.2)}) + 0.1 * at.Strength(of="resource")
    trained = at.evaluate(posts, model).trained().parameters
    moved = {name for name, value in trained.items() if value != model.model.parameters[name]}
    assert moved == {"base_level.decay"}
    assert 0.1 <= trained["base_level.decay"] <= 0.2


def test_a_fit_with_a_further_term_still_knows_its_posts(posts):
    fit = at.fit(posts, "bll", fixed="offset")
    for model in fit + 0.1 * N, at.Mix(fit, at.model("lda(sweeps=2)")):
        assert "fitted again" in at.evaluate(posts, model).notes[0]
    assert set(at.fit(posts, fit + 0.1 * N).estimates) == {"decay", "weight"}


def test_a_fit_whose_estimates_became_constants_predicts_only_other_posts(posts):
    train, test = at.split_last_post(posts)
    fit = at.fit(train, "bll", fixed="offset")
    for model in at.fixed(fit) + N, at.Shortlist(fit, 5) + N:
        assert not at.evaluate(train, model, test=test).notes
        with pytest.raises(at.ModelError, match="cannot be fitted again"):
            at.evaluate(train, model)


def test_beside_another_learner_a_model_trains_alone(posts):
    own, topics = at.model("bll(decay=fit)"), at.model("lda(sweeps=2)")
    alone = at.evaluate(posts, own).trained().parameters["decay"]
    for model in topics + 0.1 * own, at.log(at.Mix(at.softmax(own), at.softmax(topics))):
        assert at.evaluate(posts, model).trained().parameters["decay"] == alone


def test_improvement_judges_the_term_alone(example):
    def gain(term, model):
        return at.improvement(example[:1200], term, model).gain

    assert gain(at.Constant(0) * N, at.log1p(R)) == 0
    assert gain(B, "mp") == pytest.approx(gain(B + 5, "mp"), abs=0.01)
    fit = at.fit(example, 1.0 * at.log1p(R), sample=300)
    assert at.improvement(example[:1200], fit, "mp").weight != 0


def test_terms_share_a_named_parameter(posts, tmp_path):
    decay = at.Parameter("forgetting", 0.5, low=0.1, high=2)
    model = at.fixed(at.BaseLevel(decay) + at.log1p(at.Strength(decay, of="resource")))
    assert model.parameters == {"forgetting": 0.5}
    plain = at.BaseLevel(0.8) + at.log1p(at.Strength(0.8, of="resource"))
    assert activations(model.with_parameters(forgetting=0.8), posts) == activations(plain, posts)
    at.fit(posts, model).save(tmp_path / "fit.json")
    assert at.load(tmp_path / "fit.json").model.bounds() == {"forgetting": (0.1, 2)}


def test_a_shortlist_scores_its_tags_as_the_plain_sum_does(posts):
    terms = at.Parameter("a", 0.7) * at.log1p(N) - 0.2 * at.Inhibition(1e6) + at.Spreading()
    plain = activations(terms + 0 * R, posts)
    listed = activations(at.Shortlist(N, 1) + at.Shortlist(R, 2) + terms, posts)
    assert set(listed) == {*list(activations(N, posts))[:1], *list(activations(R, posts))[:2]}
    assert listed == pytest.approx({tag: plain[tag] for tag in listed}, abs=1e-6)


def test_exact_gradients_find_what_differences_find(posts):
    terms = 0.1 * at.log1p(N) + 0.1 * at.log1p(R)
    plain, listed = at.fit(posts, terms), at.fit(posts, at.Shortlist(N + R, 999) + terms)
    assert listed.model.activation.linear_parameters == tuple(plain.estimates)
    assert listed.log_likelihood == pytest.approx(plain.log_likelihood, abs=0.01)


def test_a_sum_within_an_expression_keeps_its_gradients(posts):
    def around(inner):
        return at.log(at.fixed(0.3 * at.share(R)) + at.softmax(inner * at.sqrt(1 + N)))

    terms = 0.1 * at.log1p(N) + 0.1 * at.log1p(R)
    plain, listed = (at.fit(posts, around(x)) for x in (terms, at.Shortlist(N + R, 999) + terms))
    assert listed.model.activation.linear_parameters == tuple(plain.estimates)
    for name, estimate in plain.estimates.items():
        assert listed.estimates[name][:3] == pytest.approx(estimate[:3], abs=0.01)


def test_a_term_of_fitted_can_be_dropped_or_replaced(posts):
    fitted = at.model("fitted").model.with_parameters(own_count=1, popularity=1)
    whole, counts = activations(fitted, posts), activations(N, posts)
    dropped = activations(fitted.without("own_count"), posts)
    replaced = activations(fitted.replacing(own_count=N), posts)
    for tag, value in dropped.items():
        assert whole[tag] - value == pytest.approx(np.log1p(counts.get(tag, 0)), abs=1e-5)
        assert replaced[tag] - value == pytest.approx(counts.get(tag, 0), abs=1e-5)
    rest = at.model("fitted").without("popularity", "words")
    assert not [name for name in rest.parameters if name.startswith("popularity")]
    with pytest.raises(at.ModelError, match="Did you mean 'own_count'"):
        fitted.without("own_cont")


def test_a_term_that_made_the_data_improves_a_model_without_it():
    truth = at.BaseLevel() + 3 * at.Lately(window=1)
    posts = at.simulate(truth, at.Schedule(agents=60, posts=1500), seed=1)
    found = at.improvement(posts, at.Lately(window=1), "mp_u", protocol=at.replay, seed=1)
    assert (found.verdict, found.low < found.gain < found.high) == ("higher", True)
    assert "improves" in repr(found)
    idle = at.improvement(posts, at.Constant(1), "mp_u")
    assert (idle.gain, idle.verdict) == (0, "no difference")
