"""Many growing lists of integers in one array."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, grown
from actr_tags.memory.population.compiling import kernel

BEGIN, SIZE, _ROOM, _COMING = range(4)


class Lists:
    """A list for each key: `items[table[key, BEGIN]:][:table[key, SIZE]]`.

    A list is contiguous. When it is full it moves to the end and at least doubles its room, so an
    append takes constant time on average, and lists that are filled in one call waste no space.
    """

    def __init__(self) -> None:
        self.table: Ints = np.zeros((1, 4), np.int32)
        self.items: Ints = np.zeros(0, np.int32)
        self._used = 0

    def __getitem__(self, key: int) -> Ints:
        begin, size = self.table[key, : SIZE + 1]
        return self.items[begin : begin + size]

    def allow(self, keys: int) -> None:
        """Make every key below `keys` valid."""
        self.table = grown(self.table, keys)

    def extend(self, keys: Ints, values: Ints) -> Ints:
        """Append each value to the list of its key. Returns their positions in those lists."""
        self.items = grown(self.items, self._used + _announce(self.table, keys))
        positions = np.empty(len(keys), np.int32)
        self._used = _append(self.table, self.items, self._used, keys, values, positions)
        return positions


@kernel
def _announce(table: Ints, keys: Ints) -> int:
    """Note how many items each list is about to get. Returns the new room that they need."""
    needed = 0
    for key in keys:
        table[key, _COMING] += 1
        excess = table[key, SIZE] + table[key, _COMING] - table[key, _ROOM]
        if excess > 0:
            needed += 2 * table[key, _ROOM] + 1 if excess == 1 else 1
    return needed


@kernel
def _append(table: Ints, items: Ints, used: int, keys: Ints, values: Ints, positions: Ints) -> int:
    for i in range(len(keys)):
        key = keys[i]
        size = table[key, SIZE]
        if size + table[key, _COMING] > table[key, _ROOM]:
            for j in range(size):
                items[used + j] = items[table[key, BEGIN] + j]
            table[key, BEGIN] = used
            table[key, _ROOM] += size + table[key, _COMING]
            used += table[key, _ROOM]
        items[table[key, BEGIN] + size] = values[i]
        table[key, SIZE] += 1
        table[key, _COMING] -= 1
        positions[i] = size
    return used


@kernel
def count_below(items: Ints, begin: int, size: int, limit: int) -> int:
    """Return how many items of an ascending list are below `limit`."""
    if size == 0 or items[begin + size - 1] < limit:
        return size
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) >> 1
        if items[begin + middle] < limit:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def counts_below(table: Ints, items: Ints, keys: Ints, limits: Ints) -> Ints:
    """Apply `count_below` to the list of each key."""
    counts = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        counts[i] = count_below(items, table[keys[i], BEGIN], table[keys[i], SIZE], limits[i])
    return counts


@kernel
def counts_by_row(
    table: Ints, items: Ints, key_of: Ints, offsets: Ints, names: Ints, limits: Ints
) -> Floats:
    """Apply `count_below` to a ragged array of names, with a limit per row. A key may be -1."""
    counts = np.zeros(len(names))
    for row in range(len(limits)):
        for i in range(offsets[row], offsets[row + 1]):
            key = key_of[names[i]]
            if key >= 0:
                counts[i] = count_below(items, table[key, BEGIN], table[key, SIZE], limits[row])
    return counts


@kernel
def latest_below(
    table: Ints, items: Ints, keys: Ints, limits: Ints, most: int
) -> tuple[Ints, Ints]:
    """Return each key's last items below its limit, as offsets and items. A key may be -1."""
    offsets, found = np.zeros(len(keys) + 1, np.int64), np.empty(len(keys) * most, np.int32)
    n = 0
    for i in range(len(keys)):
        if keys[i] >= 0:
            begin = table[keys[i], BEGIN]
            below = count_below(items, begin, table[keys[i], SIZE], limits[i])
            for position in range(begin + max(below - most, 0), begin + below):
                found[n] = items[position]
                n += 1
        offsets[i + 1] = n
    return offsets, found[:n]
