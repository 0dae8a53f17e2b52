"""Models in JSON files. Reading one builds classes that are already defined, and runs no code."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import attrs

from actr_tags.errors import ModelError
from actr_tags.memory.json_codec import Codec, own_classes
from actr_tags.memory.parameters import DEFINED
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.leak_guard import Origin
from actr_tags.saving.archive import FIT


def write(path: str | os.PathLike[str], model: Retrieve, content: dict[str, Any]) -> None:
    codec = Codec()
    record = content | {"model": codec.encode(model), "origin": model.origin.to_dict()}
    if codec.named:
        raise ModelError(f"A fit cannot be saved with the function {min(codec.named)} in a field.")
    FIT.write(path, record, indent=2, allow_nan=False)


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[Retrieve, dict[str, Any]]]:
    """Yield a file's model and its other contents. Errors in using those are reported as damage."""
    with FIT.reading(path) as record:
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
