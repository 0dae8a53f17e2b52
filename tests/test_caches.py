"""Compiled kernels follow all that went into them, and no state of their cache stops a run."""

import os
import sys
import tempfile
import types

import pytest

from actr_tags import caches
from actr_tags.memory.population import kernel_cache

CALLEE = """
from typing import NamedTuple
from actr_tags.memory.population.compiling import kernel
STEP = 1
class Pair(NamedTuple):
    left: int
    right: int
@kernel
def grown(x):
    return x + STEP
"""
CALLER = """
from actr_tags.memory.population.compiling import kernel
@kernel
def outer(pair):
    return 10 * callee.grown(pair.left)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Load two modules afresh. Gives the kernel's result, and whether it came from the cache."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def load(name, source, **names):
        (file := tmp_path / f"{name}.py").write_text(source)
        module = types.ModuleType(f"actr_tags.{name}")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        vars(module).update(names)
        exec(compile(source, str(file), "exec"), vars(module))
        return module

    def run(source=CALLEE):
        callee = load("callee", source)
        outer = load("caller", CALLER, callee=callee).outer
        return outer(callee.Pair(left=1, right=5)), bool(outer.stats.cache_hits)

    return run


def test_a_kernel_follows_its_callees_and_their_constants(run, tmp_path):
    assert run() == (20, False)
    assert run("# a remark\n" + CALLEE) == (20, True)
    swapped = CALLEE.replace("left: int\n    right", "right: int\n    left")
    assert run(swapped) == (20, False)
    assert run(CALLEE.replace("x + STEP", "x - STEP")) == (0, False)
    assert run(CALLEE.replace("STEP = 1", "STEP = 2")) == (30, False)
    assert len(list(tmp_path.rglob("caller.*.nbi"))) == 1


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 900)])
def test_a_damaged_file_is_replaced(run, tmp_path, suffix, kept):
    run()
    [file] = tmp_path.rglob(f"caller.*.{suffix}")
    os.truncate(file, kept)
    assert [run(), run()] == [(20, False), (20, True)]


def test_kernels_run_with_nowhere_to_keep_them(run, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    monkeypatch.setattr(kernel_cache, "cache_folder", lambda: None)
    assert [run(), run()] == [(20, False), (20, False)]


@pytest.mark.skipif(sys.platform != "linux", reason="It sets the home as Linux does.")
def test_without_a_home_only_a_private_folder_is_used(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    find, folder = caches.cache_folder.__wrapped__, tmp_path / f"actr-tags-{os.getuid()}"
    assert find() == folder
    folder.chmod(0o777)
    assert find() is None
    folder.chmod(0o700)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    folder.rename(tmp_path / "actr-tags-54321")
    assert find() is None
