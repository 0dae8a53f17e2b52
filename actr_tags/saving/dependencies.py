"""What else a result depends on: the software, and the files that a model reads."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import site
import stat
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import actr_tags
from actr_tags.saving.digests import digest

INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_PACKAGE = Path(actr_tags.__file__).parent
_NO_INPUTS = (*INSTALLED, f"{_PACKAGE}{os.sep}", "/proc/", "/sys/", "/dev/")
_LIBRARIES = "lightgbm", "networkx", "numba", "numpy", "polars", "scipy", "simpy"
_MOST_HASHED = 2**28


def source_version() -> str:
    """Return the version and a digest of the source, which can change within a version."""
    files = sorted(_PACKAGE.rglob("[!.]*.py"), key=Path.as_posix)
    return f"{actr_tags.__version__}+{digest([file.read_text('utf-8') for file in files])[:12]}"


def libraries() -> dict[str, str]:
    """Return the versions of Python and of the libraries that compute or draw results."""
    python = "{}.{}".format(*sys.version_info)
    return {"python": python} | {name: version_of(name) for name in _LIBRARIES}


@functools.cache
def version_of(package: str) -> str:
    """Return an installed package's version, which is found without importing it."""
    try:
        return importlib.metadata.version(package)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return ""


def stamp(path: str | os.PathLike[str]) -> str:
    """Return a file's digest, or a huge file's size and date, or "" if there is no file."""
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        file = Path(path).expanduser().absolute()
        if stat.S_ISREG((found := file.stat()).st_mode):
            return _stamp(file, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return ""


@functools.lru_cache(maxsize=4096)
def _stamp(path: Path, size: int, modified: int, changed: int) -> str:
    if size > _MOST_HASHED:
        return f"{size} {modified}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def are_unchanged(files: Mapping[str, str]) -> bool:
    return all(stamp(path) == known for path, known in files.items())


class _Reads:
    """The files that Python opened to read while users' models ran, with their stamps.

    They add up over the life of the process, since a model may keep what it read for its next run.
    """

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._by_model: dict[frozenset[str], dict[str, str]] = {}
        self._watching = False

    @contextlib.contextmanager
    def watching(self, sources: Collection[str]) -> Iterator[Mapping[str, str]]:
        """Record the files that a model reads, if it has code of its own in `sources`."""
        if not sources:
            yield {}
            return
        if not self._by_model:
            sys.addaudithook(self._hear)
        self._files = self._by_model.setdefault(frozenset(sources), {})
        before, self._watching = self._watching, True
        try:
            yield self._files
        finally:
            self._watching = before

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._watching or event != "open" or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or path.startswith(_NO_INPUTS) or path.endswith((".nbi", ".nbc")):
            return
        self._watching = False  # the stamp opens the file too
        try:
            with contextlib.suppress(ValueError):
                path = importlib.util.source_from_cache(path)
            self._files[path] = stamp(path)
        finally:
            self._watching = True


watching_reads = _Reads().watching
