"""Where a fit starts, and what it may move."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import roles_of
from actr_tags.likelihood.space import Space
from actr_tags.memory.parameters import Bounds
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.term import Term
from actr_tags.models import registry
from actr_tags.models.training import Tuned

_LEAST_NOISE = 1e-3


class Start(NamedTuple):
    model: Retrieve
    space: Space


def prepare(
    given: registry.Model,
    posts: Posts,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    bounds: Bounds | None = None,
    *,
    afresh: bool = False,
) -> Start:
    """Set up a fit. A `Fit` keeps its free parameters, and its estimates unless `afresh`."""
    if isinstance(given, list):
        raise ModelError("fit takes one model. To fit several to the same choices, use at.compare.")
    model, prior, held = registry.model(given), False, tuple[str, ...]()
    if isinstance(model, Tuned):
        free = model.free if free is None else free
        bounds = dict(model.within) | dict(bounds or {})
        prior, held = True, model.fixed or ()
        model = model.suited(roles_of(posts)).model
    if not isinstance(model, Retrieve):
        raise ModelError(
            f"{registry.label(given)} trains itself in its own way and has no likelihood. So it "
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


def clocks_of(model: Retrieve) -> set[str]:
    return {term.clock for term in model.activation.terms() if isinstance(term, Term)}


def on_one_clock(given: Sequence[registry.Model], posts: Posts) -> list[Start]:
    """Set up fits for a comparison, in which built-in models count lags as the others do.

    A clock stays as it is if the user chose it, or may have: in a model of the user's own, in a
    fit, and in a name that sets a clock or holds a value constant. A name that is also given with
    a clock keeps its usual one, since the user then compares clocks.
    """
    starts = [prepare(model, posts, afresh=True) for model in given]
    parsed = [registry.parse(model) if isinstance(model, str) else ("", {}) for model in given]
    keys = [name.lower().replace(" ", "") for name, _ in parsed]
    with_clock = {
        key
        for key, (_, written) in zip(keys, parsed, strict=True)
        if {"seconds", "events"} & set(map(str, written.values()))
    }
    movable, chosen = [], set[str]()
    for at, (key, (_, written)) in enumerate(zip(keys, parsed, strict=True)):
        holds = "fit" in written.values() and any(x != "fit" for x in written.values())
        if key in registry.MODELS and key not in with_clock and not holds:
            movable.append(at)
        else:
            chosen |= clocks_of(starts[at].model)
    clocks = chosen or set().union(*(clocks_of(start.model) for start in starts))
    clock = max(clocks, default="seconds")  # seconds, if both are in use
    for at in movable:
        model = starts[at].model
        names = [name for name, limits in model.limits.items() if clock in limits.choices]
        starts[at] = starts[at]._replace(model=model.with_parameters(dict.fromkeys(names, clock)))
    return starts
