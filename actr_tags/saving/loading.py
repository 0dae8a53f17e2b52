"""`load`: restore any object that was saved."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import actr_tags as at
from actr_tags.errors import Error
from actr_tags.memory.json_codec import Codec
from actr_tags.saving import archive

_KINDS = "Memory", "Recommender", "Replay", "Simulation", "FittedTaggers"


def load(path: str | os.PathLike[str], *, using: Iterable[Any] = ()) -> Any:
    """Load a `Memory`, `Recommender`, `Replay`, `Simulation`, `FittedTaggers` or `Fit`.

    The object continues exactly as the saved one would have. No code is run, so mechanisms of your
    own must be defined first.

    Args:
        path: What `save` wrote, or a checkpoint.
        using: Your functions, enums and named tuples, if the model or the chunks hold any.
    """
    if _is_json(Path(path).expanduser()):
        from actr_tags.fitting.fit import load_fit

        return load_fit(path)
    codec = Codec([using] if callable(using) else using)
    with archive.STATE.reading(path) as record:
        if (kind := record["kind"]) not in _KINDS:
            raise Error(f"it holds a {kind!r:.40}, which this release lacks. Upgrade actr-tags.")
        return getattr(at, kind)._restored(record["state"], codec)


def _is_json(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(64).lstrip().startswith(b"{")
    except OSError:
        return False
