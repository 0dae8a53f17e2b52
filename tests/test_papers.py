"""Tables and figures for a paper, and saved fits of a user's own model."""

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli.commands import main

LAW = """import attrs, actr_tags as at
@attrs.frozen
class PaperLaw(at.Decay):
    rate: float = at.parameter(1e-4, low=0)
    def __call__(self, lags):
        return 1 / (1 + self.rate * lags)
model = at.BaseLevel(PaperLaw())
"""


@pytest.fixture
def run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    at.write(example[:200], "posts.csv")
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_results_are_set_for_a_paper_with_their_notes(example):
    posts = example[:200]
    results = at.replay(posts, {"ACT-R --\n>": at.fit(posts, "bll", free="decay")})
    latex = at.export(results, format="latex", per="user").splitlines()
    assert latex[2] == r"model & F1@5 & MRR@10 & MAP@10 & nDCG@10 \\"
    assert latex[4].startswith("ACT-R -{}-")
    assert f"${results.summary(per='user')['ndcg@10'][0]:.3f}$" in latex[4]
    assert latex[-1].startswith("% ACT-R")
    assert "fitted again" in latex[-1]
    assert at.export(results).count("-->") == 2
    assert "seconds" in at.export(results, format="csv")
    assert "seconds" in at.export(results.costs())


def test_a_comparison_has_its_margins(run, tmp_path):
    for name in "t.csv", "t.tex":
        run(f"compare posts.csv -m bll(decay=fit) -m mp_u --table {name}")
    worst = pl.read_csv("t.csv").sort("held_out_gap").row(-1, named=True)
    cell = rf"${worst['held_out_gap']:.1f}$ $\pm$ ${worst['held_out_margin']:.1f}$"
    assert cell in (tmp_path / "t.tex").read_text()


def test_a_plot_is_named_after_its_figure(run, tmp_path):
    run("analyze posts.csv posts.csv --label a_b --label range --plot my-zipf.svg --table t.tex")
    assert "a_b" in (tmp_path / "my-zipf.svg").read_text()
    assert r"statistic & a\_b & range & difference" in (tmp_path / "t.tex").read_text()
    run("replay posts.csv -m bll --plot precision-recall.pdf")
    assert b"Type3" not in (tmp_path / "precision-recall.pdf").read_bytes()
    for line in "analyze posts.csv --plot figure.pdf", "replay posts.csv --plot zipf.pdf":
        with pytest.raises(at.Error, match="End it in one of these"):
            run(line)


def test_using_defines_the_classes_of_a_saved_fit(run, tmp_path):
    from actr_tags.memory.parameters import DEFINED

    (tmp_path / "law.py").write_text(LAW)
    run("fit posts.csv -m law.py --free rate --out fit.json")
    del DEFINED[False, "PaperLaw"]  # as in a new process
    with pytest.raises(at.Error, match="PaperLaw"):
        run("replay posts.csv -m fit.json")
    assert "fitted again" in " ".join(
        run("replay posts.csv -m fit.json --using law.py").stdout.split()
    )
    with pytest.raises(at.Error):
        run("replay posts.csv -m fit.json --using law.py --predictions law.py")
    assert (tmp_path / "law.py").read_text() == LAW


def test_a_sweep_fits_again_only_where_a_fit_saw_the_posts(example):
    posts = example[:200]
    fit = at.fit(posts, "bll", free="decay")
    found = at.sweep(posts, fit, {"decay": [0.2, 0.8]}, validation=True, workers=0, store=None)
    assert not found.table.columns.count("notes")  # the grid sets its only estimate
    other = example[-300:]
    other = other.take(~np.isin(other.user, posts.user))
    table = at.sweep([posts, other], fit, workers=0, store=None).table
    assert "fitted again" in table["notes"][0]
    assert table["notes"][1] is None
    assert table["ndcg@10"].to_list() == [
        at.evaluate(x, fit).summary()["ndcg@10"][0] for x in (posts, other)
    ]


def test_a_sweep_holds_a_parameter_that_would_be_fitted(example):
    grid, options = {"decay": [0.1, 2.0]}, {"workers": 0, "store": None}
    tables = [
        at.sweep(example, model, grid, **options).table for model in ("bll(decay=fit)", "bll")
    ]
    assert tables[0]["ndcg@10"].equals(tables[1]["ndcg@10"])


def test_fits_stand_side_by_side_under_their_labels(run, example, tmp_path):
    models = "-m bll --label ACT-R -m gpe(clock=seconds) --label G_PE --fix offset"
    run(f"fit posts.csv {models} --table t.tex --plot forgetting.svg")
    fit, latex = at.fit("posts.csv", fixed="offset"), (tmp_path / "t.tex").read_text()
    assert r" & ACT-R (lags in seconds) & G\_PE (lags in seconds) \\" in latex
    assert "decay & ${:.3g}$ (${:.3g}$ to ${:.3g}$) & ".format(*fit.estimates["decay"]) in latex
    assert "G_PE" in (tmp_path / "forgetting.svg").read_text()
    lags, levels = at.figures.forgetting(fit).lines[0].get_data()
    assert levels == pytest.approx(-fit.estimates["decay"].value * np.log((lags + 1) / 2))
    assert (
        at.export({"a": fit, "b": fit}, format="csv")
        .splitlines()[2]
        .startswith(f"b,{fit.log_likelihood},")
    )


def test_users_get_a_table_of_their_own(run):
    run("fit posts.csv --per-user decay --table t.csv")
    assert pl.read_csv("t-users.csv")["posts"].sum() == 200


def test_a_comparison_says_where_clocks_differ(example):
    mixed = at.compare(example[:200], ["bll(clock=seconds)", "gpe(clock=events)"]).shown()
    assert [row[1] for row in mixed.rows] == ["seconds", "posts"]


def test_no_figure_is_folded_in_a_narrow_terminal(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    line = "replay posts.csv -m bll --label ACT-R -m mp_u --label n -m mp --label N --details"
    rows = [x.split() for x in run(f"{line} --against n").stdout.splitlines()]
    tests = at.replay("posts.csv", ["bll", "mp_u", "mp"]).differences(against="mp_u")
    assert [row[3] for row in rows if row[1:3] == ["n", "nDCG@10"]] == [
        f"{x:.4f}" for x in tests["difference"]
    ]


def test_ids_that_look_like_numbers_stay_text():
    assert r"$1$ & 1e3 \\" in at.export(pl.DataFrame({"n": 1, "user": "1e3"}), format="latex")
