from itertools import permutations

import numpy as np
import pytest

import actr_tags as at
import promises
from folksonomies import from_posts


def naive(posts, user, resource, name, damping, iterations):
    """Dense matrices, and two whole runs for FolkRank."""
    triples = [(("u", p.user), ("r", p.resource), ("t", tag)) for p in posts for tag in p.tags]
    nodes = list(dict.fromkeys(node for triple in triples for node in triple))
    edges = np.zeros((len(nodes), len(nodes)))
    for triple in triples:
        for a, b in permutations(triple, 2):
            edges[nodes.index(a), nodes.index(b)] += 1
    kinds = [kind for kind, _ in nodes]
    even = np.array([1 / kinds.count(kind) for kind in kinds])
    chosen = np.array([node in (("u", user), ("r", resource)) for node in nodes])

    def run(preference):
        weight = even
        for _ in range(iterations):
            weight = damping * edges @ (weight / edges.sum(axis=0)) + (1 - damping) * preference
        return weight

    weight = run(np.where(np.array(kinds) == "t", even, even / 2 + chosen / 2))
    weight = weight - run(even) if name == "folkrank" else weight
    return {tag: value for (kind, tag), value in zip(nodes, weight, strict=True) if kind == "t"}


@pytest.mark.parametrize("name", ["apr", "folkrank"])
@pytest.mark.parametrize(("damping", "iterations"), [(0.7, 10), (0.4, 1), (0.9, 2)])
def test_scores_agree_with_a_naive_version(name, damping, iterations):
    posts = promises.seeded(0)
    live = at.Recommender(from_posts(posts), at.model(name, damping=damping, iterations=iterations))
    for asked in ("u1", "r3"), ("u2", "cold"), ("new", "r3"), ("new", "cold"):
        scores = promises.scores_of(live, *asked)
        assert scores == pytest.approx(naive(posts, *asked, name, damping, iterations), abs=1e-7)
        assert live.recommend(*asked, k=5) == list(scores)[:5]
        table = live.explain(*asked)
        parts = table["from_user"] + table["from_resource"] + table["background"]
        assert parts.to_list() == pytest.approx(table["activation"].to_list(), abs=1e-7)


def test_a_tie_goes_to_the_tag_met_later():
    live = at.Recommender(from_posts([("ann", "p", 1, "bca")]), "folkrank")
    assert live.recommend("ann", "p", k=2) == ["a", "c"]


def test_no_posts_give_no_tags():
    live = at.Recommender(model="folkrank")
    assert live.recommend("ann", "p") == []
    assert live.explain("ann", "p").is_empty()


def test_nothing_leaks():
    promises.sees_no_test_post(["apr", "folkrank"])
    promises.sees_no_later_post(["apr", "folkrank"])


def test_the_contracts_hold():
    assert "Later posts change no prediction" in at.check_model("folkrank")


def test_a_trained_model_refuses_other_data_and_a_lone_memory(example):
    trained = at.evaluate(from_posts(promises.seeded(0)), "folkrank").trained()
    with pytest.raises(at.ModelError, match="trained on other posts"):
        at.evaluate(example, trained)
    memory = at.Memory(trained)
    memory.learn("jazz", time=0)
    with pytest.raises(at.ModelError, match="lone Memory"):
        memory.retrieve(time=1)


def test_tagrecs_figures(real_data):
    promises.matches_published(real_data, "lastfm", "folkrank", (0.2701, 0.2571, 0.3137, 0.3998))


@pytest.mark.parametrize("growth", [0.02, 1])
def test_a_replay_keeps_the_graph_fresh_and_explains_by_that_of_the_time(example, growth):
    posts = example.take(example.time_order())[:400]
    results = at.replay(posts, at.model("folkrank", retrain_after=growth), ties="file")
    [run] = results.runs
    assert sum(model is not None for model in run.trained.values()) == 1
    for row in 64, 127, 250, 399:
        known = len(run.model_at(row).activation.trained.graph.past.time)
        assert row / (1 + growth) - 1 <= known <= row
        listed = results.by_post()["predicted"][row].to_list()
        assert results.explain(row)["chunk"].head(10).to_list() == listed
