"""Finished cells on disk: a small JSON file each, named by all that fixes the cell."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from actr_tags.errors import Error
from actr_tags.output import check_output, replacing
from actr_tags.saving.dependencies import are_unchanged

FORMAT, VERSION = "actr-tags sweep cell", 2
FOLDER = ".actr-tags-sweeps"


class ResultStore:
    """A folder of cells, which several sweeps may share at once. With no folder, none is kept."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().absolute()
        self.failure: str | None = None
        """Why a cell could not be kept, which is no reason to lose it and the others."""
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
        """A cell's outcome. One that is damaged, or read a file that has changed, is missing."""
        if self._folder is None:
            return None
        file = self._folder / f"{key}.json"
        try:
            record = json.loads(file.read_bytes())
            if record["format"] == FORMAT and record["version"] > VERSION:
                raise Error(f"{file} has a newer format than ours. Upgrade actr-tags.")
            outcome = record["outcome"]
            sound = record["check"] == _check(key, outcome)
            return outcome if sound and are_unchanged(outcome.get("files", {})) else None
        except Error:
            raise
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def put(self, key: str, outcome: dict[str, Any]) -> None:
        if self._folder is not None:
            record = {"format": FORMAT, "version": VERSION, "check": _check(key, outcome)}
            try:
                with replacing(self._folder / f"{key}.json") as file:
                    file.write(json.dumps(record | {"outcome": outcome}).encode() + b"\n")
            except Error as error:
                self.failure = f"Not every finished cell is in the store: {error}"


def _check(key: str, outcome: Any) -> str:
    return hashlib.sha256(json.dumps([key, outcome]).encode()).hexdigest()[:16]
