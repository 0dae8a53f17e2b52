"""Outputs that cannot take what is printed, and a library that cannot be loaded."""

import os
import subprocess
import sys

import pytest

import actr_tags as at


def run(*arguments, stdout=subprocess.PIPE, **environment):
    command, env = [sys.executable, *arguments], os.environ | environment
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=env, check=False)


@pytest.mark.parametrize(("encoding", "margin"), [("ascii", "+/-"), ("cp1252", "±")])
def test_any_character_can_be_printed(encoding, margin):
    script = (
        "import actr_tags as at, polars as pl\n"
        "print('R\\xb2 \\xb1 \\u22121', pl.DataFrame({'tag': ['\\u306d']}))"
    )
    text = run("-c", script, PYTHONIOENCODING=encoding).stdout.decode(encoding)
    assert f"{margin} -1" in text
    assert "| \\u306d" in text


def test_a_table_of_results_is_plain_text(example):
    assert str(at.replay(example[:50], "bll")).isascii()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["--help", "info example --json"])
def test_an_output_that_takes_nothing(line):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        ended = run("-m", "actr_tags", *line.split(), stdout=full)
    assert ended.returncode == 1
    assert ended.stderr == b"Error: The output cannot be written: No space left on device.\n"
    reader, writer = os.pipe()
    os.close(reader)
    ended = run("-m", "actr_tags", *line.split(), stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, b"")


def test_lightgbm_that_cannot_be_loaded(example, tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(at.ModelError, match=r"libomp\.dylib.*brew install"):
        at.evaluate(example, "boosted")
    assert at.evaluate(example, "bll").summary()["ndcg@10"][0] > 0
