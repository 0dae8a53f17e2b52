"""Drawing a set from a softmax without replacement: its log probability, and the derivatives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats, Ints, offsets_of
from actr_tags.memory.candidates import Candidates

_LOWEST = -1e300
# The trapezoid rule, after a substitution that shortens the integrand's long left tail.
_T = np.arange(-12, 16)[:, None] * 0.3
_NODES, _LOG_WEIGHTS = _T - np.exp(-_T) + 1, np.log(0.3 * (1 + np.exp(-_T)))


class Slopes(NamedTuple):
    """Derivatives of the log probabilities with respect to p parameters."""

    scores: Floats
    """The gradient, with a row per parameter and a column per draw."""
    information: Floats
    """Minus the Hessian, p by p, if activations were linear in the parameters."""


class Draws:
    """Candidates that were drawn one by one, each in proportion to exp(A) among those left.

    Files do not list tags in the order in which they came to mind, and taking them so would bias
    a decay downwards. So each listing gets the mean over all k! orders. Their sum is the chance
    that the drawn win a race of exponential clocks, which with r_i = exp(A_i) / (the sum of
    exp(A) over those not drawn) is the integral over x > 0 of exp(-x) prod_i (1 - exp(-r_i x)).
    For a single draw, that is r / (1 + r).

    Args:
        candidates: The candidates of each request.
        drawn: Positions among the candidates, grouped by request.
    """

    def __init__(self, candidates: Candidates, drawn: Ints) -> None:
        self.candidates, self.drawn = candidates, drawn
        self.request = candidates.offsets.searchsorted(drawn, "right") - 1
        counts = np.unique(self.request, return_counts=True)[1]
        self._several = (counts > 1).repeat(counts)  # the draws that need the integral
        self._counts = counts[counts > 1]
        self._starts = offsets_of(self._counts)[:-1]
        log_factorials = np.log(np.arange(1, self._counts.max(initial=0) + 1)).cumsum()
        self._log_orders = log_factorials[self._counts - 1]

    def log_probabilities(self, activations: Floats) -> Floats:
        """Return the log probability of each request's listing, shared equally among its draws."""
        if not len(self.drawn):
            return np.zeros(0)
        log_odds = self._odds(activations)[0]
        logs = -np.logaddexp(0, -log_odds)
        if len(self._counts):
            total = self._race(log_odds[self._several])[0]
            logs[self._several] = ((total - self._log_orders) / self._counts).repeat(self._counts)
        return logs

    def slopes(self, activations: Floats, jacobian: Floats, weights: Floats) -> Slopes:
        """Differentiate, given the activations' `jacobian` and a weight per request.

        `jacobian` has a row per parameter, and is overwritten.
        """
        if not len(self.drawn):
            return Slopes(np.zeros((len(jacobian), 0)), np.zeros((len(jacobian),) * 2))
        candidates, counts, starts = self.candidates, self._counts, self._starts
        log_odds, others = self._odds(activations)
        others = others.astype(jacobian.dtype)
        jacobian -= candidates.per_request(np.add, jacobian * others).repeat(
            candidates.sizes, axis=1
        )
        leads = jacobian[:, self.drawn].astype(float)  # over the mean of those not drawn

        weight, several = weights[self.request], self._several
        pull = np.exp(-np.logaddexp(0, log_odds))
        bend, information = pull * (1 - pull), np.zeros((len(jacobian),) * 2)
        if len(counts):
            _, posterior, y = self._race(log_odds[several])
            at_draws, pulls, ahead = posterior.repeat(counts, axis=1), _pull(y), leads[:, several]
            pull[several] = (at_draws * pulls).sum(axis=0)
            bend[several] = (at_draws * pulls * (y + pulls - 1)).sum(axis=0)
            swings = (pulls - pull[several]) * np.sqrt(at_draws * weight[several])
            for swing in swings[posterior.max(axis=1) > 1e-4]:
                joint = np.add.reduceat(ahead * swing, starts, axis=1)
                information -= joint @ joint.T
        mass = np.bincount(self.request, pull * weight, len(weights))
        jacobian *= np.sqrt(others * mass.repeat(candidates.sizes)).astype(jacobian.dtype)
        information += jacobian @ jacobian.T + (leads * bend * weight) @ leads.T
        return Slopes(leads * pull * weight, information)

    def _odds(self, activations: Floats) -> tuple[Floats, Floats]:
        """Return ln r for each draw, and the softmax over the candidates that were not drawn."""
        candidates = self.candidates
        others = activations.copy()
        others[self.drawn] = -np.inf
        peak = np.maximum(candidates.per_request(np.maximum, others), _LOWEST)
        others -= peak.repeat(candidates.sizes)
        np.exp(others, out=others)
        mass = np.maximum(candidates.per_request(np.add, others), 1)
        others /= mass.repeat(candidates.sizes)
        # Subtract the peak first: added to a huge peak, the mass would be lost in rounding.
        return (activations[self.drawn] - peak[self.request]) - np.log(mass)[self.request], others

    def _race(self, log_odds: Floats) -> tuple[Floats, Floats, Floats]:
        """The log of each integral, each node's share of it, and r * x at each node and draw."""
        counts, starts = self._counts, self._starts
        odds = np.exp(np.clip(log_odds, -60, 60))
        peak = np.sqrt(counts + 1.0)  # the integrand peaks between x = 1 and k + 1
        for _ in range(6):  # Newton's method on ln x
            y = odds * peak.repeat(counts)
            pulls = _pull(y)
            target = 1 + np.add.reduceat(pulls, starts)
            slope = 1 + np.add.reduceat(pulls * (y + pulls - 1), starts) / target
            peak *= np.clip((target / peak) ** (1 / slope), 0.6, 1.7)
        width = (target * slope) ** -0.5
        log_x = np.log(peak) + _NODES * width
        x = np.exp(log_x)
        y = np.minimum(odds * x.repeat(counts, axis=1), 300)
        logs = np.add.reduceat(np.log(-np.expm1(-y)), starts, axis=1) + log_x - x + _LOG_WEIGHTS
        top = logs.max(axis=0)
        shares = np.exp(logs - top)
        total = shares.sum(axis=0)
        clipped = np.add.reduceat(np.minimum(log_odds + 60, 0), starts)
        return top + np.log(total * width) + clipped, shares / total, y


def _pull(y: Floats) -> Floats:
    """Return y / (exp(y) - 1): the derivative of ln(1 - exp(-y)) by ln y."""
    y = np.minimum(y, 300)
    return y / np.expm1(y)
