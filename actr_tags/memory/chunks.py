"""Chunks: the things that a memory holds."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from actr_tags.errors import Error


class Chunk(Mapping[str, Any]):
    """An immutable mapping of slots to values. It equals a dict with the same items."""

    __slots__ = ("_slots",)

    def __init__(self, slots: Mapping[str, Any]) -> None:
        self._slots = {slot: value for slot, value in slots.items() if value is not None}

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


def has_slots(chunk: object) -> bool:
    kind = type(chunk)
    return kind is dict or (kind is not str and isinstance(chunk, Mapping))


def identity(chunk: Any) -> Hashable:
    """What equal chunks have in common. Slot order is irrelevant, and None is an empty slot."""
    try:
        if has_slots(chunk):
            filled = chunk.items()
            if None in chunk.values():
                filled = [item for item in filled if item[1] is not None]
            return Chunk, frozenset(filled)
        if chunk is not None:
            hash(chunk)
            return chunk
    except (TypeError, ValueError):
        pass
    raise Error(
        f"{chunk!r} cannot be a chunk. A chunk is a mapping of slots to hashable values, or any "
        "hashable but None. In place of a list, use a tuple."
    )
