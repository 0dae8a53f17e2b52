"""Users who differ, with each user's value checked against a fit of that user's posts."""

import numpy as np
import pytest

import actr_tags as at
from synthetic_agents import bursty, live, power

SCHEDULE = at.Schedule(agents=12, posts=1800, resources=160)


def population(model, name, values):
    kinds = {f"agent-{n + 1}": at.model(model, **{name: x}) for n, x in enumerate(values)}
    habits = at.Habits(retrieve=0.85, coin=0.15)
    return at.simulate(
        {agent: at.Tagger(x, habits) for agent, x in kinds.items()}, SCHEDULE, seed=1
    )


def values_of(users):
    return np.array(
        [users.model_of(f"agent-{n}").parameters[users.parameter] for n in range(1, 13)]
    )


def test_a_mixture_weight_does_not_gain_by_losing_candidates():
    truth = np.repeat([0.1, 0.5, 0.97], 4)
    users = at.fit_users(population("bll+mp_r", "beta", truth), "bll+mp_r", "beta", free=[])
    assert values_of(users) == pytest.approx(truth, abs=0.12)
    assert users.scale == "logit"
    assert at.figures.individuals(users).get_ylabel() == "beta"


def test_a_user_far_from_the_pooled_value_is_reached():
    model, truth = 1.0 * at.BaseLevel(offset=1), np.array([0.2] * 10 + [4.0] * 2)
    users = at.fit_users(population(model, "weight", truth), model, "weight", free=[])
    pooled = users.pooled.model.parameters["weight"]
    assert values_of(users)[-2:].min() > pooled + 1.5 * max(pooled, 1)


def test_bare_models_get_fitted_habits_however_they_are_given(example):
    posts = example[:250]
    users = at.fit_users(posts, "bll", free="decay")
    model = users.pooled.model
    alone = at.simulate(model, like=posts, seed=1)
    assert at.simulate(lambda name: model, like=posts, seed=1).digest == alone.digest
    for mixed in users, [model, "bll(decay=0.6)"]:
        made = at.simulate(mixed, like=posts, seed=1)
        assert made.counts["tags"] == pytest.approx(alone.counts["tags"], rel=0.1)
    usual = at.simulate(at.Tagger(model), like=posts, seed=1)
    assert usual.counts["tags"] != pytest.approx(alone.counts["tags"], rel=0.1)


def test_a_lone_user_is_as_uncertain_as_her_pooled_fit(example):
    users = at.fit_users(
        example.take(example.user == np.bincount(example.user).argmax()), free="decay"
    )
    pooled = users.pooled.estimates["decay"]
    assert users.table.select("value", "low", "high").row(0) == pytest.approx(pooled[:3], abs=0.03)


def test_the_centre_and_spread_are_those_within_the_bounds():
    """Half of a normal distribution around 0 has a median and a deviation far from its own."""
    decays = abs(np.random.default_rng(0).normal(0, 0.5, 40))
    users = at.fit_users(live(bursty(1, agents=40, posts=80), power(decays), 1), free="decay")
    assert (users.centre, users.spread) == pytest.approx(
        (np.median(decays), decays.std()), abs=0.07
    )
