"""The probabilities of retrieval, from activations that are free of transient noise.

Below, s is the noise, tau the threshold, and G(x) = 1 / (1 + exp(-x / s)).
"""

from __future__ import annotations

import math

import numpy as np

from actr_tags.arrays import Floats

_REACH = 40
"""The probability that logistic noise exceeds this many times its scale is below 1e-17."""


def recall(activations: Floats, noise: float, threshold: float) -> Floats:
    """Return G(A - tau): the probability that a chunk, on its own, reaches the threshold."""
    possible = activations > -math.inf
    if not noise or threshold == -math.inf:
        return (possible & (activations >= threshold)).astype(float)
    return np.exp(_log_logistic((activations - threshold) / noise))


def boltzmann(activations: Floats, temperature: float) -> Floats:
    """exp(A_i / t) / sum_k exp(A_k / t). At least one activation must be finite."""
    weights = np.exp((activations - activations.max()) / temperature)
    return weights / weights.sum()


def race(activations: Floats, noise: float, threshold: float) -> Floats:
    """Return each chunk's exact probability of winning under logistic noise, then that of failure.

    P_i is the integral from tau of G'(x - A_i) * prod over k != i of G(x - A_k), by Gauss-Legendre
    quadrature in panels of width s. Failure has the probability prod_k G(tau - A_k).
    """
    scaled = (activations - activations.max()) / noise
    limit = (threshold - activations.max()) / noise
    start = max(limit, -_REACH)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    wins = np.zeros(len(scaled))
    for panel in range(math.ceil(max(-start, 0) + _REACH + math.log(len(scaled)))):
        margins = (start + panel + (nodes[:, None] + 1) / 2) - scaled
        below = _log_logistic(margins)
        wins += (weights / 2 * np.exp(below.sum(axis=1))) @ -np.expm1(below)
    failure = np.exp(_log_logistic(limit - scaled[scaled > -math.inf]).sum())
    return np.append(wins, failure)


def logit(uniform: Floats) -> Floats:
    """Return ln(u / (1 - u)): standard logistic noise from uniform draws in [0, 1)."""
    return np.log((uniform + 2**-54) / (1 - uniform))


def _log_logistic(x: Floats) -> Floats:
    return -np.logaddexp(0, -x)
