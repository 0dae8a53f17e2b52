"""A state on disk: a zip of one JSON file and its arrays as .npy, each with a CRC-32."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from actr_tags import __version__
from actr_tags.errors import Error
from actr_tags.output import replacing
from actr_tags.saving.checks import State

FORMAT, VERSION = "actr-tags state", 2
_INDEX, _ARRAY = "state.json", "$array"
_FREE_BYTES, _MAX_RATIO = 2**28, 250


def write(path: str | os.PathLike[str], kind: str, state: State) -> None:
    """Equal states give equal bytes."""
    arrays: list[Any] = []

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays.append(array)
        return {_ARRAY: f"{len(arrays)}.npy"}

    head = {"format": FORMAT, "version": VERSION, "actr_tags": __version__, "kind": kind}
    index = json.dumps(head | {"state": state}, default=set_aside, allow_nan=False)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays, 1):
            np.save(packed := io.BytesIO(), array, allow_pickle=False)
            member = zipfile.ZipInfo(f"{number}.npy")
            archive.writestr(member, packed.getvalue(), zipfile.ZIP_DEFLATED, 1)


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[str, State]]:
    """The kind and the state of a file. What goes wrong in using them is reported as damage."""
    file = Path(path).expanduser()
    if not os.path.isfile(file):
        raise Error(f"There is no saved file {str(path)!r}. Check the path.")
    try:
        yield _read(file)
    except Error as error:
        raise type(error)(f"{path}: {error}") from None
    except PermissionError:
        raise Error(f"{path} cannot be read: permission is denied.") from None
    except MemoryError:
        raise Error(f"{path} does not fit into this machine's memory.") from None
    except Exception as error:
        raise Error(
            f"{path} is damaged ({type(error).__name__}: {error!s:.200}). Use another copy, "
            "or make it again."
        ) from None


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Whether a file begins as a zip does."""
    with Path(path).expanduser().open("rb") as file:
        return file.read(2) == b"PK"


def digest(state: Any) -> str:
    """A SHA-256 that equal states share."""

    def of_array(array: Any) -> str:
        return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()

    return hashlib.sha256(json.dumps(state, default=of_array).encode()).hexdigest()


def _read(file: Path) -> tuple[str, State]:
    foreign = Error("it is not a file that actr-tags saved. For data, use at.read.")
    if not is_archive(file):
        raise foreign
    with zipfile.ZipFile(file) as archive:
        unread = {member.filename: member for member in archive.infolist()}
        if _INDEX not in unread:
            raise foreign
        size = sum(member.file_size for member in unread.values())
        if size > _FREE_BYTES + _MAX_RATIO * file.stat().st_size:
            raise ValueError(f"it would unpack to {size:,} bytes")

        def unpacked(name: str) -> bytes:
            member = unread.pop(name)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{name} is packed in an unknown way")
            with archive.open(member) as packed:
                return packed.read(member.file_size + 1)  # the end checks the CRC

        record = json.loads(unpacked(_INDEX))
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise foreign
        if record["version"] > VERSION:
            raise Error(f"its format, {record['version']}, is newer than ours. Upgrade actr-tags.")

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                if _ARRAY in value:
                    return _array(unpacked(value[_ARRAY]))
                return {key: filled(item) for key, item in value.items()}
            nested = isinstance(value, list) and value and isinstance(value[0], dict)
            return [filled(item) for item in value] if nested else value

        return record["kind"], filled(record["state"])


def _array(packed: bytes) -> Any:
    """Numbers only, and no more of them than there are bytes."""
    file = io.BytesIO(packed)
    np.lib.format.read_magic(file)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "bif":
        raise ValueError(f"an array holds {dtype}")
    flat = np.frombuffer(packed, dtype, offset=file.tell())
    return flat.reshape(shape, order="F" if by_column else "C")
