"""Decay laws: how the strength of one use fades."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import cache
from typing import ClassVar

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.parameters import Mechanism, parameter
from actr_tags.memory.score_arithmetic import ln
from actr_tags.memory.user_code_errors import call


class Decay(Mechanism, ABC):
    """A decay law. A subclass defines `__call__`, from lags to strengths.

    A law whose strengths underflow, as an exponential's do, may also define `log`. Otherwise its
    logarithm is continued as a straight line from 1e-250 on, which for an exponential is exact.
    """

    __slots__ = ()
    used_in: ClassVar[str] = "BaseLevel"
    sinks: ClassVar[bool] = False
    """Whether the strength is known never to rise with the lag. It speeds up rankings by `keep`."""

    def __init_subclass__(cls) -> None:
        """Reset the parent's closed forms, which do not hold for a different `__call__`."""
        super().__init_subclass__()
        for name in "log", "log_mean", "sinks":
            if "__call__" in vars(cls) and name not in vars(cls):
                setattr(cls, name, getattr(Decay, name))

    @abstractmethod
    def __call__(self, lags: Floats) -> Floats:
        """Return the strength, at least 0, of a use after each lag. Lags are above 0."""

    def log(self, lags: Floats) -> Floats:
        """Return the logarithm of each strength."""
        return ln(self.strengths(lags))

    def log_mean(self, near: Floats, far: Floats) -> Floats:
        """Return the logarithm of the mean strength of uses spread evenly between two lags.

        Unless a law has a closed form, it is Gauss-Legendre quadrature over the log of the lag.
        """
        nodes, weights = _quadrature()
        span = np.log(np.maximum(near / far, 1e-12))
        shrink = span[:, None] * nodes
        logs = self.log_strengths((far[:, None] * np.exp(shrink)).ravel()).reshape(shrink.shape)
        mean = np.logaddexp.reduce(logs + shrink + np.log(weights), axis=1) - _log_exprel(span)
        if near.all():
            return mean
        # From a lag of 0: what lies below the nodes is taken to follow a power law.
        edge, beyond = (self.log_strengths(far * share) for share in (1e-12, 1e-12 / math.e))
        with np.errstate(invalid="ignore"):
            steepness = np.where(edge > -np.inf, beyond - edge, 0)
        _require_integrable(steepness.max() + 1e-9)
        return np.logaddexp(mean, edge + span - np.log1p(-steepness))

    def strengths(self, lags: Floats) -> Floats:
        """Call the law, and check the result if a user wrote the law."""
        return self(lags) if self._ours else call(self, lags, size=len(lags), each="lag", least=0)

    def log_strengths(self, lags: Floats) -> Floats:
        """Call `log`, and check its result."""
        return call(self.log, lags, size=len(lags), each="lag")

    def without_underflow(self) -> Decay:
        """Return this law, extended past its underflow if it has one and defines no `log`."""
        if self._ours or type(self).log is not Decay.log:
            return self
        lags = np.geomspace(0.05, 1e12, 3000)
        with np.errstate(all="ignore"):
            try:
                strengths = self.strengths(lags)
            except ModelError:  # it may well hold for the lags that it is meant for
                return self
        last = int(np.argmax(strengths < 1e-250)) - 1
        if last < 1 or strengths[last] > 1e-100:  # no underflow, or a true cut-off
            return self
        before, level = np.log(strengths[last - 1 : last + 1])
        return _Continued(self, lags[last], level, (level - before) / (lags[last] - lags[last - 1]))

    def _label(self) -> None:
        return None


@attrs.frozen(repr=False)
class PowerLaw(Decay):
    """t ** -decay. Anderson and Schooler (1991), Psychological Science 2, 396-408.

    The upper limit on `decay` keeps every strength within floating point.

    >>> PowerLaw(0.5)(np.array([4.0, 100.0])).tolist()
    [0.5, 0.1]
    """

    decay: float = parameter(0.5, low=0, high=20, role="main")

    sinks = True

    def __call__(self, lags: Floats) -> Floats:
        # Both forms are quicker than NumPy's general power function.
        if self.decay == 0.5:
            return np.reciprocal(np.sqrt(lags))
        return np.exp(-self.decay * np.log(lags))

    def log_mean(self, near: Floats, far: Floats) -> Floats:
        """ln((far^(1-d) - near^(1-d)) / ((1-d) (far - near))), or its limit where that is 0/0."""
        if near.all():
            span = np.log(near / far)
            return self.log(far) + _log_exprel((1 - self.decay) * span) - _log_exprel(span)
        _require_integrable(self.decay)
        return self.log(far) - np.log(1 - self.decay)


@attrs.frozen(repr=False)
class Exponential(Decay):
    """exp(-rate * t): the rival of the power law in Anderson and Schooler (1991)."""

    rate: float = parameter(0.1, low=0)

    sinks = True

    def __call__(self, lags: Floats) -> Floats:
        return np.exp(Exponential.log(self, lags))

    def log(self, lags: Floats) -> Floats:
        return -self.rate * lags

    def log_mean(self, near: Floats, far: Floats) -> Floats:
        return self.log(near) + _log_exprel(self.log(far - near))


@attrs.frozen(repr=False)
class _Continued(Decay):
    """A law whose log strength continues past the lag `limit` as a line from `level` at `slope`."""

    law: Decay
    limit: float
    level: float
    slope: float

    def __call__(self, lags: Floats) -> Floats:
        return self.law(lags)

    def log(self, lags: Floats) -> Floats:
        beyond = self.level + self.slope * (lags - self.limit)
        return np.where(lags > self.limit, beyond, self.law.log(np.minimum(lags, self.limit)))


def _require_integrable(decay: float) -> None:
    if decay >= 1:
        raise ModelError(
            f"Optimized learning needs a decay below 1, but got {decay:.3g}. "
            "Keep a use or more, as in BaseLevel(keep=1), or give lags an offset."
        )


def _log_exprel(x: Floats) -> Floats:
    """ln((exp(x) - 1) / x), which is 0 at 0, without overflow."""
    negative = np.minimum(-abs(x), -1e-300)
    return np.maximum(x, 0) + np.log(np.expm1(negative) / negative)


@cache
def _quadrature() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(32)
    return (nodes + 1) / 2, weights / 2
