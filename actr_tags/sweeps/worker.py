"""A single-threaded process that runs cells, on this machine or beside a worker of Dask's.

It is a fresh interpreter on a pair of pipes. So it opens no port and never imports the user's
script, and its death costs one cell, where in a process pool it would break every pending one.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

_ONE_THREAD = dict.fromkeys(
    [
        *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")),
        "POLARS_MAX_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ],
    "1",
)
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ATTEMPTS = 2


class Job(NamedTuple):
    """A cell on its way to a worker."""

    key: str
    data: str | None
    work: bytes


class WorkerPool:
    """Keeps a process for each thread that calls `run`, and sends it each data set on demand."""

    def __init__(self, shared_inputs: Mapping[str | None, bytes]) -> None:
        self._shared_inputs, self._mine = shared_inputs, threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock, self._closed = threading.Lock(), False

    def run(self, job: Job) -> dict[str, Any]:
        """Run a cell. If its process dies, which may not be the cell's fault, try again."""
        mine, status = self._mine, None
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._closed:
                    return {"error": "The sweep was stopped."}
                if getattr(mine, "process", None) is None:
                    mine.process, mine.holds = _start(), ()
                    self._processes.append(mine.process)
            inputs = None if job.data in mine.holds else self._shared_inputs[job.data]
            try:
                pickle.dump((job.work, inputs), mine.process.stdin)
                mine.process.stdin.flush()
                mine.holds = (job.data,)
                return pickle.load(mine.process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                status, mine.process = _stop(mine.process), None
        return {
            "error": f"Its worker died {_ATTEMPTS} times, with the status {status}. "
            "If memory ran out, use fewer workers."
        }

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._processes:
            process.kill()
        for process in self._processes:
            _stop(process)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the sweep, which then stops its workers
    )


def _stop(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    for pipe in filter(None, [process.stdin, process.stdout]):
        with contextlib.suppress(OSError):
            pipe.close()
    return process.wait()


def serve() -> None:
    """Run a worker until its pipe closes, so that a killed sweep leaves no worker behind."""
    gc.set_threshold(500_000)  # imports make objects by the hundred thousand
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # for what a model prints
    inbox: queue.SimpleQueue[tuple[bytes, bytes | None]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    from actr_tags.sweeps.packing import unpack
    from actr_tags.sweeps.tasks import failure, perform

    inputs: Any = None
    while True:
        work, sent = inbox.get()
        inputs, sent = sent or inputs, None
        try:
            inputs = pickle.loads(inputs) if isinstance(inputs, bytes) else inputs
            outcome = perform(unpack(work, inputs[1]), inputs[0])
        except Exception as error:
            outcome = failure(error)
        sys.stdout.flush()
        pickle.dump(outcome, replies)
        replies.flush()
        gc.set_threshold(20_000)
