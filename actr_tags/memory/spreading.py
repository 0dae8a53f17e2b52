"""Spreading activation: what the situation brings to mind."""

from __future__ import annotations

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.association import Association, Jaccard
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.requests import OWN, Population, Requests


@attrs.frozen(repr=False)
class Spreading(Expression):
    """sum_j W_j * S_ji over the cues j of the context, for each of the asker's own chunks i.

    S_ji comes from `rule`, and W_j is the cue's share of the context.
    Anderson and Lebiere (1998), The Atomic Components of Thought, chapter 3.
    """

    rule: Association = attrs.field(default=Jaccard())

    @rule.validator
    def _check_rule(self, field: object, rule: object) -> None:
        if not isinstance(rule, Association):
            raise ModelError(f"Spreading needs a rule such as at.PMI(), but got {rule!r}.")

    def scores(self, requests: Requests) -> Scores:
        candidates = requests.uses(OWN, timed=False).candidates
        cues = requests.cues(self.rule.links)
        weights = cues.attention
        unpaired = self.rule.unpaired(cues.n_cue, cues.total)
        floor = np.bincount(cues.request, weights * unpaired, len(candidates.sizes))
        values = floor.astype(float).repeat(candidates.sizes)
        for cue, candidate, both, n_chunk in cues.pairs(candidates):
            strengths = self.rule(both, cues.n_cue[cue], n_chunk, cues.total[cue])
            np.add.at(values, candidate, weights[cue] * (strengths - unpaired[cue]))
        return Scores(candidates, values, 0.0)

    def load(self, requests: Population) -> Floats:
        return requests.load(OWN, timed=False) + requests.load(requests.context, timed=False)
