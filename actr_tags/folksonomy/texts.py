"""The texts of posts, as the numbered bags of words that a log holds."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from actr_tags.arrays import Ints, pack
from actr_tags.data.posts import encode
from actr_tags.data.words import stem, words_of
from actr_tags.memory.population.texts import Bags, Texts

_PORTION = 1 << 20  # the bytes of text that are split into words at once


def numbered(texts: Texts, given: pl.Series) -> Ints:
    """Return the number of each given text, and add to `texts` those that it lacks."""
    known = texts.given if texts.given is not None else given.clear()
    numbers, texts.given = encode(pl.concat([known, given.fill_null("")]))
    if len(new := texts.given[len(known) :]):
        portions = new.str.len_bytes().to_numpy().cumsum() // _PORTION
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(portions)) + 1, len(new)]):
            texts.add(new[start:stop])
    return numbers[len(known) :]


def bags_of(texts: Any) -> Bags:
    """Count the words of texts, in NumPy because a polars query is slow for one short text."""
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
