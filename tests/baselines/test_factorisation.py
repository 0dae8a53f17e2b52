"""`pitf` and `fm` against their gradient steps, written out one by one."""

import math

import numpy as np
import pytest

import actr_tags as at
from folksonomies import from_posts

POSTS = [(0, 0, [0, 1]), (1, 0, [1, 2]), (0, 1, [3]), (1, 2, [1, 4]), (2, 1, [1])]


def naive(shared, factors=4, iterations=6, draws=3, rate=0.3, shrink=0.05):
    """The same random numbers, in the same order. At this regularisation no step is skipped."""
    random = np.random.default_rng(1)
    users, resources, tags = (
        0.01 * random.standard_normal(shape, np.float32).astype(float)
        for shape in [(3, factors), (3, factors), (5, factors * (1 if shared else 2))]
    )
    for_user, for_resource, bias = tags[:, :factors], tags[:, -factors:], np.zeros(5)
    assignments = [(u, r, t, given) for u, r, given in POSTS for t in given]
    uses = [t for _, _, t, _ in assignments]
    drawn = [uses.count(t) / len(uses) / 2 + 1 / 5 / 2 for t in range(5)]

    def score(u, r, t):
        return bias[t] + users[u] @ for_user[t] + resources[r] @ for_resource[t]

    for done in range(iterations):
        step = rate * (1 - done / iterations)
        for u, r, t, given in (assignments[i] for i in random.permutation(len(uses))):
            for _ in range(draws):
                pool = uses if random.random() < 0.5 else range(5)
                if (other := pool[int(random.random() * len(pool))]) in given:
                    continue
                random.random()
                margin = score(u, r, t) - score(u, r, other) - math.log(drawn[t] / drawn[other]) / 2
                push, keep = step / (1 + math.exp(margin)), 1 - step * shrink
                user, resource = users[u].copy(), resources[r].copy()
                users[u] = keep * user + push * (for_user[t] - for_user[other])
                resources[r] = keep * resource + push * (for_resource[t] - for_resource[other])
                for tag, signed in (t, push), (other, -push):
                    tags[tag] *= keep
                    for_user[tag] += signed * user
                    for_resource[tag] += signed * resource
                    bias[tag] = keep * bias[tag] + signed * shared
    return score, lambda u, t: bias[t] + users[u] @ for_user[t]


@pytest.mark.parametrize("name", ["pitf", "fm"])
def test_training_takes_the_steps_of_the_equations(name):
    posts = from_posts((f"u{u}", f"r{r}", i, map(str, t)) for i, (u, r, t) in enumerate(POSTS))
    model = f"{name}(factors=4, iterations=6, draws=3, learning_rate=0.3, regularisation=0.05)"
    recommender, (score, cold) = at.Recommender(posts, model, seed=1), naive(name == "fm")
    for resource, expected in ("r1", lambda t: score(1, 1, t)), ("new", lambda t: cold(1, t)):
        found = dict(recommender.explain("u1", resource).select("tag", "activation").rows())
        assert found == pytest.approx({str(t): expected(t) for t in range(5)}, rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("name", ["pitf", "fm"])
def test_a_missing_post_gets_its_users_tag_and_its_resources(name):
    pairs = [(u, r) for u in range(6) for r in range(6) if u != r]
    posts = from_posts((f"u{u}", f"r{r}", 0, [f"by {u}", f"on {r}"]) for u, r in pairs)
    recommender = at.Recommender(posts, name, seed=1)
    for i in range(6):
        assert set(recommender.recommend(f"u{i}", f"r{i}", k=2)) == {f"by {i}", f"on {i}"}


def test_the_shortlist_holds_the_best_of_all_tags(example):
    results = at.evaluate(example, "pitf(factors=16, iterations=2)", seed=1)
    for post, predicted in enumerate(results.by_post()["predicted"].to_list()[:10]):
        assert results.explain(post)[:10, 0].to_list() == predicted


def test_too_many_factors_are_refused_with_the_need(example):
    with pytest.raises(at.ModelError, match=r"would need about 23 GB.*gigabytes=24"):
        at.evaluate(example, "pitf(factors=10_000_000)")
