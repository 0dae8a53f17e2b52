"""Metrics beyond accuracy, tests between models, outside rankings and exported tables."""

import itertools
import json
import math
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats

import actr_tags as at
from actr_tags.cli.commands import main

MODELS = ["mp_u", "mp_r", "bll+mp_r"]


@pytest.fixture(scope="module")
def results(example):
    return at.evaluate(example, MODELS, seed=1)


@pytest.fixture(scope="module")
def replayed(example):
    return at.replay(example[:500], MODELS, seed=1)


def test_standard_metrics_agree_with_ranx(replayed):
    """In a process of its own, since ranx would spend half a minute compiling."""
    posts = replayed.by_post().filter(model="bll+mp_r").select("tags", "predicted").rows()
    names = [
        f"{m}@{k}" for m in ("precision", "recall", "f1", "mrr", "map", "ndcg") for k in (1, 5, 10)
    ]
    script = (
        "import json, sys, ranx; posts, names = json.load(sys.stdin);"
        "truth = {str(n): dict.fromkeys(tags, 1) for n, (tags, _) in enumerate(posts)};"
        "lists = [dict(zip(p or ['none'], range(10, 0, -1))) for _, p in posts];"
        "run = dict(zip(truth, lists));"
        "print(json.dumps(ranx.evaluate(ranx.Qrels(truth), ranx.Run(run), names)))"
    )
    theirs = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", script],
        input=json.dumps([posts, names]).encode(),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
    )
    ours = replayed.summary(names).select(names).row(2, named=True)
    assert ours == pytest.approx(json.loads(theirs), abs=1e-12)


def test_diversity_and_novelty_agree_with_a_naive_version(replayed):
    posts, resources = list(replayed.tested), {}
    for post in posts:
        for tag in post.tags:
            resources.setdefault(tag, set()).add(post.resource)
    table = replayed.by_post(["aild@4", "aip@4", "coverage@4"]).filter(model="bll+mp_r")
    for post, row in list(zip(posts, table.to_dicts(), strict=True))[::7]:
        tags = row["predicted"][:4]
        pairs = [(resources[a], resources[b]) for a, b in itertools.combinations(tags, 2)]
        distances = [1 - len(a & b) / len(a | b) for a, b in pairs]
        assert row["aild@4"] == pytest.approx(np.mean(distances or [0]))
        seen = [
            t for p in posts if p.resource == post.resource and p.time < post.time for t in p.tags
        ]
        weights = [1 / math.log(rank + 2) for rank in range(len(tags))]
        iff = [math.log((len(seen) + 1) / (seen.count(tag) + 1)) for tag in tags]
        aip = (
            np.average(iff, weights=weights) / math.log(len(seen) + 1)
            if seen and tags
            else bool(tags)
        )
        assert (row["aip@4"], row["coverage@4"]) == pytest.approx((float(aip), float(bool(tags))))


def test_novelty_is_the_published(real_data):
    splits = real_data / "tagrec-splits"
    models = ["mp_r", "mp_ur", "bll_ac", "bll_ac+mp_r"]
    found = at.evaluate(
        splits / "lastfm_train.txt", models, test=splits / "lastfm_test.txt", metrics="thesis"
    )
    published = [0.604, 0.730, 0.866, 0.711]
    assert found.summary("aip@10")["aip@10"].to_list() == pytest.approx(published, abs=0.003)


def test_tests_are_scipys_with_one_post_a_user(results):
    scores = {m: results.by_post().filter(model=m)["ndcg@10"].to_numpy() for m in MODELS}
    table = results.differences()
    assert len(table) == 3
    for row in table.to_dicts():
        expected = stats.ttest_rel(scores[row["model"]], scores[row["against"]])
        found = row["p"], row["low"], row["high"]
        assert found == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    smallest = table.sort("p").row(0, named=True)
    assert smallest["p_holm"] == pytest.approx(3 * smallest["p"])
    assert results.differences(against="mp_r")["model"].to_list() == ["mp_u", "bll+mp_r"]


def test_users_are_the_unit(replayed):
    means = [replayed.by_user().filter(model=m)["ndcg@10"] for m in MODELS[:2]]
    row = replayed.differences(per="user").row(0, named=True)
    assert row["p"] == pytest.approx(stats.ttest_rel(*means).pvalue)


def test_intervals_are_around_the_thesis_f1(example):
    found = at.evaluate(example, "bll", metrics="thesis")
    row = found.intervals("f1@5").row(0, named=True)
    assert row["low"] < row["mean"] == pytest.approx(found.summary()["f1@5"][0])


def test_opposite_kinds_make_up_the_whole(replayed):
    kinds = replayed.by_kind().filter(model="mp_r")
    assert kinds.filter(kind="cold resource")["ndcg@10"].item() == 0
    for pair in kinds.iter_slices(2):
        mean = np.average(pair["ndcg@10"], weights=pair["tested"])
        assert mean == pytest.approx(replayed.summary()["ndcg@10"][1])


