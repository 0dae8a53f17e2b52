"""Measure the peak RAM that a piece of work needs."""

from __future__ import annotations

import threading

import psutil


class PeakRam:
    """A context in which the process' resident memory is sampled every 20 ms."""

    def __init__(self) -> None:
        self.megabytes = 0.0
        self._process, self._done = psutil.Process(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> PeakRam:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._sample()
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        while not self._done.wait(0.02):
            self._sample()

    def _sample(self) -> None:
        self.megabytes = max(self.megabytes, self._process.memory_info().rss / 2**20)
