"""What a term can see, against plain Python, and the theories in `models/` that use it."""

import math
from collections import Counter
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given

import actr_tags as at
from actr_tags.memory.population import batch
from folksonomies import from_posts, predictions, streams

MODELS = Path(__file__).parent.parent.parent / "models"
RIF, CONTEXT, IMITATION = (
    at.model(MODELS / f"{name}.py")
    for name in ("retrieval_induced_forgetting", "temporal_context", "semantic_imitation")
)


def competition(own, seen, tag):
    last = set(own[-1].tags)
    return (
        0 if tag in last else math.log1p(sum(len(last & {*p.tags}) for p in own if tag in p.tags))
    )


def context_match(own, seen, tag):
    context, contexts = Counter(), []
    for post in own:
        context = Counter({name: 0.7 * value for name, value in context.items()})
        context.update(dict.fromkeys(post.tags, 0.3 / len(post.tags)))
        contexts.append(context)
    then = (c for c, post in zip(contexts, own, strict=True) if tag in post.tags)
    return math.log1p(100 * sum(c[name] * context[name] for c in then for name in c))


def gist(own, seen, tag):
    cloud = Counter(name for post in seen for name in post.tags)
    matches = (sum(cloud[x] for x in p.tags) ** 2 / len(p.tags) for p in own if tag in p.tags)
    return sum(matches) / max(cloud.total(), 1) ** 2


@attrs.frozen
class Relative(at.Term):
    def __call__(self, traces):
        posts = traces.posts()
        share = traces.count / traces.across(np.maximum, traces.count)
        return share + posts.mean(posts.size) + posts.latest(posts.seconds) / 3600


def relative(own, seen, tag, now):
    counts = Counter(name for post in own for name in post.tags)
    return (
        counts[tag] / max(counts.values()) + counts.total() / len(own) + (now - own[-1].time) / 3600
    )


def term_of(model, name):
    return next(term for term in model.activation.terms() if type(term).__name__ == name)


@given(streams)
def test_terms_over_posts_equal_their_plain_versions(posts):
    terms = {
        "rif": term_of(RIF, "Competition"),
        "context": term_of(CONTEXT, "ContextMatch"),
        "gist": term_of(IMITATION, "Gist"),
        "relative": Relative(),
        "window": Relative(window=99),
    }
    results = at.replay(from_posts(posts), terms)
    *earlier, asked = results.tested
    earlier = [post for post in earlier if post.time < asked.time]
    own = [post for post in earlier if post.user == asked.user]
    seen = [post for post in earlier if post.resource == asked.resource]
    plain = {"rif": competition, "context": context_match, "gist": gist}
    for name in terms:
        rows = results.explain(-1, name).select("chunk", "activation").rows()
        assert {tag for tag, _ in rows} == {tag for post in own for tag in post.tags}
        for tag, value in rows:
            right = (
                plain[name](own, seen, tag)
                if name in plain
                else relative(own, seen, tag, asked.time)
            )
            assert value == pytest.approx(right), name


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (RIF, {"decay": 0.5, "weight": -0.3}),
        (CONTEXT, {"decay": 0.5, "drift": 0.3, "weight": 0.5}),
        (IMITATION, {"decay": 0.5, "sharpness": 2, "beta": 0.5}),
    ],
    ids=["forgetting", "context", "imitation"],
)
def test_a_simulation_from_a_theory_recovers_it(model, truth):
    schedule = at.Schedule(agents=80, posts=2000, resources=150, arrivals="bursty")
    start = model.with_parameters({name: 1.5 * value for name, value in truth.items()})
    found = at.fit(at.simulate(model, schedule, seed=1), start, free=truth, ties="file").estimates
    for name, value in truth.items():
        margin = (found[name].high - found[name].low) / 4
        assert found[name].low - margin < value < found[name].high + margin
        assert margin < abs(value) / 3


STORY = [
    at.Post("ann", "p", 0, ("moss", "fern")),
    at.Post("ann", "q", 10, ("kelp", "reed")),
    at.Post("ann", "r", 10_000, ("kelp",)),
    at.Post("ann", "s", 10_010, ("moss",)),
]


@pytest.mark.parametrize(
    ("cues", "options", "cued"),
    [
        ("previous", {}, {"moss": 1, "fern": 1 / 2}),
        ("session", {}, {"moss": 1 / 2, "fern": 1 / 4, "kelp": 1 / 2, "reed": 1 / 4}),
        ("chosen", {"chosen": ["Reed"]}, {"kelp": 1 / 2}),
    ],
)
def test_cues_from_the_past_and_from_this_post(cues, options, cued):
    model = at.Spreading(at.Jaccard(), cues=cues)
    live = at.Recommender(from_posts(STORY), model)
    table = live.explain("ann", "new", **options).filter(pl.col("activation") > 0)
    assert dict(table.select("tag", "activation").rows()) == pytest.approx(cued)
    assert (
        live.recommend("ann", "new", 4, **options)
        == live.explain("ann", "new", 4, **options)["tag"].to_list()
    )
    memory = at.Memory(model)
    for post in STORY:
        memory.learn_together(post.tags, post.time)
    for tag in memory.chunks if cues != "chosen" else ():
        assert memory.activation(tag) == pytest.approx(cued.get(tag, 0))


def test_a_term_without_cues_says_so():
    models = {cues: at.Spreading(cues=cues) for cues in ("previous", "session", "chosen")}
    notes = at.replay(from_posts(STORY[1:3]), models).notes
    assert [note.partition(": Spreading has nothing")[0] for note in notes] == ["session", "chosen"]


def test_traits_from_a_table():
    posts, ages = from_posts(STORY), {"name": ["ann", "bob"], "age": [3, 5]}
    lengths = at.Trait({"s": 7, "new": 11}, of="resource", default=1)
    for table in pl.DataFrame(ages), pd.DataFrame(ages), {"ann": 3}:
        model = at.Trait(table) * lengths * at.Frequency()
        for protocol in at.replay, at.evaluate:
            assert protocol(posts, model).explain(-1)["activation"].to_list() == [42, 21, 21, 21]
    assert at.Recommender(posts, model).explain("ann", "new")["activation"][0] == 66
    assert "names none" in at.replay(posts, at.Trait({"bob": 1}, default=0)).notes[0]
    with pytest.raises(at.ModelError, match="two values for 'ann'"):
        at.Trait([("ann", 1), ("ann", 2)])
    with pytest.raises(at.ModelError, match="no value for the user 'ann'"):
        at.replay(posts, at.Trait({"bob": 1, "ann": None}) * at.Frequency())


def test_a_users_term_that_sinks_is_pruned_as_ours_are(example, monkeypatch):
    sizes = []

    @attrs.frozen
    class Newest(at.Term):
        def __call__(self, traces):
            sizes.append(len(traces))
            return -np.log(traces.newest)

    @attrs.frozen
    class Promising(Newest):
        sinks, reads = True, 1

    monkeypatch.setattr(batch, "BLOCK_LOAD", 2000)
    whole, scored = predictions(at.replay(example, {"m": Newest(of="everyone")})), sum(sizes)
    sizes.clear()
    assert predictions(at.replay(example, {"m": Promising(of="everyone")})) == whole
    assert sum(sizes) < scored
