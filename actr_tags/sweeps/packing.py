"""Sending a user's models to workers."""

from __future__ import annotations

import io
import marshal
import pickle
from collections import ChainMap
from collections.abc import Iterable, Mapping
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from actr_tags.errors import ModelError
from actr_tags.models.post_hashes import PostHashes


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps code's file names, so that an error reads the same wherever it ran."""

    dispatch_table = ChainMap(  # noqa: RUF012
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
        cloudpickle.Pickler.dispatch_table,
    )
    hashes: dict[str, PostHashes] | None = None

    def persistent_id(self, value: Any) -> str | None:
        if self.hashes is None or not isinstance(value, PostHashes):
            return None
        self.hashes[value.digest] = value
        return value.digest


def unpack(packed: bytes, hashes: Mapping[str, PostHashes]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, digest: str) -> PostHashes:
            return hashes[digest]

    return Unpickler(io.BytesIO(packed)).load()


def pack(
    value: Any, modules: Iterable[ModuleType], hashes: dict[str, PostHashes] | None = None
) -> bytes:
    """Pickle a value for a worker, with the user's modules, which the worker may not have.

    A fit's record of its posts is too large to send with each cell, so it is set aside in `hashes`.
    """
    added = [
        module
        for module in modules
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler = _Pickler(buffer := io.BytesIO())
        pickler.hashes = hashes
        pickler.dump(value)
        return buffer.getvalue()
    except Exception as error:
        raise ModelError(
            f"A model cannot be sent to a worker: {error}. Let it hold plain values, or run "
            "it in this process, with 0 workers."
        ) from None
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
