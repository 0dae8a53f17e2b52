import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli import run
from actr_tags.cli.commands import main

POSTS = "user,resource,tag,time\n007,p,jazz,1\n007,q,Rock,2\nbob,p,jazz,2\n007,r,jazz,3\n007,r,,3\n"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the program in a folder that has posts.csv. Returns its output, or its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    (tmp_path / "posts.csv").write_text(POSTS)

    def call(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["actr-tags", *arguments])
        with pytest.raises(SystemExit) as ending:
            run()
        output = capsys.readouterr()
        assert bool(ending.value.code) == fails, ending.value.code
        assert not (fails and output.out)
        return f"{ending.value.code}{output.err}" if fails else output.out

    return call


def test_info(cli):
    data = json.loads(cli("info", "posts.csv", "--json"))["data"]
    counts = {"posts": 4, "users": 2, "resources": 3, "tags": 2, "assignments": 4}
    assert counts.items() <= data.items()
    assert (data["tied_with_own"], data["tied_with_any"], data["folksonomy"]) == (0, 1, "mixed")
    assert "blank tags" in cli("info", "posts.csv")


@pytest.mark.parametrize(
    ("command", "tested", "mrr"), [("replay", 4, 1 / 8), ("evaluate", 1, 1 / 2)]
)
def test_results_as_json(cli, command, tested, mrr):
    output = json.loads(cli(command, "posts.csv", "-m", "bll(decay=0.8)", "-m", "mp", "--json"))
    first, second = output["results"]
    assert (first["model"], second["model"], first["tested"]) == ("bll(decay=0.8)", "mp", tested)
    assert first["metrics"]["mrr@10"] == pytest.approx(mrr)
    assert first["seconds"] > 0
    assert output["data"]["posts"] == 4


def test_tables_say_which_metrics_they_show(cli):
    table = cli("replay", "example", "--metrics", "thesis", "--seed", "5", "--until", "2021-01-01")
    for expected in "thesis metrics", "seed 5", "synthetic", "bll_ac+mp_r", "nDCG@10", "users":
        assert expected in table


def test_predictions(cli, tmp_path):
    cli("evaluate", "posts.csv", "-m", "bll", "-m", "mp_r", "--predictions", "out.jsonl")
    post = {"user": "007", "resource": "r", "time": 3}
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"model": "bll", **post, "tags": ["rock", "jazz"]},
        {"model": "mp_r", **post, "tags": []},
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "posts.csv"]


def test_a_model_file(cli, tmp_path):
    (tmp_path / "my (2).py").write_text(
        "import actr_tags as at\nmodel = at.BaseLevel(offset=1)\nprint(1)\n"
    )
    output = cli("replay", "example", "-m", "my (2).py(decay=1)", "-m", "bll(decay=1)", "--json")
    mine, built_in = json.loads(output)["results"]
    assert mine["metrics"] == built_in["metrics"]
    overwrite = "replay", "example", "-m", "my (2).py(decay=1)", "--predictions", "my (2).py"
    assert "would be overwritten" in cli(*overwrite, fails=True)
    assert "ok  Later posts change no prediction" in cli("check", "my (2).py")
    (tmp_path / "bad.py").write_text("import actr_tags as at\nmodel = at.Nothing()\n")
    assert "bad.py, line 2: AttributeError" in cli("replay", "example", "-m", "bad.py", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info missing.csv", "no file or folder 'missing.csv'"),
        ("replay posts.csv -m blll", "Did you mean 'bll'"),
        ("replay posts.csv -m bll(decay=-1)", "at least 0"),
        ("replay posts.csv --until March", "not a time"),
        ("replay posts.csv --until 1969-01-01", "no post before"),
        ("replay posts.csv --seed -1", "--seed"),
        ("replay posts.csv --predictions ./posts.csv", "would be overwritten"),
        ("replay . --predictions posts.csv", "would be overwritten"),
        ("replay posts.csv --predictions nowhere/out.jsonl", "there is no folder"),
        ("evaluate posts.csv --test missing.txt", "missing.txt"),
        ("fit posts.csv --bound decay", "must be like"),
        ("fit posts.csv --out posts.csv", "would be overwritten"),
        ("fit posts.csv -m bll -m mp --out fit.json", "one fit"),
        ("replay posts.csv -m posts.csv", "posts.csv is damaged"),
        ("info posts.csv --encoding klingon", "klingon"),
        ("compare posts.csv --test-share 1", "between 0 and 1"),
        ("simulate --out posts.csv.gz", "End its name in one of .csv"),
        ("simulate --out tagrec.txt", "whole seconds"),
        ("sweep posts.csv --exposure equal", "Name one with --network"),
    ],
)
def test_failures(cli, tmp_path, arguments, message):
    assert message in cli(*arguments.split(), fails=True)
    assert (tmp_path / "posts.csv").read_text() == POSTS


def test_a_users_text_stays_text(cli, tmp_path):
    (tmp_path / "[bold]\x1b[2J.csv").write_text(POSTS)
    for command in "info", "replay":
        assert r"[bold]\x1b[2J.csv" in cli(command, "[bold]\x1b[2J.csv")


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_has_examples(cli, command):
    assert "Example" in cli(*command.split(), "--help")


