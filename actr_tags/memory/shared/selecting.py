"""Unions of candidates, and the best of them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Floats, Ints, pack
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


def align(wanted: Candidates, among: Candidates, n_chunks: int) -> Ints:
    """The position of each wanted chunk among the same request's others, or -1."""
    positions = np.empty(len(wanted), np.int64)
    _align(
        (wanted.offsets, wanted.chunk),
        (among.offsets, among.chunk),
        np.empty(n_chunks, np.int64),
        positions,
    )
    return positions


def collect(scores: Scores, n_chunks: int) -> Scores:
    """Each request's distinct chunks, with the sums of their values."""
    nothing = Candidates(np.zeros_like(scores.candidates.offsets), scores.candidates.chunk[:0])
    distinct, positions, _ = unite(scores.candidates, nothing, n_chunks)
    return Scores(distinct, np.bincount(positions, scores.values, len(distinct)).astype(float), 0.0)


def contenders(counts: Callable[[int], Ints], limits: Ints, best: int) -> Ints:
    """Positions that include the `best` largest counts at each limit, later ones winning ties.

    Counts only grow, so a leader must by the last limit pass the `best`-th of the first.
    """
    standings = {}
    for limit in limits.min(), limits.max():
        if limit not in standings:
            found = counts(limit)
            standings[limit] = np.where(found > 0, pack(found, np.arange(len(found))), 0)
    first, last = standings[limits.min()], standings[limits.max()]
    bar = np.partition(first, -best)[-best] if len(first) > best else 0
    return np.flatnonzero(last >= max(bar, 1))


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
def _align(wanted: tuple[Ints, ...], among: tuple[Ints, ...], place: Ints, positions: Ints) -> None:
    (bounds, chunks), (offsets, others) = wanted, among
    for request in range(len(offsets) - 1):
        start, stop = offsets[request], offsets[request + 1]
        for i in range(start, stop):
            place[others[i]] = i
        for i in range(bounds[request], bounds[request + 1]):
            found = place[chunks[i]]
            positions[i] = found if start <= found < stop and others[found] == chunks[i] else -1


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
