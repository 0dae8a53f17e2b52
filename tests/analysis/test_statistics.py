"""Each statistic against a plain version of its definition, or a known value."""

import math
import warnings
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

import actr_tags as at
from actr_tags.analysis import last_posts, nulls, users
from actr_tags.analysis.need import Needs
from actr_tags.analysis.recency import Spells
from actr_tags.analysis.stability import overlap, stability
from actr_tags.analysis.summary import summarize
from actr_tags.analysis.tails import fit_tail
from folksonomies import from_posts, streams

few = settings(max_examples=12)


def assert_binned(table, cases):
    """`cases` are pairs of a value and whether it was reused."""
    assert table["cases"].sum() == len(cases)
    for row in table.to_dicts():
        inside = [reused for value, reused in cases if row["low"] <= value < row["high"]]
        assert (row["cases"], row["reuses"]) == (len(inside), sum(inside))


@few
@given(streams)
def test_reuse_over_the_stream_sees_only_earlier_times(rows):
    posts, lags, counts = from_posts(rows), [], []
    rows = list(posts)
    for post in rows:
        earlier = [other for other in rows if other.user == post.user and other.time < post.time]
        for tag in {tag for other in earlier for tag in other.tags}:
            times = [other.time for other in earlier if tag in other.tags]
            lags.append((post.time - max(times), tag in post.tags))
            counts.append((len(times), tag in post.tags))
    assert_binned(Spells(posts).by_lag(), lags)
    assert_binned(Spells(posts).by_frequency(), counts)


def test_recency_bins_depend_only_on_the_schedule(example):
    dealt = nulls.dealt_tags(example, np.random.default_rng(0))
    assert Spells(dealt).by_lag()["low"].equals(Spells(example).by_lag()["low"])


@pytest.mark.parametrize("overhead", [-(10**9), 0, 10**9], ids=["passes", "mixed", "table"])
def test_last_post_cases(example, overhead, monkeypatch):
    monkeypatch.setattr(last_posts, "_OVERHEAD", overhead)
    train, test = at.split_last_post(example[:400])
    rows, expected = list(train), []
    for post in test:
        own = [other for other in rows if other.user == post.user]
        cues = {tag for other in rows if other.resource == post.resource for tag in other.tags}
        for tag in {tag for other in own for tag in other.tags}:
            times = [other.time for other in own if tag in other.tags]
            context = sum(len(cues & set(other.tags)) for other in rows if tag in other.tags)
            days = math.floor((post.time - max(times)) / 86_400 + 0.5)
            expected.append((len(times), days, context, tag in post.tags))
    found = last_posts.cases(train, test, 86_400).drop("user", "lag").rows()
    assert sorted(found) == sorted(expected)
    assert any(context for _, _, context, _ in found)


def test_need_odds():
    random = np.random.default_rng(1)
    days = np.sort(random.choice(90, 60, replace=False)).tolist()
    used = [{f"t{tag}" for tag in random.zipf(1.3, 4) % 40} for _ in days]
    needs = Needs(
        from_posts(("ann", str(d), d, tags) for d, tags in zip(days, used, strict=True)), 1
    )
    assert (needs.window, needs.short_gap) == (20, 2)
    cases = []
    for now in range(20, 60):
        for tag in set().union(*used[now - 20 : now]):
            lags = [lag for lag in range(1, 21) if tag in used[now - lag]]
            cases.append((lags, tag in used[now]))
    assert_binned(needs.by_frequency(), [(len(lags), hit) for lags, hit in cases])
    for table, belongs in [
        (needs.by_recency().filter(tags="all"), lambda lags: True),
        (needs.by_recency().filter(tags="used once"), lambda lags: len(lags) == 1),
        (needs.by_spacing().filter(gap="short"), lambda x: len(x) == 2 and x[1] - x[0] <= 2),
        (needs.by_spacing().filter(gap="long"), lambda x: len(x) == 2 and x[1] - x[0] > 2),
    ]:
        assert_binned(table, [(lags[0], hit) for lags, hit in cases if belongs(lags)])
        assert table["odds"].to_list() == pytest.approx(list(table["rate"] / (1 - table["rate"])))


def test_pooling_fakes_forgetting_and_fixed_frequency_does_not():
    used = np.random.default_rng(0).random((400, 2000)) < 0.5 / np.arange(1, 2001)
    rows = [("ann", str(t), t, map(str, np.flatnonzero(row))) for t, row in enumerate(used)]
    table = Needs(from_posts(rows), 1).by_recency()
    pooled, once = (table.filter(tags=tags)["odds"] for tags in ("all", "used once"))
    assert pooled[0] > 10 * pooled[-1]
    assert once[-4] < 2 * once[-1]


