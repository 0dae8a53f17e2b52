"""The chunks that compete in each of a batch of requests, and their scores."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, rows_of


class Candidates:
    """Chunk ids for each request, as a ragged array, in the order in which they were met."""

    __slots__ = ("__weakref__", "_request", "chunk", "offsets", "sizes")

    def __init__(self, offsets: Ints, chunk: Ints) -> None:
        self.offsets, self.chunk = offsets, chunk
        self.sizes: Ints = offsets[1:] - offsets[:-1]
        self._request: Ints | None = None

    def __len__(self) -> int:
        return len(self.chunk)

    @property
    def request(self) -> Ints:
        """Return the request of each candidate."""
        if self._request is None:
            self._request = rows_of(self.sizes)
        return self._request

    def part(self, rows: slice) -> Candidates:
        """Return the candidates of a slice of consecutive requests."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Candidates(offsets - offsets[0], self.chunk[offsets[0] : offsets[-1]])

    def joined(self, offsets: Ints) -> Candidates:
        """Merge the rows between each pair of neighbouring offsets into one row."""
        return Candidates(self.offsets[offsets], self.chunk)

    def where(self, kept: Bools) -> Candidates:
        return Candidates(offsets_of(kept)[self.offsets], self.chunk[kept])

    def per_request(self, reduction: np.ufunc, values: Floats) -> Floats:
        """Reduce each request's values with a ufunc such as `np.add`. No candidates give 0."""
        if np.count_nonzero(self.sizes) == len(self.sizes):
            return reduction.reduceat(values, self.offsets[:-1], axis=-1)
        answered = self.sizes > 0
        reduced = np.zeros((*values.shape[:-1], len(answered)), values.dtype)
        reduced[..., answered] = reduction.reduceat(values, self.offsets[:-1][answered], axis=-1)
        return reduced

    def across(self, reduction: np.ufunc, values: Floats) -> Floats:
        """Reduce each request's values, and repeat the result for each of its candidates."""
        return self.per_request(reduction, values).repeat(self.sizes)


Rest: TypeAlias = float | Callable[[Candidates], Floats]
"""The score of a chunk that is not a candidate: a number, or a function that scores chunks."""


def rest_of(rest: Rest, chunks: Candidates) -> Floats:
    """Return a new array of the scores that these chunks have when they are not candidates."""
    return np.full(len(chunks), rest(chunks) if callable(rest) else rest, float)


class Scores(NamedTuple):
    """A value for each candidate, and the value that any other chunk would have."""

    candidates: Candidates
    values: Floats
    rest: Rest


class Ranking(NamedTuple):
    """The best chunks of each request, best first. Short rows are padded with the id -1."""

    chunk: Ints
    activation: Floats