LAYOUTS = {
    "json": lambda u, r, tags: [json.dumps({"user": u, "resource": r, "tags": tags})],
    "spaces": lambda u, r, tags: [f"{u} {r} {t} {-n}" for n, t in enumerate(tags)][::-1],
    "tabs": lambda u, r, tags: [f"{u}\t{r}\t{t.upper()}\t{0.5**n}" for n, t in enumerate(tags)],
    "mymedialite": lambda u, r, tags: [f"{u}\t[{','.join(f'{t}:1' for t in tags)}]"],
    "spreadsheet": lambda u, r, tags: [f"{u}; {r};{t};-{n},5" for n, t in enumerate(tags)],
    "csv": lambda u, r, tags: [f"{u};{r};{t};{n}" for n, t in enumerate(tags)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_outside_rankings_score_as_ours(results, layout, tmp_path):
    rows = results.by_post().filter(model="mp_r").select("user", "resource", "predicted").rows()
    lines = ["User;Resource;Tag;Rank"] * (layout == "csv")
    lines += ["Our run;;;", "", "User;Resource;Tag;Score"] * (layout == "spreadsheet")
    lines += [line for row in rows for line in LAYOUTS[layout](*row)]
    (tmp_path / "r.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    means = results.with_rankings(tmp_path / "r.txt").summary().drop("model", "seconds")
    assert means.row(3) == means.row(1)


def test_an_unknown_tag_takes_its_place_in_a_ranking(results):
    user, resource, _, tags = results.tested[0]
    lists = pl.DataFrame({"user": [user], "resource": [resource], "tags": [["zzz", tags[0]]]})
    both = results.with_rankings(lists)
    row = both.by_post(["mrr@10", "aip@10", "aild@10"]).filter(model="outside").row(0, named=True)
    assert (row["mrr@10"], row["predicted"][0], row["aild@10"]) == (0.5, "zzz", 1)
    assert "no list for" in both.notes[0]
    with pytest.raises(at.DataError, match="No ranking is for a tested post"):
        results.with_rankings(lists.with_columns(user=pl.lit("nobody")))


def test_text_stays_text_in_exports():
    table = pl.DataFrame({"tag": ["=1+1", "a_b% $x^$ <i>|"], "p": [0.25, 3e-7]})
    assert "\n=1+1" not in at.export(table, format="csv")
    assert r"| a\_b% \$x^\$ \<i\>\| | 3.0e-07 |" in at.export(table)
    latex = at.export(table, format="latex")
    assert r"a\_b\% \$x\textasciicircum{}\$ \textless{}i" in latex
    assert r"$3.0 \times 10^{-7}$ \\" in latex


def test_resources_are_scored_by_their_lists(example):
    found = at.evaluate_resources(example, "mp")
    train, test = at.split_last_share(example)
    for row in found.by_post("recall@20").head(10).to_dicts():
        held = {post.resource for post in test if post.user == row["user"]}
        assert set(row["resources"]) == held
        assert row["recall@20"] == len(held & set(row["predicted"])) / len(held)
    assert len(found.train) == len(train)


@pytest.mark.parametrize("task", [["-m", "bll", "-m", "mp"], ["--resources", "-m", "mp"]])
def test_every_output_of_the_command(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = "--details --table t.tex --tagrec-metrics . --predictions p.jsonl --metrics thesis"
    done = CliRunner().invoke(main, ["evaluate", "example", *task, *outputs.split(), "--json"])
    found = json.loads(done.stdout)
    lines = (tmp_path / "mp_metrics_avg.txt").read_text().replace(",", ".").splitlines()
    assert float(lines[4].split(";")[2]) == pytest.approx(found["results"][-1]["metrics"]["f1@5"])
    assert found["beyond"][0]["peak_mb"] > 10
    assert (tmp_path / "t-kinds.tex").exists()


def test_our_own_tables_are_read_by_their_predictions(results, tmp_path):
    table = results.by_post().filter(model="mp_r")
    at.export(table.drop("time"), tmp_path / "r.csv")
    both = results.with_rankings(table).with_rankings(tmp_path / "r.csv").with_rankings(table)
    scores = both.summary()["ndcg@10"]
    assert scores[3:].to_list() == [scores[1]] * 3
    assert both.summary()["model"].n_unique() == 6


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["user,resource,tag,probability", "{u},{r},jazz,0.1"], "score or rank"),
        (["{u} {r} jazz 1", "{u} {r} folk 2", "{u} {r} rock 3"], "If they are ranks"),
        (["{u}-{r}|5, 7|jazz"], "true tags"),
    ],
)
def test_ambiguous_rankings_are_refused(results, tmp_path, lines, message):
    user, resource, *_ = results.tested[0]
    (tmp_path / "r.txt").write_text("\n".join(lines).format(u=user, r=resource))
    with pytest.raises(at.DataError, match=message):
        results.with_rankings(tmp_path / "r.txt")
