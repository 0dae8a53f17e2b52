"""Checks on what a saved file holds, needed because compiled kernels trust their indices."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from actr_tags.arrays import Floats, Ints, pack, rows_of

State: TypeAlias = dict[str, Any]
"""A dict of what JSON can hold, and of arrays of numbers."""


def require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"it has impossible {what}")


def whole(value: Any, most: float = math.inf) -> int:
    require(type(value) is int and 0 <= value <= most, "counts")
    return int(value)


def texts(value: Any) -> list[str]:
    require(type(value) is list and all(type(text) is str for text in value), "names")
    return list(value)


def ids(value: Any, below: int, *shape: int, least: int = 0) -> Ints:
    """Check and return 32-bit ids: a column of any length, unless a `shape` is given."""
    array = _shaped(value, "i", shape)
    require(not array.size or least <= array.min() <= array.max() < min(below, 2**31), "ids")
    return array.astype(np.int32, order="C")


def floats(value: Any, *shape: int, least: float = -math.inf) -> Floats:
    array = _shaped(value, "f", shape)
    require(np.isfinite(array).all() and (array >= least).all(), "numbers")
    return array.astype(np.float64, order="C")


def offsets(value: Any, total: int, *shape: int, least: int = 0) -> Ints:
    """Check the offsets of a ragged array of `total` elements, with at least `least` per row."""
    array = ids(value, total + 1, *shape).astype(np.int64)
    require(array[0] == 0 and array[-1] == total and (np.diff(array) >= least).all(), "offsets")
    return array


def ordered(array: NDArray[Any], what: str) -> None:
    require((array[1:] >= array[:-1]).all(), what)


def distinct_in_rows(offsets: Ints, items: Ints) -> None:
    pairs = np.sort(pack(rows_of(np.diff(offsets)), items))
    require((pairs[1:] != pairs[:-1]).all(), "repeats")


def _shaped(value: Any, kind: str, shape: tuple[int, ...]) -> NDArray[Any]:
    require(isinstance(value, np.ndarray) and value.dtype.kind == kind, "columns")
    require(value.shape == shape if shape else value.ndim == 1, "sizes")
    return np.asarray(value)
