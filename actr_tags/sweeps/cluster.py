"""Cells on Dask distributed. Each thread of a Dask worker hands them to a process of its own."""

from __future__ import annotations

import contextlib
import logging
import platform
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import distributed

from actr_tags.errors import Error
from actr_tags.saving.dependencies import source_version
from actr_tags.sweeps.tasks import failure
from actr_tags.sweeps.worker import Job, WorkerPool

_CONNECT_SECONDS = 10


class WorkerInputs(distributed.WorkerPlugin):
    """The data, which the scheduler sends once to each worker, also to one that joins later."""

    def __init__(self, shared_inputs: Mapping[str | None, bytes]) -> None:
        self.shared_inputs, self.software = shared_inputs, _software()

    def setup(self, worker: Any) -> None:
        self.pool, self.found = WorkerPool(self.shared_inputs), _software()

    def teardown(self, worker: Any) -> None:
        self.pool.close()


def _software() -> str:
    return f"actr-tags {source_version()} on Python {'.'.join(platform.python_version_tuple()[:2])}"


def _run(job: list[Any], name: str) -> dict[str, Any]:
    plugin: Any = distributed.get_worker().plugins[name]
    if plugin.found != plugin.software:
        return {
            "error": f"A worker has {plugin.found}, and this is {plugin.software}. "
            "Install the same on every machine."
        }
    return plugin.pool.run(Job(*job))


def on_cluster(
    scheduler: Any, jobs: Sequence[Job], shared_inputs: Mapping[str | None, bytes], name: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each job's key and outcome. A rerun under `name` replaces a killed sweep's data."""
    with _connected(scheduler) as client:
        futures: dict[Any, str] = {}
        try:
            try:
                client.register_plugin(WorkerInputs(shared_inputs), name=name)
            except ImportError as error:
                raise Error(f"The cluster needs actr-tags on every machine: {error}.") from None
            if not client.nthreads():
                logging.getLogger("actr_tags").warning("Waiting for a worker to join the cluster.")
            sent = client.map(_run, [list(job) for job in jobs], name=name, pure=False)
            futures = dict(zip(sent, (job.key for job in jobs), strict=True))
            for future in distributed.as_completed(sent, loop=client.loop):
                if future.status == "cancelled":
                    raise Error(
                        "The scheduler was lost, or cancelled the sweep. Run it again to go on."
                    )
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = failure(error)
                yield futures[future], outcome
        finally:
            if client.status == "running" and client.scheduler is not None:
                with contextlib.suppress(Exception):
                    client.cancel(list(futures))
                    client.unregister_worker_plugin(name)


def _connected(scheduler: Any) -> contextlib.AbstractContextManager[Any]:
    """Connect to a scheduler. A client that the user gave is left open afterwards."""
    if isinstance(scheduler, distributed.Client):
        return contextlib.nullcontext(scheduler)
    address = getattr(scheduler, "scheduler_address", scheduler)
    try:
        if not (isinstance(address, str) and address.strip()):  # Dask would start a cluster
            raise ValueError("an address is like tcp://127.0.0.1:8786")
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise Error(
            f"No Dask scheduler answers at {address!r}: {error}. Start one, or check the address."
        ) from None
