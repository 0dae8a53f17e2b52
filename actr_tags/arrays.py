"""Ragged and growing arrays.

A ragged array is one flat array and `offsets`: row i is `flat[offsets[i]:offsets[i + 1]]`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def offsets_of(sizes: Ints) -> Ints:
    """Where rows of these sizes start, and where the last one ends.

    >>> offsets_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def rows_of(sizes: Ints) -> Ints:
    """The row of each element.

    >>> rows_of(np.array([2, 0, 1])).tolist()
    [0, 0, 2]
    """
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Consecutive numbers from each start, end to end.

    >>> ranges(np.array([10, 4]), np.array([2, 3])).tolist()
    [10, 11, 4, 5, 6]
    """
    shifts = (starts + sizes - sizes.cumsum()).repeat(sizes)
    shifts += np.arange(len(shifts))
    return shifts


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of 32-bit keys that are not negative, several times faster than NumPy's."""
    packed = keys.astype(np.int64) << 32 | np.arange(len(keys))
    packed.sort()
    return packed & 0xFFFFFFFF


def grown(array: NDArray[Any], length: int, fill: float = 0) -> NDArray[Any]:
    """The array itself if it has `length` rows, or else a copy at least twice as long."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
