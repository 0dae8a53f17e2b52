"""The reuse analyses against chapter 4 of Kowald (2017)."""

import numpy as np
import pytest

import actr_tags as at
from actr_tags.analysis import last_posts
from actr_tags.data.splitting import pair_up


@pytest.mark.parametrize(
    ("name", "power", "exponential"), [("lastfm", 0.342, 0.330), ("movielens", 0.437, 0.111)]
)
def test_table_4_1_the_signs_and_the_likelihood_ratio(real_data, name, power, exponential):
    files = (real_data / "tagrec-splits" / f"{name}_{part}.txt" for part in ("train", "test"))
    train, test = pair_up(*map(at.read, files))
    analysis = at.analyze(train)
    analysis.first.cases = last_posts.cases(train, test, 86_400)
    fits = analysis.table("reuse_fits")
    recency = fits.filter(factor="recency").select("r2_power", "r2_exponential").row(0)
    assert recency == pytest.approx((power, exponential), abs=5e-4)
    assert np.sign(fits["slope"]).to_list() == np.sign(fits["binned_slope"]).to_list() == [1, -1, 1]
    tail = analysis.table("tail").row(0, named=True)
    if name == "lastfm":
        assert tail["ratio"] < 0
        assert tail["x_min"] > 365 * 86_400
    else:
        assert tail["ratio"] > 0
        assert tail["p"] < 0.001
