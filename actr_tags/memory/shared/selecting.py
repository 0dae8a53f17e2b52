"""Unions of candidates, and the best of them."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints
from actr_tags.memory.candidates import Candidates, Ranking, Scores
from actr_tags.memory.shared.compiling import kernel


def unite(first: Candidates, second: Candidates, n_chunks: int) -> tuple[Candidates, Ints, Ints]:
    chunk, offsets = np.empty(len(first) + len(second), np.int32), np.zeros_like(first.offsets)
    firsts, seconds = np.empty(len(first), np.int64), np.empty(len(second), np.int64)
    _unite(
        (first.offsets, first.chunk, firsts),
        (second.offsets, second.chunk, seconds),
        np.empty(n_chunks, np.int64),
        offsets,
        chunk,
    )
    return Candidates(offsets, chunk[: offsets[-1]]), firsts, seconds


def top(scores: Scores, best: int, floor: float) -> Ranking:
    shape = len(scores.candidates.sizes), best
    ranking = Ranking(np.full(shape, -1, np.int32), np.full(shape, -np.inf))
    values = np.ascontiguousarray(scores.values, float)
    _top(scores.candidates.offsets, scores.candidates.chunk, values, float(floor), *ranking)
    return ranking


@kernel
def _unite(
    first: tuple[Ints, ...], second: tuple[Ints, ...], place: Ints, offsets: Ints, united: Ints
) -> None:
    """`place` may hold anything: a position in it counts only if the chunk is really there."""
    n = 0
    for request in range(len(offsets) - 1):
        start = n
        for bounds, chunks, positions in (first, second):
            for i in range(bounds[request], bounds[request + 1]):
                chunk = chunks[i]
                if not (start <= place[chunk] < n and united[place[chunk]] == chunk):
                    place[chunk], united[n] = n, chunk
                    n += 1
                positions[i] = place[chunk]
        offsets[request + 1] = n


@kernel
def _top(
    offsets: Ints, chunk: Ints, values: Floats, floor: float, best: Ints, best_values: Floats
) -> None:
    """Insertion from the last candidate to the first, so that later ones win ties."""
    k = best.shape[1]
    for request in range(len(offsets) - 1):
        n, worst = 0, -np.inf
        for i in range(offsets[request + 1] - 1, offsets[request] - 1, -1):
            value = values[i]
            if (n == k and value <= worst) or value < floor:
                continue
            n = min(n + 1, k)
            place = n - 1
            while place > 0 and best_values[request, place - 1] < value:
                best_values[request, place] = best_values[request, place - 1]
                best[request, place] = best[request, place - 1]
                place -= 1
            best_values[request, place], best[request, place] = value, chunk[i]
            worst = best_values[request, k - 1]
