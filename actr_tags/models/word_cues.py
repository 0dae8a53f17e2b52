"""Words as cues. These terms read only posts that are strictly earlier, under either protocol."""

from __future__ import annotations

from typing import Literal

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.population.episode_uses import EpisodeUses
from actr_tags.memory.population.lexicon import Lexicon
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.population.tag_word_counts import TagWordCounts
from actr_tags.memory.requests import EVERYONE, TEXT, Population, Requests

_POSTS_PER_TEXT = 10


@attrs.frozen(repr=False)
class Similar(Expression):
    """sum_e cos_e ** power over the episodes e with the tag, among those of the most similar texts.

    It is the echo of MINERVA 2 (Hintzman 1984), cued by words. With `pool="max"` the closest
    episode counts alone, as in SimilarityRank (Zangerle, Gassler and Specht 2011).

    Args:
        neighbours: How many similar texts count. Each contributes its latest ten posts.
        min_texts: A word is used in the search only if at least this many texts have it.
    """

    power: float = parameter(3.0, above=0, high=50)
    neighbours: int = parameter(50, low=1, high=3000, whole=True)
    pool: Literal["sum", "max"] = choice("sum", "max")
    min_texts: int = parameter(1, low=1, whole=True)

    memories = frozenset([EVERYONE, TEXT])
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        lexicon, batch = Lexicon.of(requests)
        key = "similar", self.neighbours, self.min_texts
        if key not in batch.gathered:
            batch.gathered[key] = lexicon.similar(
                batch, batch.earlier, self.neighbours, _POSTS_PER_TEXT, self.min_texts
            )
        uses, cosines = batch.gathered[key]
        reduce = uses.sum_by_episode if self.pool == "sum" else uses.max_by_episode
        return Scores(uses.candidates, reduce(cosines**self.power), 0.0)

    def load(self, requests: Population) -> float:
        return 8.0 * self.neighbours


@attrs.frozen(repr=False)
class Words(Expression):
    """sum_j w_j S_ji over the words j of the post: Stanley and Byrne (2016), Psychological Methods.

    S_ji = ln(C C_ji / (C_j C_i)), where C_ji counts the posts with word j and tag i, and is 0 for a
    pair that never occurred. w_j is the word's share of E = 1 - H_j / max H, where H_j is the
    entropy of its tags. If no word tells more than another, they share alike. In place of a search
    of all words, max H is the largest among the post's and that of a word that every post has.

    Args:
        window: How many of each word's latest posts count towards C_ji / C_j and H_j.
    """

    window: int = parameter(500, low=1, whole=True)

    memories = frozenset([EVERYONE, TEXT])
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        lexicon, batch = Lexicon.of(requests)
        words, _, episodes, together = lexicon.cued(batch, batch.earlier, self.window)
        pairs, (given, entropy) = together.candidates, _distribution(together)
        anywhere = _distribution(batch.recent(EVERYONE, self.window, strict=True))[1]
        most = np.maximum(words.per_request(np.maximum, entropy), anywhere)[words.request]
        telling = (1 - entropy / np.maximum(most, 1e-9) + 1e-9) * (episodes > 0)
        attention = telling / np.maximum(words.across(np.add, telling), 1e-300)

        by_request = pairs.joined(words.offsets)
        weights, size = attention[pairs.request], len(batch.log.names)
        tags, logs, _ = collect(Scores(by_request, weights * np.log(given), 0.0), size)
        paired = collect(Scores(by_request, weights, 0.0), size).values
        return Scores(
            tags, logs - paired * np.log(batch.log.derived(TagWordCounts).shares(batch, tags)), 0.0
        )

    def load(self, requests: Population) -> Floats:
        return (requests.load(TEXT, None) + 1) * self.window


def _distribution(uses: EpisodeUses) -> tuple[Floats, Floats]:
    """Return each candidate's share of its request's uses, and the entropy of those shares."""
    counts = uses.count.astype(float)
    shares = counts / uses.candidates.across(np.add, counts)
    return shares, -uses.candidates.per_request(np.add, shares * np.log(shares))