def test_a_seed_fixes_a_run_whatever_the_hash_seed(tmp_path):
    outputs = [tmp_path / "1", tmp_path / "2"]
    for output in outputs:
        arguments = ["replay", "example", "-m", "bll_ac(noise=1)", "--seed", "1", "--predictions"]
        subprocess.run(
            [sys.executable, "-m", "actr_tags", *arguments, output],
            env=os.environ | {"PYTHONHASHSEED": output.name, "LC_ALL": "C", "PYTHONUTF8": "0"},
            check=True,
            capture_output=True,
        )
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


def test_fit_save_and_use(cli):
    cli("prepare", "example", "--split", "last-post", "--out", "e.csv")
    output = cli("fit", "e_train.csv", "--fix", "offset", "--out", "bll.json", "--json")
    [result] = json.loads(output)["results"]
    decay = result["parameters"]["decay"]
    assert (result["model"], result["log_likelihood"] < 0) == ("bll", True)
    assert decay["low"] < decay["value"] < decay["high"]
    models = "-m", "bll.json", "-m", f"bll(decay={decay['value']})"
    saved, named = json.loads(cli("evaluate", "example", *models, "--json"))["results"]
    assert saved["metrics"] == named["metrics"]
    table = cli("fit", "example", "--bound", "decay=0.9:", "--per-user", "decay", "--sample", "300")
    assert "at bound" in table
    assert "decay by user" in table


def test_compare(cli):
    models = "-m", "mp_u", "-m", "bll(decay=fit)"
    assert json.loads(cli("compare", "example", *models, "--json"))["best"] == "bll(decay=fit)"
    assert "BIC gap" in cli("compare", "example", *models, "--individual", "--sample", "300")


def test_recommend(cli):
    asked = "recommend", "posts.csv", "--user", "007", "--resource"
    assert json.loads(cli(*asked, "p", "--json"))["tags"] == ["jazz", "rock"]
    assert cli(*asked, "unknown", "-k", "1") == "jazz\n"
    assert "The user gave it 2 times" in cli(*asked, "p", "--explain")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("x.pq", b"PAR1"),
        ("x.ndjson", b'{"user":'),
        ("x.tab", b"user\tresource\ttag\ttime\n"),
        ("x.txt", b'"007";"p";"1";'),
        ("x.out", b"user,resource,tag,time\n"),
        ("x", b"user,resource,tag,time\n"),
    ],
)
def test_simulate_writes_what_the_suffix_says(cli, name, start):
    cli("simulate", "--like", "posts.csv", "-m", "yule_simon", "-o", name)
    assert Path(name).read_bytes().startswith(start)
    assert at.read(name).time.tolist() == [1, 2, 2, 3]
    overlay = json.loads(cli("analyze", "posts.csv", name, "--time-format", "ms", "--json"))
    assert overlay["other"][0]["last"] == "1970-01-01T00:00:03+00:00"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("sweep posts.csv -j 0 --table full.csv --plot kept.svg", "nDCG@10"),
        ("analyze posts.csv --report full.csv --table kept.md", "Wrote kept.md."),
        ("fit example --sample 50 -o full.csv --table kept.md", "decay"),
        ("compare example -m mp_u --sample 50 --table full.csv", "held-out"),
        ("evaluate posts.csv -m bll --predictions full.csv --table kept.md", "nDCG@10"),
        ("simulate --like posts.csv -m yule_simon -o full.csv", "The seed is"),
        ("prepare example --sample-users 0.5 -o full.csv", "The seed is"),
    ],
)
def test_a_failed_output_costs_no_other(cli, line, shown):
    Path("full.csv").symlink_to("/dev/full")
    result = CliRunner().invoke(main, line)
    assert "full.csv cannot be written" in str(result.exception)
    assert shown in result.stdout
    assert all(Path(word).stat().st_size for word in line.split() if word.startswith("kept"))


def test_a_network_is_read_alike_by_every_command(cli):
    names = "user,resource,tag,time\nPaweł,p,a,1\nbob,p,a,2\nann,p,a,3\n"
    Path("posts.csv").write_bytes(names.encode("cp1250"))
    Path("links.csv").write_bytes("bob,Paweł,5\nann,Paweł,5\nPaweł,bob,5\n".encode("cp1250"))
    reading = "--network", "links.csv", "--exposure", "status", "--encoding", "cp1250"
    cli("prepare", "posts.csv", *reading, "-o", "a.csv")
    links = at.read_network("a_network.csv").links.sort("follower").rows()
    two = pytest.approx(math.log2(1 + 2))
    assert links == [("Paweł", "bob", 1), ("ann", "Paweł", two), ("bob", "Paweł", two)]
    for command in main.commands.values():
        options = {name for option in command.params for name in option.opts}
        assert ("--network" in options) == ("--exposure" in options)
        assert ("--out" in options) == ("-o" in options)
