"""Where a fit starts, and what it may move."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.likelihood.space import Space
from actr_tags.memory.parameters import Bounds
from actr_tags.memory.retrieval import Retrieve
from actr_tags.policies import naming
from actr_tags.policies.folksonomy import roles_of
from actr_tags.policies.training import Tuned

_LEAST_NOISE = 1e-3


class Start(NamedTuple):
    model: Retrieve
    space: Space


def prepare(
    given: naming.Model,
    posts: Posts,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    bounds: Bounds | None = None,
    *,
    afresh: bool = False,
) -> Start:
    """A fit keeps its free parameters. It goes on from its estimates, unless it starts `afresh`."""
    if isinstance(given, list):
        raise ModelError("fit takes one model. To fit several to the same choices, use at.compare.")
    model, prior, held = naming.model(given), False, tuple[str, ...]()
    if isinstance(model, Tuned):
        free = model.free if free is None else free
        bounds = dict(model.within) | dict(bounds or {})
        prior, held = True, model.fixed or ()
        model = model.suited(roles_of(posts)).model
    if not isinstance(model, Retrieve):
        raise ModelError(
            f"{naming.label(given)} trains itself in its own way and has no likelihood. So it "
            "cannot be fitted, and agents cannot tag by it. Try 'fitted', sweep its parameters, or "
            "show it to agents as suggestions."
        )
    if (origin := model.origin) is not None:
        if free is None:
            free, bounds = (), origin.bounds | dict(bounds or {})
        model, prior = origin.undone(model) if afresh else model, prior or origin.prior
    if model.permanent_noise or model.threshold is not None:
        raise ModelError(
            "The choice rule has no threshold or permanent noise, since a data set shows no failed "
            "retrievals. Fit the model without them."
        )
    fixed, free = ([names] if isinstance(names, str) else names for names in (fixed, free))  # type: ignore[assignment]
    if isinstance(fixed, Mapping):
        model = model.with_parameters(fixed)
    limits = model.bounds(free, bounds, but=(*fixed, *held))
    if (noise := model.name_of("noise")) in limits:
        model = model.with_parameters({noise: model.temperature / math.sqrt(2)})
        low, high = limits[noise]
        limits |= model.bounds((), {noise: (max(low, _LEAST_NOISE), high)})
    return Start(model, Space.of(model, limits, prior))
