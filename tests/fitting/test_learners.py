"""Models that train themselves: they see no test post, and they are good."""

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import actr_tags as at
from actr_tags.memory.population import batch
from actr_tags.models import training
from folksonomies import from_posts, predictions, streams, tag_sets

LEARNERS = ["fitted", "boosted(leaves=4)", "bll+mp_r(decay=fit, beta=fit)"]
# Untrained, but with every term switched on.
START = at.model("fitted").model
EVERY_TERM = START.with_parameters(dict.fromkeys(START.activation.linear_parameters, 0.3))


@given(streams, st.data(), tag_sets)
def test_no_term_sees_a_post_until_after_its_time(posts, data, tags):
    changed = data.draw(st.sampled_from(posts))
    edited = [post._replace(tags=tags) if post is changed else post for post in posts]
    before, after = (at.replay(from_posts(rows), EVERY_TERM) for rows in (posts, edited))
    for row in np.flatnonzero(before.tested.time <= changed.time).tolist():
        assert before.explain(row).equals(after.explain(row))


@given(streams)
def test_every_term_equals_that_of_a_recommender_given_just_the_earlier_posts(posts):
    results, live = at.replay(from_posts(posts), EVERY_TERM), at.Recommender(model=EVERY_TERM)
    *earlier, asked = results.tested
    for post in earlier:
        if post.time < asked.time:
            live.observe(post.user, post.resource, post.tags, post.time)
            live.recommend(post.user, post.resource)
    table = live.explain(asked.user, asked.resource, 99, time=asked.time)
    assert table.drop("share", "why").rows() == results.explain(-1).rows()
    assert table["tag"].head(10).to_list() == results.by_post()["predicted"][-1].to_list()


@settings(max_examples=4)
@given(st.integers(100, 299), tag_sets)
def test_training_in_a_replay_sees_only_the_past(example, row, tags):
    posts = [post._replace(time=post.time // 86_400) for post in example[:300]]
    edited = [post._replace(tags=tags) if post.time >= posts[row].time else post for post in posts]
    before, after = (predictions(at.replay(from_posts(rows), LEARNERS)) for rows in (posts, edited))
    assert all(after[key] == before[key] for key in before if key[-1] <= posts[row].time)


@settings(max_examples=3)
@given(tag_sets)
def test_training_under_last_post_sees_no_test_post(example, tags):
    before = at.evaluate(example[:400], LEARNERS)
    tested = set(before.tested)
    edited = [post._replace(tags=tags) if post in tested else post for post in example[:400]]
    assert predictions(at.evaluate(from_posts(edited), LEARNERS)) == predictions(before)
    assert before.trained("fitted") != START


def test_blocks_change_no_prediction(example, monkeypatch):
    whole = predictions(at.replay(example[:600], EVERY_TERM))
    monkeypatch.setattr(batch, "BLOCK_LOAD", 9000)
    assert predictions(at.replay(example[:600], EVERY_TERM)) == whole


def test_resemblance_by_hand():
    """The episode terms see only the user's post on p, and p resembles q through the tag a."""
    rows = [("ann", "p", 1, "ab"), ("bob", "q", 2, "ac"), ("ann", "q", 3, "z")]
    model = START.with_parameters(pooled=0, episode_best=1)
    rarity = np.log([3.5 / 2, 3.5 / 1]) ** 2
    cosine = rarity[0] / np.linalg.norm(rarity) / 2**0.5
    table = at.replay(from_posts(rows), model).explain(2)
    assert dict(table.select("chunk", "episode").rows()) == pytest.approx(
        {"a": cosine, "b": cosine, "c": 0}
    )


def not_significantly_worse(results):
    thesis, *ours = results.by_post()["ndcg@10"].to_numpy().reshape(len(results.runs), -1)
    return all((gain := own - thesis).mean() >= -2 * gain.std() / len(gain) ** 0.5 for own in ours)


@pytest.mark.parametrize("shape", ["one user", "no resource shared", "all times equal", "tiny"])
def test_degenerate_data(example, shape):
    posts = list(example[:500])
    rows = {
        "one user": [post._replace(user="ann") for post in posts],
        "no resource shared": [post._replace(resource=str(row)) for row, post in enumerate(posts)],
        "all times equal": [post._replace(time=0) for post in posts],
        "tiny": [("ann", "p", 1, "a"), ("ann", "q", 2, "a")],
    }[shape]
    models = ["bll_ac+mp_r", "fitted", "boosted"]
    assert not_significantly_worse(at.replay(from_posts(rows), models))
    results = at.evaluate(from_posts(rows), models)
    assert len(results.tested) < 10 or not_significantly_worse(results)


def test_small_real_data(real_data):
    for protocol in at.evaluate, at.replay:
        results = protocol(real_data / "ml-latest-small", ["bll_ac+mp_r", "fitted", "boosted"])
        assert not_significantly_worse(results)


@pytest.mark.parametrize(("name", "gain"), [("lastfm-2k", 1.10), ("ml-10m", 1.21)])
def test_fitted_beats_the_thesis(real_data, name, gain):
    table = at.evaluate(real_data / name, ["bll_ac+mp_r", "fitted"], metrics="thesis").summary()
    assert table["ndcg@10"][1] > gain * table["ndcg@10"][0]
    assert table["f1@5"][1] > table["f1@5"][0]


def test_a_fit_of_fitted_saves_and_recommends(example, tmp_path):
    fit = at.fit(example[:600], "fitted")
    fit.save(tmp_path / "fitted.json")
    assert at.model(tmp_path / "fitted.json") == fit.model != START


def test_an_agent_answers_with_the_model_as_trained_so_far(example):
    world = at.Replay(example[:200], "fitted")
    results = world.run()
    assert world.agents[example[0].user].memory.model == results.trained() != START


def test_later_posts_change_no_bit_of_a_trained_model(example, monkeypatch):
    """With many blocks, of which a fit first takes a part."""
    monkeypatch.setattr("actr_tags.memory.population.batch.BLOCK_LOAD", 10_000)
    short, long = (at.replay(example[:posts], "fitted").runs[0].trained for posts in (260, 500))
    assert short[256] == long[256]


def test_holding_one_parameter_leaves_the_terms_of_a_text_free(example):
    posts = example[:300]
    posts = attrs.evolve(
        posts, text=pl.Series([f"word{tag}" for tag in posts.tag[posts.offsets[:-1]]])
    )
    trained = at.evaluate(posts, at.model("fitted").holding(["decay"])).trained().parameters
    assert trained["decay"] == 0.5
    assert trained["words_telling"] != 0


def test_very_long_lives_train_on_fewer_posts(example, monkeypatch):
    seen = []
    monkeypatch.setattr(training, "KEPT_LOAD", 10_000)
    monkeypatch.setattr(
        at.Tuned, "optimum", staticmethod(lambda x: seen.append(x.posts) or x.model)
    )
    at.Recommender(example, "bll(decay=fit)")
    assert 200 <= seen[0] < len(example) / 4
