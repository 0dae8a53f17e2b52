"""The thesis' models in plain Python, from their equations. It shares no code with the package."""

import math
from collections import Counter

NAMES = ["mp", "mp_u", "mp_r", "mp_ur", "mr_u", "ac_u", "bll", "bll_ac", "bll+mp_r", "bll_ac+mp_r"]


def shares(values):
    total = sum(values.values())
    return {tag: value / total if total else 0 for tag, value in values.items()}


def softmax(values):
    return shares({tag: math.exp(value) for tag, value in values.items()})


def mix(first, second):
    return {tag: first.get(tag, 0) / 2 + second.get(tag, 0) / 2 for tag in first | second}


def counts(posts):
    return Counter(tag for post in posts for tag in post.tags)


def scores(name, visible, asked):
    """The score of each candidate, in the order in which `visible` meets them."""
    own = [post for post in visible if post.user == asked.user]
    on_resource = counts(post for post in visible if post.resource == asked.resource)
    past = sorted((post for post in own if post.time <= asked.time), key=lambda post: post.time)
    strength = {
        tag: sum((asked.time - post.time + 1) ** -0.5 for post in past if tag in post.tags)
        for tag in counts(own)
        if tag in counts(past)
    }

    def jaccard(cue, tag):
        held = [(cue in post.tags, tag in post.tags) for post in visible]
        return sum(map(all, held)) / sum(map(any, held))

    context = {
        tag: sum(share * jaccard(cue, tag) for cue, share in shares(on_resource).items())
        for tag in counts(own)
    }
    base = shares(strength)
    activation = {tag: base.get(tag, 0) + context[tag] for tag in base | context}
    newest_first = dict.fromkeys(tag for post in reversed(past) for tag in post.tags)
    if not any(context.values()):
        context = dict(reversed(context.items()))
    return {
        "mp": counts(visible),
        "mp_u": counts(own),
        "mp_r": on_resource,
        "mp_ur": mix(softmax(counts(own)), softmax(on_resource)),
        "mr_u": {tag: -place for place, tag in enumerate(newest_first)},
        "ac_u": context if on_resource else {},
        "bll": strength,
        "bll_ac": activation,
        "bll+mp_r": mix(base, shares(on_resource)),
        "bll_ac+mp_r": mix(shares(activation), shares(on_resource)),
    }[name]


def assert_ranks(predicted, name, visible, asked):
    """Counts must tie exactly. Sums of fractions may differ by rounding, and then so may order."""
    expected = scores(name, visible, asked)
    best = sorted(expected, key=expected.get)[::-1][:10]
    if name in ("mp", "mp_u", "mp_r", "mr_u", "bll"):
        assert predicted == best
    assert len(set(predicted)) == len(best)
    for ours, theirs in zip(predicted, best, strict=True):
        assert math.isclose(expected[ours], expected[theirs], rel_tol=1e-12)
