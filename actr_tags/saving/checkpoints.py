"""Save a long run as it goes, so that repeating the call resumes it."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from actr_tags import __version__
from actr_tags.errors import Error, printable
from actr_tags.memory.json_codec import Codec
from actr_tags.models.runs import Progress
from actr_tags.output import check_output
from actr_tags.saving import archive
from actr_tags.saving.cache_key import CacheKey
from actr_tags.saving.checks import State
from actr_tags.saving.dependencies import are_unchanged, libraries, source_version, watching_reads
from actr_tags.saving.digests import digest

INTERVAL = 60.0
"""Seconds between saves."""
_FILES = "files that the models read"


class Checkpoint:
    """A saved run, with a note of the job that it belongs to.

    A run's state counts only finished work, so it can be saved at any report of progress, and
    wherever an interrupt strikes.

    Args:
        kind: The class of the run.
        models: Anything that a `Codec` encodes.
        job: What else must be the same for a run to be resumed, by the name that a message uses.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        inputs: Iterable[str],
        kind: str,
        models: Any,
        **job: Any,
    ) -> None:
        check_output(path, inputs)
        self._path, self._kind, self.codec = path, kind, Codec()
        encoded = self.codec.encode(models)
        code = CacheKey([*self.codec.classes.values(), *self.codec.named.values()])
        self._sources = code.sources
        job |= {
            "models": [encoded, code.digest],
            _FILES: CacheKey(encoded).digest if code.sources else None,
            "release of actr-tags": __version__,
            "source of actr-tags": source_version(),
            "versions of the libraries": libraries(),
        }
        self._earlier_files: Mapping[str, str] = {}
        self._files: Mapping[str, str] = {}
        self._job = {name: digest(value) for name, value in job.items()}
        self._state: Callable[[], State] | None = None
        self._saved = monotonic()

    @contextlib.contextmanager
    def resuming(self, seed: int | None) -> Iterator[State | None]:
        """Yield the saved state, or None. If `seed` is None, the saved run may have any seed."""
        if not Path(self._path).expanduser().exists():
            yield None
            return
        remedy = "Name another checkpoint, or delete this one to start again."
        with archive.STATE.reading(self._path) as record:
            kind, state = record["kind"], record["state"]
            if kind != self._kind or "job" not in state:
                raise Error(f"it is no checkpoint of a {self._kind.lower()}. {remedy}")
            job = self._job | state["job"]  # version 1 noted less
            differing = [name for name, value in self._job.items() if job[name] != value]
            self._earlier_files = state.get("files", {})
            if "models" in differing:
                differing = [name for name in differing if name != _FILES]
            elif _FILES not in differing and not are_unchanged(self._earlier_files):
                differing.append(_FILES)
            if differing := differing + ["seed"] * (seed not in (None, state["seed"])):
                raise Error(f"its run differs in the {' and '.join(differing)}. {remedy}")
            yield state

    def watching(self, progress: Progress | None) -> Progress:
        """Wrap a progress callback so that it also saves the run when a save is due."""

        def report(label: str, done: int, total: int) -> None:
            if monotonic() - self._saved >= INTERVAL:
                self._save()
            if progress is not None:
                progress(label, done, total)

        return report

    @contextlib.contextmanager
    def keeping(self, state: Callable[[], State], *, at_once: bool) -> Iterator[None]:
        """Save the run periodically within this context, and again however the context ends."""
        self._state = state
        if at_once:
            self._save()
        try:
            with watching_reads(self._sources) as self._files:
                yield
        except KeyboardInterrupt as interrupt:
            if self._save():
                interrupt.add_note(f"The run is saved in {self._path}. Repeat it to resume.")
            raise
        except Exception:
            self._save()
            raise
        else:
            self._save()
        finally:
            self._state = None

    def _save(self) -> bool:
        """Try to save. A full disk only gives a warning, as the results may yet go elsewhere."""
        if self._state is None:
            return False
        try:
            notes = {"job": self._job, "files": {**self._earlier_files, **self._files}}
            archive.write(self._path, self._kind, self._state() | notes)
        except Error as error:
            logging.getLogger("actr_tags").warning(
                "The run is not saved. %s", printable(str(error))
            )
            return False
        finally:
            self._saved = monotonic()
        return True


def refuse_observers(observers: Iterable[object]) -> None:
    if list(observers):
        raise Error(
            "Observers would miss the posts before a checkpoint, so a run cannot have both. "
            "Save it yourself, with what they have gathered: see `save` and `at.load`."
        )
