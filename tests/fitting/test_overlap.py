"""Which posts a fit saw, against sets of rows whose overlap the test knows."""

import json

import attrs
import numpy as np
import pytest

import actr_tags as at
from actr_tags.models.overlap import overlap
from actr_tags.models.post_hashes import PostHashes
from folksonomies import from_posts

MONTH = 30 * 86_400


@pytest.fixture(scope="module", params=["seconds", "months"])
def posts(example, request):
    monthly = attrs.evolve(example, time=example.time // MONTH * MONTH)
    return monthly if request.param == "months" else attrs.evolve(example, time=example.time + 0.25)


def renamed(posts, *kinds):
    return attrs.evolve(posts, **{kind: "q" + getattr(posts, kind) for kind in kinds})


def test_any_prepared_post_is_known(posts, tmp_path):
    hashes, rng = PostHashes.of(posts), np.random.default_rng(0)
    options = {"core": 3, "sample_users": 0.8, "whole_seconds": True, "split": "random-share"}
    at.prepare(posts, **options, seed=1).write(tmp_path / "ids.txt", ids=True)
    train, test = (at.read(tmp_path / f"ids_{part}.txt") for part in ("train", "test"))
    kinds = ["users"], ["resources"], ["tags"], ["users", "resources", "tags"]
    for data in test, posts, *(renamed(posts, *x) for x in kinds):
        for size in 1, 1, 1, 10:
            tested = data.take(rng.choice(len(data), size, replace=False))
            assert overlap(hashes, tested, None) != "none"
    assert overlap(hashes, test[:1], train) != "none"


def test_one_seen_post_among_unseen_ones_is_found(posts):
    rng = np.random.default_rng(0)
    held = rng.random(len(posts)) < 0.2
    for data in posts, renamed(posts, "users", "resources", "tags"):
        test, train = data.take(held), data.take(~held)
        assert overlap(PostHashes.of(posts.take(~held)), test, train) == "none"
        for row in rng.choice(np.flatnonzero(held), 5):
            seen = ~held | (np.arange(len(posts)) == row)
            assert overlap(PostHashes.of(posts.take(seen)), test, train) != "none"


def test_other_posts_at_the_same_times_are_told_apart(posts):
    train, test = at.split_last_post(posts)
    assert overlap(PostHashes.of(train), test, None) == "none"
    odd = posts.user % 2 == 1
    assert overlap(PostHashes.of(posts.take(odd)), posts.take(~odd), None) == "none"


def test_simulations_share_a_schedule_and_no_post(example):
    real = example[:600]
    first, second = (at.simulate(at.Tagger(), like=real, seed=seed) for seed in (1, 2))
    for fitted, tested in (real, first), (first, real), (first, second):
        assert overlap(PostHashes.of(fitted), tested, None) == "none"
    assert overlap(PostHashes.of(first), renamed(first, "tags"), None) != "none"
    assert overlap(PostHashes.of(first), first[:1], second[1:]) != "none"


def test_a_visit_is_known_within_a_joined_post():
    past, visit = ("ann", "q", 0, ["fern"]), ("ann", "r", 10, ["moss"])
    joined = from_posts([("ann", "r", 10**6, ["moss", "kelp"])])
    assert overlap(PostHashes.of(from_posts([past, visit])), joined, from_posts([past])) != "none"
    assert overlap(PostHashes.of(joined), from_posts([visit]), None) != "none"
    both = from_posts([past, visit])
    assert overlap(PostHashes.of(both), joined, both) == "none"


def test_marks_are_stored_whole_in_a_few_bytes_an_assignment(posts):
    saved = json.dumps((hashes := PostHashes.of(posts)).to_dict())
    assert PostHashes.from_dict(json.loads(saved)).digest == hashes.digest
    assert len(saved) < 8 * len(posts.tag)
