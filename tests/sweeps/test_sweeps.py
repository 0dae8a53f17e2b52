"""Sweeps in this process, against the calls that their cells stand for."""

import importlib
import json
import shlex
import shutil
from pathlib import Path

import attrs
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import actr_tags as at
from actr_tags.analysis.summary import summarize
from actr_tags.cli.commands import main
from actr_tags.sweeps import tasks

DECAYS = {"decay": [0.1, 0.9]}
LAW = """
import attrs, actr_tags as at
POWER = {power}
def fade(x):
    return x ** -{scale}
@attrs.frozen
class Law(at.Decay):
    rate: float = at.parameter(1e-4, low=0)
    def __call__(self, lags):
        assert self.rate < 1, "too quick"
        return fade(1 + self.rate * lags) ** POWER
model = at.BaseLevel(decay=Law())
"""


def sweep(*arguments, **options):
    return at.sweep(*arguments, workers=0, **options)


def defined(power=1, scale=1):
    """As in a notebook, with no source file."""
    exec(LAW.format(power=power, scale=scale), names := {"__name__": "__main__"})
    return names["model"]


@pytest.mark.parametrize("task", ["evaluate", "replay"])
def test_a_cell_is_the_plain_call(small, task):
    grid = DECAYS | {"noise": 0.5}
    found = sweep({"a": small, "b": small[:300]}, "bll", grid, seeds=[3, 4], task=task, per="user")
    assert len(found.table) == 8
    for row in found.table.to_dicts():
        posts, model = small if row["data"] == "a" else small[:300], at.model("bll", noise=0.5)
        plain = getattr(at, task)(posts, at.model(model, decay=row["decay"]), seed=row["seed"])
        assert row["ndcg@10"] == plain.summary(per="user")["ndcg@10"][0]
    assert found.means()["ndcg@10"][0] == pytest.approx(found.table["ndcg@10"][:2].mean())
    with pytest.raises(at.Error, match="tune on the test posts"):
        found.best()
    assert found.best(on_test=True)["ndcg@10"][0] == found.means()["ndcg@10"][:2].max()


def test_lists_and_models_that_lack_a_parameter(small):
    grid = [{"decay": np.array([0.2, 0.4]), "beta": 0.3}, {"decay": 0.2, "beta": 0.6}]
    table = sweep(small, ["bll+mp_r", "bll", "mp_r"], grid).table
    assert table.select("model", "decay", "beta").rows() == [
        *(("bll+mp_r", *point) for point in [(0.2, 0.3), (0.4, 0.3), (0.2, 0.6)]),
        ("bll", 0.2, None),
        ("bll", 0.4, None),
        ("mp_r", None, None),
    ]


def test_validation_never_sees_the_test_posts(small):
    train, test = at.split_last_post(small)
    wanted = at.evaluate(train, "bll").summary()["ndcg@10"][0]
    assert sweep(small, validation=True).table["ndcg@10"][0] == wanted
    assert sweep(small, test=test, validation=True).table["ndcg@10"][0] == wanted
    assert not sweep(small, grid=DECAYS, validation=True).notes
    assert "tune on the test posts" in sweep(small, grid=DECAYS).notes[0]


def test_a_fit_holds_what_the_grid_sets(small):
    row = sweep(small, "bll", {"offset": [60.0]}, task="fit").table.row(0, named=True)
    plain = at.fit(small, "bll", fixed={"offset": 60.0})
    assert row["log_likelihood"] == pytest.approx(plain.log_likelihood)
    assert row["decay_estimate"] == pytest.approx(plain.estimates["decay"].value)
    assert "offset_estimate" not in row


def test_simulations(small):
    grid = {"posts": 150, "agents": 5, "decay": 0.8, "innovation": 0.3}
    table = sweep(None, ["bll", "yule_simon"], grid, task="simulate", seeds=[2]).table
    for row, model in zip(
        table.to_dicts(), ["bll(decay=0.8)", "yule_simon(innovation=0.3)"], strict=True
    ):
        plain = at.simulate(model, at.Schedule(posts=150, agents=5), seed=2)
        assert row["top_ten"] == summarize(plain)["top_ten"]
    like = sweep(small, "bll", [{"decay": 0.8}, {"coin": 1e6}], task="simulate").table
    assert (
        like["top_ten"][0]
        == summarize(at.simulate("bll(decay=0.8)", like=small, seed=1))["top_ten"]
    )
    assert like["vocabulary"][1] > 3 * like["vocabulary"][0]


def test_a_rerun_runs_only_what_is_new_or_damaged(small, monkeypatch):
    first = sweep(small, grid=DECAYS)
    ran, predict = [], tasks.TASKS["evaluate"]
    monkeypatch.setitem(tasks.TASKS, "evaluate", lambda *x: ran.append(x) or predict(*x))
    again = sweep(attrs.evolve(small, name="moved"), grid={"decay": [0.1, 0.9, 0.5]})
    assert (again.reused, len(ran)) == (2, 1)
    assert again.table[:2].drop("data").equals(first.table.drop("data"))
    cut, edited, _ = files = list(Path(".actr-tags-sweeps").glob("*.json"))
    cut.write_text(cut.read_text()[:50])
    edited.write_text(edited.read_text().replace('"f1@5": 0', '"f1@5": 1'))
    assert sweep(small, grid={"decay": [0.1, 0.9, 0.5]}).reused == 1
    for file in files:
        file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 3}))
    with pytest.raises(at.Error, match="newer format"):
        sweep(small, grid=DECAYS)