def test_summary_of_a_later_part_counts_earlier_posts():
    posts = from_posts([("bob", "p", 3, "ac"), ("ann", "p", 1, "ab"), ("ann", "q", 2, "a")])
    shares = "vocabulary", "used_once", "top_ten", "own_repeats", "resource_repeats"
    whole, later = summarize(posts), summarize(posts, posts.time > 1)
    assert [whole[name] for name in shares] == [3, 2 / 3, 1, 1 / 5, 1 / 5]
    assert [later[name] for name in shares] == [2, 1 / 2, 1, 1 / 3, 1 / 3]
    assert math.isnan(whole["zipf"])
    assert math.isnan(whole["heaps"])


def test_zipf_and_heaps_exponents():
    tags = np.arange(1, 41).repeat(np.round(400 * np.arange(1, 41) ** -0.8).astype(int))
    ranked = from_posts(("ann", str(t), t, [str(tag)]) for t, tag in enumerate(tags))
    assert summarize(ranked)["zipf"] == pytest.approx(0.8, abs=0.01)
    growing = from_posts(("ann", str(t), t, [str(round(t**0.5))]) for t in range(1, 5000))
    assert summarize(growing)["heaps"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(("law", "sign"), [("pareto", 1), ("exponential", -1)])
def test_tails_agree_with_the_powerlaw_package(law, sign):
    with warnings.catch_warnings(action="ignore"):
        powerlaw = pytest.importorskip("powerlaw")
        sample = 1 + getattr(np.random.default_rng(3), law)(1.2, 2000)
        ours = fit_tail(sample)
        theirs = powerlaw.Fit(
            sample, xmin=ours.x_min, parameter_ranges={"alpha": [1, 99], "Lambda": [0, None]}
        )
        ratio, p = theirs.distribution_compare("power_law", "exponential")
    assert np.sign(ours.ratio) == sign
    assert (ours.ratio, ours.p) == pytest.approx((ratio, p), rel=0.01, abs=1e-4)


def test_a_tail_starts_where_the_power_law_does():
    random = np.random.default_rng(0)
    tail = fit_tail([*random.uniform(1, 10, 1000), *(10 + 10 * random.pareto(1.5, 1000))])
    assert 8 < tail.x_min < 20
    assert tail.alpha == pytest.approx(2.5, abs=0.15)
    assert fit_tail([1, 2] * 50).n == 0


def test_burstiness_counts_tied_posts_once():
    times = [0, 1, 1, 3, 6, 10, 20]
    posts = from_posts(("ann", str(row), time, "a") for row, time in enumerate(times))
    expected = pytest.approx(("ann", 5, -0.116963, 0.898027), abs=1e-6)
    assert users.rhythms(posts, fewest=5).row(0) == expected


def test_categorizers_and_describers():
    rows = [("ann", str(time), time, "a" if time else "ab") for time in range(4)]
    table = users.user_types(from_posts([*rows, ("bob", "p", 0, "abc"), ("cat", "p", 0, "a")]))
    assert table.rows() == [
        ("ann", 4, 2, 0.5, 1.25, 0.5, "categorizer"),
        ("bob", 1, 3, 3.0, 3.0, 1.0, "describer"),
        ("cat", 1, 1, 1.0, 1.0, 1.0, "categorizer"),
    ]


def test_stability():
    tags = np.random.default_rng(0).choice(list("aaaabbcdefg"), 45).tolist()
    table = stability(
        from_posts((str(t), "p", t, tag) for t, tag in reversed(list(enumerate(tags))))
    )
    counts = {n: Counter(tags[:n]) for n in (10, 20, 30, 40)}
    expected = [
        sum(c / m * math.log(c / m / (counts[n][tag] / n)) for tag, c in counts[m].items())
        for m, n in pairwise(counts)
    ]
    assert table["kl"].to_list() == pytest.approx(expected)
    assert overlap(np.array([3, 2, 1, 0]), np.array([6, 4, 2, 1])) == pytest.approx(1)
    assert overlap(np.array([2, 1, 0, 0]), np.array([2, 1, 4, 3])) == 0


def test_shuffling_a_users_posts_keeps_her_times_and_tags(example):
    mixed = nulls.own_order(example, np.random.default_rng(0))
    assert sorted(zip(mixed.user, mixed.time, strict=True)) == sorted(
        zip(example.user, example.time, strict=True)
    )
    assert (mixed.tag == example.tag).all()
    assert (mixed.time != example.time).mean() > 0.8
