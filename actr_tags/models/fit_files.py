"""Models in JSON files. Reading one builds classes that are already defined, and runs no code."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from actr_tags.errors import ModelError
from actr_tags.memory.json_codec import Codec, own_classes
from actr_tags.memory.parameters import DEFINED
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.leak_guard import Origin
from actr_tags.output import replacing

FORMAT, VERSION = "actr-tags fit", 2
_MAX_BYTES = 2**30


def write(path: str | os.PathLike[str], model: Retrieve, content: dict[str, Any]) -> None:
    codec = Codec()
    record = {"format": FORMAT, "version": VERSION, **content, "model": codec.encode(model)}
    record["origin"] = model.origin.to_dict()
    if codec.named:
        raise ModelError(f"A fit cannot be saved with the function {min(codec.named)} in a field.")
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
            name for name in own_classes(record["model"]) if (False, name) not in DEFINED
        ]:
            raise ModelError(
                f"it needs your class {missing[0]}, and loading a fit runs no code. In Python, "
                "import that class first. On the command line, add --using FILE.py."
            )
        model = Codec().decode_as(Retrieve, record["model"])
        origin = record["origin"]
        if record["version"] == 1:
            marks = {"sample": origin["marks"], "digest": record["fit"]["data"]["digest"]}
            origin = origin | {"marks": [marks]}
        yield attrs.evolve(model, origin=Origin.from_dict(origin)), record
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(
            f"{path} is damaged ({type(error).__name__}: {error}). Fit again."
        ) from None
