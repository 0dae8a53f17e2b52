"""Every model crossed with every use. Each cell works, or is one that says why it cannot."""

import math
from collections import Counter
from pathlib import Path

import attrs
import numpy as np
import polars as pl
import pytest

import actr_tags as at
from actr_tags.models.registry import MODELS

FILES = "hyperbolic", "retrieval_induced_forgetting", "temporal_context", "semantic_imitation"
MINE = [str(Path(__file__).parent.parent / "models" / f"{name}.py") for name in FILES]
ALONE = {*MINE[:3], "mp", "mp_u", "mr_u", "ac_u", "bll", "bll_ac", "girp", "mp_i", "mr_i", "bll_i"}
ALONE |= {"exponential", "gpe", "ppe", "ampe", "spacing"}
NO_LIKELIHOOD = {"3l", "3lt", "3lt+mp_r", "apr", "folkrank", "lda", "pitf", "fm", "tci", "boosted"}
NO_LIKELIHOOD |= {"bll_ac+3l"}
SOCIAL = {"mp_s", "mr_s", "bll_s", "bll_is", "bll_isc"}


@pytest.fixture(scope="module")
def posts(example):
    """Enough for one training, with made-up texts and followers."""
    posts = example.take(example.user < 5)[:70]
    text = pl.Series([f"shelf{id % 7} row{id % 3}" for id in posts.resource.tolist()])
    users = posts.users[:5]
    links = pl.DataFrame({"follower": users, "followee": users.reverse()})
    return at.read(attrs.evolve(posts, text=text), network=links)


def lone(model, posts, folder):
    memory = at.Memory(at.model(model))
    memory.learn_together(["jazz"], time=0)
    assert memory.retrieve(time=1, context="jazz").chunk == "jazz"


def predict_and_explain(model, posts, folder):
    for protocol in at.replay, at.evaluate:
        results = protocol(posts, model, seed=1)
        row = len(results.tested) - 1
        predicted = results.by_post()["predicted"][row].to_list()
        assert results.explain(row)["chunk"].head(len(predicted)).to_list() == predicted
    assert results.summary()["tested"][0] == 5


def activations(results, row):
    rows = results.explain(row).select("chunk", "activation").rows()
    return {tag: value for tag, value in rows if value > -math.inf}


def plain_log_likelihood(found, posts):
    """The choice rule for posts of one tag, from the activations that a replay explains."""
    results, total = at.replay(posts, attrs.evolve(found.model, origin=None)), 0.0
    for row, (user, _, time, (tag,)) in enumerate(results.tested):
        scored = activations(results, row)
        best, earlier = max(scored.values(), default=0), [x for x in posts if x.time < time]
        model = {name: math.exp(value - best) for name, value in scored.items()}
        own = Counter(x.tags[0] for x in earlier if x.user == user and x.tags[0] not in model)
        others = Counter(x.tags[0] for x in earlier if x.tags[0] not in {*model, *own})
        sources = zip((model, own, others, {tag: 1}), attrs.astuple(found.backoff), strict=True)
        sources = [(source, weight) for source, weight in sources if source]
        source, weight = next(x for x in sources if tag in x[0])
        total += math.log(weight / sum(x[1] for x in sources) * source[tag] / sum(source.values()))
    return total


def fit(model, posts, folder):
    posts = posts[:30]
    posts = attrs.evolve(posts, tag=posts.tag[posts.offsets[:-1]], offsets=np.arange(31))
    found = at.fit(posts, model)
    assert found.log_likelihood == pytest.approx(plain_log_likelihood(found, posts), abs=1e-3)
    found.save(folder / "fit.json")
    assert at.load(folder / "fit.json").model == found.model


def generate(model, posts, folder):
    """With hardly any noise, an agent who does not coin a tag takes the most active one."""
    like = posts[:30] if model in SOCIAL else attrs.evolve(posts[:30], network=None)
    assert len(at.simulate(model, like=like, seed=1).tag) == len(like.tag)
    bare = at.model(model, noise=1e-6)
    bare = bare.model if isinstance(bare, at.Tuned) else bare
    habits = at.Habits(retrieve=1, imitate=0, borrow=0, coin=0.5)
    made = at.simulate(at.Tagger(bare, habits), like=like, seed=1)
    results, seen = at.replay(made, bare.with_parameters(noise=0), ties="file"), set()
    for row, post in enumerate(results.tested):
        if post.tags[0] in seen and (scored := activations(results, row)):
            assert scored[post.tags[0]] == pytest.approx(max(scored.values()), abs=1e-3)
        seen.update(post.tags)


def suggest(model, posts, folder):
    like = posts[:30] if model in SOCIAL else attrs.evolve(posts[:12], network=None)
    shown = at.Suggestions(model, adoption=1)
    made = at.simulate(at.Tagger(), like=like, suggestions=shown, seed=1)
    lists = at.replay(made, model, ties="file", seed=1).by_post()["predicted"].to_list()
    assert len(made) == len(like)
    assert all(post.tags[0] in tags[:5] for post, tags in zip(made, lists, strict=True) if tags)


def sweep(model, posts, folder):
    table = at.sweep(posts, model, workers=0, store=None).table
    assert table["ndcg@10"][0] == at.evaluate(posts, model, seed=1).summary()["ndcg@10"][0]


def save_and_load(model, posts, folder):
    live, world = at.Recommender(posts, model, seed=1), at.Replay(posts, model, seed=1)
    world.run(posts[67].time)
    live.save(folder / "live")
    world.save(folder / "world")
    user, resource, *_ = posts[9]
    assert at.load(folder / "live").recommend(user, resource) == live.recommend(user, resource)
    assert at.load(folder / "world").run().by_post().equals(world.run().by_post())


@pytest.mark.parametrize("model", [*MODELS, *MINE], ids=lambda model: Path(model).name)
@pytest.mark.parametrize(
    "use", [lone, predict_and_explain, fit, generate, suggest, sweep, save_and_load]
)
def test_cell(use, model, posts, tmp_path):
    refusal = None
    if use is lone and model not in ALONE:
        refusal = "no text" if model == "sr" else "lone Memory"
    elif use in (fit, generate) and model in NO_LIKELIHOOD:
        refusal = "has no likelihood"
    if refusal is None:
        use(model, posts, tmp_path)
    else:
        with pytest.raises(at.ModelError, match=refusal):
            use(model, posts, tmp_path)
