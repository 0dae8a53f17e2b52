"""Nothing about a predicted post's tags, or about later posts, reaches its prediction."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at
import naive
from folksonomies import from_posts, predictions, streams, tag_sets

MODELS = {name: name for name in naive.NAMES} | {
    "noisy": "bll_ac+mp_r(noise=0.5)",
    "events": "bll(clock=events)",
    "pmi": at.BaseLevel() + at.Spreading(at.PMI()),
    "resource": at.BaseLevel(of="resource"),
    "spacing": "spacing",
    "bounded": "bll(keep=1)",
    "everyone": at.BaseLevel(of="everyone"),
}
other_tags = tag_sets | st.just(["never", "seen"])


def replayed(posts):
    return predictions(at.replay(from_posts(posts), MODELS, seed=1))


@given(streams, st.data(), other_tags)
def test_replay_ignores_the_tags_of_a_post_until_after_its_time(posts, data, tags):
    changed = data.draw(st.sampled_from(posts))
    before = replayed(posts)
    after = replayed([post._replace(tags=tags) if post is changed else post for post in posts])
    for key, predicted in before.items():
        assert key[-1] > changed.time or after[key] == predicted


@given(streams, st.data())
def test_replay_equals_a_model_given_just_the_earlier_posts(posts, data):
    asked = data.draw(st.sampled_from(posts))
    earlier = sorted((post for post in posts if post.time < asked.time), key=lambda post: post.time)
    whole = replayed(posts)
    if earlier:
        alone = at.evaluate(from_posts(earlier), MODELS, test=from_posts([asked]))
    else:
        alone = at.replay(from_posts([asked]), MODELS)
    for key, predicted in predictions(alone).items():
        assert key[0] == "noisy" or whole[key] == predicted


@given(streams, st.data(), other_tags)
def test_last_post_ignores_the_tags_of_test_posts(posts, data, tags):
    before = at.evaluate(from_posts(posts), MODELS, seed=1)
    changed = data.draw(st.sampled_from(list(before.tested)))
    posts = [post._replace(tags=tags) if post == changed else post for post in posts]
    assert predictions(at.evaluate(from_posts(posts), MODELS, seed=1)) == predictions(before)


@given(streams)
def test_the_spelling_of_tags_breaks_no_tie(posts):
    mirror = str.maketrans("abcdefghijklmn", "nmlkjihgfedcba")
    mirrored = [post._replace(tags=[tag.translate(mirror) for tag in post.tags]) for post in posts]
    after = replayed(mirrored)
    for key, predicted in replayed(posts).items():
        assert [tag.translate(mirror) for tag in predicted] == after[key]


def test_test_posts_are_taken_out_of_a_training_set_that_holds_them():
    train, test = [("ann", "p", 1, ["old"])], [("ann", "q", 2, ["secret"])]
    results = at.evaluate(from_posts(train + test), "mp", test=from_posts(test))
    assert results.by_post()["predicted"].to_list() == [["old"]]
    assert results.data.dropped == {"posts that are also in the test set": 1}
    with pytest.raises(at.DataError, match="also in the test set"):
        at.evaluate(from_posts(test), "mp", test=from_posts(test))
