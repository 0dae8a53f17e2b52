"""Why a tag comes to mind, in words."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.lexicon import Lexicon
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN, TEXT
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.spreading import Spreading
from actr_tags.models.similarity import Popularity, SimilarMemories
from actr_tags.phrases import counted, duration

_NOTABLE = 0.02  # as a share
_CUES = {
    "context": "this resource's tags",
    "previous": "the tags of the previous post",
    "session": "the tags of this session",
    "chosen": "the tags already chosen",
}


def reasons(model: Retrieve, request: Batch, tags: Sequence[str]) -> list[str]:
    """Describe, for each tag, what the memories that the model reads know about it."""
    listed = Candidates(
        np.array([0, len(tags)]), np.array([request.id_of(tag) for tag in tags], np.int32)
    )
    terms = list(model.activation.terms())
    read = {getattr(term, "of", OWN if term.stands_alone else None) for term in terms}
    facts: list[list[str]] = [[] for _ in tags]

    def tell(candidates: Candidates, phrase: Callable[[int], str]) -> None:
        for known, place in zip(facts, request.align(listed, candidates).tolist(), strict=True):
            if place >= 0:
                known.append(phrase(place))

    own, seen = request.indexed(OWN, timed=True), request.indexed(RESOURCE, timed=False)
    if OWN in read:
        ages = own.ages("seconds", own.count - 1, np.ones_like(own.count))
        tell(
            own.candidates,
            lambda at: f"the user gave it {_times(own.count[at])}, last {_ago(ages[at])}",
        )
    if RESOURCE in read:
        posts = counted(seen.bound[0], "post")
        tell(seen.candidates, lambda at: f"it is on {seen.count[at]:,} of this resource's {posts}")
    if spreading := [term for term in terms if isinstance(term, Spreading)]:
        spread = spreading[0].spread_to(listed, request)
        tell(listed.where(spread > 0), lambda at: f"it goes with {_CUES[spreading[0].cues]}")
    if TEXT in model.activation.memories:
        for known, words in zip(facts, _cues(request, listed), strict=True):
            known[:0] = [f"the text has {', '.join(map(repr, words))}"] * bool(words)
    if FOLLOWEES in model.activation.memories:
        feed = request.uses(FOLLOWEES, timed=True)
        lags = feed.ages("seconds", feed.count - 1, np.ones_like(feed.count))
        tell(
            feed.candidates,
            lambda at: f"followees gave it {_times(feed.count[at])}, last {_ago(lags[at])}",
        )
    for term in dict.fromkeys(x for x in terms if isinstance(x, SimilarMemories)):
        phrase = "similar users give it" if term.of == OWN else "similar resources have it"
        tell(listed.where(term.values(request, listed, {}) > _NOTABLE), lambda at: phrase)  # noqa: B023
    if any(isinstance(term, Popularity) for term in terms):
        users = Popularity("users").of_chunks(request, listed)
        tell(listed, lambda at: f"used by {counted(users[at], 'user')}")
    elif EVERYONE in read:
        counts = request.everyones_counts(listed)
        tell(listed, lambda at: f"it was given {_times(counts[at])} in all")
    return ["; ".join(known) for known in facts]


def _cues(request: Batch, listed: Candidates) -> list[list[str]]:
    """Find, for each tag, the words of the text that name it or most often came with it."""
    lexicon, _ = Lexicon.of(request)
    words, _, episodes, together = lexicon.cued(request, request.horizon, 500)
    pairs, rarity = together.candidates, lexicon.rarity(words, request.horizon)
    pull = together.count / (episodes + 1.0)[pairs.request] * rarity[pairs.request]
    spelt, cues = [lexicon.texts.spelt[word] for word in words.chunk.tolist()], []
    for tag in listed.chunk.tolist():
        name = lexicon.texts.bags([str(request.name(tag))], learn=False).words
        strength = np.bincount(pairs.request, pull * (pairs.chunk == tag), len(words)).astype(float)
        strength[strength < strength.max(initial=0) / 3] = 0
        strength[np.isin(words.chunk, name)] = np.inf
        cues.append([spelt[at] for at in (-strength).argsort(kind="stable")[:3] if strength[at]])
    return cues


def _times(count: float) -> str:
    return "once" if count == 1 else counted(count, "time")


def _ago(seconds: float) -> str:
    return f"{duration(seconds)} ago" if seconds >= 1 else "just now"
