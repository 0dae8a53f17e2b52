"""Writing files without losing work."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from actr_tags.errors import Error


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse a path that cannot be written, or that is an input, before any long work."""
    try:
        target = _target(path)
        if target.is_dir():
            raise Error(f"{path} is a folder. Name a file in it.")
        if not target.parent.is_dir():
            raise Error(f"{path} cannot be written: there is no folder {target.parent}.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise Error(f"{path} cannot be written: permission is denied.")
        for source in map(os.path.expanduser, inputs):
            if target.is_file() and os.path.exists(source) and target.samefile(source):
                raise Error(
                    f"{path} is an input of this run and would be overwritten. Name another."
                )
        if not _is_stream(target):  # permissions do not tell all
            (draft := _draft(target)).touch()
            draft.unlink()
    except OSError as error:
        raise _unwritable(path, error) from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` only once it is completely written."""
    check_output(path, ())
    target = _target(path)
    draft = _draft(target)
    try:
        if _is_stream(target):
            with target.open("wb") as file:
                yield file
            return
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name without content
        with contextlib.suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _unwritable(path: str | os.PathLike[str], error: OSError) -> Error:
    return Error(f"{path} cannot be written: {error.strerror or error}.")


def _draft(target: Path) -> Path:
    return target.with_name(f".{os.getpid()}.{target.name[:50]}.part")


def _target(path: str | os.PathLike[str]) -> Path:
    given = Path(path).expanduser()
    return given if _is_stream(given) else given.resolve()


def _is_stream(path: Path) -> bool:
    """Return whether the path is a device or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file()
