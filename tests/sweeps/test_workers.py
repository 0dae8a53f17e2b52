"""Real processes, and a real Dask cluster on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import actr_tags as at
from actr_tags.sweeps.worker import WorkerPool

pytestmark = pytest.mark.slow

GRID = {"rate": [1e-6, 1e-5, 1e-4, 1e-3], "noise": 0.2}
MODEL = """
import os, signal, time
import attrs, polars, actr_tags as at
from fading import fade

@attrs.frozen
class Law(at.Decay):
    rate: float = at.parameter(1e-4, low=0)

    def __call__(self, lags):
        if self.rate == 7:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.rate == 1e-4 and (trap := os.environ.get("TRAP")) and not os.path.exists(trap):
            with open(trap + ".new", "w") as file:
                file.write(f"{os.getpid()} {os.getppid()} {polars.thread_pool_size()}")
            os.rename(trap + ".new", trap)
            time.sleep(60)
        return fade(self.rate * lags)

model = at.BaseLevel(decay=Law())
"""


@pytest.fixture
def expected(small, monkeypatch):
    """The table in this process, for a model file that imports a neighbour."""
    Path("mine").mkdir()
    Path("mine/law.py").write_text(MODEL)
    Path("mine/fading.py").write_text("def fade(x):\n    return 1 / (1 + x)\n")
    monkeypatch.delitem(sys.modules, "fading", raising=False)
    return at.sweep(small, "mine/law.py", GRID, workers=0, store=None).table


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def trapped():
    """The process that is in the middle of a cell, its parent, and its threads in polars."""
    eventually(Path("trap").exists)
    return map(int, Path("trap").read_text().split())


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_agree_and_survive_a_deadly_cell(small, expected, monkeypatch):
    class Counted(dict):
        def __getitem__(self, name):
            sent.append(name)
            return super().__getitem__(name)

    sent = []
    monkeypatch.setattr(
        "actr_tags.sweeps.running.WorkerPool", lambda data: WorkerPool(Counted(data))
    )
    grid = GRID | {"rate": [7.0, *GRID["rate"]]}
    found = at.sweep(small, "mine/law.py", grid, workers=2)
    assert found.table[1:].equals(expected)
    assert 2 <= len(sent) <= 4  # once to each of two workers, and of two in a dead one's place
    assert "worker died" in found.failures["error"].item()
    assert not [x for x in psutil.Process().children() if "sweeping" in " ".join(x.cmdline())]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_script_goes_on(small, expected, stop):
    """The script has no `__main__` guard, and defines the class itself."""
    at.write(small, "tags.csv")
    call = f"found = at.sweep('tags.csv', model, {GRID}, workers=int(os.environ['WORKERS']))"
    Path("mine/study.py").write_text(
        f"{MODEL}\n{call}\nprint([found.reused, *found.table['ndcg@10']])"
    )
    command = [sys.executable, "mine/study.py"]
    env = os.environ | {"TRAP": "trap", "WORKERS": "1"}
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as script:
        try:
            worker, _, threads = trapped()
            eventually(lambda: len(list(Path(".actr-tags-sweeps").glob("*.json"))) == 2)
        finally:
            script.send_signal(stop)
        script.wait(30)  # and not for the cell to end
    assert threads == 1
    eventually(lambda: is_gone(worker))
    printed = subprocess.check_output(command, env=env | {"WORKERS": "0"})
    assert json.loads(printed) == [2, *expected["ndcg@10"]]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, in a folder that has neither the data nor the model."""
    pytest.importorskip("distributed")
    (folder := tmp_path / "elsewhere").mkdir()
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file at"
    env = os.environ | {"TRAP": str(tmp_path / "trap"), "DASK_TEMPORARY_DIRECTORY": str(folder)}
    with contextlib.ExitStack() as stack:

        def start(role, words):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *words.split()]
            process = subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process.pid

        pids = [start("scheduler", f"{local} --port 0")]
        pids += [start("worker", f"{local} --nthreads 1 --no-nanny") for _ in range(2)]
        eventually(lambda: (folder / "at").exists() and "}" in (folder / "at").read_text()[-2:])
        yield json.loads((folder / "at").read_text())["address"], pids


def test_dask_agrees_though_a_worker_is_killed(small, expected, cluster):
    from concurrent.futures import ThreadPoolExecutor

    import distributed

    address, pids = cluster
    with distributed.Client(address, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        client.wait_for_workers(2, timeout=60)
        running = pool.submit(at.sweep, small, "mine/law.py", GRID, scheduler=address)
        cell, worker, threads = trapped()
        listening = {
            connection.laddr.ip
            for pid in [*pids, cell, os.getpid()]
            for connection in psutil.Process(pid).net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
        assert worker in pids[1:]
        os.kill(worker, signal.SIGKILL)
        assert running.result(60).table.equals(expected)
        assert (listening, threads) == ({"127.0.0.1"}, 1)
        eventually(lambda: is_gone(cell))
        (left,) = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        assert not [name for name in left if name.startswith("actr-tags")]


def test_no_scheduler_answers(small, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("actr_tags.sweeps.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(at.Error, match="No Dask scheduler answers"):
            at.sweep(small, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
