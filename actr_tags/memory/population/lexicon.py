"""Find the episodes and chunks that the words of a request bring to mind."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, grown
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.episode_uses import EpisodeUses
from actr_tags.memory.population.feeds import Feed
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.lists import (
    BEGIN,
    SIZE,
    Lists,
    count_below,
    counts_below,
    latest_below,
)
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import TEXT, Requests

_SIGHTINGS = 2500
"""A search reads at most this many occurrences of a request's words, rarest word first."""
_EXACT_UNTIL = 1024


class WordMatches(NamedTuple):
    """For each word of each request: the chunks of its latest episodes, and how often they came."""

    words: Candidates
    places: Ints
    """The position of each word in `Texts`."""
    episodes: Ints
    """The number of episodes that were read for each word."""
    together: EpisodeUses


class Lexicon:
    """Where each word of a log's texts occurred.

    The similarity of two texts is the cosine of their word weights, each multiplied by ln((N + 1) /
    (n + ½)), for a word in n of N distinct texts. Past 1,024 episodes, N and n are brought up to
    date sixteen times while the log doubles, so that a text's length need not be worked out for
    each request.
    """

    def __init__(self, log: EpisodeLog) -> None:
        assert log.texts is not None
        self._log, self.texts, self._size = log, log.texts, 0
        self._episodes = Lists()  # word -> the episodes that have it
        self._firsts = Lists()  # 1 + word -> those that first had a text with it; 0 -> any text
        self._met = np.zeros(0, bool)  # text -> whether an episode had it
        self._rarity: Floats = np.zeros((0, 2))  # word -> its idf, and as of when
        self._length: Floats = np.zeros((0, 2))  # text -> the same for its norm
        self._by_word: Floats = np.zeros(0)
        self._by_episode: Floats = np.zeros(0)

    @classmethod
    def of(cls, requests: Requests) -> tuple[Lexicon, Batch]:
        if not isinstance(requests, Batch) or requests.log.texts is None:
            raise ModelError(
                "This model reads the words of posts, but these have no text. Tweets, questions "
                "and tables with a text column have one, and --text-column (text=) names it."
            )
        return requests.log.derived(cls), requests

    def catch_up(self) -> None:
        log, texts = self._log, self.texts
        texts.catch_up()
        self._episodes.allow(len(texts.ids))
        self._firsts.allow(len(texts.ids) + 1)
        self._met, self._length = grown(self._met, texts.size), grown(self._length, texts.size)
        self._rarity, self._by_word = (
            grown(x, len(texts.ids)) for x in (self._rarity, self._by_word)
        )
        self._by_episode = grown(self._by_episode, log.size)
        if self._size == log.size:
            return
        new = self._size + np.flatnonzero(log.owners[TEXT][self._size : log.size] != NOBODY)
        new, text = new.astype(np.int32), log.owners[TEXT][new]
        words = texts.words(text)[0]
        self._episodes.extend(words.chunk, new.repeat(words.sizes))
        first = np.zeros(len(new), bool)
        first[np.unique(text, return_index=True)[1]] = True
        first &= ~self._met[text]
        self._met[text], words = True, words.where(first.repeat(words.sizes))
        self._firsts.extend(np.zeros_like(new[first]), new[first])
        self._firsts.extend(words.chunk + 1, new.repeat(words.sizes))
        self._size = log.size

    def similar(
        self, requests: Batch, horizon: Ints, best: int, latest: int, fewest: int = 1
    ) -> tuple[EpisodeUses, Floats]:
        """Return the `latest` visible episodes of the `best` similar texts, with their cosines.

        Only words that occur in at least `fewest` texts are used to find them.
        """
        offsets, texts = _search(
            *self._arrays(requests, horizon),
            self._log.owners[TEXT],
            self._by_episode,
            2 * best,
            fewest,
        )
        found = Candidates(offsets, texts)
        found, cosines, _ = requests.best(
            Scores(found, self.cosines(requests, horizon, found), 0.0), best
        )
        lists = self._log.index(TEXT).episodes
        bounds, episodes = latest_below(
            lists.table, lists.items, found.chunk, horizon[found.request], latest
        )
        uses = EpisodeUses(self._log, requests.time, Feed(bounds[found.offsets], episodes, None))
        return uses, cosines.repeat(np.diff(bounds))

    def cosines(self, requests: Batch, horizon: Ints, others: Candidates) -> Floats:
        """Return the cosine between each request's text and its `others`, which may include -1."""
        return _cosines(
            *self._arrays(requests, horizon), others.offsets, others.chunk, self._by_word
        )

    def cued(self, requests: Batch, horizon: Ints, latest: int) -> WordMatches:
        words, places = self.texts.words(requests.owners[TEXT])
        lists, limits = (self._episodes.table, self._episodes.items), horizon[words.request]
        most = min(latest, int(counts_below(*lists, words.chunk, limits).max(initial=0)))
        offsets, episodes = latest_below(*lists, words.chunk, limits, most)
        together = EpisodeUses(
            self._log, requests.time[words.request], Feed(offsets, episodes, None)
        )
        return WordMatches(words, places, np.diff(offsets), together)

    def rarity(self, words: Candidates, horizon: Ints) -> Floats:
        """Return the inverse document frequency of each word."""
        lists = self._firsts.table, self._firsts.items
        texts = counts_below(*lists, np.zeros(len(horizon), np.int32), horizon)[words.request]
        return _idf(texts, counts_below(*lists, words.chunk + 1, horizon[words.request]))

    def _arrays(self, requests: Batch, horizon: Ints) -> tuple[Any, Any, Any]:
        texts, step = self.texts, 2 ** np.maximum(np.frexp(horizon)[1] - 5, 0)
        as_of = np.where(horizon > _EXACT_UNTIL, horizon // step * step, horizon)
        index = self._firsts.table, self._firsts.items, self._rarity, self._length
        asked = (
            requests.owners[TEXT].astype(np.int32),
            horizon.astype(np.int32),
            as_of.astype(np.int32),
        )
        return (texts.offsets, texts.word, texts.weight), index, asked


@kernel
def _idf(texts: Any, with_word: Any) -> Any:
    return np.log((texts + 1) / (with_word + 0.5))


@kernel
def _rarity(index: tuple[Any, ...], word: int, as_of: int) -> float:
    table, items, rarity, _ = index
    if rarity[word, 1] != as_of + 1:
        texts = count_below(items, table[0, BEGIN], table[0, SIZE], as_of)
        with_word = count_below(items, table[word + 1, BEGIN], table[word + 1, SIZE], as_of)
        rarity[word, 0], rarity[word, 1] = _idf(texts, with_word), as_of + 1
    return rarity[word, 0]


@kernel
def _norm(texts: tuple[Any, ...], index: tuple[Any, ...], text: int, as_of: int) -> float:
    offsets, words, weights = texts
    total = 1e-12
    for at in range(offsets[text], offsets[text + 1]):
        total += (weights[at] * _rarity(index, words[at], as_of)) ** 2
    return np.sqrt(total)


@kernel
def _search(
    texts: tuple[Any, ...],
    index: tuple[Any, ...],
    asked: tuple[Ints, ...],
    text_of: Ints,
    shared: Floats,
    most: int,
    fewest: int,
) -> tuple[Ints, Ints]:
    """Find the texts most like each request's, oldest first. `shared` must be all zeros."""
    (offsets, words, weights), (table, items, _, _), (query, horizon, as_of) = texts, index, asked
    bounds, n = np.zeros(len(query) + 1, np.int64), 0
    found = np.empty(len(query) * min(most, _SIGHTINGS), np.int32)
    touched, scores = np.empty(_SIGHTINGS + 1, np.int32), np.empty(_SIGHTINGS)
    for request, text in enumerate(query):
        first, size = offsets[text], (offsets[text + 1] - offsets[text]) * (text >= 0)
        seen = np.empty(size, np.int64)
        for i in range(size):
            key = words[first + i] + 1
            seen[i] = count_below(items, table[key, BEGIN], table[key, SIZE], horizon[request])
        budget, met = _SIGHTINGS, 0
        for i in np.argsort(seen, kind="mergesort"):
            word, taken = words[first + i], min(seen[i], budget) * (seen[i] >= fewest)
            worth = weights[first + i] * _rarity(index, word, as_of[request]) ** 2 + 1e-12
            last, budget = table[word + 1, BEGIN] + seen[i], budget - taken
            for episode in items[last - taken : last]:
                touched[met] = episode
                met += shared[episode] == 0
                shared[episode] += worth
        for i in range(met):
            other = text_of[touched[i]]
            scores[i] = shared[touched[i]] ** 2 / (offsets[other + 1] - offsets[other] + 4)
            shared[touched[i]] = 0
        bar = np.partition(scores[:met], met - most)[met - most] if met > most else 0.0
        spare, start = most - np.count_nonzero(scores[:met] > bar), n
        for i in range(met - 1, -1, -1):
            spare -= scores[i] == bar
            if scores[i] > bar or (scores[i] == bar and spare >= 0):
                found[n] = touched[i]
                n += 1
        found[start:n] = text_of[np.sort(found[start:n])]
        bounds[request + 1] = n
    return bounds, found[:n]


@kernel
def _cosines(
    texts: tuple[Any, ...],
    index: tuple[Any, ...],
    asked: tuple[Ints, ...],
    bounds: Ints,
    others: Ints,
    dense: Floats,
) -> Floats:
    (offsets, words, weights), length, (query, _, as_of) = texts, index[3], asked
    cosines = np.zeros(len(others))
    for request, text in enumerate(query):
        if text < 0:
            continue
        when = as_of[request]
        norm = _norm(texts, index, text, when)
        for at in range(offsets[text], offsets[text + 1]):
            dense[words[at]] = weights[at] * _rarity(index, words[at], when) ** 2 / norm
        for pair in range(bounds[request], bounds[request + 1]):
            other, total = others[pair], 0.0
            if other < 0:
                continue
            for at in range(offsets[other], offsets[other + 1]):
                total += dense[np.uint32(words[np.uint64(at)])] * weights[np.uint64(at)]
            if length[other, 1] != when + 1:
                length[other, 0], length[other, 1] = _norm(texts, index, other, when), when + 1
            cosines[pair] = total / length[other, 0]
        dense[words[offsets[text] : offsets[text + 1]]] = 0
    return cosines
