"""What is kept between requests, or skipped within one, changes no answer."""

import numpy as np
import polars as pl
import pytest

import actr_tags as at


def test_live_spreading_agrees_with_plain_counts_while_cues_become_common():
    rng = np.random.default_rng(0)
    tags = [{str(tag) for tag in rng.zipf(1.6, 3) % 12} for _ in range(420)]
    frame = pl.DataFrame({"user": range(300), "time": range(300), "resource": "hub"})
    known = frame.with_columns(tags=pl.Series([sorted(post) for post in tags[:300]]))
    live = at.Recommender(known, at.Retrieve(at.Spreading(at.Jaccard())))
    for n in range(300, 420):
        live.observe("ann", f"new {n}", sorted(tags[n]), time=n)
        if n % 7:
            continue
        holding = {tag: {i for i in range(n + 1) if tag in tags[i]} for tag in map(str, range(12))}
        expected = {
            tag: sum(
                len(holding[cue] & holding[tag]) / len(holding[cue] | holding[tag])
                for post in tags[:300]
                for cue in post
            )
            for tag in set().union(*tags[300 : n + 1])
        }
        ranked = [expected[tag] for tag in live.recommend("ann", "hub", time=n + 1)]
        assert ranked == pytest.approx(sorted(expected.values(), reverse=True)[:10])


@pytest.mark.parametrize(
    "term",
    [
        at.Constant(levels={"Rock": 3, "pop": 2} | {f"x{n}": 9 for n in range(8)}),
        at.Spreading(
            strengths={("Cue", "ROCK"): 3, ("cue", "pop"): 2}
            | {(f"x{n}", "jazz"): 9 for n in range(8)}
        ),
    ],
)
def test_a_long_table_is_found_however_it_is_spelt(term):
    live = at.Recommender(model=at.Retrieve(term))
    live.observe("ann", "first", ["rock", "pop", "jazz"], time=0)
    live.observe("bob", "second", ["cue"], time=1)
    assert live.recommend("ann", "second") == ["rock", "pop", "jazz"]
