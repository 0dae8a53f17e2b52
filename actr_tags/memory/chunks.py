"""Chunks: the things that a memory holds."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from actr_tags.errors import Error, ModelError
from actr_tags.seeds import in_order


class Chunk(Mapping[str, Any]):
    """An immutable mapping of slots to values. It equals a dict with the same items."""

    __slots__ = ("_slots",)

    def __init__(self, slots: Mapping[str, Any]) -> None:
        self._slots = dict(_filled(slots))

    def __getitem__(self, slot: str) -> Any:
        return self._slots[slot]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __hash__(self) -> int:
        return hash(frozenset(self._slots.items()))

    def __repr__(self) -> str:
        return repr(self._slots)


class ByChunk(dict[Any, float]):
    """A dict in which a chunk with slots can also be looked up by a plain mapping."""

    def __getitem__(self, chunk: Any) -> float:
        return super().__getitem__(Chunk(chunk) if has_slots(chunk) else chunk)


def _filled(slots: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Drop the empty slots: those that hold None or NaN, a data frame's missing value."""
    return [item for item in slots.items() if item[1] is not None and item[1] == item[1]]


def has_slots(chunk: object) -> bool:
    kind = type(chunk)
    return kind is dict or (kind is not str and isinstance(chunk, Mapping))


def several(chunks: Any) -> list[Any]:
    """Return a list of chunks, given either one chunk or several."""
    alone = isinstance(chunks, str | Mapping) or not isinstance(chunks, Iterable)
    return [chunks] if alone else list(in_order(chunks))


def identity(chunk: Any) -> Hashable:
    """Return a key that equal chunks share. It ignores the order of slots, and empty slots."""
    try:
        if has_slots(chunk):
            return Chunk, frozenset(_filled(chunk))
        if chunk is not None:
            hash(chunk)
            return chunk
    except (TypeError, ValueError):
        pass
    raise Error(
        f"{chunk!r} cannot be a chunk. A chunk is a mapping of slots to hashable values, or any "
        "hashable but None. In place of a list, use a tuple."
    )


class Stated(tuple[tuple[Any, ...], ...]):
    """Values that a modeller set by hand: rows of chunk identities, each ending in a number."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<{len(self)} stated>" if self else "()"


def stated(rows: Iterable[Any], chunks: int) -> Stated:
    """Freeze rows that each hold `chunks` chunks and a number, so that a model can store them."""
    if isinstance(rows, Stated):
        return rows
    values = {}
    for row in in_order(rows):
        if not (
            isinstance(row, tuple | list)
            and len(row) == chunks + 1
            and isinstance(row[-1], Real)
            and math.isfinite(row[-1])
        ):
            shape = "(chunk, number)" if chunks == 1 else "(cue, chunk, number)"
            raise ModelError(f"A stated value must be {shape}, but got {row!r}.")
        values[tuple(map(identity, row[:-1]))] = float(row[-1])
    return Stated((*keys, value) for keys, value in values.items())
