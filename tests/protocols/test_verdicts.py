"""A difference within its margin is no difference, and a result says what a term could not read."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats

import actr_tags as at
from actr_tags.analysis.margins import Gap
from actr_tags.analysis.profile import Profile
from actr_tags.cli.commands import main
from folksonomies import from_posts


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def contest(loyal, imitators):
    """`mp_u` is right for each loyal user, and `mp_r` for each imitator."""
    rows = [("first", "p", 0, ["seen"])]
    for user in range(loyal + imitators):
        last = "own" if user < loyal else "seen"
        rows += [(str(user), f"q{user}", 1, ["own"]), (str(user), "p", 2, [last])]
    return at.evaluate(from_posts(rows), ["mp_r", "mp_u"])


@pytest.mark.parametrize(("loyal", "imitators"), [(7, 4), (12, 2), (2, 12)])
def test_a_winner_is_named_only_beyond_the_margin(loyal, imitators):
    results = contest(loyal, imitators)
    p = stats.ttest_1samp([1] * loyal + [-1] * imitators, 0).pvalue
    winner, side = ("mp_u", "higher") if loyal > imitators else ("mp_r", "lower")
    assert results.differences()["verdict"].item() == (side if p < 0.05 else "no difference")
    start = f"{winner} has the highest" if p < 0.05 else "There is no difference"
    assert results.verdict().startswith(start)
    assert f"p = {p:.3f}".replace("0.", ".") in results.verdict()
    for text in repr(results), at.export(results), results.to_dict()["verdict"]:
        assert results.verdict() in text


def test_a_report_has_its_verdict_seed_and_no_empty_column(tmp_path):
    at.write(contest(7, 4).data, data := tmp_path / "posts.csv")
    data.write_text(data.read_text() + data.read_text().splitlines()[-1] + "\n")
    run("evaluate", data, "-m", "mp_u", "-m", "mp_r", "--seed", 77, "--report", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "There is no difference" in page.partition("</header>")[0]
    assert "highest" not in page
    assert "seed 77" in page
    assert "Dropped 1 " in page
    assert page.partition("</thead>")[0].count('<th scope="col">') == 5


def test_the_report_of_a_simulation_names_its_seed_and_model(tmp_path):
    options = "--posts", 20, "--seed", 5, "--suggest", "mp_r", "--report", tmp_path / "a.html"
    run("simulate", "-m", "bll(decay=0.77)", *options)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    for fact in "seed 5", "decay=0.77", "Suggestions":
        assert fact in page.partition("</header>")[0]
    assert "seed 0" not in page


def test_a_gap_has_the_margin_of_one_more_replication():
    runs = [10.0, 11.0, 13.0, 14.0]
    reach = stats.t.ppf(0.975, 3) * np.std(runs, ddof=1) * (1 + 1 / 4) ** 0.5
    assert Gap.of(12 + reach * 0.99, runs).shown().startswith("no difference")
    assert Gap.of(12 + reach * 1.01, runs).shown() == "−35% ± 35%"
    assert Gap.of(10, [12]).shown() == "+20%"


def test_the_margin_of_a_slope_is_that_of_leaving_out_each_user(example):
    posts = example.take(example.user < 6)
    slopes = [
        Profile(posts.take(posts.user != user), "day", 0).table("frequency") for user in range(6)
    ]
    bins = Profile(posts, "day", 0).table("frequency").filter(pl.col("cases") >= 20)["low"]
    slopes = [x.filter(pl.col("low").is_in(bins.implode()), pl.col("rate") > 0) for x in slopes]
    slopes = [np.polyfit(np.log(x["uses"]), np.log(x["rate"]), 1)[0] for x in slopes]
    margin = stats.t.ppf(0.975, 5) * (5 * np.var(slopes)) ** 0.5
    assert Profile(posts, "day", 0).slope("frequency", "uses").margin == pytest.approx(margin)


def test_random_tags_show_no_trend_and_no_difference_from_their_nulls():
    random = np.random.default_rng(0)
    user, resource, tag = random.integers(0, [[40], [25], [60]], (3, 1500)).astype(str)
    times = 86_400 * 300 * random.random(1500)
    findings = at.analyze(
        from_posts(zip(user, resource, times, tag[:, None], strict=True))
    ).findings
    for name in "recency", "frequency", "kl", "rbo", "burstiness", "need_frequency":
        assert "no difference" in findings[name], name


def test_every_use_says_when_a_term_has_nothing_to_read(example, tmp_path):
    posts, file = example[:150], tmp_path / "tweets.csv"
    posts.to_frame().drop("resource").explode("tags").write_csv(file)
    spreading = "Spreading has nothing to read on the resource"
    for command in ["replay"], ["evaluate"], ["fit"], ["recommend", "--user", posts[0].user]:
        for form in [], ["--json"]:
            result = run(*command, file, "-m", "bll_ac", *form)
            assert spreading in (json.dumps(json.loads(result.stdout)) if form else result.output)
    [note] = at.replay(file, ["bll", "mp_r", "girptm"]).notes
    assert note.startswith("mp_r, girptm: Frequency has nothing to read")
    assert not at.replay(posts, ["bll_ac", "mp_r"]).notes


@pytest.mark.parametrize(("loyal", "said"), [(6, ["no difference"] * 2), (16, ["lower", "best"])])
def test_a_sweep_calls_no_cell_best_within_the_margin(loyal, said):
    posts, grid = contest(loyal, 4).data, {"beta": [0.1, 0.9]}
    found = at.sweep(posts, "mp_ur", grid, workers=0, store=None)
    assert found.verdicts()["verdict"].to_list() == said
    assert found.best(on_test=True).select("beta", "verdict").row(0) == (0.9, said[1])
    assert [row[-1] for row in found.shown().rows] == said
