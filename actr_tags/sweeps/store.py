"""Finished cells on disk. Each is a small JSON file, named by the cell's key."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from actr_tags.errors import Error
from actr_tags.output import check_output
from actr_tags.saving.archive import CELL, NewerFormatError
from actr_tags.saving.dependencies import are_unchanged
from actr_tags.saving.digests import digest

FOLDER = ".actr-tags-sweeps"


class ResultStore:
    """A folder of cells, which several sweeps may share at once. With no folder, none is kept."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().absolute()
        self.failure: str | None = None
        """Why a cell could not be stored, if so. The sweep continues regardless."""
        if self._folder is None:
            return
        try:
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise Error(
                f"Finished cells cannot be kept in {folder}: {error.strerror}. Name another store."
            ) from None
        check_output(self._folder / "cell.json", ())

    def get(self, key: str) -> dict[str, Any] | None:
        """Return a cell's outcome, or None if it is absent, damaged or its input files changed."""
        if self._folder is None:
            return None
        try:
            with CELL.reading(self._folder / f"{key}.json") as record:
                outcome = record["outcome"]
                sound = record["check"] == _check(key, outcome)
                return outcome if sound and are_unchanged(outcome.get("files", {})) else None
        except NewerFormatError:
            raise
        except Error:
            return None

    def put(self, key: str, outcome: dict[str, Any]) -> None:
        if self._folder is not None:
            try:
                CELL.write(
                    self._folder / f"{key}.json",
                    {"check": _check(key, outcome), "outcome": outcome},
                )
            except Error as error:
                self.failure = f"Not every finished cell is in the store: {error}"


def _check(key: str, outcome: Any) -> str:
    return digest([key, outcome])[:16]
