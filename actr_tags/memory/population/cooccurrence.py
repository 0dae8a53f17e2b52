"""Counting the episodes that hold both a cue and a candidate, as of each request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, pack, stable_order
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.lists import BEGIN, SIZE, count_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import EVERYONE, Pairs

_PORTION = 1 << 15
_WORTH_KEEPING = 256  # a cue with fewer episodes is walked sooner than its counts are looked up


class _Kept:
    """Caches the counts of common cues between requests that are made one at a time."""

    def __init__(self, log: EpisodeLog) -> None:
        self._log = log
        self.counts = _no_counts()  # (entry of the cue, chunk) -> episodes with both
        self.walked: Ints = np.zeros(0, np.int32)  # entry -> how many of its episodes are counted

    def catch_up(self) -> None:
        self.walked = grown(self.walked, len(self._log.names))


def count_pairs(
    log: EpisodeLog, bound: Ints, cues: Candidates, among: Candidates
) -> Iterator[Pairs]:
    """Yield the pairs of cue and candidate in each request's first `bound` public episodes.

    Each distinct cue's episodes are walked once, with stops at the bounds of the requests that have
    it. Cues are taken in the order in which everyone met them, so the order of a sum over them
    depends neither on chunk ids nor on which requests share a block. A batch of one request cannot
    share a walk, so it resumes where the previous such batch stopped.
    """
    index = log.index(EVERYONE)
    entry, request = index.entry_of[cues.chunk], cues.request
    ascending = (bound[1:] >= bound[:-1]).all()
    order = stable_order(entry) if ascending else np.argsort(pack(entry, bound[request]))
    counts, touched = np.zeros(len(log.names), np.int32), np.empty(len(log.names) + 1, np.int32)
    n_chunk = np.zeros(len(among), np.int32)
    alone = len(bound) == 1 and bound.item(0) >= _WORTH_KEEPING
    kept = log.derived(_Kept) if alone else None
    progress = np.array([0, -1, 0, 0])
    room = _PORTION + int(among.sizes.max(initial=0))
    while progress[0] < len(order):
        cue, candidate = np.empty(room, np.int64), np.empty(room, np.int64)
        both, marginal = np.empty(room), np.empty(room)
        n = _walk(
            (log.offsets, log.chunk, index.episodes[0]),
            (index.uses.table, index.uses.items, index.entry_of),
            (order, request, entry, bound, among.offsets, among.chunk),
            (progress, counts, touched, n_chunk),
            (cue, candidate, both, marginal),
            kept and kept.counts,
            kept and kept.walked,
        )
        if n:
            yield Pairs(cue[:n], candidate[:n], both[:n], marginal[:n])


@kernel
def _walk(
    log: tuple[Ints, ...],
    index: tuple[Ints, ...],
    batch: tuple[Ints, ...],
    state: tuple[Ints, ...],
    out: tuple[Ints, Ints, Floats, Floats],
    kept: Any,
    kept_until: Any,
) -> int:
    """Write the next portion of pairs and return its length. The next call resumes at `state`."""
    offsets, chunks, episodes = log
    table, uses, entry_of = index
    order, request_of, cue_entry, bound, among_offsets, among = batch
    progress, counts, touched, n_chunk = state
    cue_out, candidate_out, both_out, n_chunk_out = out
    done, entry, walked, n_touched = progress[0], progress[1], progress[2], progress[3]
    starts, stops, firsts = np.empty(64, np.int64), np.empty(64, np.int64), np.empty(64, np.int32)
    n = 0
    while done < len(order) and n < _PORTION:
        cue = order[done]
        request = request_of[cue]
        if cue_entry[cue] != entry:
            for i in range(n_touched):
                counts[touched[i]] = 0
            entry, walked, n_touched = cue_entry[cue], 0, 0
        begin = table[entry, BEGIN]
        seen = count_below(uses, begin, table[entry, SIZE], bound[request])
        keeps = False
        if kept is not None:
            keeps = seen >= max(kept_until[entry], _WORTH_KEEPING)
            if keeps:
                walked = kept_until[entry]
        while walked < seen:
            # Read a few episodes per pass, so that the cache misses of a pass overlap.
            few = min(seen - walked, len(starts))
            for i in range(few):
                episode = episodes[uses[begin + walked + i]]
                starts[i], stops[i] = offsets[episode], offsets[episode + 1]
            for i in range(few):
                firsts[i] = chunks[starts[i]]
            for i in range(few):
                for position in range(starts[i], stops[i]):
                    chunk = firsts[i] if position == starts[i] else chunks[position]
                    touched[n_touched] = chunk
                    n_touched += counts[chunk] == 0
                    counts[chunk] += 1
            walked += few

        if kept is not None and keeps:
            kept_until[entry] = seen
            wanted = among[among_offsets[request] : among_offsets[request + 1]]
            n_touched = _exchange(kept, entry, counts, touched, n_touched, wanted)

        first = n
        for candidate in range(among_offsets[request], among_offsets[request + 1]):
            candidate_out[n] = candidate
            n += counts[np.uint32(among[np.uint64(candidate)])] > 0  # no branch, and no wraparound
        for pair in range(first, n):
            candidate = candidate_out[pair]
            if n_chunk[candidate] == 0:
                its = entry_of[among[candidate]]
                n_chunk[candidate] = count_below(
                    uses, table[its, BEGIN], table[its, SIZE], bound[request]
                )
            cue_out[pair], both_out[pair] = cue, counts[among[candidate]]
            n_chunk_out[pair] = n_chunk[candidate]
        done += 1
    progress[0], progress[1], progress[2], progress[3] = done, entry, walked, n_touched
    return n


@kernel
def _no_counts() -> Any:
    return {np.int64(-1): np.int64(0)}  # no pair, but it tells numba the types


@kernel
def _exchange(
    kept: Any, entry: int, counts: Ints, touched: Ints, n_touched: int, wanted: Ints
) -> int:
    """Add a cue's new `counts` to those `kept`, and put the `wanted` totals in their place."""
    cue = np.int64(entry) << 32
    for chunk in touched[:n_touched]:
        kept[cue | chunk] = kept.get(cue | chunk, 0) + counts[chunk]
        counts[chunk] = 0
    for i, chunk in enumerate(wanted):
        touched[i], counts[chunk] = chunk, kept.get(cue | chunk, 0)
    return len(wanted)
