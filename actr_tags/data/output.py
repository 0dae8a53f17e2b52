"""Writing files without losing work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from actr_tags.errors import Error


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse a path that cannot be written, or that is an input, before any long work."""
    target = _target(path)
    if target.is_dir():
        raise Error(f"{path} is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise Error(f"{path} cannot be written: there is no folder {target.parent}.")
    if not os.access(target if _is_stream(target) else target.parent, os.W_OK):
        raise Error(f"{path} cannot be written: permission is denied.")
    for source in inputs:
        if target.is_file() and Path(source).expanduser().resolve() == target:
            raise Error(f"{path} is an input of this run and would be overwritten. Name another.")


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    check_output(path, ())
    target = _target(path)
    draft = target.with_name(f".{os.getpid()}.{target.name[:100]}.part")
    try:
        if _is_stream(target):
            with target.open("wb") as file:
                yield file
            return
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise Error(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _target(path: str | os.PathLike[str]) -> Path:
    given = Path(path).expanduser()
    return given if _is_stream(given) else given.resolve()


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file()
