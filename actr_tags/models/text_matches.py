"""Terms that match the words of a post to earlier texts, and to the names of tags."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.episodes import episodes_in
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lexicon import Lexicon
from actr_tags.memory.population.named_chunks import Names
from actr_tags.memory.population.selecting import collect
from actr_tags.memory.requests import EVERYONE, OWN, TEXT, Population, Requests
from actr_tags.memory.score_arithmetic import shares
from actr_tags.memory.terms.decay import PowerLaw

_DAY = 86_400.0
_FADING = PowerLaw(0.7)
_TEXTS, _POSTS_PER_TEXT, _POSTS_PER_WORD, _OWN_POSTS = 50, 5, 60, 200


@attrs.frozen(repr=False)
class TextMatch(Expression):
    """How well the tag goes with the text of the post, by one of these measures.

    With c the cosine between an earlier post's text and this one, and t its age in days:

    - `"similar"`: the sum of c ** 3 over the posts with the tag that have the 50 closest texts.
    - `"similar_share"`, `"closest"`: the tag's share of the sum of c ** 2, and the largest c.
    - `"similar_lately"`: the sum of c ** 3 * (t + 0.1) ** -0.7.
    - `"own_similar"`, `"own_similar_lately"`: those two sums over the user's last 200 posts.
    - `"associated"`: the mean over the words of P(tag | word), with rare words counting more.
    - `"telling"`: the sum over the words of P(tag | word) ** 4.
    - `"name"`, `"name_in_title"`: how much of the tag's own name is in the text, or in its title.
    """

    measure: str = choice(
        *("similar", "similar_share", "closest", "similar_lately", "own_similar"),
        *("own_similar_lately", "associated", "telling", "name", "name_in_title"),
    )

    stands_alone = False
    memories = frozenset([TEXT, EVERYONE])

    def scores(self, requests: Requests) -> Scores:
        batch = Batch.of(requests)
        return batch.once(TextMatch, lambda: _matches(batch))[self.measure]

    def load(self, requests: Population) -> Floats:
        return 20 * requests.load(TEXT, None) + requests.load(OWN, None)


def _matches(requests: Batch) -> dict[str, Scores]:
    lexicon, log, horizon = Lexicon.of(requests)[0], requests.log, requests.horizon
    near, cosine = lexicon.similar(requests, horizon, _TEXTS, _POSTS_PER_TEXT)
    recent = cosine**3 * _FADING(abs(near.episode_ages("seconds")) / _DAY + 0.1)

    posts = episodes_in(requests, OWN, _OWN_POSTS)
    texts = Candidates(posts.offsets, log.owners[TEXT][posts.id])
    own = lexicon.cosines(requests, horizon, texts) ** 3
    own_recent = own * _FADING(abs(posts.seconds) / _DAY + 0.1)

    words, places, episodes, together = lexicon.cued(requests, horizon, _POSTS_PER_WORD)
    pairs = together.candidates
    weights = (lexicon.texts.weight[places] * lexicon.rarity(words, horizon)) ** 2 * (episodes > 0)
    weights /= np.maximum(words.across(np.add, weights), 1e-9)
    given = together.count / (episodes + 3.0)[pairs.request]
    cued, size, names = pairs.joined(words.offsets), len(log.names), log.derived(Names)
    return {
        "similar": Scores(near.candidates, near.sum_by_episode(cosine**3), 0.0),
        "similar_share": shares(Scores(near.candidates, near.sum_by_episode(cosine**2), 0.0)),
        "closest": Scores(near.candidates, near.max_by_episode(cosine), 0.0),
        "similar_lately": Scores(near.candidates, near.sum_by_episode(recent), 0.0),
        "own_similar": Scores(posts.uses.candidates, posts.total(own), 0.0),
        "own_similar_lately": Scores(posts.uses.candidates, posts.total(own_recent), 0.0),
        "associated": collect(Scores(cued, given * weights[pairs.request], 0.0), size),
        "telling": collect(Scores(cued, given**4, 0.0), size),
        "name": names.named(requests, words, np.ones(len(words))),
        "name_in_title": names.named(requests, words, lexicon.texts.in_title[places] * 1.0),
    }
