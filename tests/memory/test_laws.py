"""Laws of memory: their values, their limits, and that each is the same wherever it runs."""

import math

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at
from folksonomies import from_posts, streams


def level(term, ages):
    memory = at.Memory(term)
    for age in ages:
        memory.learn("chunk", -age)
    return memory.activation("chunk", 0)


@attrs.frozen
class PlainPower(at.Decay):
    decay: float = at.parameter(0.5, low=0)

    def __call__(self, lags):
        return lags**-self.decay


@attrs.frozen
class PlainExponential(at.Decay):
    rate: float = at.parameter(0.1, low=0)

    def __call__(self, lags):
        return np.exp(-self.rate * lags)


# Worked out from each equation apart from this package, for the ages 10, 7 and 2.
@pytest.mark.parametrize(
    ("term", "expected", "spacing_helps"),
    [
        (at.BaseLevel(0.5), 0.337400, -1),
        (at.BaseLevel(at.Exponential(0.1)), 0.520694, -1),
        (at.GPE(0.6, 0.5), 0.312594, 0),
        (at.PPE(), -0.021563, 1),
        (at.Spacing(), 0.640830, 1),
        (at.AMPE(), -3.377198, 1),
    ],
    ids=str,
)
def test_rival_laws(term, expected, spacing_helps):
    assert level(term, [10, 7, 2]) == pytest.approx(expected, abs=1e-6)
    spaced, massed = level(term, [1200, 1100, 1000]), level(term, [1002, 1001, 1000])
    assert np.sign(spaced - massed) == spacing_helps


@pytest.mark.parametrize("law", [at.Exponential(0.001), PlainExponential(0.001)], ids=str)
def test_an_exponential_does_not_underflow(law):
    assert level(at.BaseLevel(law), [864e5]) == pytest.approx(-86_400)


def test_a_law_may_reach_zero():
    @attrs.frozen
    class Window(at.Decay):
        def __call__(self, lags):
            return lags < 5

    assert level(at.BaseLevel(Window()), [9, 3, 2]) == pytest.approx(math.log(2))
    assert level(at.BaseLevel(Window()), [9]) == -math.inf


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=12), st.integers(1, 4), st.floats(0, 3))
def test_the_hybrid_by_quadrature_is_the_closed_form(ages, keep, decay):
    ages = sorted(ages, reverse=True)
    closed = level(at.BaseLevel(decay, keep=keep), ages)
    assert level(at.BaseLevel(PlainPower(decay), keep=keep), ages) == pytest.approx(
        closed, abs=1e-6
    )


@pytest.mark.parametrize("law", [0.5, 1, 2, at.Exponential(0.01)], ids=str)
def test_the_hybrid_is_nearly_exact_for_even_uses(law):
    ages = range(1000, 0, -1)
    exact = level(at.BaseLevel(law), ages)
    assert level(at.BaseLevel(law, keep=30), ages) == pytest.approx(exact, abs=0.01)


def test_optimized_learning_refuses_a_decay_whose_integral_diverges():
    with pytest.raises(at.ModelError, match="decay below 1"):
        level(at.BaseLevel(1, keep=0), [5])
    assert level(at.BaseLevel(1, keep=0, offset=1), [9]) == pytest.approx(
        math.log(math.log(10) / 9)
    )


def laws(decay):
    return [
        *(at.BaseLevel(decay, keep=keep) for keep in (None, 1, 3)),
        at.BaseLevel(decay, keep=0, offset=1),
        at.BaseLevel(at.Exponential(decay)),
        at.BaseLevel(at.Exponential(decay), keep=2),
        at.Spacing(intercept=decay),
        at.Inhibition(steepness=decay),
        at.GPE(decay=decay),
        at.PPE(recency=decay),
        at.AMPE(decay=decay),
    ]


@pytest.mark.parametrize("decay", [0, 0.5, 1, 5])
@pytest.mark.parametrize("start", [0, 1.8e9])
@pytest.mark.parametrize("wait", [0, 1.6e9])
def test_extremes_stay_finite(decay, start, wait):
    for term in laws(decay):
        memory = at.Memory(term, noise=0.25)
        for time in [start] * 40 + [start + wait]:
            memory.learn("chunk", time)
        for time in memory.now, memory.now + 1.6e9:
            retrieval = memory.retrieve(time=time)
            assert math.isfinite(retrieval.activation + retrieval.latency), term
            assert memory.probabilities(time=time)["chunk"] == pytest.approx(1), term


@given(streams, st.sampled_from(["seconds", "events"]))
def test_every_law_is_the_same_in_a_replay_as_in_a_lone_memory(posts, clock):
    models = [term.with_parameters(clock=clock) for term in [*laws(0.5), at.Recency()]]
    results = at.replay(from_posts(posts), dict(enumerate(models)))
    *earlier, asked = results.tested
    for number, model in enumerate(models):
        memory = at.Memory(model)
        for post in earlier:
            if post.user == asked.user and post.time < asked.time:
                memory.learn_together(post.tags, post.time)
        alone, replayed = memory.explain(time=asked.time), results.explain(-1, str(number))
        ours = dict(replayed.select("chunk", "activation").iter_rows())
        assert ours == pytest.approx(dict(alone.select("chunk", "activation").iter_rows()))
        assert (
            replayed["chunk"]
            .head(10)
            .equals(results.by_post()["predicted"][len(posts) * (number + 1) - 1])
        )


@pytest.mark.parametrize("decay", [0.1, 0.9, 0.99])
def test_optimized_learning_with_a_law_of_ones_own(decay):
    ours, closed = (level(at.BaseLevel(law, keep=0), [9, 4]) for law in (PlainPower(decay), decay))
    assert ours == pytest.approx(closed, abs=1e-6)
    with pytest.raises(at.ModelError, match="decay below 1"):
        at.BaseLevel(PlainPower(1 + decay), keep=0)


def test_a_subclass_of_a_law_does_not_inherit_its_closed_forms():
    @attrs.frozen
    class Residual(at.Exponential):
        def __call__(self, lags):
            return 0.1 + super().__call__(lags)

    for keep in None, 1:
        assert level(at.BaseLevel(Residual(), keep=keep), [990, 980, 970]) == pytest.approx(
            math.log(0.3)
        )
