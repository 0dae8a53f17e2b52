"""Sparse matrices: building and scaling them, and the few entries of a product that matter."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population.compiling import kernel

Matrix: TypeAlias = Any
"""A `csr_array`. SciPy is imported when the first is made."""
_Parts: TypeAlias = tuple[Ints, Ints, Floats]


def matrix(values: Floats | float, row: Ints, column: Ints, shape: tuple[int, int]) -> Matrix:
    """Build a sparse matrix. Values in the same place are added up."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(row)) * values, (row, column)), shape)


def refilled(like: Matrix, values: Floats) -> Matrix:
    """Return a matrix with the same sparsity pattern as `like`, but with these values."""
    return type(like)((values, like.indices, like.indptr), like.shape)


def per_entry(rows: Matrix, values: Floats) -> Floats:
    """Return for each entry, the value of its row."""
    return values.repeat(np.diff(rows.indptr))


def unit(rows: Matrix) -> Matrix:
    """Scale each row to length 1, so that products are cosines. A row of zeros is unchanged."""
    lengths = np.sqrt(refilled(rows, rows.data**2).sum(axis=1))
    return refilled(rows, rows.data / per_entry(rows, np.where(lengths > 0, lengths, 1)))


def as_scores(rows: Matrix) -> Scores:
    rows = rows.sorted_indices()
    candidates = Candidates(rows.indptr.astype(np.int64), rows.indices.astype(np.int32))
    return Scores(candidates, rows.data, 0.0)


def largest(left: Matrix, right: Matrix, barred: Matrix, most: int, fill: bool = False) -> Matrix:
    """Return the `most` largest positive entries in each row of `left @ right`, outside `barred`.

    A tie goes to the later column. With `fill`, a row with too few is filled up with explicit
    zeros.
    """
    rows, columns = left.shape[0], right.shape[1]
    column = np.full((rows, min(most, columns)), -1, np.int32)
    value = np.zeros(column.shape)
    _largest(_parts(left), _parts(right), _parts(barred), fill, np.zeros(columns), column, value)
    found = column >= 0
    return type(left)((value[found], column[found], offsets_of(found.sum(axis=1))), (rows, columns))


def sampled(left: Matrix, right: Matrix, wanted: Matrix) -> Matrix:
    """Compute `left @ right.T` only in the places where `wanted` has an entry."""
    values = np.zeros(wanted.nnz)
    _sample(_parts(left), _parts(right), _parts(wanted), np.zeros(left.shape[1]), values)
    return refilled(wanted, values)


def _parts(rows: Matrix) -> _Parts:
    indices = rows.indices.astype(np.int32, copy=False).view(np.uint32)
    return rows.indptr.astype(np.int64), indices, rows.data


@kernel
def _largest(
    left: _Parts,
    right: _Parts,
    barred: _Parts,
    fill: bool,
    sums: Floats,
    columns: Ints,
    values: Floats,
) -> None:
    (offsets, inner, factors), (bounds, outer, entries) = left, right
    for row in range(len(columns)):
        work = 0
        for i in range(offsets[row], offsets[row + 1]):
            start, stop, factor = bounds[inner[i]], bounds[inner[i] + 1], factors[i]
            theirs, weights = outer[start:stop], entries[start:stop]
            for j in range(len(theirs)):
                sums[theirs[j]] += factor * weights[j]
            work += len(theirs)
        for column in barred[1][barred[0][row] : barred[0][row + 1]]:
            sums[column] = -1.0
        best, top, n, bar = columns[row], values[row], 0, 0.0 if fill else 5e-324
        if fill or 4 * work > len(sums):
            for column in range(len(sums) - 1, -1, -1):
                if sums[column] >= bar:
                    n, bar = _offer(best, top, n, bar, column, sums[column])
            sums[:] = 0
            continue
        for k in inner[offsets[row] : offsets[row + 1]]:
            for touched in outer[bounds[k] : bounds[k + 1]]:
                if sums[touched] >= bar:
                    n, bar = _offer(best, top, n, bar, np.int64(touched), sums[touched])
                sums[touched] = 0
        for column in barred[1][barred[0][row] : barred[0][row + 1]]:
            sums[column] = 0


@kernel
def _offer(
    best: Ints, top: Floats, n: int, bar: float, column: Any, value: float
) -> tuple[int, float]:
    """Insert into the `n` best so far. Returns their number, and the least that may yet enter."""
    if n == len(best) and value == bar and column < best[n - 1]:
        return n, bar
    n = min(n + 1, len(best))
    at = n - 1
    while at and (top[at - 1] < value or (top[at - 1] == value and best[at - 1] < column)):
        best[at], top[at] = best[at - 1], top[at - 1]
        at -= 1
    best[at], top[at] = column, value
    return n, top[n - 1] if n == len(best) else bar


@kernel
def _sample(
    left: _Parts,
    right: _Parts,
    wanted: _Parts,
    dense: Floats,
    values: Floats,
) -> None:
    (offsets, inner, factors), (bounds, theirs, entries) = left, right
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            dense[inner[i]] = factors[i]
        for pair in range(wanted[0][row], wanted[0][row + 1]):
            other, total = wanted[1][pair], 0.0
            for j in range(bounds[other], bounds[other + 1]):
                total += dense[theirs[j]] * entries[j]
            values[pair] = total
        for i in range(offsets[row], offsets[row + 1]):
            dense[inner[i]] = 0
