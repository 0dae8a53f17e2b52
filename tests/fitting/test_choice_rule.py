"""The choice rule is a probability distribution, and is the one that the docs state."""

import math
from itertools import product

import attrs
import pytest

import actr_tags as at
from actr_tags.choice.choices import Backoff
from folksonomies import from_posts

PAST = [
    ("ann", "p", 1, "ab"),
    ("bob", "q", 2, "cd"),
    ("ann", "r", 3, "a"),
    ("cat", "r", 3, "de"),
]
BACKOFF = Backoff(model=0.4, own=0.3, others=0.2, new=0.1)


@attrs.frozen
class Window(at.Decay):
    def __call__(self, lags):
        return lags < 3


def probability(model, user, tags):
    posts = from_posts([*PAST, (user, "q", 5, tags)])
    fit = attrs.evolve(at.fit(posts, model, free=[]), backoff=BACKOFF)
    return math.exp(fit.log_likelihoods(posts)[-1])


@pytest.mark.parametrize(
    ("model", "user", "size"),
    [
        ("bll", "ann", 3),
        ("bll", "newcomer", 2),
        ("mp", "ann", 2),
        ("mp_r", "ann", 2),
        ("bll_ac+mp_r(noise=0.2)", "ann", 2),
        ("fitted", "ann", 2),
        (at.BaseLevel(Window()), "ann", 2),
    ],
    ids=str,
)
def test_all_listings_of_a_post_sum_to_one(model, user, size):
    total = 0
    for listing in product("abcde*", repeat=size):  # * is a new tag, of any spelling
        tags = [f"new{place}" if tag == "*" else tag for place, tag in enumerate(listing)]
        total += probability(model, user, tags) if len(set(tags)) == size else 0
    assert total == pytest.approx(1, abs=1e-5)


def test_each_source_by_hand():
    a, b = 5**-0.5 + 3**-0.5, 5**-0.5
    assert probability("bll", "ann", "a") == pytest.approx(0.4 / 0.7 * a / (a + b), rel=1e-5)
    assert probability("bll", "ann", "d") == pytest.approx(0.2 / 0.7 * 2 / 4)
    assert probability("bll", "ann", "dcz") == pytest.approx(0.2 * 2 / 4 * 0.2 / 2 * 0.1 / 0.7**3)
    assert probability("mp_r", "ann", "a") == pytest.approx(0.3 * 2 / 3)
    # The user's two tags come in either order, and then that source is empty.
    assert probability("bll", "ann", "baz") == pytest.approx((0.4 / 0.7) ** 2 / 2 / 3, rel=1e-5)
