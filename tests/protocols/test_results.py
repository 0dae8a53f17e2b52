import json
from datetime import UTC, datetime
from math import log2

import pytest

import actr_tags as at
from folksonomies import from_posts

DAY = 86_400


@pytest.fixture(scope="module")
def train_and_test():
    """MP_u ranks c, b, a for ann. The hits are at ranks 2 and 3 of four tags; bob has no list."""
    train = from_posts([("ann", "p", 1, "abc")])
    test = from_posts([("ann", "q", 5, "abxy"), ("bob", "q", 40 * DAY, "a")])
    return train, test


def test_standard_metrics_by_hand(train_and_test):
    train, test = train_and_test
    wanted = {
        "precision@5": 2 / 5,
        "recall@2": 1 / 4,
        "f1@5": 2 * 0.4 * 0.5 / 0.9,
        "mrr@1": 0,
        "mrr@10": 1 / 2,
        "map@10": (1 / 2 + 2 / 3) / 4,
        "ndcg@2": (1 / log2(3)) / (1 + 1 / log2(3)),
    }
    ann, bob = at.evaluate(train, "mp_u", test=test).by_post(list(wanted)).to_dicts()
    assert (ann["predicted"], bob["predicted"]) == (["c", "b", "a"], [])
    assert {name: ann[name] for name in wanted} == pytest.approx(wanted)
    assert {bob[name] for name in wanted} == {0}


def test_thesis_metrics_by_hand(train_and_test):
    train, test = train_and_test
    ann = at.evaluate(train, "mp_u", test=test, metrics="thesis").by_post(["mrr@10", "ndcg@2"])
    ideal = sum(1 / log2(rank + 1) for rank in (1, 2, 3, 4))
    assert ann.row(0)[-2:] == pytest.approx(((1 / 2 + 1 / 3) / 4, 1 / log2(3) / ideal))


def test_the_thesis_f1_is_that_of_the_means(example):
    names = ["precision@5", "recall@5", "f1@5"]
    precision, recall, f1 = at.replay(example, "bll", metrics="thesis").summary(names).row(0)[2:5]
    assert f1 == pytest.approx(2 * precision * recall / (precision + recall))
    standard = at.replay(example, "bll")
    assert standard.summary()["f1@5"][0] == pytest.approx(standard.by_post()["f1@5"].mean())
    assert standard.summary()["f1@5"][0] < f1


def test_summaries_agree_with_the_table_per_post(example):
    results = at.replay(example, "bll")
    posts, users = results.by_post(), results.by_user()
    expected = dict(posts.select("user", "ndcg@10").group_by("user").mean().iter_rows())
    assert dict(users.select("user", "ndcg@10").iter_rows()) == pytest.approx(expected)
    assert results.summary(per="user")["ndcg@10"][0] == pytest.approx(users["ndcg@10"].mean())
    years = results.over_time("1y")
    in_2021 = posts.filter(posts["time"].dt.year() == 2021)
    assert years.row(1)[1:3] == (datetime(2021, 1, 1, tzinfo=UTC), len(in_2021))
    assert years["map@10"][1] == pytest.approx(in_2021["map@10"].mean())
    assert results.by_k()["ndcg"][9] == pytest.approx(posts["ndcg@10"].mean())


def test_results_say_how_to_repeat_them(example):
    first = at.replay(example, "bll(noise=0.5)")
    record = json.loads(json.dumps(first.to_dict()))
    assert (record["version"], record["data"]["digest"]) == (at.__version__, example.digest)
    model = at.model("bll", **record["results"][0]["parameters"])
    again = at.replay(example, model, seed=record["seed"]).by_post()["predicted"]
    assert again.equals(first.by_post()["predicted"])
    assert not again.equals(at.replay(example, model, seed=first.seed + 1).by_post()["predicted"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda results: results.summary("ndgc@10"), "Did you mean 'ndcg@10'"),
        (lambda results: results.summary(per="tag"), "'post' or 'user'"),
        (lambda results: results.over_time("fortnight"), "not a period"),
    ],
)
def test_bad_questions(example, call, message):
    with pytest.raises(at.Error, match=message):
        call(at.evaluate(example, "mp"))


def test_minus_infinity_bars_a_tag_unless_it_is_a_score_of_zero():
    posts = from_posts([("ann", "p", 1, "ab"), ("bob", "q", 2, "bc"), ("ann", "q", 3, "d")])
    both = at.BaseLevel() + at.BaseLevel(of="resource")
    lists = at.replay(posts, [both, "bll+mp_r(beta=1)"]).by_post()["predicted"].to_list()
    assert (lists[2], lists[5]) == (["b"], ["b", "a", "c"])
