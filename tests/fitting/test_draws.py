"""The probability of an unordered draw, against the sum over its orders."""

import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_tags.choice.draws import Draws
from actr_tags.memory.candidates import Candidates


def draws_of(size, drawn):
    return Draws(Candidates(np.array([0, 0, size]), np.arange(size)), np.arange(drawn))


def mean_over_orders(activations, drawn):
    logs = [
        sum(
            activations[order[step]] - np.logaddexp.reduce(np.delete(activations, order[:step]))
            for step in range(drawn)
        )
        for order in map(list, permutations(range(drawn)))
    ]
    return np.logaddexp.reduce(logs) - math.log(len(logs))


@given(
    st.lists(st.floats(-12, 12) | st.floats(-900, 900), min_size=1, max_size=7), st.integers(1, 5)
)
def test_against_the_sum_over_orders(activations, drawn):
    activations, drawn = np.array(activations), min(drawn, len(activations))
    ours = draws_of(len(activations), drawn).log_probabilities(activations).sum()
    assert ours == pytest.approx(mean_over_orders(activations, drawn), abs=2e-5)


@pytest.mark.parametrize(("size", "drawn"), [(60, 50), (5000, 300), (300, 299)])
def test_large_draws_among_equals(size, drawn):
    ours = draws_of(size, drawn).log_probabilities(np.zeros(size)).sum()
    assert ours == pytest.approx(-math.log(math.perm(size, drawn)), abs=0.01)


@pytest.mark.parametrize("drawn", [1, 3, 6])
def test_derivatives(drawn):
    rng, step = np.random.default_rng(drawn), 1e-3
    activations, jacobian = rng.normal(size=6), rng.normal(size=(1, 6))
    below, here, above = (
        mean_over_orders(activations + x * jacobian[0], drawn) for x in (-step, 0, step)
    )
    slopes = draws_of(6, drawn).slopes(activations, jacobian.copy(), np.array([1.0, 2.0]))
    assert slopes.scores.sum() == pytest.approx((above - below) / step, abs=1e-3)
    assert slopes.information.item() == pytest.approx(
        -2 * (above + below - 2 * here) / step**2, abs=0.01
    )


@pytest.mark.parametrize("level", [-1e20, 1e20])
def test_a_huge_common_activation_gains_nothing(level):
    assert draws_of(10, 1).log_probabilities(np.full(10, level)).sum() == pytest.approx(
        math.log(0.1)
    )
