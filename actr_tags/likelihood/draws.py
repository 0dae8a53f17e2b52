"""Drawing from a softmax without replacement: log probabilities, and their derivatives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of
from actr_tags.memory.candidates import Candidates

_LOWEST = np.finfo(float).min / 4


class Slopes(NamedTuple):
    """Derivatives of the log probabilities with respect to p parameters."""

    scores: Floats
    """The gradient of each draw: p rows."""
    information: Floats
    """The Fisher information of all draws, p by p."""


class Draws:
    """Candidates that were drawn, in order, each from those of its request that were left.

    P(i) = exp(A_i) / sum over the candidates k not yet drawn of exp(A_k). Sums are built up from
    the last draw, in logarithms, since subtracting a dominant candidate would lose the rest.

    Args:
        candidates: Those of each request.
        drawn: Positions among the candidates, grouped by request.
    """

    def __init__(self, candidates: Candidates, drawn: Ints) -> None:
        self.candidates, self.drawn = candidates, drawn
        self.request = candidates.offsets.searchsorted(drawn, "right") - 1
        counts = np.bincount(self.request, minlength=len(candidates.sizes))
        ends = offsets_of(counts)[1:]
        self._last = ends[counts > 0] - 1
        from_end = ends[self.request] - 1 - np.arange(len(drawn))
        order = from_end.argsort(kind="stable")
        self._steps = np.split(order, np.bincount(from_end).cumsum()[:-1])[1:]

    def log_probabilities(self, activations: Floats) -> Floats:
        return activations[self.drawn] - self._denominators(activations)[0]

    def slopes(self, activations: Floats, jacobian: Floats, weights: Floats) -> Slopes:
        """From the activations' derivatives, a row per parameter, and a weight per request."""
        totals, others = self._denominators(activations)
        drawn, last, request = self.drawn, self._last, self.request
        chance = np.exp(activations[drawn] - totals)
        own = jacobian[:, drawn].astype(float)
        # Only differences within a request count. Removing the rest first keeps the precision.
        origin = np.zeros((len(jacobian), len(weights)), jacobian.dtype)
        origin[:, request[last]] = own[:, last]
        own -= origin[:, request]

        pulls = np.ones(len(drawn))  # how much of this draw's pool all draws so far have had
        for step in reversed(self._steps):
            pulls[step + 1] += pulls[step] * (1 - chance[step])
        pull = np.zeros(len(weights))
        pull[request[last]] = pulls[last] * (1 - chance[last])
        root = np.sqrt(others).astype(jacobian.dtype)
        spread = jacobian - origin.repeat(self.candidates.sizes, axis=1)
        spread *= root
        of_others = self.candidates.per_request(np.add, spread * root)
        spread *= np.sqrt(pull * weights).astype(jacobian.dtype).repeat(self.candidates.sizes)

        means = chance * own
        means[:, last] += (1 - chance[last]) * of_others[:, request[last]]
        for step in self._steps:
            means[:, step] += (1 - chance[step]) * means[:, step + 1]
        weight = weights[request]
        squares = spread @ spread.T + (own * pulls * chance * weight) @ own.T
        return Slopes((own - means) * weight, squares - (means * weight) @ means.T)

    def _denominators(self, activations: Floats) -> tuple[Floats, Floats]:
        """The log of each draw's denominator, and the softmax over the candidates never drawn."""
        candidates, last = self.candidates, self._last
        others = activations.copy()
        others[self.drawn] = -np.inf
        peak = np.maximum(candidates.per_request(np.maximum, others), _LOWEST)
        others -= peak.repeat(candidates.sizes)
        np.exp(others, out=others)
        mass = np.maximum(candidates.per_request(np.add, others), 1e-300)
        others /= mass.repeat(candidates.sizes)
        totals = activations[self.drawn]
        totals[last] = np.logaddexp(totals[last], (peak + np.log(mass))[self.request[last]])
        for step in self._steps:
            totals[step] = np.logaddexp(totals[step], totals[step + 1])
        return totals, others
