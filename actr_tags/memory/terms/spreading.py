"""Spreading activation: what the situation brings to mind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints, locate, pack, ranges
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.chunks import Stated, stated
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import choice, parameter
from actr_tags.memory.requests import OWN, Cues, CueSource, Population, Requests
from actr_tags.memory.terms.association import Association, Jaccard
from actr_tags.memory.terms.stated_index import StatedIndex
from actr_tags.memory.user_code_errors import FINITE, call

_PORTION = 1 << 20


def _by_pair(strengths: Mapping[Any, float] | Iterable[Any]) -> Stated:
    if isinstance(strengths, Mapping):
        rows = strengths.items()
        strengths = [(*pair, value) if isinstance(pair, tuple) else pair for pair, value in rows]
    return stated(strengths, chunks=2)


@attrs.frozen(repr=False)
class Spreading(Expression):
    """sum_j W_j * G_j ** fan * S_ji over the cues j, for each chunk i.

    Its candidates are the agent's own chunks. In a sum, it scores those of the other terms too. W_j
    is the cue's share of the context, and S_ji comes from `rule`. Anderson and Lebiere (1998), The
    Atomic Components of Thought.

    G_j = (S - ln(1 + n_j)) / S is the fan effect for data of any size. It is ACT-R's fan rule with
    S = ln(2 + N), for a cue that is in n_j of N episodes, so it falls from 1 for a new cue towards
    0 for one that is everywhere, and never needs clamping.

    Args:
        rule: An `Association`.
        fan: The strength of that fan effect. 0 switches it off.
        strengths: Values of S_ji that override the rule and need no link, as a mapping from
            (cue, chunk), or as triples.
        cues: `"context"` is the resource's tags, or a lone memory's context. `"previous"` is the
            agent's previous post, `"session"` its posts of the last hour, and `"chosen"` the tags
            that a recommender is told were already chosen for this post.
    """

    rule: Association = attrs.field(default=Jaccard())
    fan: float = parameter(0.0, low=0, free=False)
    strengths: Stated = attrs.field(default=Stated(), converter=_by_pair)
    cues: CueSource = choice("context", "previous", "session", "chosen")

    walks_log = True

    @rule.validator
    def _check_rule(self, field: object, rule: object) -> None:
        if not isinstance(rule, Association):
            raise ModelError(f"Spreading needs a rule such as at.PMI(), but got {rule!r}.")

    def scores(self, requests: Requests) -> Scores:
        def rest(chunks: Candidates) -> Floats:
            return requests.cached((self, chunks), lambda: self.spread_to(chunks, requests))

        candidates = requests.uses(OWN, timed=False).candidates
        return Scores(candidates, self.spread_to(candidates, requests), rest)

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return self.spread_to(chunks, requests)

    def spread_to(self, candidates: Candidates, requests: Requests) -> Floats:
        """Return the activation that each of these chunks receives from the cues of its request."""
        cues = requests.cues(self.rule.links, self.cues)
        weights = cues.attention
        if self.fan:
            specificity = 1 - np.log1p(cues.n_cue) / np.log(2 + cues.total)
            weights = weights * np.maximum(specificity, 0) ** self.fan
        unpaired = call(
            self.rule.unpaired, cues.n_cue, cues.total, size=len(weights), each="cue", least=FINITE
        )
        floor = np.bincount(cues.request, weights * unpaired, len(candidates.sizes))
        values = floor.astype(float).repeat(candidates.sizes)
        for cue, candidate, strengths in self._pairs(requests, cues, candidates):
            np.add.at(values, candidate, weights[cue] * (strengths - unpaired[cue]))
        return values

    def load(self, requests: Population) -> Floats:
        source = requests.context if self.cues == "context" else OWN
        return requests.load(OWN, 0) + requests.load(source, 0)

    @cached_property
    def _table(self) -> StatedIndex:
        return StatedIndex(self.strengths)

    def _pairs(
        self, requests: Requests, cues: Cues, candidates: Candidates
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yield the cue, candidate and strength of each counted or stated pair, in portions."""
        if isinstance(requests, Population):  # where cues are chunks
            rows = self._table.about(requests, cues.id)
        else:
            rows = self._table.known_to(cues.id_of) if self.strengths else []
        known = sorted(
            (pack(*ids), value)
            for cue, chunk, value in rows
            if min(ids := (cues.id_of(cue), requests.id_of(chunk))) >= 0
        )
        keys = np.array([key for key, _ in known], np.int64)
        for cue, candidate, both, n_chunk in cues.pairs(candidates):
            counts = both, cues.n_cue[cue], n_chunk, cues.total[cue]
            strengths = call(self.rule, *counts, size=len(cue), each="pair", least=FINITE)
            counted: Any = slice(None)
            if known:
                counted = locate(keys, pack(cues.id[cue], candidates.chunk[candidate])) < 0
            yield cue[counted], candidate[counted], strengths[counted]
        if not known:
            return

        values = np.array([value for _, value in known])
        starts = keys.searchsorted(pack(cues.id, 0))
        sizes = keys.searchsorted(pack(cues.id + 1, 0)) - starts
        competing = pack(candidates.request, candidates.chunk)
        for part in np.array_split(np.arange(len(sizes)), 1 + sizes.sum() // _PORTION):
            cue, row = part.repeat(sizes[part]), ranges(starts[part], sizes[part])
            candidate = locate(competing, pack(cues.request[cue], keys[row] & 0xFFFFFFFF))
            found = candidate >= 0
            yield cue[found], candidate[found], values[row[found]]
