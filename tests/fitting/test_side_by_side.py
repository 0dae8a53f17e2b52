"""Figures that stand side by side: the same posts, one clock, and no verdict within a margin."""

import json

import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli.commands import main
from actr_tags.fitting import observed
from actr_tags.fitting.starts import clocks_of, on_one_clock
from synthetic_agents import live, power, regular

MODELS = ["bll", "bll(keep=2)"]


@pytest.fixture(scope="module")
def long_lives():
    return live(regular(agents=6, posts=200), power(0.5), seed=0)


@pytest.fixture
def little_room(monkeypatch):
    """The exact sum needs a sample of the long lives, and `keep=2` would not."""
    monkeypatch.setattr(observed, "KEPT_LOAD", 50_000)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_fits_and_sweeps_share_a_sample(long_lives, little_room, tmp_path):
    alone = [at.fit(long_lives, model, free=[]) for model in MODELS]
    assert [fit.posts for fit in alone] == [1000, 1200]
    assert "AIC" not in at.export(alone)

    at.write(long_lives, path := tmp_path / "posts.csv")
    output = run("fit", path, "-m", MODELS[0], "-m", MODELS[1], "--free", "decay", "--json").stdout
    for fit in json.loads(output)["results"]:
        assert (fit["posts"], fit["data"]["sampled_from"]) == (1000, 1200)
    sweep = at.sweep(long_lives, MODELS, task="fit", free=[], store=None, workers=1)
    assert sweep.table["posts"].to_list() == [1000, 1000]
    assert "sample of 1,000 of the 1,200 posts" in " ".join(sweep.shown().notes)


def test_a_comparison_states_its_sample_and_what_was_read():
    words = "compare", "example", "-m", "mp_u", "-m", "mp", "--sample", 100
    text = " ".join(run(*words).stdout.split())
    assert text.startswith("Read ")
    assert "sample of 100 of the" in text
    for row in json.loads(run(*words, "--json").stdout)["results"]:
        assert row["posts"] + row["held_out_posts"] == 100 < row["sampled_from"]


def test_a_lead_within_its_margin_is_no_difference(long_lives):
    models = {f"d = {d}": at.Tuned(at.BaseLevel(d), free=[]) for d in (0.48, 0.5, 3)}
    comparison = at.compare(long_lives, models)
    assert (comparison.best, comparison.leaders) == (None, ("d = 0.48", "d = 0.5"))
    shown = comparison.shown()
    verdicts = [[cell.startswith("no difference") for cell in row[-3:]] for row in shown.rows]
    assert verdicts == [[True] * 3, [True] * 3, [False] * 3]
    assert "no difference between d = 0.48 and d = 0.5" in shown.notes[0]
    del models["d = 0.48"]
    assert at.compare(long_lives, models).best == "d = 0.5"


def test_a_model_does_not_beat_itself(example):
    models = ["bll(decay=fit)", at.Tuned(at.model("bll(decay=9)"), "decay")]
    assert at.compare(example[:300], models).best is None


@pytest.mark.parametrize(
    ("models", "clocks"),
    [
        (["bll", "exponential", "ppe"], "sss"),
        (["exponential", "ppe"], "ee"),
        (["bll", "gpe(clock=events)"], "ee"),
        (["bll(clock=seconds)", "gpe(clock=events)", "ppe"], "ses"),
        (["bll", "bll(clock=events)"], "se"),
        (["bll(offset=3600, decay=fit)", "gpe(clock=events)"], "se"),
        ([at.BaseLevel(), "ampe(decay=3)"], "ss"),
    ],
)
def test_built_in_models_take_the_clock_of_the_others(example, models, clocks):
    found = [clocks_of(start.model).pop()[0] for start in on_one_clock(models, example)]
    assert "".join(found) == clocks


def test_two_parameters_per_user_are_refused():
    result = run("fit", "example", "-m", "bll+mp_r", "--per-user", "decay", "--per-user", "beta")
    assert result.exit_code == 2
    assert "Only one parameter" in result.stderr
