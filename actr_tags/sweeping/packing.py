"""Sending a user's models to workers."""

from __future__ import annotations

import io
import marshal
from collections import ChainMap
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from actr_tags.errors import ModelError


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Code keeps its file's name, so that an error reads the same wherever it ran."""

    dispatch_table = ChainMap(  # noqa: RUF012
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
        cloudpickle.Pickler.dispatch_table,
    )


def pack(value: Any, modules: Iterable[ModuleType]) -> bytes:
    """A value for a worker, with the code of the user's modules, which it may not have."""
    added = [
        module
        for module in modules
        if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(value)
        return buffer.getvalue()
    except Exception as error:
        raise ModelError(
            f"A model cannot be sent to a worker: {error}. Let it hold plain values, or run "
            "it in this process, with 0 workers."
        ) from None
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
