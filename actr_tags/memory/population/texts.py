"""The texts that come with episodes and requests, as bags of words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, ranges, written
from actr_tags.memory.candidates import Candidates
from actr_tags.saving import checks
from actr_tags.saving.checks import State

_TITLE_COUNTS = 3


class Bags(NamedTuple):
    """Distinct words of texts, text after text. `words` are positions in `names`."""

    sizes: Ints
    words: Ints
    names: list[str]
    spelt: list[str]
    """The spelling with which each of the `names` first appeared in a text."""
    counts: Ints
    in_title: Ints


class Texts:
    """Numbered texts. They are split into words only when a model first needs words.

    Attributes:
        offsets, word: The distinct words of each text, as a ragged array of ids.
        weight: 1 + ln of a word's count, in which a title counts three times.
        in_title: Whether the word is in the text's title.
        given: The distinct texts of the data set that the log was made for, by number.
    """

    given: Any = None

    def __init__(self, split: Callable[[Any], Bags]) -> None:
        self._split = split
        self._waiting: list[Sequence[Any]] = []
        self._done = self.size = 0
        self._needed = 0  # the words before those that the last text alone brought
        self.ids: dict[str, int] = {}
        self.spelt: list[str] = []
        self.offsets: Ints = np.zeros(1, np.int64)
        self.word: Ints = np.zeros(0, np.int32)
        self.weight: Floats = np.zeros(0)
        self.in_title = np.zeros(0, bool)

    def add(self, texts: Sequence[Any]) -> int:
        """Add texts that will be split together, and return the number of the first."""
        self._waiting.append(texts)
        self.size += len(texts)
        return self.size - len(texts)

    def drop_last(self) -> None:
        """Forget the last text, which belonged only to a request, and the words that it added."""
        self.catch_up()
        while len(self.spelt) > self._needed:
            self.spelt.pop()
            self.ids.popitem()
        self._done = self.size = self.size - 1

    def bags(self, texts: Sequence[Any], learn: bool = True) -> Bags:
        """Split texts into bags of word ids. Unless `learn` is true, an unknown word is -1."""
        bags, ids = self._split(texts), self.ids
        known = [ids.setdefault(x, len(ids)) if learn else ids.get(x, -1) for x in bags.names]
        if learn:
            self.spelt += [
                x for x, id in zip(bags.spelt, known, strict=True) if id >= len(self.spelt)
            ]
            self._needed = len(ids)
        return bags._replace(words=np.array(known, np.int32)[bags.words])

    def catch_up(self) -> None:
        while self._waiting:
            known, start = len(self.ids), int(self.offsets[self._done])
            bags, self._needed = self.bags(self._waiting[0]), known
            counts = bags.counts + (_TITLE_COUNTS - 1) * bags.in_title
            self.offsets = written(self.offsets, self._done, start + offsets_of(bags.sizes))
            self.word = written(self.word, start, bags.words)
            self.weight = written(self.weight, start, 1 + np.log(counts))
            self.in_title = written(self.in_title, start, bags.in_title > 0)
            self._done += len(self._waiting.pop(0))

    def sizes(self, texts: Ints) -> Ints:
        """Return the number of words in each text. The id -1 stands for no text."""
        self.catch_up()
        return np.where(texts < 0, 0, self.offsets[texts + 1] - self.offsets[texts])

    def words(self, texts: Ints) -> tuple[Candidates, Ints]:
        """Return the words of each text, and their positions in this object's arrays."""
        sizes = self.sizes(texts)
        places = ranges(self.offsets[texts], sizes)
        return Candidates(offsets_of(sizes), self.word[places]), places

    def state(self) -> State:
        """Return the bags of words for saving. The texts themselves are not kept."""
        self.catch_up()
        end = self.offsets[self.size]
        return {
            "words": list(self.ids),
            "spelt": self.spelt,
            "offsets": self.offsets[: self.size + 1],
            "word": self.word[:end],
            "weight": self.weight[:end],
            "in_title": self.in_title[:end].astype(np.int8),
        }

    def restore(self, state: State) -> None:
        self.ids = {word: id for id, word in enumerate(checks.texts(state["words"]))}
        self.spelt = checks.texts(state["spelt"])
        checks.require(len(self.ids) == len(self.spelt) == len(state["words"]), "words")
        self.word = checks.ids(state["word"], len(self.ids))
        self.offsets = checks.offsets(state["offsets"], len(self.word))
        checks.distinct_in_rows(self.offsets, self.word)
        self.weight = checks.floats(state["weight"], len(self.word), least=1)
        self.in_title = checks.ids(state["in_title"], 2, len(self.word)) > 0
        self._done = self.size = len(self.offsets) - 1
