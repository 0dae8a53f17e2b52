"""The sampler against its exact posterior, and `lda` against the sum over topics."""

import itertools
import math
from collections import Counter

import attrs
import numpy as np
import pytest
from scipy.special import digamma

import actr_tags as at
from actr_tags.models.baselines import topics, trained_ids
from actr_tags.models.resources.library import Library
from folksonomies import from_posts, predictions

TRAINED = {
    "lda": "lda(topics=20, sweeps=20)",
    "3lt+mp_r": "3lt+mp_r(topics=20, sweeps=20)",
    "3lt": "3lt(topics=20, sweeps=20, level=topic)",
    "pitf": "pitf(factors=8, iterations=3)",
    "fm": "fm(factors=8, iterations=3)",
}


@pytest.fixture(scope="module")
def stream(example):
    """Enough posts for two checkpoints."""
    return list(example.take(example.time_order()).take(slice(200)))


def dense(counts, width):
    table = np.zeros((len(counts.offsets) - 1, width), int)
    table[np.arange(len(table)).repeat(np.diff(counts.offsets)), counts.column] = counts.times
    return table


@pytest.mark.parametrize("n_topics", [3, 40])
def test_the_chain_visits_states_as_often_as_the_posterior_says(n_topics):
    document, tag = [0, 0, 1], np.array([0, 1, 0], np.int32)
    alpha, beta = np.linspace(0.1, 2, n_topics) / n_topics, 0.3

    def pattern(z):
        return z[0] == z[1], z[0] == z[2], z[1] == z[2], z[2] > 0.8 * n_topics

    exact = Counter()
    for z in itertools.product(range(n_topics), repeat=3):
        chance = 1.0
        for i in range(3):
            same = [j for j in range(i) if z[j] == z[i]]
            chance *= sum(document[j] == document[i] for j in same) + alpha[z[i]]
            chance *= (sum(tag[j] == tag[i] for j in same) + beta) / (len(same) + 2 * beta)
        exact[pattern(z)] += chance

    topic, sizes, seen = np.full(3, -1, np.int32), np.zeros(n_topics), Counter()
    held = np.array([0, 2, 3]), np.zeros(2, np.int32), *np.zeros((2, 3), np.int32)
    for uniform in np.random.default_rng(0).random((20_000, 3)):
        topics._sweep((np.array([0, 2, 3]), tag, topic), held, sizes, alpha, beta, uniform)
        seen[pattern(topic.tolist())] += 1
    for state, chance in exact.items():
        assert seen[state] / seen.total() == pytest.approx(chance / exact.total(), abs=0.015)


def test_the_priors_follow_minkas_fixed_point():
    random = np.random.default_rng(0)
    row, column = random.integers(0, 30, 400), random.integers(0, 5, 400) ** 2 % 5
    counts = topics.Counts.of(row, column, 30)
    table, alpha, beta = dense(counts, 5), np.full(5, 0.1), 0.1
    lengths = table.sum(axis=1)

    def rise(n, prior):
        return (digamma(n + prior) - digamma(prior)).sum(axis=0)

    for _ in range(5):
        alpha = np.maximum(alpha * rise(table, alpha) / rise(lengths, alpha.sum()), 1e-6)
        beta *= rise(table, beta).sum() / (5 * rise(lengths, 5 * beta))
    assert topics._learn_alpha(np.full(5, 0.1), counts, lengths) == pytest.approx(alpha)
    assert topics._learn_beta(0.1, counts.times, lengths, 5) == pytest.approx(beta)


def test_planted_topics_are_found_however_things_are_numbered():
    resource, random = np.arange(40).repeat(10), np.random.default_rng(0)
    tag, offsets = resource % 2 * 5 + random.integers(0, 5, 400), np.arange(401)
    chain = topics.sample(resource, offsets, tag, topics=2, sweeps=200, seed=1)
    assert chain.last.likeliest(0.3).candidates.chunk[:40].tolist() in ([0, 1] * 20, [1, 0] * 20)
    posts = from_posts([("u", str(r), time, str(tag[time])) for time, r in enumerate(resource)])
    renumbered = attrs.evolve(posts, resource=39 - posts.resource, tag=9 - posts.tag)
    first, second = (Library(x, seed=1).topics(2).toarray() for x in (posts, renumbered))
    assert first.shape == (40, 2)
    assert np.array_equal(first, second)


