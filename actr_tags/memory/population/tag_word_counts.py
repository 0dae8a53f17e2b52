"""How many words each chunk has come with."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, written
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lists import Lists, latest_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import TEXT


class TagWordCounts:
    """Keeps running totals of C_i, the number of words that tag i has occurred with."""

    def __init__(self, log: EpisodeLog) -> None:
        self._log, self._size = log, 0
        self._uses = Lists()  # tag -> its positions in the log
        self._until: Floats = np.zeros(0)  # position -> its tag's words up to it
        self._all: Floats = np.zeros(1)  # position -> all pairs before it

    def catch_up(self) -> None:
        log, rows = self._log, slice(self._size, self._log.size)
        assert log.texts is not None
        self._uses.allow(len(log.names))
        sizes = np.diff(log.offsets[rows.start : rows.stop + 1])
        start, words = (
            int(log.offsets[rows.start]),
            log.texts.words(log.owners[TEXT][rows])[0].sizes,
        )
        tags, words = log.chunk[start : start + sizes.sum()], words.repeat(sizes)
        order = tags.argsort(kind="stable")
        totals, until = offsets_of(words[order]), np.empty(len(tags))
        until[order] = totals[1:] - totals[tags[order].searchsorted(tags[order])]
        until += self._before(tags, np.full(len(tags), start))
        self._until = written(self._until, start, until)
        self._all = written(self._all, start, self._all[start] + offsets_of(words))
        self._uses.extend(tags, np.arange(start, start + len(tags), dtype=np.int32))
        self._size = log.size

    def shares(self, requests: Batch, tags: Candidates) -> Floats:
        """Return C_i / C, each tag's share of all pairs of a tag and a word."""
        limits = self._log.offsets[requests.earlier][tags.request]
        return self._before(tags.chunk, limits) / self._all[limits]

    def _before(self, tags: Ints, limits: Ints) -> Floats:
        lists = self._uses.table, self._uses.items
        bounds, latest = latest_below(*lists, tags, limits.astype(np.int32), 1)
        totals = np.zeros(len(tags))
        totals[np.diff(bounds) > 0] = self._until[latest]
        return totals
