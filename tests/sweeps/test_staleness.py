"""A stored cell or a checkpoint is not reused once anything that its model reads has changed."""

import sys
from pathlib import Path

import pytest

import actr_tags as at
from actr_tags.saving import dependencies

MODEL = """
import attrs, importlib, os, pathlib
import actr_tags as at

@attrs.frozen
class Law(at.Decay):
    def __call__(self, lags):
        {}
        return lags ** -float(rate)

model = at.BaseLevel(Law())
"""
WAYS = {
    "import": ("from own_rate import rate", "own_rate.py", "rate = {}"),
    "through": ("import own_way; rate = own_way.rate()", "own_rate.py", "rate = {}"),
    "by name": ("rate = importlib.import_module('own_rate').rate", "own_rate.py", "rate = {}"),
    "package": ("from own_kit import part; rate = part.rate", "own_kit/part.py", "rate = {}"),
    "beside": ("rate = pathlib.Path(__file__).with_name('r.txt').read_text()", "r.txt", "{}"),
    "composed": ("rate = pathlib.Path('own', 'r%d' % len('x')).read_text()", "r1", "{}"),
}


@pytest.fixture(params=WAYS)
def edit(request, monkeypatch):
    """Gives the model a rate, and forgets the user's modules as a new process would."""
    line, file, text = WAYS[request.param]
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("own/own_kit").mkdir(parents=True)
    Path("own/law.py").write_text(MODEL.format(line))
    Path("own/own_way.py").write_text("def rate():\n    from own_rate import rate\n    return rate")

    def edit(rate):
        Path("own", file).write_text(text.format(rate))
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]

    yield edit
    edit(0)


def test_a_cell_follows_what_its_model_fetches(small, edit):
    def run(rate):
        edit(rate)
        found = at.sweep(small, "own/law.py", workers=0)
        assert found.table["ndcg@10"][0] == at.evaluate(small, "own/law.py").summary()["ndcg@10"][0]
        return found.reused

    assert [run(0.1), run(0.1), run(2.5)] == [0, 1, 0]


def test_so_does_a_checkpoint(small, edit):
    for _ in range(2):
        edit(0.1)
        at.replay(small, "own/law.py", checkpoint="run")
    edit(2.5)
    with pytest.raises(at.Error, match=r"differs in the (files that the )?models"):
        at.replay(small, "own/law.py", checkpoint="run")


def test_both_follow_the_libraries(small, monkeypatch):
    at.sweep(small, workers=0)
    at.replay(small, "bll", checkpoint="run")
    monkeypatch.setattr(dependencies, "version_of", lambda name: "0")
    assert at.sweep(small, workers=0).reused == 0
    with pytest.raises(at.Error, match="libraries"):
        at.replay(small, "bll", checkpoint="run")


@pytest.mark.slow
def test_a_worker_knows_a_fits_posts(small):
    fit = at.fit(small, free="decay")
    assert "fitted again" in at.sweep(small, fit, workers=1).table["notes"][0]
