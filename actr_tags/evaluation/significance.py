"""Intervals and tests that treat users, and not posts, as independent."""

from __future__ import annotations

import math

import numpy as np

from actr_tags.arrays import Floats, Ints


def standard_errors(influence: Floats, sizes: Floats | Ints, cluster: Ints) -> tuple[Floats, float]:
    """Return the clustered standard error of each row's centred sum, and the degrees of freedom.

    A few users make most posts, which makes the plain estimator too narrow. So each cluster's sum
    is inflated by its leverage, as a jackknife would, and the degrees of freedom of Student's t
    come from the effective number of clusters. With clusters of one size, that is the usual t.
    """
    share = np.bincount(cluster, sizes) / (sizes.sum() or 1)
    if np.count_nonzero(share) < 2:
        return np.full(len(influence), math.inf), 1.0
    sums = np.array([np.bincount(cluster, row) for row in influence]) / (1 - share)
    freedom = max(1 / float((share**2).sum()) - 1, 1)
    return np.sqrt((sums**2).sum(axis=1) * (1 - 1 / len(share))), freedom


def half_widths(influence: Floats, sizes: Floats | Ints, cluster: Ints) -> Floats:
    """Return half the 95% interval of each row's sum."""
    from scipy.special import stdtrit

    errors, freedom = standard_errors(influence, sizes, cluster)
    return stdtrit(freedom, 0.975) * errors


def t_test(values: Floats, weights: Floats, cluster: Ints) -> tuple[float, float, float, float]:
    """Return a weighted mean, its 95% interval, and the two-sided p of a t-test against 0."""
    from scipy.special import stdtr, stdtrit

    mean = float(np.average(values, weights=weights))
    influence = (values - mean) * weights / weights.sum()
    [error], freedom = standard_errors(influence[None], weights, cluster)
    margin = float(stdtrit(freedom, 0.975) * error)
    t = abs(mean) / error if error else math.inf if mean else 0.0
    return mean, mean - margin, mean + margin, float(2 * stdtr(freedom, -t))


def holm(p: Floats) -> Floats:
    """Correct p-values for their number. Holm (1979), Scandinavian Journal of Statistics 6.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order, corrected = p.argsort(), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
