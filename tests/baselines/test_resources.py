"""Each resource recommender against its equation, in dense matrices and plain loops."""

from functools import cache

import attrs
import numpy as np
import pytest

from actr_tags.models.resources import TABLE
from actr_tags.models.resources.library import Library
from folksonomies import from_posts

USERS, RESOURCES, TAGS, TOPICS, NEAR, DAY = 9, 30, 12, 4, 3, 86_400


def synthetic():
    random = np.random.default_rng(3)
    return [
        (f"u{user}", f"r{resource}", random.integers(40 * DAY), map(str, tags))
        for user in range(USERS)
        for resource in random.choice(RESOURCES, 2 + user, replace=False)
        for tags in [random.choice(TAGS, random.integers(1, 5), replace=False).tolist()]
    ]


ROWS = [(*row[:3], list(row[3])) for row in synthetic()]
POSTS, NOW = from_posts(ROWS), 30.0 * DAY
GIVEN = np.zeros((USERS, len(POSTS.resources), len(POSTS.tags)))
GIVEN[POSTS.user.repeat(POSTS.sizes), POSTS.resource.repeat(POSTS.sizes), POSTS.tag] = 1
HAS, TIME = GIVEN.max(axis=2), np.full(GIVEN.shape[:2], np.nan)
TIME[POSTS.user, POSTS.resource] = POSTS.time


@cache
def topics():
    return Library(POSTS, 1).topics(TOPICS).toarray()


def cosines(a, b):
    return a @ b.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))


def nearest(vectors, row):
    """The cosines of the nearest, and NaN for the rest."""
    similar = cosines(vectors, vectors)[row]
    others = sorted(set(range(len(vectors))) - {row}, key=lambda v: (round(similar[v], 12), v))
    return np.where(np.isin(range(len(vectors)), others[-NEAR:]), similar, np.nan)


def by_time(user):
    return TIME[user].argsort()[: int(HAS[user].sum())]


def positive(scores):
    return np.where(scores > 0, scores, np.nan)


def votes(vectors, user, ratings=HAS):
    return np.nan_to_num(nearest(vectors, user)) @ ratings


def item_based(vectors, user):
    return positive(np.nansum([nearest(vectors, own) for own in by_time(user)[-NEAR:]], axis=0))


def cirtt(user):
    lags = NOW - TIME[user]
    levels = sum((lags[s] + 1) ** -0.5 * GIVEN[user, s] for s in by_time(user) if lags[s] >= 0)
    weights = GIVEN[user] @ (levels / levels.sum())
    scores = cosines(HAS.T, HAS.T) @ (np.where(weights > 0, weights, 1) * HAS[user])
    return np.where((nearest(HAS, user) >= 0) @ HAS > 0, scores, np.nan)


def zheng(user):
    ratings = np.zeros_like(HAS)
    for v in range(USERS):
        days, shares = TIME[v] // DAY, GIVEN[v].sum(axis=0) / GIVEN[v].sum()
        first, last = np.nanmin(days), np.nanmax(days)
        for s in by_time(v):
            age = (last - days[s]) / (last - first) if last > first else 0
            ratings[v, s] = 0.5 * GIVEN[v, s] @ shares + 0.5 * 2**-age
    return positive(votes(ratings, user, ratings) / np.nansum(nearest(ratings, user)))


def huang(user):
    def tf_idf(n):
        return n / n.max(axis=1, keepdims=True) * np.log(len(n) / (n > 0).sum(axis=0))

    users, resources = tf_idf(GIVEN.sum(axis=1)), tf_idf(GIVEN.sum(axis=0))
    scores = 0.5 * cosines(resources, resources) @ HAS[user]
    return np.where(votes(users, user) > 0, scores, np.nan)


def sustain(user, weight=0.0, threshold=0.5, candidates=None):
    first, *later = topics()[by_time(user)]
    clusters, attention = [first.copy()], np.ones(TOPICS)

    def answer(x):
        weights = attention**2.845
        h = [weights @ np.exp(-attention * abs(x - c)) / weights.sum() for c in clusters]
        return max(h) * (max(h) / sum(h)) ** 6.396, clusters[np.argmax(h)]

    for x in later:
        output, winner = answer(x)
        scaled = attention * abs(x - winner)
        attention += 0.0936 * np.exp(-scaled) * (1 - scaled)
        if output <= threshold:
            clusters.append(x.copy())
        else:
            winner += 0.0936 * (x - winner)
    cf = votes(HAS, user) * (1 - HAS[user])
    scores = (1 - weight) * np.array([answer(x)[0] for x in topics()]) + weight * cf
    kept = np.isin(range(len(cf)), cf.argsort(kind="stable")[-(candidates or 0) :])
    return np.where(kept & (cf > 0), scores, np.nan) if candidates else scores


