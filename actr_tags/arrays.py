"""Ragged and growing arrays.

A ragged array is one flat array and `offsets`: row i is `flat[offsets[i]:offsets[i + 1]]`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def offsets_of(sizes: Ints | Bools) -> Ints:
    """Return where rows of these sizes start, and where the last one ends.

    >>> offsets_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    offsets = np.zeros(len(sizes) + 1, np.int64)
    offsets[1:] = sizes
    return np.add.accumulate(offsets, out=offsets)


def rows_of(sizes: Ints) -> Ints:
    """Return the row of each element.

    >>> rows_of(np.array([2, 0, 1])).tolist()
    [0, 0, 2]
    """
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate a range of consecutive numbers for each start and size.

    >>> ranges(np.array([10, 4]), np.array([2, 3])).tolist()
    [10, 11, 4, 5, 6]
    """
    shifts = (starts - offsets_of(sizes)[:-1]).repeat(sizes)
    shifts += np.arange(len(shifts))
    return shifts


def pack(high: Any, low: Any) -> Any:
    """Pack two non-negative 32-bit numbers into one that sorts by `high`, then by `low`."""
    return np.int64(high) << 32 | low


def stable_order(keys: Ints) -> Ints:
    """Argsort non-negative 32-bit keys stably, several times faster than NumPy does."""
    packed = pack(keys, np.arange(len(keys)))
    packed.sort()
    return packed & 0xFFFFFFFF


def grown(array: NDArray[Any], length: int, fill: float = 0) -> NDArray[Any]:
    """Return the array itself if it has `length` rows, or else a copy at least twice as long."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


def written(column: NDArray[Any], start: int, values: NDArray[Any]) -> NDArray[Any]:
    """Write the values into the column from `start` on, growing it if needed, and return it."""
    column = grown(column, start + len(values))
    column[start : start + len(values)] = values
    return column


def locate(keys: Ints, wanted: Ints) -> Ints:
    """Return a position of each wanted value among `keys`, or -1.

    >>> locate(np.array([7, 3]), np.array([3, 5, 7])).tolist()
    [1, -1, 0]
    """
    if not len(keys):
        return np.full(len(wanted), -1)
    order = keys.argsort()
    found = order[np.minimum(keys[order].searchsorted(wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def spread_over(length: int, most: int) -> Ints:
    """Return at most `most` evenly spaced positions below `length`.

    >>> spread_over(10, 4).tolist()
    [0, 2, 5, 7]
    """
    count = min(length, most)
    return np.arange(count) * length // max(count, 1)


def picked(values: NDArray[Any], places: Ints, otherwise: float) -> Floats:
    """Return the values at these places, as `locate` gives them, and `otherwise` for a place of -1.

    >>> picked(np.array([7, 3]), np.array([1, -1]), 0).tolist()
    [3.0, 0.0]
    """
    padded = np.empty(len(values) + 1)
    padded[:-1], padded[-1] = values, otherwise
    return padded[places]
