"""A new decay law."""

import attrs

import actr_tags as at


@attrs.frozen
class Hyperbolic(at.Decay):
    """Each use fades as 1 / (1 + rate * lag)."""

    rate: float = at.parameter(1e-4, low=0)

    def __call__(self, lags: at.Floats) -> at.Floats:
        return 1 / (1 + self.rate * lags)


model = at.BaseLevel(decay=Hyperbolic())
