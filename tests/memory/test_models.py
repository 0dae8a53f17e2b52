"""Composing models, naming their parameters, and getting either wrong."""

import math

import numpy as np
import pytest

import actr_tags as at
from folksonomies import from_posts

BASE, COUNT = at.BaseLevel(), at.Frequency()


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (BASE + np.float64(2) * COUNT, math.log(1.5) + 4),
        (BASE - COUNT, math.log(1.5) - 2),
        (0 * BASE + COUNT, 2),
        (at.share(COUNT), 2 / 3),
        (at.softmax(BASE), 1.5 / 2.5),
        (at.softmax(1000 * COUNT), 1),
        (at.log(at.Mix(COUNT, at.share(COUNT), beta=0.25)), 0),
        (at.BaseLevel(clock="events", decay=1), math.log(1 / 3 + 1 / 2)),
        (at.BaseLevel(offset=5), math.log(1 / 3 + 6**-0.5)),
        (at.BaseLevel(min_lag=4), 0),
    ],
)
def test_expressions(model, expected):
    memory = at.Memory(model)
    for word, time in ("jazz", 0), ("jazz", 3), ("rock", 3):
        memory.learn(word, time)
    assert memory.activation("jazz", time=4) == pytest.approx(expected)


def test_a_tag_never_used_does_not_outrank_a_weak_base_level():
    posts = from_posts([("ann", "p", 0, ["own"]), ("bob", "q", 0, ["his"]), ("ann", "q", 1e9, "x")])
    results = at.replay(posts, BASE + at.Frequency("resource"))
    assert results.by_post()["predicted"][2].to_list() == ["own"]


def test_parameters_are_qualified_only_where_they_must_be():
    model = at.Retrieve(BASE + 0.5 * at.BaseLevel(of="resource") + 2 * at.Spreading(at.PMI()))
    changed = model.with_parameters({"base_level2.decay": 0.9}, spreading__weight=3, smoothing=7)
    differing = dict(changed.parameters.items() - model.parameters.items())
    assert differing == {"base_level2.decay": 0.9, "spreading.weight": 3, "smoothing": 7}
    with pytest.raises(at.ModelError, match=r"base_level\.decay, base_level2\.decay"):
        model.with_parameters(decay=1)


def test_a_model_prints_as_its_formula():
    model = at.Retrieve(at.log(at.share(COUNT)) + 0.5 * at.Spreading(at.PMI()), noise=0.25)
    assert (
        repr(model) == "Retrieve(log(share(Frequency())) + 0.5 * Spreading(rule=PMI()), noise=0.25)"
    )


def test_names_take_parameters():
    model = at.model(" BLL_AC + MP_r (decay=.8, clock=events, threshold=-2) ")
    assert model == at.model("bll_ac+mp_r", decay=0.8, clock="events", threshold=-2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("bl", "Did you mean 'bll'"),
        ("bll(decay=-1)", "decay must be a number, at least 0 and at most 20, but got -1"),
        ("bll(decay=nan)", "decay must be a number"),
        ("bll(decay=1e999)", "decay must be a number"),
        ("bll(decay=True)", "decay must be a number"),
        ("bll(decy=1)", "Did you mean 'decay'"),
        ("bll(clock=days)", "'seconds' or 'events'"),
        ("mp_ur(beta=1.5)", "at most 1"),
        ("bll(0.5)", "cannot be read"),
        ("bll(decay=0.5", "cannot be read"),
        ("bll(decay=1, decay=2)", "cannot be read"),
        ("bll(decay=print(1))", "cannot be read"),
        ("nowhere.py", "no model file"),
        (at.BaseLevel, "with the brackets"),
        (42, "needs a term"),
    ],
)
def test_bad_models(given, message):
    with pytest.raises(at.ModelError, match=message):
        at.model(given)


@pytest.mark.parametrize(
    ("model", "message"),
    [(at.share(BASE), "softmax"), (at.Frequency("resuorce"), "Did you mean 'resource'")],
)
def test_models_that_cannot_score(example, model, message):
    with pytest.raises(at.ModelError, match=message):
        at.evaluate(example, model)
