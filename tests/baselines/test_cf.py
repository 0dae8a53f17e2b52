import math
from collections import Counter

import pytest

import actr_tags as at
import promises
from folksonomies import from_posts, predictions


def naive(posts, user, resource, name, similarity, neighbours):
    """Scores in the order of insertion, from posts in the order met."""
    compared, asker = ("user", user) if name == "cf" else ("resource", resource)

    def vector(owner):
        return Counter(t for post in posts if getattr(post, compared) == owner for t in post.tags)

    def resemblance(post):
        a, b = vector(asker), vector(getattr(post, compared))
        if similarity == "jaccard":
            return len(a.keys() & b.keys()) / len(a | b)
        squares = sum(n * n for n in a.values()) * sum(n * n for n in b.values())
        return math.sqrt(sum(a[tag] * b[tag] for tag in a) ** 2 / (squares or 1))

    cold = all(post.resource != resource for post in posts)
    if name == "cf":
        pool = [p for p in posts if cold or (p.resource == resource and p.user != user)]
    else:
        pool = [p for p in posts if p.user == user and p.resource != resource]
    latest = {getattr(post, compared): post for post in sorted(pool, key=lambda post: post.time)}
    if name == "cf" and cold:
        pool = [latest[other] for other in dict.fromkeys(post.user for post in pool)]
    else:
        pool = [post for post in pool if post in latest.values()][:: -1 if cold else 1]
    scores = {}
    for post in sorted(pool, key=resemblance)[::-1][:neighbours]:
        for tag in post.tags:
            scores[tag] = scores.get(tag, 0) + resemblance(post)
    return scores


def ranked(scores):
    return sorted(scores, key=lambda tag: math.log(scores[tag] or 1e-300))[::-1][:10]


@pytest.mark.parametrize("name", ["cf", "cf_r"])
@pytest.mark.parametrize(("similarity", "neighbours"), [("jaccard", 2), ("cosine", 20)])
def test_every_protocol_agrees_with_a_naive_version(name, similarity, neighbours):
    model, posts = at.model(name, similarity=similarity, neighbours=neighbours), promises.seeded(0)
    stream = sorted(posts, key=lambda post: post.time)

    def expected(known, user, resource):
        return ranked(naive(known, user, resource, name, similarity, neighbours))

    for (_, user, resource, time), tags in predictions(at.replay(from_posts(posts), model)).items():
        assert tags == expected([post for post in stream if post.time < time], user, resource)

    test = [at.Post(f"u{i}", f"r{3 * i}", 1e6, ("a",)) for i in range(7)]
    held_out = at.evaluate(from_posts(posts), model, test=from_posts(test))
    for (_, user, resource, _), tags in predictions(held_out).items():
        assert tags == expected(posts, user, resource)

    live = at.Recommender(model=model)
    for seen, post in enumerate(stream):
        assert live.recommend(*post[:2]) == expected(stream[:seen], *post[:2])
        live.observe(post.user, post.resource, post.tags, post.time)


def test_a_case_by_hand():
    rows = [
        ("ann", "p", 1, "ab"),
        ("bob", "q", 2, "ac"),
        ("cat", "p", 3, "ab"),
        ("cat", "q", 4, "c"),
    ]
    scores = promises.scores_of(at.Recommender(from_posts(rows), "cf"), "ann", "q")
    assert scores == pytest.approx({"c": math.log(1 / 3 + 2 / 3), "a": math.log(1 / 3)})
    scores = promises.scores_of(at.Recommender(from_posts(rows), "cf_r"), "ann", "q")
    assert scores == pytest.approx({"a": math.log(1 / 3), "b": math.log(1 / 3)})


def test_nothing_leaks():
    promises.sees_no_test_post(["cf", "cf_r"])
    promises.sees_no_later_post(["cf", "cf_r", "cf(similarity=cosine)"])


def test_the_contracts_hold():
    assert "Later posts change no prediction" in at.check_model("cf")


def test_a_lone_memory_is_told_why_not():
    memory = at.Memory(at.model("cf"))
    memory.learn("jazz", time=0)
    with pytest.raises(at.ModelError, match="lone Memory"):
        memory.retrieve(time=1)


@pytest.mark.parametrize(
    ("split", "figures"),
    [("lastfm", (0.2265, 0.2088, 0.2522, 0.3171)), ("movielens", (0.1245, 0.1981, 0.2096, 0.2544))],
)
def test_tagrecs_figures(real_data, split, figures):
    promises.matches_published(real_data, split, "cf", figures)
