"""What every tag recommender must do, for the tests of each baseline."""

import numpy as np
import pytest

import actr_tags as at
from folksonomies import from_posts, predictions


def seeded(seed, size=40):
    """Synthetic posts in any order, with ties in time, cold resources and returns to a resource."""
    random, posts = np.random.default_rng(seed), {}
    for _ in range(size):
        key = f"u{random.integers(6)}", f"r{random.integers(14)}", 3600.0 * random.integers(25)
        tags = random.choice(list("abcdefghijklmn"), random.integers(1, 5), replace=False)
        posts[key] = at.Post(*key, tuple(tags.tolist()))
    return list(posts.values())


def scores_of(recommender, user, resource):
    table = recommender.explain(user, resource, k=100)
    return dict(zip(table["tag"], table["activation"], strict=True))


def sees_no_test_post(models):
    """Test posts come first in the file, so that they also change every id."""
    train, test = seeded(1), [at.Post(f"u{i}", f"r{4 * i}", 1e6, ("a",)) for i in range(7)]
    before = predictions(at.evaluate(from_posts(train), models, test=from_posts(test)))
    held = [post._replace(tags=("never", "n", "m")) for post in test[:6]]
    strangers = [at.Post(f"new{i}", f"other{i}", 2e6, ("k", "seen")) for i in range(5)]
    together = at.evaluate(from_posts(held[::-1] + train), models)
    apart = at.evaluate(from_posts(train), models, test=from_posts(strangers + held))
    assert all(before[key] == tags for key, tags in predictions(apart).items() if key in before)
    shuffled = at.evaluate(from_posts(train + test[:6]), models)
    assert predictions(shuffled).items() <= before.items()
    assert predictions(together) == predictions(shuffled)


def sees_no_later_post(models):
    posts, cut = seeded(2, size=200), 3600.0 * 18
    before = predictions(at.replay(from_posts(posts), models))
    changed = [post._replace(tags=("never", "n")) if post.time >= cut else post for post in posts]
    strangers = [at.Post(f"new{i}", f"other{i}", 2e6, ("k", "seen")) for i in range(5)]
    after = predictions(at.replay(from_posts(strangers + changed), models))
    early = [key for key in before if key[-1] <= cut]
    assert [after[key] for key in early] == [before[key] for key in early]
    assert all(any(before[key] for key in early if key[0] == model) for model in models)


def matches_published(real_data, split, model, figures):
    train, test = (
        real_data / "tagrec-splits" / f"{split}_{part}.txt" for part in ("train", "test")
    )
    results = at.evaluate(train, model, test=test, metrics="thesis")
    table = results.summary().select("f1@5", "mrr@10", "map@10", "ndcg@10")
    assert table.row(0) == pytest.approx(figures, abs=0.001)
