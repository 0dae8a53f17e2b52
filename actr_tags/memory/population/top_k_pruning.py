"""Shortlists for a run of requests to one memory, so that a ranking's cost need not grow with it.

A chunk's value never rises between its uses. So over a run of requests in which it is not used, it
stays between its values at the first and the last request. It can reach the top only if its first
value reaches the `best`-th highest last value of those chunks. Long runs are narrowed first, and
then their parts.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, offsets_of, picked, ranges
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population import batch, selecting
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lists import SIZE, Lists
from actr_tags.memory.population.uses import LoggedUses

_RUNS = 1 << 30, 256, 16
_FEWEST_REQUESTS, _FEWEST_CHUNKS = 8, 100  # below either, narrowing costs more than it spares


class Wanted(NamedTuple):
    """The fields of a `TopK` expression."""

    term: Any
    timed: bool
    best: int


class RequestRows(NamedTuple):
    """Some `rows` of a batch, and which of the `shortlists` each reads, if any."""

    rows: Ints
    shortlists: Lists | None = None
    key: Ints | None = None

    def part(self, places: Ints | slice) -> RequestRows:
        return RequestRows(
            self.rows[places], self.shortlists, None if self.key is None else self.key[places]
        )


def top_k(requests: Batch, wanted: Wanted) -> Scores:
    """Return the best candidates of each request, with tied ones in the order met."""
    if len(requests) == 1 or wanted.term.load(requests).sum() < 2 * batch.BLOCK_LOAD:
        return wanted.term.scores(requests)
    owner = requests.owners[wanted.term.of]
    order = np.lexsort((requests.horizon, requests.time, owner))
    runs = np.unique(owner, return_counts=True)[1]
    long = runs >= _FEWEST_REQUESTS
    long &= requests.load(wanted.term.of, 0)[order[runs.cumsum() - 1]] >= _FEWEST_CHUNKS
    narrowed, place = RequestRows(order[long.repeat(runs)]), ranges(0 * runs[long], runs[long])
    for length in _RUNS if long.any() else ():
        narrowed = _narrow(requests, wanted, narrowed, place % length == 0)

    chunk = np.empty((len(requests), wanted.best), np.int32)
    values = np.empty(chunk.shape)
    for asked in narrowed, RequestRows(order[~long.repeat(runs)]):
        for part in _blocks(requests, wanted, asked):
            rows, scores = asked.rows[part], _score(requests, wanted, asked.part(part))[1]
            chunk[rows, ::-1], values[rows, ::-1] = selecting.top(scores, wanted.best, -np.inf)
    listed = chunk >= 0
    return Scores(Candidates(offsets_of(listed.sum(axis=1)), chunk[listed]), values[listed], 0.0)


def _narrow(requests: Batch, wanted: Wanted, asked: RequestRows, begins: Bools) -> RequestRows:
    """Return the same rows with a shortlist for each run. `begins` marks where runs start."""
    starts, shortlists = np.flatnonzero(begins), Lists()
    firsts, lasts = asked.part(starts), asked.part(np.append(starts[1:], len(begins)) - 1)
    shortlists.allow(len(starts))
    for part in _blocks(requests, wanted, lasts):
        (before, (_, highs, _)), (after, (chunks, lows, _)) = (
            _score(requests, wanted, ends.part(part)) for ends in (firsts, lasts)
        )
        place = requests.align(chunks, before.candidates)
        idle = picked(before.count, place, 0) == after.count
        kept = ~idle | _reaching(picked(highs, place, 0), lows, chunks, idle, wanted.best)
        shortlists.extend(part.start + chunks.request[kept], after.entry[kept])
    return RequestRows(asked.rows, shortlists, (begins.cumsum() - 1).astype(np.int32))


def _reaching(highs: Floats, lows: Floats, chunks: Candidates, idle: Bools, best: int) -> Ints:
    """Mark the candidates whose upper bound could still reach the top k. Later ones win ties."""
    position = np.arange(len(chunks), dtype=np.int32)
    rivals = Scores(Candidates(chunks.offsets, position).where(idle), lows[idle], 0.0)
    last, bar = (x[:, -1].repeat(chunks.sizes) for x in selecting.top(rivals, best, -np.inf))
    return (highs > bar) | ((highs == bar) & (position >= last))


def _blocks(requests: Batch, wanted: Wanted, asked: RequestRows) -> Iterator[slice]:
    if len(asked.rows):
        chosen = requests.part(asked.rows)
        load = wanted.term.load(chosen)
        if asked.shortlists is not None:
            load = np.minimum(
                load, asked.shortlists.table[asked.key, SIZE] * (1 + wanted.term.reads)
            )
        yield from chosen.blocks(load)


def _score(requests: Batch, wanted: Wanted, asked: RequestRows) -> tuple[LoggedUses, Scores]:
    chosen = requests.part(asked.rows)
    uses = chosen.indexed(wanted.term.of, wanted.timed, asked.shortlists, asked.key)
    return uses, wanted.term.scores(chosen)
