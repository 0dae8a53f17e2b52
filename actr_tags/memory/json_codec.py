"""Models and chunks as JSON. Decoding builds classes that are already defined, and runs no code."""

from __future__ import annotations

import datetime
import enum
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeVar

import attrs
import numpy as np

import actr_tags
from actr_tags.errors import ModelError
from actr_tags.memory.chunks import Chunk, Stated
from actr_tags.memory.parameters import DEFINED, Mechanism, Parameter

Kind = TypeVar("Kind")

_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (list, set, frozenset)}
_MAPPINGS: dict[str, type] = {"dict": dict, "Chunk": Chunk}
_SPELT: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    float: (repr, float),
    complex: (repr, complex),
    bytes: (bytes.hex, bytes.fromhex),
    Fraction: (
        lambda x: f"{x.numerator}/{x.denominator}",
        lambda x: Fraction(*map(int, x.split("/"))),
    ),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
}
_READERS = {kind.__name__: read for kind, (_, read) in _SPELT.items()}
MIGRATIONS: dict[str, Callable[..., Any]] = {}
"""Maps the name of a class in older files to a function that builds today's object from it."""


class Codec:
    """Converts values to and from JSON. A user's functions, enums and named tuples go by name.

    Attributes:
        named: Those objects by name, whether given for decoding or met while encoding.
        classes: The user's mechanisms that encoding has met.
    """

    def __init__(self, using: Iterable[Any] = ()) -> None:
        self.named: dict[str, Any] = {_name_of(given): given for given in using}
        self.classes: dict[str, type] = {}

    def encode(self, value: Any) -> Any:
        kind: Any = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind in (tuple, Stated):
            return [self.encode(item) for item in value]
        if isinstance(value, Mechanism):
            return self._encode_mechanism(value)
        if kind is Parameter:
            return {"type": "parameter", "fields": self.encode(value.declaration)}
        if isinstance(value, np.number | np.bool_ | np.str_):
            return self.encode(value.item())
        if kind is np.ndarray and value.dtype.kind in "biufcU":
            items = self.encode(tuple(value.ravel().tolist()))
            dtype = "U" if value.dtype.kind == "U" else value.dtype.name
            return {"type": "array", "dtype": dtype, "shape": list(value.shape), "items": items}
        if kind in _SPELT:
            return {"type": kind.__name__, "text": _SPELT[kind][0](value)}
        if kind in _MAPPINGS.values():
            return {"type": kind.__name__, "items": self.encode(tuple(value.items()))}
        if kind in _COLLECTIONS.values():
            items = self.encode(tuple(value))
            return {
                "type": kind.__name__,
                "items": items if kind is list else sorted(items, key=repr),
            }
        if value is Chunk:  # in the identity of a chunk with slots
            return {"type": "slots"}
        if isinstance(value, enum.Enum):
            return {"type": "enum", "name": self._name(kind), "value": self.encode(value.value)}
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return {"type": "record", "name": self._name(kind), "items": self.encode(tuple(value))}
        if callable(value):
            return {"type": "function", "name": self._name(value)}
        raise ModelError(
            f"{value!r:.60} cannot be saved. Chunks and a model's fields may hold text, numbers, "
            "dates, enums, functions, arrays, and tuples, sets or dicts of those."
        )

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.decode, value))
        if not isinstance(value, dict):
            return value
        if "class" in value or "own class" in value:
            return self._decode_mechanism(value)
        kind = value["type"]
        if kind in _READERS:
            return _READERS[kind](value["text"])
        if kind in _MAPPINGS:
            return _MAPPINGS[kind](dict(self.decode(value["items"])))
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](self.decode(value["items"]))
        if kind == "array":
            if not re.fullmatch(r"U|bool|(u?int|float|complex)\d+", value["dtype"]):
                raise ValueError("an array holds neither numbers nor text")
            return np.array(self.decode(value["items"]), value["dtype"]).reshape(value["shape"])
        if kind == "parameter":
            return Parameter(**self.decode(value["fields"]))
        if kind == "slots":
            return Chunk
        if (given := self.named.get(value["name"])) is None:
            raise ModelError(
                f"it needs your {value['name']}, and a file holds no code. "
                f"Pass it: at.load(path, using=[{value['name']}])."
            )
        if kind == "enum":
            return {member.value: member for member in given}[self.decode(value["value"])]
        return given._make(self.decode(value["items"])) if kind == "record" else given

    def decode_as(self, kind: type[Kind], value: Any) -> Kind:
        if not isinstance(decoded := self.decode(value), kind):
            raise TypeError(f"it has no {kind.__name__}")
        return decoded

    def _name(self, given: Any) -> str:
        if self.named.setdefault(name := _name_of(given), given) != given:
            raise ModelError(
                f"Functions are saved by name, and two are called {name}. Define each with `def`."
            )
        return name

    def _encode_mechanism(self, value: Mechanism) -> dict[str, Any]:
        kind: Any = type(value)
        fields = [field for field in attrs.fields(kind) if field.init] if attrs.has(kind) else []
        if not value._ours:
            self.classes[kind.__name__] = kind
            declared = attrs.fields_dict(kind) if attrs.has(kind) else {}
            for name in getattr(value, "__dict__", ()):
                if name not in declared and not hasattr(kind, name):
                    raise ModelError(
                        f"{kind.__name__} cannot be saved, since its {name} is no declared field. "
                        "Declare it, under @attrs.frozen."
                    )
        fields = [field for field in fields if field.repr or not value._ours]  # without an origin
        head = {"class" if value._ours else "own class": kind.__name__}
        return head | {field.alias: self.encode(getattr(value, field.name)) for field in fields}

    def _decode_mechanism(self, value: Mapping[str, Any]) -> Any:
        ours = "class" in value
        name = value[head := "class" if ours else "own class"]
        for public in name, "model", "classic":  # importing these defines ours
            if ours and (ours, name) not in DEFINED:
                getattr(actr_tags, public, None)
        if not ours and (ours, name) not in DEFINED:
            raise ModelError(
                f"it needs your class {name}, and loading runs no code. Import that class first."
            )
        fields = {key: self.decode(item) for key, item in value.items() if key != head}
        return ((ours and MIGRATIONS.get(name)) or DEFINED[ours, name])(**fields)


def own_classes(encoded: Any) -> Iterator[str]:
    """Yield the names of the user-defined mechanisms in an encoded value."""
    if isinstance(encoded, dict) and "own class" in encoded:
        yield encoded["own class"]
    if isinstance(encoded, dict | list):
        for item in encoded.values() if isinstance(encoded, dict) else encoded:
            yield from own_classes(item)


def _name_of(given: Any) -> str:
    return str(getattr(given, "__name__", type(given).__name__))
