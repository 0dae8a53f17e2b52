"""Chunks whose own names are among the words of a request."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, rows_of, written
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lists import Lists, latest_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.requests import EVERYONE

_NAMES_PER_WORD = 50


class Names:
    """The words in the names of the chunks that everyone has met."""

    def __init__(self, log: EpisodeLog) -> None:
        self._log, self._known = log, 0
        self._chunks = Lists()  # word -> entries of everyone's memory, which count in the order met
        self._lengths: Ints = np.zeros(0, np.int32)  # entry -> words in its name

    def catch_up(self) -> None:
        log, index = self._log, self._log.index(EVERYONE)
        assert log.texts is not None
        if self._known < index.n_entries:
            chunks = index.chunk_of[self._known : index.n_entries].tolist()
            bags = log.texts.bags([str(log.names[chunk]) for chunk in chunks])
            self._chunks.allow(len(log.texts.ids))
            self._chunks.extend(bags.words, self._known + rows_of(bags.sizes))
            self._lengths = written(self._lengths, self._known, bags.sizes)
            self._known = index.n_entries
        self._chunks.allow(len(log.texts.ids))

    def named(self, requests: Batch, words: Candidates, weights: Floats) -> Scores:
        """Score each known chunk by the mean weight that its name's words have in the request."""
        index = self._log.index(EVERYONE)
        known = np.full(len(requests), self._known, np.int32)
        if self._log.rank is None:  # entries are then numbered by their first episodes
            firsts = index.uses.items[index.uses.table[: self._known, 0]]
            known = firsts.searchsorted(requests.bound(EVERYONE)).astype(np.int32)
        lists = self._chunks.table, self._chunks.items
        bounds, entries = latest_below(*lists, words.chunk, known[words.request], _NAMES_PER_WORD)
        shares = weights.repeat(np.diff(bounds)) / self._lengths[entries]
        found = Candidates(bounds[words.offsets], index.chunk_of[entries])
        return collect(Scores(found, shares, 0.0), len(self._log.names))
