"""Latent Dirichlet allocation over bags of tags, by collapsed Gibbs sampling.

Blei, Ng and Jordan (2003); Griffiths and Steyvers (2004). A token of tag t in document d draws
its topic z with a probability proportional to

    (n(d,z) + alpha_z) * (n(z,t) + beta) / (n(z) + tags * beta)

The sum is split as by Yao, Mimno and McCallum (2009), so that a draw visits only the topics that
hold its tag. The priors are learnt along the way, by the fixed point of Minka (2000).
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from actr_tags.arrays import (
    Floats,
    Ints,
    offsets_of,
    pack,
    ranges,
    rows_of,
    spread_over,
    stable_order,
)
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.selecting import best_of

TOPICS, SWEEPS, FLOOR, MOST = 1000, 200, 0.001, 10
MOST_TOPICS = 100_000
_PRIOR, _SMALLEST_PRIOR, _LARGEST_PRIOR = 0.01, 1e-6, 100.0
_BURN_IN, _INTERVAL = 20, 10
_STATES = 10  # that are averaged, spread over the later half of the sweeps
_GROUP = 32  # topics whose weights are also kept as one sum, to search them in two short steps


class Counts(NamedTuple):
    """A sparse table of counts, row by row."""

    offsets: Ints
    column: Ints
    times: Ints

    @classmethod
    def of(cls, row: Ints, column: Ints, rows: int) -> Counts:
        pairs, count = np.unique(pack(row, column), return_counts=True)
        offsets = offsets_of(np.bincount(pairs >> 32, minlength=rows))
        return cls(offsets, (pairs & 0xFFFFFFFF).astype(np.int32), count.astype(np.int32))


@attrs.frozen(eq=False, repr=False)
class Topics:
    """The counts of a topic model, summed over `states` states of the sampler."""

    by_document: Counts
    """n(d,z): how many tokens of document d have topic z."""
    by_topic: Counts
    """n(z,t): how many tokens of tag t have topic z."""
    alpha: Floats
    states: int

    @cached_property
    def sizes(self) -> Ints:
        """n(z): how many tokens have topic z."""
        return np.diff(offsets_of(self.by_topic.times)[self.by_topic.offsets])

    def shares(self, documents: Ints) -> Floats:
        """P(z|d) = (n(d,z) + alpha_z) / (n(d) + sum(alpha)), with a row for each document."""
        offsets, topic, count = self.by_document
        sizes = offsets[documents + 1] - offsets[documents]
        places = ranges(offsets[documents], sizes)
        weights = np.tile(self.alpha, (len(documents), 1))
        weights[rows_of(sizes), topic[places]] += count[places] / self.states
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def likeliest(self, floor: float, most: int = MOST) -> Scores:
        """Return each document's `most` probable topics above `floor`, best first.

        One more row follows, for any other document: the topics with the highest total share.
        """
        documents, topics = len(self.by_document.offsets) - 1, len(self.alpha)
        total, parts, step = np.zeros(topics), [], max(2**18 // topics, 1)
        for start in range(0, documents, step):
            shares = self.shares(np.arange(start, min(start + step, documents)))
            total += shares.sum(axis=0)
            parts.append(best_of(above(shares, floor), most))
        parts.append(best_of(above(total[None] / max(documents, 1), 0.0), most))
        sizes, topic, share = (
            np.concatenate(column)
            for column in zip(*((c.sizes, c.chunk, v) for c, v, _ in parts), strict=True)
        )
        return Scores(Candidates(offsets_of(sizes), topic), share, 0.0)


class Chain(NamedTuple):
    """The mean of late states, which predicts tags better, and the last, with crisper topics."""

    mean: Topics
    last: Topics


def above(table: Floats, floor: float) -> Scores:
    """Return the columns of each row that exceed `floor`, with their values."""
    places, width = np.flatnonzero(table > floor), table.shape[1]
    offsets = places.searchsorted(np.arange(len(table) + 1) * width)
    columns = (places % max(width, 1)).astype(np.int32)
    return Scores(Candidates(offsets, columns), table.ravel()[places], 0.0)


def sample(
    document: Ints, offsets: Ints, tag: Ints, *, topics: int, sweeps: int, seed: int
) -> Chain:
    """Fit topics to posts, each of which adds its tags to a document. Ids must run 0, 1, 2, ….

    The first sweep places each token given those before it, which is a better start than chance.
    """
    owner = document.repeat(np.diff(offsets))
    order = stable_order(owner)
    owner, tag = owner[order], tag[order].astype(np.int32)
    lengths, uses = np.bincount(owner), np.bincount(tag)
    topic, alpha, beta = np.full(len(tag), -1, np.int32), np.full(topics, _PRIOR), _PRIOR
    room = offsets_of(np.minimum(uses, topics))
    held = room, np.zeros(len(uses), np.int32), *np.zeros((2, room[-1]), np.int32)
    tokens, sizes = (offsets_of(lengths), tag, topic), np.zeros(topics)
    random = np.random.default_rng(seed)
    kept = sweeps - spread_over((sweeps + 1) // 2, _STATES)
    states = np.empty((len(kept), len(tag)), np.int32)
    for sweep in range(1, sweeps + 1 if len(tag) else 0):
        _sweep(tokens, held, sizes, alpha, beta, random.random(len(tag)))
        if sweep >= _BURN_IN and sweep % _INTERVAL == 0:
            alpha = _learn_alpha(alpha, Counts.of(owner, topic, len(lengths)), lengths)
            beta = _learn_beta(beta, held[3][ranges(room[:-1], held[1])], sizes, len(uses))
        states[kept == sweep] = topic
    mean, last = (
        Topics(Counts.of(owner, z, len(lengths)), Counts.of(z, tag, topics), alpha, len(z))
        for z in (states, topic[None])
    )
    return Chain(mean, last)


def _learn_alpha(alpha: Floats, by_document: Counts, lengths: Ints) -> Floats:
    """alpha_z *= sum_d [psi(n(d,z) + alpha_z) - psi(alpha_z)] / the same for n(d), sum(alpha)."""
    _, topic, count = by_document
    # psi(n + a) - psi(a) is the sum of 1 / (a + k) for k below n.
    tally = Counts.of(topic.repeat(count), ranges(np.zeros_like(count), count), len(alpha))
    topic, longer = rows_of(np.diff(tally.offsets)), _exceeding(lengths)
    for _ in range(5):
        gains = np.bincount(topic, tally.times / (alpha[topic] + tally.column), len(alpha))
        alpha = alpha * gains / _rise(longer, alpha.sum())
        alpha = alpha.clip(_SMALLEST_PRIOR, _LARGEST_PRIOR)
    return alpha


def _learn_beta(beta: float, counts: Ints, sizes: Floats, tags: int) -> float:
    """Update the prior that all tags share, by the same fixed point as `_learn_alpha`."""
    more, larger = _exceeding(counts), _exceeding(sizes.astype(np.int64))
    for _ in range(5):
        beta *= _rise(more, beta) / (tags * _rise(larger, tags * beta))
        beta = min(max(beta, _SMALLEST_PRIOR), _LARGEST_PRIOR)
    return beta


def _exceeding(counts: Ints) -> Ints:
    """Return how many of the counts are above 0, above 1, and so on."""
    return len(counts) - np.bincount(counts).cumsum()


def _rise(exceeding: Ints, prior: float) -> float:
    """The sum of psi(n + prior) - psi(prior) over some counts n."""
    return float((exceeding / (prior + np.arange(len(exceeding)))).sum())


@kernel
def _sweep(
    tokens: tuple[Ints, ...],
    held: tuple[Ints, ...],
    sizes: Floats,
    alpha: Floats,
    beta: float,
    uniform: Floats,
) -> None:
    """Resample each token's topic. `held` lists each tag's topics, roughly largest first."""
    offsets, tag, topic = tokens
    begin, length, held_topic, held_count = held
    topics, smoothing = len(alpha), beta * len(length)
    here, running = np.zeros(topics), np.empty(topics)
    weight, groups = alpha / (sizes + smoothing), np.zeros((topics - 1) // _GROUP + 1)
    for z in range(topics):
        groups[z // _GROUP] += weight[z]
    total = groups.sum()

    def move(z: int, in_document: float, in_all: float) -> float:
        here[z] += in_document
        sizes[z] += in_all
        before, weight[z] = weight[z], (here[z] + alpha[z]) / (sizes[z] + smoothing)
        groups[z // _GROUP] += weight[z] - before
        return float(weight[z] - before)

    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            if topic[i] >= 0:
                total += move(topic[i], 1.0, 0.0)
        for i in range(offsets[document], offsets[document + 1]):
            first, n, old = begin[tag[i]], length[tag[i]], topic[i]
            zs, counts = held_topic[first:], held_count[first:]
            if old >= 0:
                total += move(old, -1.0, -1.0)
                j = 0
                while zs[j] != old:
                    j += 1
                counts[j] -= 1
                if counts[j] == 0:
                    n -= 1
                    zs[j], counts[j] = zs[n], counts[n]
            mass = 0.0
            for j in range(n):
                mass += weight[np.uint32(zs[j])] * counts[j]
                running[j] = mass
            point, j = uniform[i] * (mass + beta * total), 0
            if point < mass:
                while running[j] <= point:
                    j += 1
            else:
                new = _search(weight, groups, (point - mass) / beta)
                while j < n and zs[j] != new:
                    j += 1
                if j == n:
                    zs[j], counts[j] = new, 0
                    n += 1
            counts[j] += 1
            topic[i], length[tag[i]] = zs[j], n
            total += move(zs[j], 1.0, 1.0)
            if j and counts[j] > counts[j - 1]:
                zs[j], zs[j - 1] = zs[j - 1], zs[j]
                counts[j], counts[j - 1] = counts[j - 1], counts[j]
        for i in range(offsets[document], offsets[document + 1]):
            total += move(topic[i], -1.0, 0.0)


@kernel
def _search(weight: Floats, groups: Floats, point: float) -> int:
    group = 0
    while group < len(groups) - 1 and point >= groups[group]:
        point -= groups[group]
        group += 1
    z, last = group * _GROUP, min((group + 1) * _GROUP, len(weight)) - 1
    while z < last and point >= weight[z]:
        point -= weight[z]
        z += 1
    return z
