"""Every model crossed with every use. Each cell works, or is one that says why it cannot."""

from pathlib import Path

import attrs
import polars as pl
import pytest

import actr_tags as at
from actr_tags.models.registry import MODELS

MINE = str(Path(__file__).parent.parent / "models" / "hyperbolic.py")
ALONE = {MINE, "mp", "mp_u", "mr_u", "ac_u", "bll", "bll_ac", "girp", "mp_i", "mr_i", "bll_i"}
ALONE |= {"exponential", "gpe", "ppe", "ampe", "spacing"}
NO_LIKELIHOOD = {"3l", "3lt", "3lt+mp_r", "apr", "folkrank", "lda", "pitf", "fm", "tci", "boosted"}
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


def fit(model, posts, folder):
    found = at.fit(posts[:40], model)
    assert found.log_likelihood < 0
    found.save(folder / "fit.json")
    assert at.load(folder / "fit.json").model == found.model


def generate(model, posts, folder):
    like = posts[:30] if model in SOCIAL else attrs.evolve(posts[:30], network=None)
    assert len(at.simulate(model, like=like, seed=1).tag) == len(like.tag)


def suggest(model, posts, folder):
    like = posts[:12] if model in SOCIAL else attrs.evolve(posts[:12], network=None)
    made = at.simulate(at.Tagger(), like=like, suggestions=at.Suggestions(model), seed=1)
    assert len(made) == 12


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


@pytest.mark.parametrize("model", [*MODELS, MINE], ids=lambda model: Path(model).name)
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
