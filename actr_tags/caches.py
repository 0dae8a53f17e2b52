"""Find a folder for caches, even on a machine where the user has no writable home."""

from __future__ import annotations

import contextlib
import functools
import os
import stat
import tempfile
from pathlib import Path


@functools.cache
def cache_folder() -> Path | None:
    """Return the usual folder for caches, or else one among the temporary files, or else None.

    Compiled code is loaded from it, so a folder that another user could have filled is passed over.
    """
    from platformdirs import user_cache_path

    own = f"actr-tags-{os.getuid()}" if os.name == "posix" else "actr-tags"
    for usual in True, False:
        with contextlib.suppress(OSError, RuntimeError):
            folder = user_cache_path("actr-tags") if usual else Path(tempfile.gettempdir(), own)
            if folder.is_absolute() and is_writable(folder) and _is_private(folder):
                return folder.resolve()
    return None


def is_writable(folder: Path, mode: int = 0o700) -> bool:
    """Return whether files can be written in a folder, which is made if it is missing."""
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _is_private(folder: Path) -> bool:
    """Return whether the folder is this user's alone, and no other user could replace it."""
    if os.name != "posix":
        return True
    found = folder.stat()
    if {found.st_uid, folder.lstat().st_uid} != {os.getuid()} or found.st_mode & 0o022:
        return False
    trusted = os.getuid(), 0, Path("/").stat().st_uid  # in a container, root has another number
    return all(
        above.st_uid in trusted and above.st_mode & (stat.S_IWOTH | stat.S_ISVTX) != stat.S_IWOTH
        for above in map(Path.stat, folder.resolve().parents)
    )


def place_matplotlib_cache() -> None:
    """Give matplotlib a cache if home is read-only, or it would warn and list fonts each run."""
    homeless = not os.access(os.path.expanduser("~"), os.W_OK)  # noqa: PTH111
    if homeless and "XDG_CONFIG_HOME" not in os.environ and (folder := cache_folder()):
        os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))