def test_all_that_fixes_a_cell_is_in_its_key(small, monkeypatch):
    a, b, c = small.users.gather(np.unique(small.user)[:3])
    runs = [
        (small, {}),
        (small[1:], {}),
        (attrs.evolve(small, text=pl.Series(["a"] * len(small))), {}),
        (attrs.evolve(small, text=pl.Series(["b"] * len(small))), {}),
        (small, {"network": pl.DataFrame({"follower": [a], "followee": [b]})}),
        (small, {"network": pl.DataFrame({"follower": [a], "followee": [c]})}),
        (small[:300], {"test": small[300:]}),
        (small[:300], {"test": small[301:]}),
        (small, {"metrics": "thesis"}),
        (small, {"seeds": [2]}),
        (small, {"validation": True}),
        (small, {"task": "replay"}),
        *((small, {"models": defined(*x)}) for x in [(1, 1), (2, 1), (1, 2)]),
    ]
    assert [sweep(posts, **options).reused for posts, options in runs] == [0] * len(runs)
    assert sweep(small, defined(2, 1)).reused == 1
    monkeypatch.setattr(
        importlib.import_module("actr_tags.sweeps.sweep"), "source_version", lambda: "2"
    )
    assert sweep(small).reused == 0


def test_an_interrupt_or_a_failure_loses_no_other_cell(small):
    def interrupt(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    grid = {"rate": [0.1, 2.0, 0.2]}
    with pytest.raises(KeyboardInterrupt):
        sweep(small, defined(), grid, progress=interrupt)
    found = sweep(small, defined(), grid)
    assert found.reused == 1
    assert found.table["ndcg@10"].is_null().to_list() == [False, True, False]
    assert "too quick" in found.failures["error"].item()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"decai": [1]}}, "Did you mean 'decay'"),
        ({"grid": {"decay": [0.5, "high"]}}, "decay must be"),
        ({"grid": {"decay": []}}, "no value for decay"),
        ({"grid": [0.1, 0.5]}, "A grid is like"),
        ({"grid": {"decay": range(10**4), "noise": range(10**4)}}, "Give fewer"),
        ({"seeds": 5}, "seeds is a list"),
        ({"task": "fit", "seeds": [1]}, "takes no seeds"),
        ({"task": "replay", "validation": True}, "until"),
        ({"ties": "file"}, "no option 'ties'"),
        ({"store": "taken"}, "Name another store"),
    ],
)
def test_refusals(small, options, message):
    Path("taken").touch()
    with pytest.raises(at.Error, match=message):
        sweep(small, **options)


def test_the_plot_draws_the_table(small):
    found = sweep(small, {"$x^$": "bll", "_level": "mp_r"}, DECAYS)
    ax = found.plot("f1@5", ax=Figure().subplots())
    curve, level = (list(line.get_ydata()) for line in ax.lines)
    assert [*curve, level[0]] == found.table["f1@5"].to_list()
    assert [text.get_text().strip() for text in ax.get_legend().get_texts()] == ["$x^$", "_level"]
    found.plot(x="model", ax=ax.figure.add_subplot()).figure.draw_without_rendering()


def test_the_command(small):
    def run(words):
        return CliRunner().invoke(main, shlex.split(f"sweep tags.csv -j 0 {words}"))

    at.write(small, "tags.csv")
    shown = json.loads(run("-g decay=0.1:0.3:0.1 --seeds 1:2 --out s.csv --json").stdout)
    table = pl.read_csv("s.csv")
    assert table["decay"].to_list() == [0.1, 0.1, 0.2, 0.2, 0.3, 0.3]
    assert table["ndcg@10"].to_list() == [row["ndcg@10"] for row in shown["results"]]
    assert "overwritten" in str(run("--out tags.csv").exception)
    assert "no parameter 'rate'" in str(run("--plot s.png --x rate").exception)
    assert "must be like" in run("-g decay").stderr
    Path("law.py").write_text(LAW.format(power=1, scale=1))
    result = run("-m law.py --point rate=0.1 --point rate=2 --out s.csv")
    assert "1 of 2 cells failed" in str(result.exception)
    assert "law.py, line" in result.stdout
    assert pl.read_csv("s.csv")["error"].null_count() == 1


def test_an_interrupt_says_that_cells_are_kept(small):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    settings = {"posts": small, "grid": {"decay": [0.1, 0.5]}, "workers": 0}
    with pytest.raises(KeyboardInterrupt) as caught:
        at.sweep(**settings, progress=interrupt)
    assert "Finished cells are kept" in caught.value.__notes__[0]
    assert at.sweep(**settings).reused == 1


def test_a_lost_store_costs_no_cell(small):
    def remove(*_):
        shutil.rmtree("store", ignore_errors=True)

    found = at.sweep(small, grid={"decay": [0.1, 0.5]}, workers=0, store="store", progress=remove)
    assert found.table["ndcg@10"].count() == 2
    assert "Not every finished cell is in the store" in found.notes[-1]


@pytest.mark.parametrize("path", ["power.txt", Path("data", "power.txt")])
def test_a_file_that_a_model_names_is_watched(small, path):
    law = LAW.format(power="0", scale=1).replace("** POWER", "** float(Path(FILE).read_text())")
    exec(law, names := {"__name__": "__main__", "FILE": path, "Path": Path})
    Path("data").mkdir()
    Path(path).write_text("1")
    assert [sweep(small, names["model"]).reused for _ in range(2)] == [0, 1]
    Path(path).write_text("0.01")
    assert sweep(small, names["model"]).reused == 0
