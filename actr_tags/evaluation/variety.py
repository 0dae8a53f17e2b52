"""Measure the diversity and novelty of recommended lists.

Each function gives a row for each length k = 1, 2, … and a column for each list.
"""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of, pack, picked
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.compiling import kernel


def diversity(predicted: Ints, item: Ints, feature: Ints, thesis: bool) -> Floats:
    """AILD: the mean over a list's pairs of 1 - the Jaccard coefficient of their features.

    `item` and `feature` are pairs, such as tags and their resources. The thesis divides by the
    number of pairs in a full list; the standard definition uses the list's actual length.
    """
    held = np.unique(pack(item, feature))
    sizes = np.bincount(held >> 32, minlength=predicted.max(initial=0) + 1)
    features = offsets_of(sizes), held & 0xFFFFFFFF, np.full(feature.max(initial=0) + 1, -1)
    totals = np.zeros(predicted.shape[::-1])
    for rank in range(1, len(totals)):
        listed = predicted[predicted[:, rank] >= 0]
        a, b = listed[:, :rank], listed[:, [rank]]
        keys = np.where(sizes[a] > sizes[b], pack(a, b), pack(b, a))
        pairs, which = np.unique(keys, return_inverse=True)
        larger, smaller = pairs >> 32, pairs & 0xFFFFFFFF
        both = _shared(*features, larger, smaller)
        distance = 1 - both / np.maximum(sizes[larger] + sizes[smaller] - both, 1)
        totals[rank, predicted[:, rank] >= 0] = distance[which].sum(axis=1)
    length = np.arange(1, len(totals) + 1)[:, None] if thesis else (predicted.T >= 0).cumsum(axis=0)
    return totals.cumsum(axis=0) / np.maximum(length * (length - 1) / 2, 1)


def novelty(predicted: Ints, requests: Batch, thesis: bool) -> Floats:
    """AIP: sum_i IFF_i / ln(1 + i) over a list, relative to that with the largest IFF throughout.

    IFF = ln((N + 1) / (n + 1)) for a tag that is n of the resource's N assignments, and is largest
    for a tag that the resource lacks. The thesis instead takes N to be the resource's distinct
    tags, and uses the largest IFF in the list. Every tag is novel on a cold resource.
    """
    listed = predicted >= 0
    counts, totals = np.zeros(predicted.shape), np.zeros(len(predicted))
    for rows in requests.blocks(requests.load(RESOURCE, 0)):
        block, shown = requests.part(rows), listed[rows]
        seen = block.uses(RESOURCE, timed=False)
        tags = np.minimum(predicted[rows][shown], len(block.log.names))
        known = Candidates(offsets_of(shown.sum(axis=1)), tags)
        named = known.chunk < len(block.log.names)  # an outside tool may list any word
        found = np.zeros(len(known))
        found[named] = picked(seen.count, block.align(known.where(named), seen.candidates), 0)
        counts[rows][shown] = found
        weights = None if thesis else seen.count
        totals[rows] = np.bincount(seen.candidates.request, weights, len(block))
    iff, discount = (
        np.log((totals + 1) / (counts.T + 1)),
        1 / np.log(np.arange(listed.shape[1]) + 2),
    )
    weight = listed.T * discount[:, None]
    gain = (iff * weight).cumsum(axis=0)
    largest = np.maximum.accumulate(iff * listed.T) if thesis else np.log(totals + 1)
    ideal = largest * weight.cumsum(axis=0)
    otherwise = listed[:, 0] & ((totals == 0) | (gain != 0))
    return np.divide(gain, ideal, out=otherwise * 1.0, where=ideal > 0)


@kernel
def _shared(offsets: Ints, features: Ints, holder: Ints, larger: Ints, smaller: Ints) -> Ints:
    """Count the features that each pair shares. Sorted pairs mark each `larger` once."""
    both = np.zeros(len(larger), np.int64)
    for pair, item in enumerate(larger):
        if pair == 0 or item != larger[pair - 1]:
            holder[features[offsets[item] : offsets[item + 1]]] = item
        for feature in features[offsets[smaller[pair]] : offsets[smaller[pair] + 1]]:
            both[pair] += holder[feature] == item
    return both
