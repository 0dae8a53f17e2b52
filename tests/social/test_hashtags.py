"""Social memory and words as cues, against naive versions, and what may never reach them."""

import math
import re
from collections import Counter

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import actr_tags as at

USERS = "abcd"
LINKS = {("a", "b"): 2.0, ("a", "c"): 0.5, ("b", "a"): 1.0, ("c", "d"): 1.0, ("d", "a"): 3.0}
SOCIAL = ["mp_s", "mr_s", "bll_s", "bll_is"]
TEXTUAL = {"sr": "sr", "bll_isc": "bll_isc", "words": at.Words(), "similar": at.Similar()}
MODELS = {name: name for name in SOCIAL} | TEXTUAL

tag_lists = st.lists(
    st.sampled_from(["tax", "vote", "farm", "é"]), min_size=1, max_size=3, unique=True
)
texts = st.lists(st.sampled_from(["tax", "vote", "bill", "now", "red"]), max_size=4)
tweets = st.lists(
    st.tuples(st.sampled_from(USERS), st.integers(0, 12), texts, tag_lists), max_size=14
)


def stream(rows, weighted=False):
    """Everyone has tweeted twice, and the hashtags stand inside the text."""
    rows = [(user, time, ["now"], ["farm"]) for user in USERS for time in (-2, -1)] + rows
    table = pl.DataFrame(
        [
            (
                user,
                str(id),
                time,
                tags,
                " ".join([*words[:1], *(f"#{x}" for x in tags), *words[1:]]),
            )
            for id, (user, time, words, tags) in enumerate(rows)
        ],
        ["user", "resource", "time", "tags", "said"],
        orient="row",
    )
    links = [(*pair, weight if weighted else 1.0) for pair, weight in LINKS.items()]
    network = pl.DataFrame(links, ["follower", "followee", "weight"], orient="row")
    return attrs.evolve(at.read(table.drop("said"), network=network), text=table["said"])


def predictions(results):
    return {
        (m, r): tags
        for m, r, tags in results.by_post().select("model", "resource", "predicted").rows()
    }


def explained(results, row, model):
    table = results.explain(row, model)
    return dict(zip(table["chunk"], table["activation"], strict=True))


@settings(max_examples=15)
@given(tweets.filter(len), st.data(), tag_lists | st.just(["never", "bill"]))
def test_no_own_or_later_hashtag_reaches_a_prediction(rows, data, tags):
    at_row = data.draw(st.integers(0, len(rows) - 1))
    changed = [*rows[:at_row], (*rows[at_row][:3], tags), *rows[at_row + 1 :]]
    times = {post.resource: post.time for post in stream(rows)}
    for protocol, more in (at.replay, {"fitted": "fitted", "tci": "tci"}), (at.evaluate, {}):
        before, after = (predictions(protocol(stream(x), MODELS | more)) for x in (rows, changed))
        for (model, resource), predicted in before.items():
            # Under last post, one's own earlier or equal-time tweets are fair; ties go by file.
            own = protocol is at.evaluate and times[resource] == rows[at_row][1]
            tied = own and resource != str(at_row + 8) and model in ("bll_is", "bll_isc")
            assert times[resource] > rows[at_row][1] or tied or after[model, resource] == predicted


def test_a_trained_model_ignores_the_hashtags_of_what_it_predicts():
    rng = np.random.default_rng(1)
    words = [f"w{n}" for n in range(30)]
    rows = [
        (USERS[n % 4], n, rng.choice(words, 4).tolist(), rng.choice(words[:9], 2, False).tolist())
        for n in range(200)
    ]
    changed = rows[:-4] + [
        (*row[:3], [row[2][0], "new"][:: 1 - 2 * (n % 2)]) for n, row in enumerate(rows[-4:])
    ]
    before, after = (
        predictions(at.evaluate(stream(x), ["fitted", "stanley_byrne"])) for x in (rows, changed)
    )
    assert before == after


@settings(max_examples=10)
@given(tweets, st.booleans())
def test_social_models_agree_with_a_naive_version(rows, weighted):
    posts = stream(rows, weighted)
    models = {name: name for name in ("mp_s", "bll_s", "bll_is")}
    models["fading"] = at.BaseLevel(at.Exponential(0.3), of="followees")
    models["window"] = at.BaseLevel(1.25, of="followees", window=2)
    results = at.replay(posts, models)
    for row, post in enumerate(results.tested):
        earlier = [other for other in results.tested if other.time < post.time]
        feed = [other for other in earlier if (post.user, other.user) in LINKS]

        def total(others, law, post=post):
            sums = Counter()
            for other in others:
                weight = LINKS.get((post.user, other.user), 1) if weighted else 1
                sums.update(dict.fromkeys(other.tags, weight * law(post.time - other.time)))
            return sums

        social = total(feed, lambda lag: lag**-1.25)
        own = total([x for x in earlier if x.user == post.user], lambda lag: (lag + 1) ** -1.7)
        expected = {
            "mp_s": total(feed, lambda lag: 1),
            "bll_s": social,
            "fading": total(feed, lambda lag: math.exp(-0.3 * lag)),
            "window": total(feed[-2:], lambda lag: lag**-1.25),
            "bll_is": {
                t: own[t] / own.total() / 2 + social[t] / social.total() / 2 for t in own + social
            },
        }
        for model, strengths in expected.items() if row % 3 == 0 else ():
            logs = {tag: math.log(x) for tag, x in strengths.items()}
            assert explained(results, row, model) == pytest.approx(logs)