def test_lda_sums_over_the_topics_of_the_user_and_of_the_resource(stream):
    recommender = at.Recommender(from_posts(stream), "lda(topics=9, floor=0.05)", seed=1)
    tags = list(dict.fromkeys(tag for post in stream for tag in post.tags))
    parts = []
    for term in recommender.model.activation.terms():
        fitted = term.trained.chain.mean
        by_topic = dense(fitted.by_topic, len(tags))
        assert by_topic.sum() == 10 * sum(len(post.tags) for post in stream)
        shares = dense(fitted.by_document, 9)[0] / 10 + fitted.alpha
        shares /= shares.sum()
        given_topic = by_topic / np.maximum(by_topic.sum(axis=1, keepdims=True), 1)
        parts.append(shares * (shares > 0.05) @ given_topic)
    for resource, expected in (stream[0].resource, sum(parts)), ("cold", parts[0]):
        table = recommender.explain(stream[0].user, resource, k=1000)
        assert dict(table.select("tag", "activation").rows()) == pytest.approx(
            {tag: math.log(p) for tag, p in zip(tags, expected, strict=True) if p}
        )


def test_models_of_one_run_share_their_topics(stream, monkeypatch):
    calls = []
    monkeypatch.setattr(
        trained_ids, "sample", lambda *a, **k: calls.append(1) or topics.sample(*a, **k)
    )
    at.evaluate(from_posts(stream), ["lda(sweeps=1)", "3l(sweeps=1)"])
    assert len(calls) == 2  # of users and of resources
    at.replay(from_posts(stream), ["3l(sweeps=1)", "3lt+mp_r(sweeps=1)"])
    assert len(calls) == 2 + 3  # of resources, at 0, 64 and 128 posts


def test_trained_models_ignore_later_posts(stream):
    def replayed(posts):
        return predictions(at.replay(from_posts(posts), TRAINED, seed=1))

    before, changed = replayed(stream), stream[150]
    # Later posts come first in the file, so that all ids move.
    later = [post._replace(tags=["new", *post.tags[::-1]]) for post in stream[150:]]
    after = replayed(later + stream[:150])
    assert after != before
    for key, predicted in before.items():
        assert key[-1] > changed.time or after[key] == predicted


def test_trained_models_ignore_the_tags_of_test_posts(stream):
    before = at.evaluate(from_posts(stream), TRAINED, seed=1)
    tested = set(before.tested)
    posts = [post._replace(tags=["never", "seen"]) if post in tested else post for post in stream]
    assert predictions(at.evaluate(from_posts(posts), TRAINED, seed=1)) == predictions(before)


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_model_refuses_a_lone_memory_and_other_posts(name, stream):
    trained = at.evaluate(from_posts(stream), TRAINED[name], seed=1).trained()
    memory = at.Memory(trained)
    memory.learn("jazz", time=0)
    with pytest.raises(at.ModelError, match="lone Memory"):
        memory.retrieve(time=1)
    with pytest.raises(at.ModelError, match="trained on other posts"):
        at.evaluate(from_posts([("ann", "p", 1, ["a"]), ("ann", "q", 2, ["b"])]), trained)


@pytest.mark.parametrize("name", TRAINED)
def test_trained_models_start_from_nothing(name):
    recommender = at.Recommender(model=TRAINED[name], seed=1)
    assert recommender.recommend("ann", "p") == []
    recommender.observe("ann", "p", ["jazz"], time=0)
    recommender.train()
    assert recommender.recommend("ann", "p") == ["jazz"]