CASES = [
    ("mp", {}, lambda user: HAS.sum(axis=0)),
    ("cf", {}, lambda user: positive(votes(HAS, user))),
    ("cf", {"by": "tags"}, lambda user: positive(votes(GIVEN.sum(axis=1), user))),
    ("cf", {"by": "topics"}, lambda user: positive(votes(HAS @ topics(), user))),
    ("cf", {"based": "item"}, lambda user: item_based(HAS.T, user)),
    ("cb", {}, lambda user: positive(cosines(GIVEN.sum(axis=1), GIVEN.sum(axis=0))[user])),
    ("cb", {"by": "topics"}, lambda user: positive(cosines(HAS @ topics(), topics())[user])),
    ("cirtt", {}, cirtt),
    ("zheng", {}, zheng),
    ("huang", {}, huang),
    ("sustain", {}, sustain),
    ("sustain", {"threshold": 0.9}, lambda user: sustain(user, threshold=0.9)),
    ("sustain+cf", {}, lambda user: sustain(user, 0.5)),
    ("sustain+cf", {"candidates": 4}, lambda user: sustain(user, 0.5, candidates=4)),
]


def model(name, **parameters):
    small, whole = {"topics": TOPICS, "neighbours": NEAR}, TABLE[name][1]
    return whole.with_parameters({k: small[k] for k in small if k in whole.parameters} | parameters)


@pytest.mark.parametrize("best", [3, 40])
@pytest.mark.parametrize(("name", "parameters", "equation"), CASES)
def test_lists_follow_the_equations(name, parameters, equation, best):
    lists = model(name, **parameters).rank(POSTS, np.arange(USERS), np.full(USERS, NOW), best, 1)
    for user, listed in enumerate(lists):
        scores = np.where(HAS[user], np.nan, equation(user))
        expected = np.sort(scores[~np.isnan(scores)])[::-1][:best]
        assert scores[listed[: len(expected)]] == pytest.approx(expected)
        assert len(set(listed[: len(expected)])) == len(expected)
        assert (listed[len(expected) :] == -1).all()


@pytest.mark.parametrize("name", TABLE)
def test_other_posts_leave_no_trace_in_ids(name):
    unseen = [(f"u{12 - i}", f"r{35 - i}", 1e7, [str(14 - i), "secret"]) for i in range(13)]
    whole = from_posts(unseen + ROWS).take(slice(len(unseen), None))

    def named(train):
        users = np.array([train.users.index_of(f"u{user}") for user in range(USERS)])
        lists = model(name).rank(train, users, np.full(USERS, NOW), 10, 1)
        return [[train.resources[id] for id in row if id >= 0] for row in lists.tolist()]

    assert named(whole) == named(POSTS)


@pytest.mark.parametrize("name", TABLE)
def test_newcomers_returns_and_empty_inputs(name):
    one = from_posts([("ann", "p", 1, "a")])
    twice = attrs.evolve(one.take(np.array([0, 0])), time=np.array([1.0, 2.0]))
    users, now = np.array([0, 7]), np.full(2, 5.0)
    own, newcomers = model(name).rank(twice, users, now, 2, 1).tolist()
    assert own == [-1, -1]
    assert newcomers == ([0, -1] if name in ("mp", "random", "cirtt") else [-1, -1])
    assert model(name).rank(one[:0], users, now, 2, 1).tolist() == [[-1, -1]] * 2
    assert model(name).rank(one, users[:0], now[:0], 2, 1).shape == (0, 2)


def test_a_tie_goes_to_the_resource_met_later():
    train = from_posts([("ann", "p", 1, "a"), *(("bob", r, 1, "a") for r in "pzqy")])
    for name in "mp", "cf", "cb", "cirtt":
        assert model(name).rank(train, np.array([0]), np.ones(1), 2, 1).tolist() == [[3, 2]]


def test_random_lists_are_even_and_follow_the_seed():
    def draw(seed):
        return model("random").rank(POSTS, np.array([8]), np.zeros(1), 10, seed)[0]

    counts = np.bincount(np.concatenate([draw(seed) for seed in range(60)]), minlength=len(HAS.T))
    assert not counts[HAS[8] > 0].any()
    assert counts[HAS[8] == 0] == pytest.approx(600 / (HAS[8] == 0).sum(), abs=14)
    assert draw(1).tolist() == draw(1).tolist()
