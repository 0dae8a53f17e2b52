"""Accuracy of ranked lists, by the standard definitions or by the thesis' own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.data.posts import Posts
from actr_tags.errors import Error

Definitions: TypeAlias = Literal["standard", "thesis"]

NAMES = ("precision", "recall", "f1", "mrr", "map", "ndcg")
BEYOND = ("coverage", "aild", "aip")
"""The metrics beyond accuracy: whether a list is non-empty, its diversity and its novelty."""
HEADLINE = ("f1@5", "mrr@10", "map@10", "ndcg@10")


def check_definitions(definitions: str) -> None:
    if definitions not in ("standard", "thesis"):
        raise Error(f"metrics must be 'standard' or 'thesis', but got {definitions!r}.")


def find_hits(predicted: Ints, posts: Posts) -> Bools:
    """Return whether each predicted tag is one of its post's, with a row per rank."""
    sizes, starts = posts.sizes, posts.offsets[:-1]
    by_rank = (tags.repeat(sizes) == posts.tag for tags in predicted.T)
    return np.array([np.logical_or.reduceat(matches, starts) for matches in by_rank])


def measure(hits: Bools, relevant: Ints, definitions: Definitions) -> Iterator[dict[str, Floats]]:
    """Return each metric of each post, for k = 1, 2, … in turn. G is the set of the post's tags.

    precision = hits / k, even for a shorter list; recall = hits / |G|; F1 is their harmonic mean.
    MAP sums the precision at each hit, over |G|. nDCG sums 1 / log2(rank + 1) over hits.

    In the standard definitions, MRR is 1 / the rank of the first hit, and nDCG's ideal list is cut
    at k. In the thesis' (Kowald 2017), MRR sums 1 / rank over all hits, over |G|, and
    the ideal list is not cut.
    """
    thesis = definitions == "thesis"
    discount = 1 / np.log2(np.arange(max(len(hits), relevant.max(initial=0))) + 2)
    ideal = discount.cumsum()
    found, reciprocal, precisions, gain = np.zeros((4, len(relevant)))
    for k, hit in enumerate(hits, start=1):
        found = found + hit
        reciprocal = reciprocal + hit / k if thesis else np.maximum(reciprocal, hit / k)
        precisions = precisions + hit * found / k
        gain = gain + hit * discount[k - 1]
        precision, recall = found / k, found / relevant
        yield {
            "precision": precision,
            "recall": recall,
            "f1": f1(precision, recall),
            "mrr": reciprocal / relevant if thesis else reciprocal,
            "map": precisions / relevant,
            "ndcg": gain / ideal[(relevant if thesis else np.minimum(relevant, k)) - 1],
        }


def average(
    metrics: dict[str, Floats], mean: Callable[[Floats], Floats], definitions: Definitions
) -> dict[str, Floats]:
    """Average the metrics. The thesis computes F1 from the mean precision and the mean recall."""
    means = {name: mean(values) for name, values in metrics.items()}
    if definitions == "thesis" and "f1" in means:
        means["f1"] = f1(means["precision"], means["recall"])
    return means


def linearised(
    metrics: dict[str, Floats], weights: Floats, definitions: Definitions
) -> dict[str, Floats]:
    """Return per-post values with the same mean and variance as `average` (the delta method)."""
    if definitions != "thesis" or "f1" not in metrics:
        return metrics
    precision, recall = metrics["precision"], metrics["recall"]
    p, r = (np.average(values, weights=weights) for values in (precision, recall))
    return metrics | {"f1": 2 * (r**2 * precision + p**2 * recall) / ((p + r) ** 2 or 1)}


def f1(precision: Floats, recall: Floats) -> Floats:
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
