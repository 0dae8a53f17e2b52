"""A decay law with a short-term and a long-term store, on the clock of the agent's own posts."""

import attrs
import numpy as np

import actr_tags as at


@attrs.frozen
class TwoStores(at.Decay):
    """Each use fades as exp(-lag / span), down to a lasting residue."""

    span: float = at.parameter(5.0, above=0)
    residue: float = at.parameter(0.05, above=0, high=1)

    def __call__(self, lags: at.Floats) -> at.Floats:
        return self.residue + (1 - self.residue) * np.exp(-lags / self.span)


model = at.BaseLevel(decay=TwoStores(), clock="events")
