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


def long_lives(vocabulary, times):
    rng = np.random.default_rng(0)
    tags = pl.Series(rng.zipf(vocabulary, (3000, 3)) % 10**6).arr.to_list()
    user = rng.choice(40, 3000, p=[0.6, 0.21, *[0.005] * 38])
    time = rng.choice(np.cumsum(rng.lognormal(3, 3, times)), 3000)
    rows = {"user": user, "resource": rng.zipf(2, 3000), "time": time, "tags": tags}
    return at.read(pl.DataFrame(rows), time_format="s")


@pytest.mark.parametrize(("vocabulary", "times"), [(1.3, 3000), (1.01, 40)])
@pytest.mark.parametrize(
    "term",
    [
        *(at.Frequency(of) for of in ("own", "resource", "everyone")),
        *(at.BaseLevel(keep=keep, offset=1) for keep in (0, 3)),
        at.BaseLevel(at.Exponential(), keep=2, clock="events", of="resource"),
        at.Recency(clock="events"),
        at.GPE(),
    ],
    ids=str,
)
def test_shortlists_rank_as_all_candidates_do(term, vocabulary, times):
    """A weighted term is scored in full."""
    posts = long_lives(vocabulary, times)
    assert term.for_best(10) is not term
    train, test = at.split_last_share(posts, 0.5)
    for results in (
        at.replay(posts, [term, 1 * term]),
        at.evaluate(train, [term, 1 * term], test=test),
    ):
        assert np.array_equal(*(run.predicted for run in results.runs))


def test_a_law_that_may_rise_is_scored_in_full():
    class Yearly(at.PowerLaw):
        def __call__(self, lags):
            return 1.5 + np.cos(lags / 5e6)

    term = at.BaseLevel(Yearly(), keep=3)
    assert term.for_best(10) is term
    Yearly.sinks = True
    with pytest.raises(at.ModelError, match="rises"):
        at.check_model(term)
