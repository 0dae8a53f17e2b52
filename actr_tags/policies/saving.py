"""Models in JSON files. Reading one builds classes that are already defined, and runs no code."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import actr_tags
from actr_tags.data.output import replacing
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import DEFINED, Mechanism
from actr_tags.memory.retrieval import Retrieve

FORMAT, VERSION = "actr-tags fit", 1
_MAX_BYTES = 100 * 2**20


def write(path: str | os.PathLike[str], model: Retrieve, content: dict[str, Any]) -> None:
    record = {"format": FORMAT, "version": VERSION, **content, "model": _encode(model)}
    with replacing(path) as file:
        file.write(json.dumps(record, indent=2, allow_nan=False).encode() + b"\n")


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[Retrieve, dict[str, Any]]]:
    """The model and the rest of a file. What goes wrong in using the rest is reported as damage."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise ModelError(f"There is no saved fit {str(path)!r}. Check the path.")
    try:
        record = json.loads(file.read_bytes()) if file.stat().st_size < _MAX_BYTES else None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise ModelError("it is not a saved fit. `actr-tags fit --out` writes one.")
        if record["version"] > VERSION:
            raise ModelError(
                f"its format, {record['version']}, is newer than ours. Upgrade actr-tags."
            )
        if missing := [
            name for name in _own_classes(record["model"]) if (False, name) not in DEFINED
        ]:
            values = ", ".join(
                f"{k}={x['value']:.6g}" for k, x in record["fit"]["parameters"].items()
            )
            raise ModelError(
                f"it needs your class {missing[0]}, and loading a fit runs no code. In Python, "
                f"import that class first. As a --model, use 'FILE.py({values})'."
            )
        model = _decode(record["model"])
        if not isinstance(model, Retrieve):
            raise TypeError("no model")
        yield model, record
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(
            f"{path} is damaged ({type(error).__name__}: {error}). Fit again."
        ) from None


def _encode(value: Any) -> Any:
    if isinstance(value, Mechanism):
        kind: Any = type(value)
        fields = [field for field in attrs.fields(kind) if field.init] if attrs.has(kind) else []
        head = {"class" if value._ours else "own class": kind.__name__}
        return head | {field.alias: _encode(getattr(value, field.name)) for field in fields}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    raise ModelError(f"A model with a field that holds {value!r:.60} cannot be saved as JSON.")


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    ours = "class" in value
    fields = {key: _decode(item) for key, item in value.items() if not key.endswith("class")}
    name = value["class" if ours else "own class"]
    if ours and (ours, name) not in DEFINED:
        getattr(actr_tags, name, None)  # imports it
    return DEFINED[ours, name](**fields)


def _own_classes(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "own class" in value:
        yield value["own class"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _own_classes(item)
