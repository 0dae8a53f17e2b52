"""Tagging in the terms of memory.

A post is an episode and its tags are chunks. It enters three memories: its user's own, its
resource's, and everyone's. The tags in the resource's memory are the cues of a request.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from actr_tags.arrays import Ints, pack, ranges, stable_order
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.posts import Posts, encode
from actr_tags.data.words import stem, words_of
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.feeds import FollowLinks
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.random_keys import RandomKeys
from actr_tags.memory.population.texts import Bags, Texts
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN, TEXT

RESOURCE = "resource"
_PORTION = 1 << 20  # the bytes of text that are split into words at once


def new_log(
    tags: Sequence[Hashable], links: FollowLinks | None = None, texts: bool = False
) -> EpisodeLog:
    roles = (OWN, RESOURCE, EVERYONE, *[FOLLOWEES] * bool(links), *[TEXT] * texts)
    log = EpisodeLog(tags, roles, context=RESOURCE, spell=clean_tag)
    log.links, log.texts = links, Texts(_bags) if texts else None
    return log


def log_for(
    tags: Sequence[Hashable], *parts: Posts, known: Texts | None = None
) -> tuple[EpisodeLog, list[Ints]]:
    """An empty log for parts of one data set, and the number of the text of each of their posts.

    If another log has all of their texts, passing those as `known` saves splitting them again.
    """
    first, links = parts[0], None
    if first.network is not None:
        offsets, followees, weights = first.network.among(first.users)
        links = FollowLinks(offsets, followees, weights if (weights != 1).any() else None)
    texts = [part.text for part in parts if part.text is not None]
    log = new_log(tags, links, len(texts) == len(parts))
    numbers: Ints = np.broadcast_to(np.int32(NOBODY), sum(map(len, parts)))
    if known is not None:
        numbers, log.texts = encode(pl.concat([known.given, *texts]).fill_null(""))[0], known
        numbers = numbers[len(known.given) :]
    elif log.texts is not None:
        numbers, distinct = encode(pl.concat(texts).fill_null(""))
        log.texts.given = distinct
        portions = distinct.str.len_bytes().to_numpy().cumsum() // _PORTION
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(portions)) + 1, len(distinct)]):
            log.texts.add(distinct[start:stop])  # type: ignore[arg-type]
    return log, np.split(numbers, np.cumsum([len(part) for part in parts[:-1]], dtype=int))


def roles_of(posts: Posts) -> set[str]:
    """The memories that only some data has."""
    return {role for role, x in ((TEXT, posts.text), (FOLLOWEES, posts.network)) if x is not None}


def held_out_requests(train: Posts, test: Posts, seed: int, known: Texts | None = None) -> Batch:
    """A request for each test post, which sees all of `train`, met in the order of its file."""
    order = train.time_order()
    train = train.take(order)
    log, (texts, asked) = log_for(train.tags, train, test, known=known)  # type: ignore[arg-type]
    log.extend(
        train.time, train.sizes, train.tag, memories(train.user, train.resource, None, texts)
    )
    log.rank, log.asked = order, {RESOURCE: test.resource}
    horizon, owners = (
        np.full(len(test), log.size, np.int32),
        memories(test.user, test.resource, None, asked),
    )
    return Batch(log, test.time, horizon, owners, noise_keys(test, seed))


def _bags(texts: Any) -> Bags:
    """Words are counted in NumPy, since a query of polars costs much for a single short text."""
    table = words_of(pl.Series(texts, dtype=pl.String))
    text, title = table["text"].to_numpy(), table["title"].to_numpy()
    spelt, first_spelt = table["spelt"].to_list(), list[str]()
    ids, id_of = dict[str, int](), {}
    for spelling in dict.fromkeys(spelt):
        id_of[spelling] = ids.setdefault(stem(spelling), len(ids))
        if len(first_spelt) < len(ids):
            first_spelt.append(spelling)
    word = np.fromiter(map(id_of.__getitem__, spelt), np.int32, len(spelt))
    _, first, entry = np.unique(pack(text, word), return_index=True, return_inverse=True)
    in_title = np.arange(len(text)) - text.searchsorted(text) < title
    order = first.argsort()
    counts, titled = (np.bincount(x, minlength=len(first))[order] for x in (entry, entry[in_title]))
    sizes = np.bincount(text[first], minlength=len(texts))
    return Bags(sizes, word[first[order]], list(ids), first_spelt, counts, titled)


def chosen_in(posts: Posts) -> Candidates:
    """The tags of each post."""
    return Candidates(posts.offsets, posts.tag)


def memories(
    own: Ints, resource: Ints, user: Ints | None = None, text: Ints | None = None
) -> dict[str, Ints]:
    """Whose memory, in each role, a post enters or a request reads.

    A `user` who has forgotten has a new `own` memory, but the same place in a network.
    """
    owners = {OWN: own, RESOURCE: resource, EVERYONE: np.zeros(len(own), np.int32)}
    owners[FOLLOWEES] = own if user is None else user
    owners[TEXT] = np.full(len(own), NOBODY, np.int32) if text is None else text
    return owners


def noise_keys(posts: Posts, seed: int) -> RandomKeys:
    """A post's noise depends on its user's name, and on its number among that user's posts."""
    order, sizes = stable_order(posts.user), np.bincount(posts.user)
    number = np.empty(len(posts), np.int32)
    number[order] = ranges(np.zeros_like(sizes), sizes)
    return RandomKeys(seed, posts.users, posts.user, number)  # type: ignore[arg-type]
