import importlib

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The default store is in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        importlib.import_module("actr_tags.sweeps.sweep"), "source_version", lambda: "1"
    )


@pytest.fixture(scope="session")
def small(example):
    return example.take(example.time_order()[:400])
