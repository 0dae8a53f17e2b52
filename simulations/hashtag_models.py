"""The hashtag models of Kowald (2017), chapter 7, and ours, on any tweets with a network.

python simulations/hashtag_models.py TWEETS NETWORK

Each model is replayed and scored on the later half of the tweets. It is then evaluated in its
scenario of the thesis: 1 without the text, 2 with it.
"""

import sys

import numpy as np
import polars as pl

import actr_tags as at

WITHOUT_TEXT = "mp_i", "mr_i", "bll_i", "mp_s", "mr_s", "bll_s", "bll_is"
WITH_TEXT = "sr", "tci", "bll_isc", "stanley_byrne", "fitted"


def main(tweets: str, network: str) -> None:
    posts = at.read(tweets, network=network)
    replayed = at.replay(posts, [*WITHOUT_TEXT, *WITH_TEXT], metrics="thesis", seed=1)
    later = replayed.where(replayed.tested.time >= np.median(posts.time))
    last = [
        at.evaluate(posts, WITHOUT_TEXT, scenario=1, metrics="thesis", seed=1),
        at.evaluate(posts, WITH_TEXT, scenario=2, metrics="thesis", seed=1),
    ]
    scenarios = pl.concat(results.summary() for results in last)
    table = later.summary().select("model", "f1@5", "ndcg@10")
    print(at.export(table.with_columns(scenarios["tested"], scenario_ndcg=scenarios["ndcg@10"])))
    print(at.export(later.differences(against="bll_isc")))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
