"""Every file that the package writes for itself to read again.

A file is one JSON object that names its format and version. If it holds arrays, it is a zip of that
object and the arrays as .npy, each with a CRC-32.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from actr_tags import __version__
from actr_tags.errors import Error, ModelError
from actr_tags.output import replacing
from actr_tags.saving.checks import State

_INDEX, _ARRAY = "state.json", "$array"
_FREE_BYTES, _MAX_RATIO, _MAX_JSON_BYTES = 2**28, 250, 2**30


class NewerFormatError(ModelError):
    """A file was written by a later release."""


class Format(NamedTuple):
    """A kind of saved file."""

    name: str
    version: int
    zipped: bool
    foreign: str
    """The message for a file that is not in this format."""
    error: type[Error] = Error

    def write(self, path: str | os.PathLike[str], content: State, **json_options: Any) -> None:
        """Write a file atomically. Equal contents give equal bytes."""
        record = {"format": self.name, "version": self.version, "actr_tags": __version__} | content
        with replacing(path) as file:
            if self.zipped:
                _write_zip(file, record)
            else:
                file.write(json.dumps(record, **json_options).encode() + b"\n")

    @contextlib.contextmanager
    def reading(self, path: str | os.PathLike[str]) -> Iterator[State]:
        """Yield a file's content. Any error in using it is reported as damage to the file."""
        file = Path(path).expanduser()
        if not os.path.isfile(file):
            raise self.error(f"There is no saved file {str(path)!r}. Check the path.")
        try:
            record = _read_zip(file) if self.zipped else _read_json(file)
            if not isinstance(record, dict) or record.get("format") != self.name:
                raise self.error(self.foreign)
            if record["version"] > self.version:
                raise NewerFormatError(
                    f"it has a newer format than ours, {record['version']}. Upgrade actr-tags."
                )
            yield record
        except Error as error:
            raise type(error)(f"{path}: {error}") from None
        except PermissionError:
            raise self.error(f"{path} cannot be read: permission is denied.") from None
        except MemoryError:
            raise self.error(f"{path} does not fit into this machine's memory.") from None
        except Exception as error:
            raise self.error(
                f"{path} is damaged ({type(error).__name__}: {error!s:.200}). Use another copy, "
                "or make it again."
            ) from None


STATE = Format(
    "actr-tags state", 2, True, "it is not a file that actr-tags saved. For data, use at.read."
)
FIT = Format(
    "actr-tags fit",
    2,
    False,
    "it is not a saved fit. `actr-tags fit --out` writes one.",
    ModelError,
)
CELL = Format("actr-tags sweep cell", 2, False, "it is not a cell of a sweep.")


def write(path: str | os.PathLike[str], kind: str, state: State) -> None:
    """Write the state of an object, with the name of its class."""
    STATE.write(path, {"kind": kind, "state": state})


def _write_zip(file: BinaryIO, record: State) -> None:
    arrays: list[Any] = []

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays.append(array)
        return {_ARRAY: f"{len(arrays)}.npy"}

    index = json.dumps(record, default=set_aside, allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays, 1):
            np.save(packed := io.BytesIO(), array, allow_pickle=False)
            member = zipfile.ZipInfo(f"{number}.npy")
            archive.writestr(member, packed.getvalue(), zipfile.ZIP_DEFLATED, 1)


def _read_json(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.stat().st_size < _MAX_JSON_BYTES else None


def _read_zip(file: Path) -> Any:
    with file.open("rb") as start:
        if start.read(2) != b"PK":
            return None
    with zipfile.ZipFile(file) as archive:
        unread = {member.filename: member for member in archive.infolist()}
        if _INDEX not in unread:
            return None
        size = sum(member.file_size for member in unread.values())
        if size > _FREE_BYTES + _MAX_RATIO * file.stat().st_size:
            raise ValueError(f"it would unpack to {size:,} bytes")

        def unpacked(name: str) -> bytes:
            member = unread.pop(name)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{name} is packed in an unknown way")
            with archive.open(member) as packed:
                return packed.read(member.file_size + 1)  # the end checks the CRC

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                if _ARRAY in value:
                    return _array(unpacked(value[_ARRAY]))
                return {key: filled(item) for key, item in value.items()}
            nested = isinstance(value, list) and value and isinstance(value[0], dict)
            return [filled(item) for item in value] if nested else value

        return filled(json.loads(unpacked(_INDEX)))


def _array(packed: bytes) -> Any:
    """Read an array that holds only numbers, and no more of them than the bytes allow."""
    file = io.BytesIO(packed)
    np.lib.format.read_magic(file)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "bif":
        raise ValueError(f"an array holds {dtype}")
    flat = np.frombuffer(packed, dtype, offset=file.tell())
    return flat.reshape(shape, order="F" if by_column else "C")