@settings(max_examples=10)
@given(tweets)
def test_similar_texts_agree_with_a_naive_version(rows):
    results = at.replay(stream(rows), {"sum": at.Similar(power=2), "sr": "sr"})
    posts, said = list(results.tested), results.tested.text.to_list()
    row = len(posts) - 1
    earlier = [n for n, post in enumerate(posts) if post.time < posts[row].time]
    bags = {text: Counter(re.sub(r"#\w+", "", text).split()) for text in said}
    known = {said[n] for n in earlier}

    def vector(text):
        weights = {
            word: (1 + math.log(count))
            * math.log((len(known) + 1) / (sum(word in bags[x] for x in known) + 0.5))
            for word, count in bags[text].items()
        }
        return {word: x / math.hypot(*weights.values()) for word, x in weights.items()}

    sums, best = Counter(), Counter()
    for n in earlier:
        if cosine := sum(x * vector(said[n]).get(word, 0) for word, x in vector(said[row]).items()):
            sums.update(dict.fromkeys(posts[n].tags, cosine**2))
            best |= dict.fromkeys(posts[n].tags, cosine)
    assert explained(results, row, "sum") == pytest.approx(dict(sums))
    assert explained(results, row, "sr") == pytest.approx(
        {t: math.log(x) for t, x in best.items()}, abs=1e-6
    )


def test_words_spread_as_in_stanley_and_byrne():
    """Three words with counts (8, 2), (5, 5) and (1, 3) over two tags."""
    counts = {"one": (8, 2), "two": (5, 5), "six": (1, 3)}
    live = at.Recommender(model=at.Words())
    for word, pair in counts.items():
        for tag in "x" * pair[0] + "y" * pair[1]:
            live.observe("ann", "page", [tag], time=0, text=word)
    table = live.explain(text="one two six")
    assert table["activation"].to_list() == pytest.approx([-0.154402, -0.199591], abs=1e-6)
    assert table["why"][0].startswith("the text has 'one'")


def test_tci_damps_by_age():
    posts = stream([("a", 86_400, ["bill"], ["tax"]), ("b", 3 * 86_400, ["bill"], ["vote"])])
    results = at.evaluate(posts[:-1], ["tci", at.model("tci").base], test=posts[-1:])
    damped, base = (explained(results, 0, run.name) for run in results.runs)
    assert math.exp(damped["tax"]) == pytest.approx(base["tax"] * (math.exp(-0.2 * 2) + 0.5))


def test_scenarios():
    posts = stream([("a", 1, ["RT @b: bill"], ["tax"]), ("b", 1, ["bill"], ["tax"])])
    posts = at.read(posts, network=pl.DataFrame({"follower": ["a", "b"], "followee": "c"}))
    tested = [
        [post.user for post in at.evaluate(posts, "bll_is", scenario=n).tested] for n in (1, 2)
    ]
    assert tested == [["a", "b"], ["b"]]
    with pytest.raises(at.ModelError, match="no text"):
        at.evaluate(posts, "sr", scenario=1)


@pytest.mark.parametrize("protocol", [at.replay, at.evaluate, at.fit])
def test_what_is_missing_is_named(protocol, example):
    for model, missing in ("bll_s", "no network"), ("bll_is", "no network"), ("sr", "no text"):
        with pytest.raises(at.ModelError, match=missing):
            protocol(example[:200], model)
    with pytest.raises(at.DataError, match="No link"):
        at.read(example, network=pl.DataFrame({"follower": ["x"], "followee": ["y"]}))


def test_a_live_recommender_agrees_with_a_replay():
    rows = [(USERS[n % 4], n, ["bill", f"w{n % 5}"], [f"t{n % 5}", "tax"]) for n in range(30)]
    posts = stream(rows)
    live, results = at.Recommender(posts[:20], "bll_isc"), at.replay(posts, "bll_isc")
    expected = results.by_post()["predicted"].to_list()
    for row in range(20, len(posts)):
        post, text = posts[row], posts.text[row]
        live.recommend(text="other words")
        assert live.recommend(post.user, time=post.time, text=text) == expected[row]
        live.observe(post.user, post.resource, post.tags, post.time, text=text)
    assert "other" not in live._log.texts.ids
    assert live.recommend("stranger", text="w3")[0] in ("t3", "tax")


def test_a_live_recommender_takes_newcomers():
    posts = stream([("a", 1, ["bill"], ["tax"]), ("b", 2, ["bill"], ["vote"])])
    links = pl.DataFrame({"follower": ["new", "b"], "followee": "a"})
    live = at.Recommender(posts[:-1], "bll_s", network=links)
    assert not live.knows(user="new")
    assert not live.knows(resource=posts[-1].resource)
    assert live.recommend("new", posts[-1].resource)[0] == "tax"


def test_a_simulation_keeps_the_words_and_no_hashtag():
    posts = attrs.evolve(stream([("a", 1, ["bill", "now"], ["tax"])]), network=None)
    assert at.simulate("sr", like=posts, seed=1).text[-1].split() == ["bill", "now"]
    assert at.simulate("bll", like=posts, seed=1).text is None
