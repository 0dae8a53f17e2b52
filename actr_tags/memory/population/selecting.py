"""Unions of candidates, and the best of them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Floats, Ints, pack
from actr_tags.memory.candidates import Candidates, Ranking, Scores
from actr_tags.memory.population.compiling import kernel


def unite(first: Candidates, second: Candidates, n_chunks: int) -> tuple[Candidates, Ints, Ints]:
    chunk, offsets = (
        np.empty(len(first) + len(second), np.int32),
        np.zeros(len(first.offsets), np.int64),
    )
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
    """Return the position of each wanted chunk among the same request's others, or -1."""
    positions = np.empty(len(wanted), np.int64)
    _align(
        (wanted.offsets, wanted.chunk),
        (among.offsets, among.chunk),
        np.empty(n_chunks, np.int64),
        positions,
    )
    return positions


def collect(scores: Scores, n_chunks: int) -> Scores:
    """Merge each request's repeated chunks, and sum their values."""
    candidates, place = scores.candidates, np.empty(n_chunks, np.int64)
    offsets, chunk, sums = _collect(candidates.offsets, candidates.chunk, scores.values, place)
    return Scores(Candidates(offsets, chunk), sums, 0.0)


def contenders(counts: Callable[[int], Ints], limits: Ints, best: int) -> Ints:
    """Return positions that include the `best` largest counts at each limit. Later ones win ties.

    Counts only grow, so a leader's count at the last limit must reach the `best`-th largest count
    at the first limit.
    """

    def standings(limit: int) -> Ints:
        found = counts(limit)
        return pack(found, np.arange(len(found))) * (found > 0)

    low, high = limits.item(limits.argmin()), limits.item(limits.argmax())
    first = standings(low)
    last = first if high == low else standings(high)
    bar = np.partition(first, -best)[-best] if len(first) > best else 0
    return np.flatnonzero(last >= max(bar, 1))


def top(scores: Scores, best: int, floor: float) -> Ranking:
    candidates, values = scores.candidates, np.ascontiguousarray(scores.values, float)
    return Ranking(*_top(candidates.offsets, candidates.chunk, values, best, float(floor)))


def best_of(scores: Scores, best: int) -> Scores:
    """Return the result of `top` as a ragged array, without padding."""
    offsets, chunk, values = _unpadded(*top(scores, best, -np.inf))
    return Scores(Candidates(offsets, chunk), values, 0.0)


@kernel
def _unite(
    first: tuple[Ints, ...], second: tuple[Ints, ...], place: Ints, offsets: Ints, united: Ints
) -> None:
    """`place` need not be initialised: a position in it counts only if the chunk is there."""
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
def _collect(offsets: Ints, chunks: Ints, values: Floats, place: Ints) -> tuple[Ints, Ints, Floats]:
    bounds, distinct = np.zeros(len(offsets), np.int64), np.empty(len(chunks), np.int32)
    sums, n = np.empty(len(chunks)), 0
    for request in range(len(offsets) - 1):
        for i in range(offsets[request], offsets[request + 1]):
            chunk = chunks[i]
            if bounds[request] <= place[chunk] < n and distinct[place[chunk]] == chunk:
                sums[place[chunk]] += values[i]
            else:
                place[chunk], distinct[n], sums[n] = n, chunk, values[i]
                n += 1
        bounds[request + 1] = n
    return bounds, distinct[:n], sums[:n]


@kernel
def _unpadded(best: Ints, best_values: Floats) -> tuple[Ints, Ints, Floats]:
    offsets, chunk = np.zeros(len(best) + 1, np.int64), np.empty(best.size, np.int32)
    values, n = np.empty(best.size), 0
    for request in range(len(best)):
        for place in range(best.shape[1]):
            chunk[n], values[n] = best[request, place], best_values[request, place]
            n += best[request, place] >= 0
        offsets[request + 1] = n
    return offsets, chunk[:n], values[:n]


@kernel
def _top(offsets: Ints, chunk: Ints, values: Floats, k: int, floor: float) -> tuple[Ints, Floats]:
    """Keep the top k by insertion, from the last candidate back, so that later ones win ties."""
    best = np.full((len(offsets) - 1, k), -1, np.int32)
    best_values = np.full((len(offsets) - 1, k), -np.inf)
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
    return best, best_values
