"""A run that is stopped and resumed gives what an unbroken one does."""

import contextlib
import os
import signal
import subprocess
import sys

import attrs
import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli.commands import main
from actr_tags.memory.population import batch
from actr_tags.output import check_output, replacing
from actr_tags.simulation import generated_stream, population
from saving.saved_things import small_posts

SIMULATE = "simulate --posts 500 --replications 2 --suggest mp_r --out {}.csv"
REPLAY = "replay example -m bll(noise=0.5) -m mp_r --predictions {}-1.csv"

# The program, but it saves at every chance, and signals itself after its third save.
STOPPING = """
import os, sys
from actr_tags.cli import run
from actr_tags.saving import archive
from actr_tags.memory.population import batch
from actr_tags.saving import checkpoints

checkpoints.INTERVAL, batch.BLOCK_LOAD = 0, 5000
number, write, saves = int(sys.argv.pop(1)), archive.write, []

def stopping(*arguments):
    saves.append(write(*arguments))
    if len(saves) == 3:
        os.kill(os.getpid(), number)

archive.write = stopping
run()
"""


def invoke(command):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 0, result.exception


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (REPLAY, "SIGKILL"),
        pytest.param(SIMULATE, "SIGKILL", marks=pytest.mark.slow),
        pytest.param(REPLAY, "SIGINT", marks=pytest.mark.slow),
    ],
)
def test_a_stopped_process_resumes_to_the_same_bytes(command, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    resumable, number = command.format("resumed") + " --checkpoint run.actr", getattr(signal, name)
    arguments = [sys.executable, "-c", STOPPING, str(int(number)), *resumable.split()]
    stopped = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert stopped.returncode == (130 if name == "SIGINT" else -number)
    said = [line for line in stopped.stderr.splitlines() if not line.startswith("Compiling")]
    assert len(said) == (name == "SIGINT")
    assert [file.name for file in tmp_path.iterdir()] == ["run.actr"]
    world = at.load("run.actr")
    stream = world._stream
    assert 0 < (stream._runs[0].done or stream._logged) < len(stream.posts)
    invoke(resumable)
    invoke(command.format("unbroken") + f" --seed {world.seed}")
    for file in [*tmp_path.glob("unbroken-*"), tmp_path / "unbroken-1.csv"]:
        assert file.read_bytes() == file.with_name(f"resumed{file.name[8:]}").read_bytes()


def test_an_interrupt_inside_a_block_loses_only_that_block(tmp_path, monkeypatch):
    options = {"taggers": "bll_is", "like": small_posts(), "seed": 1}
    expected, write = list(at.simulate(**options)), generated_stream.GeneratedStream._write

    def interrupted(self, rows):
        if rows.start > 40:
            raise KeyboardInterrupt
        write(self, rows)

    with monkeypatch.context() as patch:
        patch.setattr(generated_stream.GeneratedStream, "_write", interrupted)
        with pytest.raises(KeyboardInterrupt):
            at.simulate(**options, checkpoint=tmp_path / "run")
    monkeypatch.setattr(population, "fit_taggers", None)  # it is not fitted again
    assert list(at.simulate(**options, checkpoint=tmp_path / "run")) == expected


def test_finished_work_is_not_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "BLOCK_LOAD", 100)
    posts, models, reports = small_posts(), ["mp_r", "bll"], []

    def interrupt(name, done, total):
        if name == "bll" and done > 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        at.replay(posts, models, checkpoint=tmp_path / "run", progress=interrupt)
    results = at.replay(
        posts, models, checkpoint=tmp_path / "run", progress=lambda *x: reports.append(x)
    )
    assert results.by_post().equals(at.replay(posts, models).by_post())
    assert all(name == "bll" and total < 50 for name, _, total in reports)


def test_a_checkpoint_of_another_job_is_refused(tmp_path):
    path, posts = tmp_path / "run", small_posts()
    job = {"posts": posts, "models": "bll", "seed": 1, "checkpoint": path}
    at.replay(**job)
    saved = path.read_bytes()
    for change, cause in [
        ({"posts": small_posts(seed=1)}, "data"),
        ({"posts": attrs.evolve(posts, text=posts.text.reverse())}, "data"),
        ({"posts": attrs.evolve(posts, network=None)}, "data"),
        ({"models": "bll(decay=0.6)"}, "models"),
        ({"ties": "file"}, "options"),
        ({"seed": 2}, "seed"),
        ({"observers": [print]}, "Observers"),
    ]:
        with pytest.raises(at.Error, match=cause):
            at.replay(**job | change)
    with pytest.raises(at.Error, match="no checkpoint of a simulation"):
        at.simulate(checkpoint=path)
    assert path.read_bytes() == saved


def test_an_edited_model_file_is_another_model(tmp_path):
    script = tmp_path / "mine.py"
    source = (
        "import actr_tags as at\nRATE = {}\nclass Mine(at.Decay):\n"
        "    def __call__(self, lags):\n        return 1 / (1 + RATE * lags)\n"
        "model = at.BaseLevel(Mine())"
    )
    script.write_text(source.format(1))
    for _ in range(2):
        at.replay(small_posts(), str(script), checkpoint=tmp_path / "run")
    script.write_text(source.format(2))
    with pytest.raises(at.Error, match="differs in the models"):
        at.replay(small_posts(), str(script), checkpoint=tmp_path / "run")


def test_one_failed_output_costs_no_other(tmp_path, monkeypatch):
    def fail(*_):
        raise at.Error("The disk is full.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(at.Results, "write_predictions", fail)
    command = "evaluate example -m mp_u --predictions p.jsonl --table t.csv"
    assert "disk is full" in str(CliRunner().invoke(main, command.split()).exception)
    assert (tmp_path / "t.csv").exists()


def test_outputs_replace_nothing_too_soon(tmp_path):
    (old := tmp_path / "old").write_text("old")
    with contextlib.suppress(KeyboardInterrupt), replacing(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    (tmp_path / "link").hardlink_to(old)
    with pytest.raises(at.Error, match="is an input"):
        check_output(tmp_path / "link", [old])
    with pytest.raises(at.Error, match="cannot be written"):
        check_output(tmp_path / ("x" * 300), [])


def test_a_checkpoint_that_cannot_be_written_costs_no_result(tmp_path, caplog):
    (folder := tmp_path / "gone").mkdir()
    posts = small_posts()
    results = at.replay(
        posts,
        "bll",
        checkpoint=folder / "run",
        progress=lambda *_: folder.exists() and folder.rmdir(),
    )
    assert results.by_post().equals(at.replay(posts, "bll").by_post())
    assert "The run is not saved" in caplog.text
