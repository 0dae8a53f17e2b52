"""In a sum, a term gives a chunk the same value whether or not the term proposed that chunk."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings

import actr_tags as at
from folksonomies import from_posts, streams

EVERYONE = at.log(at.Frequency("everyone"))
RULES = [
    (at.PMI(), lambda both, cue, tag, total: math.log((1 + both * total / tag) / (1 + cue))),
    (at.Jaccard(), lambda both, cue, tag, total: both / (cue + tag - both)),
    (at.Fan(), lambda both, cue, tag, total: both and max(2 - math.log((1 + cue) / both), 0)),
]


def activations(posts, model, user="ann", resource="p"):
    table = at.Recommender(posts, model).explain(user, resource, k=100)
    return dict(table.select("tag", "activation").iter_rows())


@settings(max_examples=10)
@given(streams)
def test_spreading_reaches_the_tags_of_others_by_the_same_rule(rows):
    posts = from_posts(rows)
    held = [post.tags for post in posts]
    uses = Counter(tag for tags in held for tag in tags)
    cues = Counter(tag for post in posts if post.resource == "p" for tag in post.tags)
    for rule, strength in RULES:
        spread = {
            tag: sum(
                strength(sum(cue in x and tag in x for x in held), uses[cue], n, len(held)) * times
                for cue, times in cues.items()
            )
            / (cues.total() or 1)
            for tag, n in uses.items()
        }
        expected = {tag: math.log(n) - 2 * spread[tag] for tag, n in uses.items()}
        for model in EVERYONE - 2 * at.Spreading(rule), -2 * at.Spreading(rule) + EVERYONE:
            assert activations(posts, model) == pytest.approx(expected)


def test_an_unassociated_tag_of_ones_own_is_not_penalised():
    rows = [("ann", "a", 0, ["own"]), ("ann", "b", 1, ["own"]), ("bob", "c", 2, ["other"])]
    rows += [("cat", "p", 3, ["cue"]), ("dan", "p", 4, ["cue"]), ("ann", "p", 5, ["own"])]
    model = EVERYONE + at.Spreading(at.PMI())
    table = at.replay(from_posts(rows), model).explain(5)
    assert table["chunk"].to_list() == ["cue", "own", "other"]
    assert table["spreading"].to_list() == pytest.approx([math.log(2), *[-math.log(3)] * 2])

    memory = at.Memory(model)
    for _, _, time, tags in rows[:5]:
        memory.learn_together(tags, time)
    assert memory.explain(context=["cue"])["activation"].equals(table["activation"])


def test_stated_values_hold_for_the_tags_of_others():
    posts = from_posts([("ann", "a", 0, ["own"]), ("bob", "p", 1, ["cue"]), ("bob", "b", 2, ["x"])])
    stated = at.Constant(1, {"x": 4}) + at.Spreading(strengths={("cue", "x"): 3})
    expected = {"own": 0, "cue": math.log(2), "x": math.log(7)}
    assert activations(posts, EVERYONE + at.log(stated)) == pytest.approx(expected)
