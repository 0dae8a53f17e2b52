"""What the words of a post and the user's followees say: `fitted`'s evidence where data has them.

Each class proposes tags for the shortlist, and then gives its `terms` for the whole of it.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import shares
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lexicon import Lexicon
from actr_tags.memory.population.named_chunks import Names
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.population.similar_memories import Episodes
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, TEXT
from actr_tags.memory.terms.decay import PowerLaw

_HOUR, _DAY = 3600.0, 86_400.0
_FADING = PowerLaw(0.7)
_TEXTS, _POSTS_PER_TEXT, _POSTS_PER_WORD, _FEED, _TREND = 50, 5, 60, 200, 300


def lift(share: Floats, floor: float = 1e-3) -> Floats:
    """The logarithm of a share, but 0 for none: ln(1 + share / floor)."""
    return np.log1p(share / floor)


class Source:
    """Some `scores` by name, and how many of the best by each join the shortlist."""

    NAMES: tuple[str, ...]
    PROPOSES: tuple[tuple[str, int], ...]
    scores: dict[str, Scores]

    def __init__(self, requests: Batch, posts: Episodes) -> None:
        raise NotImplementedError

    def terms(self, of: Callable[[str], Floats], own: Floats) -> list[Floats]:
        """In the order of `NAMES`. `of` gives any of the `scores` for the shortlist."""
        raise NotImplementedError


class Verbal(Source):
    NAMES = (
        *("words_similar", "words_similar_share", "words_closest", "words_similar_lately"),
        *("words_her_similar", "words_her_similar_lately", "words_associated", "words_telling"),
        *("words_name", "words_name_part", "words_name_in_title", "words_own"),
        *("popularity_trend", "popularity_today"),
    )
    PROPOSES = ("similar", 20), ("associated", 15), ("name", 10), ("trend", 10)

    def __init__(self, requests: Batch, posts: Episodes) -> None:
        lexicon, log, horizon = Lexicon.of(requests)[0], requests.log, requests.horizon
        near, cosine = lexicon.similar(requests, horizon, _TEXTS, _POSTS_PER_TEXT)
        days = abs(near.episode_ages("seconds")) / _DAY

        texts = Candidates(posts.offsets, log.owners[TEXT][posts.id])
        hers = lexicon.cosines(requests, horizon, texts) ** 3
        her_days = abs(requests.time[posts.request] - posts.time) / _DAY

        words, places, episodes, together = lexicon.cued(requests, horizon, _POSTS_PER_WORD)
        pairs = together.candidates
        weights = (lexicon.texts.weight[places] * lexicon.rarity(words, horizon)) ** 2 * (
            episodes > 0
        )
        weights /= np.maximum(words.across(np.add, weights), 1e-9)
        given = together.count / (episodes + 3.0)[pairs.request]
        cued, size = pairs.joined(words.offsets), len(log.names)

        names = log.derived(Names)
        trend = requests.recent(EVERYONE, _TREND)
        hours = trend.episode_ages("seconds") / _HOUR
        self.scores = {
            "similar": Scores(near.candidates, near.sum_by_episode(cosine**3), 0.0),
            "broad": shares(Scores(near.candidates, near.sum_by_episode(cosine**2), 0.0)),
            "closest": Scores(near.candidates, near.max_by_episode(cosine), 0.0),
            "lately": Scores(
                near.candidates, near.sum_by_episode(cosine**3 * _FADING(days + 0.1)), 0.0
            ),
            "hers": Scores(posts.uses.candidates, posts.total(hers), 0.0),
            "hers lately": Scores(
                posts.uses.candidates, posts.total(hers * _FADING(her_days + 0.1)), 0.0
            ),
            "associated": collect(Scores(cued, given * weights[pairs.request], 0.0), size),
            "telling": collect(Scores(cued, given**4, 0.0), size),
            "name": names.named(requests, words, np.ones(len(words))),
            "title": names.named(requests, words, lexicon.texts.in_title[places] * 1.0),
            "trend": shares(
                Scores(trend.candidates, trend.sum_by_episode(_FADING(hours + 1)), 0.0)
            ),
            "today": Scores(trend.candidates, trend.sum_by_episode(np.exp(-hours / 12)), 0.0),
        }

    def terms(self, of: Callable[[str], Floats], own: Floats) -> list[Floats]:
        name, associated = of("name"), lift(of("associated"))
        return [
            *(lift(of("similar")), lift(of("broad"), 0.01), 5 * of("closest"), lift(of("lately"))),
            *(lift(of("hers")), lift(of("hers lately")), associated, 3 * of("telling") ** 0.25),
            *(2.0 * (name > 0.99), 2 * name, 2 * of("title"), own * associated),
            *(lift(of("trend")), np.log1p(of("today"))),
        ]


class Social(Source):
    NAMES = "social", "social_today", "social_count", "social_own"
    PROPOSES = (("strength", 15),)

    def __init__(self, requests: Batch, posts: Episodes) -> None:
        feed = requests.recent(FOLLOWEES, _FEED)
        strength = feed.total("seconds", lambda ages: _FADING(ages / _HOUR + 0.1))
        today = feed.total("seconds", lambda ages: np.exp(-ages / (12 * _HOUR)))
        self.scores = {
            "strength": shares(Scores(feed.candidates, strength, 0.0)),
            "today": Scores(feed.candidates, today, 0.0),
            "count": Scores(feed.candidates, feed.mass, 0.0),
        }

    def terms(self, of: Callable[[str], Floats], own: Floats) -> list[Floats]:
        strength = lift(of("strength"))
        return [strength, np.log1p(of("today")), np.log1p(of("count")), own * strength]


CONTEXTS: dict[str, type[Source]] = {TEXT: Verbal, FOLLOWEES: Social}
