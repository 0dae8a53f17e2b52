from math import log

import pytest

import actr_tags as at
import promises
from folksonomies import from_posts

ROWS = [("ann", "p", 1, "ab"), ("ann", "q", 2, "b"), ("ann", "r", 3, "ac"), ("bob", "s", 4, "cd")]
GIRP = {
    "a": 2 / 5 * log(4) * log(2) ** -log(4),
    "b": 2 / 5 * log(4) * log(3) ** -log(4),
    "c": 1 / 5 * log(2) * log(2) ** -log(2),
}
GIRPTM = {tag: (GIRP.get(tag, 0) + 0.5 * (tag in "cd")) / 2 for tag in "abcd"}


@pytest.mark.parametrize(("model", "expected"), [("girp", GIRP), ("girptm", GIRPTM)])
def test_a_case_by_hand(model, expected):
    scores = promises.scores_of(at.Recommender(from_posts(ROWS), model), "ann", "s")
    assert scores == pytest.approx({tag: log(score) for tag, score in expected.items()})


def test_nothing_leaks():
    promises.sees_no_test_post(["girp", "girptm"])
    promises.sees_no_later_post(["girp", "girptm"])


def test_girp_is_the_same_in_a_lone_memory():
    assert "It gives the same activations in a lone Memory as in a replay" in at.check_model("girp")


@pytest.mark.parametrize(
    ("split", "model", "figures"),
    [
        ("lastfm", "girp", (0.198, 0.203, 0.239, 0.303)),
        ("movielens", "girptm", (0.1591, 0.2517, 0.2621, 0.3265)),
    ],
)
def test_published_figures(real_data, split, model, figures):
    promises.matches_published(real_data, split, model, figures)
