"""Requests by slot, and the index that answers them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints, grown
from actr_tags.errors import Error
from actr_tags.memory.chunks import Chunk, has_slots
from actr_tags.memory.requests import Compare
from actr_tags.memory.single.store import ChunkStore

Request: TypeAlias = Mapping[str, Any] | None
"""A test for each slot: a value, `Not(value)`, None for an empty slot, or a predicate function."""

_EMPTY = 0
_REMEMBERED_SIMILARITIES = 1 << 22


@attrs.frozen
class Not:
    """A slot test that matches any value but this one. `Not(None)` asks for a filled slot."""

    value: Hashable = attrs.field()

    @value.validator
    def _check_value(self, field: object, value: object) -> None:
        if callable(value):
            raise Error("Not takes a value. To negate a function, write `not` inside it.")


class Slot:
    """One slot across all chunks. Its distinct values are numbered, and the empty one is 0."""

    def __init__(self) -> None:
        self.values: list[Any] = [None]
        self.code_of: dict[Hashable, int] = {None: _EMPTY}
        self.holders: defaultdict[int, list[int]] = defaultdict(list)
        self.codes: Ints = np.zeros(0, np.intp)
        self._numbers = np.zeros(1)

    def add(self, id: int, value: Hashable) -> None:
        code = self.code_of.setdefault(value, len(self.values))
        if code == len(self.values):
            self.values.append(value)
        self.codes = grown(self.codes, id + 1)
        self.codes[id] = code
        self.holders[code].append(id)

    def numbers(self) -> Floats:
        """Return each value as a float, or NaN if it is not a number."""
        if new := self.values[len(self._numbers) :]:
            floats = [value if isinstance(value, Real) else np.nan for value in new]
            self._numbers = np.append(self._numbers, np.array(floats, float))
        return self._numbers


class Slots:
    """An index of a store's chunks by slot. It is brought up to date only when read."""

    def __init__(self, store: ChunkStore) -> None:
        self._store = store
        self._slots: defaultdict[str, Slot] = defaultdict(Slot)
        self._indexed = 0
        self._similarities: dict[Hashable, Floats] = {}

    def __getitem__(self, name: str) -> Slot:
        chunks = self._store.chunks
        for id in range(self._indexed, len(chunks)):
            if isinstance(chunks[id], Chunk):
                for slot, value in chunks[id].items():
                    self._slots[slot].add(id, value)
        self._indexed = len(chunks)
        found = self._slots[name]
        found.codes = grown(found.codes, len(chunks))
        return found

    def matching(self, request: Mapping[str, Any], partial: bool) -> Ints:
        """Return the ids of matching chunks. With `partial`, a tested slot need only be filled."""
        if not has_slots(request):
            raise Error(
                f"A request is a mapping of slots, such as {{'word': 'jazz'}}, not {request!r}."
            )
        tests = [(self[name], test) for name, test in request.items()]
        try:
            hash(tuple(request.values()))
        except TypeError:
            raise Error(f"The values in a request must be hashable, but got {request!r}.") from None
        narrow = [
            slot.holders.get(slot.code_of.get(test, -1), [])
            for slot, test in tests
            if _is_value(test) and not isinstance(test, Not)
        ]
        everything = self._store.everything().chunk
        ids = np.array(min(narrow, key=len), np.intp) if narrow and not partial else everything
        for slot, test in tests:
            codes = slot.codes[ids]
            if callable(test):
                present = np.unique(codes[codes != _EMPTY]).tolist()
                ids = ids[np.isin(codes, [code for code in present if test(slot.values[code])])]
            elif isinstance(test, Not):
                if not (partial and _is_value(test)):
                    ids = ids[codes != slot.code_of.get(test.value, -1)]
            elif partial and _is_value(test):
                ids = ids[codes != _EMPTY]
            else:
                ids = ids[codes == slot.code_of.get(test, -1)]
        return ids

    def comparisons(
        self, request: Mapping[str, Any], ids: Ints, compare: Compare
    ) -> Iterator[tuple[bool, Floats]]:
        for name, test in request.items():
            if _is_value(test):
                negated = isinstance(test, Not)
                by_code = self.similarities(name, test.value if negated else test, compare)
                yield negated, by_code[self[name].codes[ids]]

    def similarities(self, name: str, wanted: Hashable, compare: Compare) -> Floats:
        """Return the similarity of each of a slot's values to `wanted`, or NaN if empty."""
        values, key = self[name].values, (name, wanted, compare)
        known = self._similarities.pop(key, None)
        if known is None:
            known = np.full(1, np.nan)
        if len(known) < len(values):
            known = np.append(known, compare(name, wanted, values[len(known) :]))
        if len(self._similarities) * (len(known) + 64) > _REMEMBERED_SIMILARITIES:
            self._similarities.clear()
        self._similarities[key] = known
        return known


def _is_value(test: Any) -> bool:
    """Return whether a test compares with a value, rather than with None or by a function."""
    value = test.value if isinstance(test, Not) else test
    return value is not None and not callable(value)
