"""Which rows make a post, and what the last-post protocol joins."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import actr_tags as at

HOUR = 3600
rows = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from("rs"),
        st.sampled_from("vwxyz"),
        st.integers(0, 12).map(lambda x: 1e9 + 1200 * x),
    ),
    min_size=1,
    max_size=30,
)


def posts_of(rows, **options):
    return at.read(pl.DataFrame(rows, ["user", "item", "tag", "time"], orient="row"), **options)


def as_set(posts):
    return {(*post[:3], frozenset(post.tags)) for post in posts}


def naive(rows):
    posts, current = [], {}
    for user, resource, time in sorted({(x[0], x[1], x[3]) for x in rows}):
        tags = {x[2] for x in rows if (x[0], x[1], x[3]) == (user, resource, time)}
        post = current.get((user, resource))
        if post is None or time - post["began"] > HOUR or tags & post["tags"]:
            post = current[user, resource] = {"of": (user, resource), "began": time, "tags": set()}
            posts.append(post)
        post.update(time=time, tags=post["tags"] | tags)
    return {(*post["of"], post["time"], frozenset(post["tags"])) for post in posts}


@settings(max_examples=100)
@given(rows)
def test_posts_are_those_of_the_plain_rule_and_no_use_is_lost(rows):
    posts = posts_of(rows)
    assert as_set(posts) == naive(rows)
    assert len(posts.tag) == len(set(rows))


@settings(max_examples=60)
@given(rows, st.integers(0, 12))
def test_no_later_row_changes_a_post_more_than_a_sitting_before_it(rows, step):
    cut = 1e9 + 1200 * step
    rows = [("c", "r", "v", 0.0), *rows]
    whole, early = posts_of(rows), posts_of([row for row in rows if row[3] < cut])
    settled = [post for post in early if post.time < cut - HOUR]
    assert settled == [post for post in whole if post.time < cut - HOUR]


@given(rows)
def test_posts_come_back_from_a_table_with_a_row_per_tag(tmp_path_factory, rows):
    posts = posts_of(rows)
    (file,) = at.write(posts, tmp_path_factory.mktemp("visits") / "posts.csv")
    assert list(at.read(file)) == list(posts)


@given(rows)
def test_joining_visits_drops_no_use(rows):
    posts = posts_of([("c", "r", "v", 0.0), ("c", "s", "v", 1.0), *rows])
    train, test = at.split_last_post(posts)
    assert len(train.tag) + len(test.tag) == len(posts.tag)
    assert all(len(set(post.tags)) == len(post.tags) for post in [*train, *test])


def test_the_last_post_protocol_joins_visits_and_says_so():
    rows = [("a", "r", "x", 0), ("a", "s", "y", 1e5), ("a", "r", "z", 2e5)]
    results = at.evaluate(posts_of(rows), "bll")
    assert list(results.tested) == [("a", "r", 2e5, ("x", "z"))]
    assert "made 2 posts of 3" in results.notes[0]
    apart = at.evaluate(posts_of(rows, revisit_after=HOUR), "bll")
    assert (list(apart.tested), list(apart.notes)) == ([("a", "r", 2e5, ("z",))], [])
    merged = posts_of([*rows, ("a", "r", "x", 3e5)], revisit_after=math.inf)
    assert [post.tags for post in merged] == [("y",), ("x", "z")]


def test_a_log_of_repeated_uses_is_not_joined():
    plays = [(user, "r", tag, 1e5 * at) for user in "ab" for at, tag in enumerate("xx")]
    plays += [("c", "r", "x", 0), ("c", "r", "y", 1e5)]
    results = at.evaluate(posts_of(plays), "bll")
    assert [post.tags for post in results.tested] == [("x",), ("x",), ("y",)]


def test_returns_to_a_resource_do_not_bias_the_decay():
    rng, rows = np.random.default_rng(1), []
    for user in range(60):
        times = 1e9 + np.cumsum(np.round(np.exp(rng.uniform(1, 13, 200))))
        tags = []
        for now in times:
            weights = (now - times[: len(tags)] + 1) ** -0.5
            is_new = not tags or rng.random() < 0.15
            tags.append(f"t{len(rows)}" if is_new else rng.choice(tags, p=weights / weights.sum()))
            rows.append((f"u{user}", f"r{rng.integers(60)}", str(tags[-1]), now))
    decay = at.fit(posts_of(rows), "bll", fixed="offset").model.parameters["decay"]
    assert decay == pytest.approx(0.5, abs=0.05)
