"""The 3L family against its equations, post by post."""

import math
from collections import Counter

import numpy as np
import pytest

import actr_tags as at
from actr_tags.data.posts import renumbered
from actr_tags.models.baselines.topics import sample


def shares(values):
    return {tag: value / sum(values.values()) for tag, value in values.items() if value}


def naive(posts, topics, user, resource, now, decay=None, beta=None, level="tag", power=3):
    own, echo = [post for post in posts if post.user == user], Counter()

    def strength(times):
        return math.log(1 + (now - max(times) + 1) ** -decay)

    for post in own:
        cue, trace = topics(resource), topics(post.resource)
        activation = (len(cue & trace) / math.sqrt(len(cue) * len(trace))) ** power
        if level == "topic":
            activation *= sum(
                strength(other.time for other in own if z in topics(other.resource)) for z in trace
            )
        for tag in post.tags:
            fades = decay is not None and level == "tag"
            echo[tag] += activation * (
                strength(other.time for other in own if tag in other.tags) if fades else 1
            )
    own = shares(echo)
    if beta is None:
        return own
    seen = shares(Counter(tag for post in posts if post.resource == resource for tag in post.tags))
    return {tag: beta * own.get(tag, 0) + (1 - beta) * seen.get(tag, 0) for tag in own | seen}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("3l", {}),
        ("3l(power=1, beta=0.5)", {"power": 1, "beta": 0.5}),
        ("3lt", {"decay": 0.5}),
        ("3lt(level=topic)", {"decay": 0.5, "level": "topic"}),
        ("3lt+mp_r(beta=0.3, decay=0.8)", {"decay": 0.8, "beta": 0.3}),
    ],
)
def test_the_echo_reads_live_posts_through_frozen_topics(example, model, settings):
    stream = example.take(example.time_order())
    train, posts = stream.take(slice(150)), list(stream.take(slice(220)))
    recommender = at.Recommender(train, at.model(model, sweeps=5), seed=1)
    for post in posts[150:200]:
        recommender.observe(*post[:2], post.tags, post.time)
    own = renumbered(train)
    chain = sample(own.resource, own.offsets, own.tag, topics=1000, sweeps=5, seed=1)
    found = chain.last.likeliest(0.001).candidates
    *rows, commonest = map(set, np.split(found.chunk, found.offsets[1:-1]))
    known = dict(zip(own.resources, rows, strict=True))

    def topics(resource):
        return known.get(resource, commonest)

    assert {post.resource in known for post in posts[200:]} == {True, False}
    for user, resource, now, _ in posts[200:]:
        expected = naive(posts[:200], topics, user, resource, now, **settings)
        table = recommender.explain(user, resource, k=1000, time=now)
        assert dict(zip(table["tag"], table["activation"].exp(), strict=True)) == pytest.approx(
            expected
        )
