"""Where cells run: in this process, on the local cores, or on a cluster."""

from __future__ import annotations

import importlib.util
import math
import os
import queue
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from actr_tags.errors import Error
from actr_tags.saving.cache_key import CacheKey
from actr_tags.sweeps.packing import pack
from actr_tags.sweeps.planning import Cell
from actr_tags.sweeps.tasks import SharedInputs, perform
from actr_tags.sweeps.worker import Job, WorkerPool

_WORKER_BYTES, _ASSIGNMENT_BYTES = 300 * 2**20, 250


def check_place(workers: int | None, scheduler: Any) -> None:
    if workers is not None and not (isinstance(workers, int) and workers >= 0):
        raise Error(f"workers must be a whole number, at least 0, but got {workers!r}.")
    if scheduler is not None and workers is not None:
        raise Error("A cluster has its own workers. Give workers or a scheduler, not both.")
    if scheduler is not None and importlib.util.find_spec("distributed") is None:
        raise Error("A scheduler needs Dask. Install the extra: pip install 'actr-tags[dask]'")


def outcomes(
    cells: Sequence[Cell],
    shared_inputs: Mapping[str | None, SharedInputs],
    workers: int | None,
    scheduler: Any,
    name: str,
) -> Generator[tuple[str, dict[str, Any]]]:
    """Yield each cell's key and outcome as it ends. Closing the generator stops the workers."""
    if workers == 0 or not cells:
        from threadpoolctl import threadpool_limits

        for cell in cells:
            with threadpool_limits(1):
                outcome = perform(cell.work, shared_inputs[cell.data])
            yield cell.key, outcome
        return
    needed = {data: shared_inputs[data] for data in {cell.data for cell in cells}}
    hashes: dict[str, Any] = {}
    jobs = [Job(x.key, x.data, pack(x.work, x.cache_key.modules, hashes)) for x in cells]
    packed = {data: pack((x, hashes), CacheKey(x.options).modules) for data, x in needed.items()}
    if scheduler is not None:
        from actr_tags.sweeps.cluster import on_cluster

        yield from on_cluster(scheduler, jobs, packed, name)
        return
    pool, threads = WorkerPool(packed), ThreadPoolExecutor(workers or _affordable(needed))
    try:
        futures = {threads.submit(pool.run, job): job.key for job in jobs}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        while futures:
            try:  # under polars' signal handler, Ctrl-C does not end a wait without a timeout
                future = ended.get(timeout=0.2)
            except queue.Empty:
                continue
            yield futures.pop(future), future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()


def _affordable(shared_inputs: Mapping[str | None, SharedInputs]) -> int:
    """Return the number of workers: one per usable core, as far as free memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    largest = max(0 if x.posts is None else len(x.posts.tag) for x in shared_inputs.values())
    each = _WORKER_BYTES + _ASSIGNMENT_BYTES * largest
    quota, period = _container_limit("cpu.max") or (math.inf, 1)
    (memory,) = _container_limit("memory.max") or (math.inf,)
    room = min(psutil.virtual_memory().available, memory) / each
    return max(1, int(min(cores or 1, quota / period + 0.5, room)))


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no container, or "max"
        return []
