"""A law that holds an array, a list or a dict serves in every use, as one with a tuple does."""

from typing import Any

import attrs
import numpy as np
import pytest

import actr_tags as at


@attrs.frozen
class TwoRates(at.Decay):
    rates: Any
    scale: float = at.parameter(1.0, low=0.1, high=3)

    def __call__(self, lags):
        return lags ** (-self.scale * self.rates[0]) + lags ** -self.rates[1]


def every_use(rates, posts, folder):
    def model():
        return at.BaseLevel(TwoRates(rates.copy() if hasattr(rates, "copy") else rates))

    def reloaded(thing):
        thing.save(folder / "saved")
        return at.load(folder / "saved")

    folder.mkdir()
    schedule, memory = at.Schedule(posts=60, agents=4), at.Memory(model())
    memory.learn("moss", time=0)
    fit = reloaded(at.fit(posts, model(), free="scale"))
    taggers = reloaded(at.fit_taggers(posts, model()))
    options = {"workers": 0, "store": folder / "store"}
    return [
        reloaded(memory).retrieve(time=5).activation,
        fit.log_likelihood,
        at.evaluate(posts, [fit, model(), model()]).summary()["ndcg@10"].to_list(),
        at.replay(posts, model(), checkpoint=folder / "replay").summary()["ndcg@10"][0],
        at.simulate(model(), schedule, seed=1, checkpoint=folder / "run").digest,
        at.simulate(lambda name: model(), schedule, seed=1).digest,
        at.simulate([model(), model()], like=posts, seed=1).digest,
        at.simulate(taggers, like=posts, seed=1).digest,
        reloaded(at.Recommender(posts, model())).recommend(posts[0].user, time=posts.time.max()),
        at.sweep(posts, model(), {"scale": [1, 2]}, **options).table["ndcg@10"].to_list(),
        at.check_model(model()),
    ]


@pytest.mark.parametrize(
    "rates",
    [
        np.array([0.3, 0.8]),
        pytest.param({0: 0.3, 1: 0.8}, marks=pytest.mark.slow),
        pytest.param([0.3, 0.8], marks=pytest.mark.slow),
    ],
)
def test_every_use(rates, example, tmp_path):
    posts = example.take(example.user < 3)
    assert every_use(rates, posts, tmp_path / "a") == every_use((0.3, 0.8), posts, tmp_path / "b")
