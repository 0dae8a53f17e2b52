"""Every built-in model against its equations, which also shows what each prediction may see."""

import pytest
from hypothesis import assume, given

import actr_tags as at
import naive
from actr_tags.memory.population import batch, cooccurrence
from folksonomies import from_posts, predictions, streams


def in_time_order(posts):
    return sorted(posts, key=lambda post: post.time)


@given(streams)
def test_replay_sees_strictly_earlier_posts(posts):
    predicted = predictions(at.replay(from_posts(posts), naive.NAMES))
    assert len(predicted) == len(posts) * len(naive.NAMES)
    for post in posts:
        visible = [other for other in in_time_order(posts) if other.time < post.time]
        for name in naive.NAMES:
            naive.assert_ranks(predicted[name, *post[:3]], name, visible, post)


@given(streams)
def test_ties_in_file_order_show_earlier_rows(posts):
    predicted = predictions(at.replay(from_posts(posts), naive.NAMES, ties="file"))
    stream = in_time_order(posts)
    for row, post in enumerate(stream):
        for name in naive.NAMES:
            naive.assert_ranks(predicted[name, *post[:3]], name, stream[:row], post)


@given(streams)
def test_last_post_holds_out_the_latest_row_of_each_user(posts):
    predicted = predictions(at.evaluate(from_posts(posts), naive.NAMES))
    last = {post.user: post for post in in_time_order(posts)}
    tested = [post for post in last.values() if sum(p.user == post.user for p in posts) > 1]
    assert len(predicted) == len(tested) * len(naive.NAMES)
    visible = [post for post in posts if post not in tested]
    for post in tested:
        for name in naive.NAMES:
            naive.assert_ranks(predicted[name, *post[:3]], name, visible, post)


@given(streams)
def test_a_given_test_set_may_precede_training_posts(posts):
    test = posts[:2]
    train = [
        post for post in posts if not any(post[:2] == t[:2] and post.time >= t.time for t in test)
    ]
    assume(train)
    predicted = predictions(at.evaluate(from_posts(posts), naive.NAMES, test=from_posts(test)))
    for post in test:
        for name in naive.NAMES:
            naive.assert_ranks(predicted[name, *post[:3]], name, train, post)


@pytest.mark.parametrize("name", naive.NAMES)
def test_a_long_stream_in_many_blocks(example, name, monkeypatch):
    monkeypatch.setattr(batch, "BLOCK_LOAD", 5000)
    posts = list(example)
    predicted = at.replay(example, name).by_post()["predicted"].to_list()
    for row in range(150, len(posts), 600):
        naive.assert_ranks(predicted[row], name, posts[:row], posts[row])


def test_pairs_are_counted_across_portions():
    tags = [f"t{number}" for number in range(200)]
    assert len(tags) ** 2 > cooccurrence._PORTION
    posts = [at.Post("ann", "p", time, tuple(tags[time * 20 :])) for time in range(3)]
    predicted = at.replay(from_posts(posts), "ac_u").by_post()["predicted"].to_list()
    naive.assert_ranks(predicted[2], "ac_u", posts[:2], posts[2])
