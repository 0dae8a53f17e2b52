"""Turn what the user gave as `taggers` into the kind of each agent."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.choice.habits import SOURCES
from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.fitting.individuals import UserFits
from actr_tags.memory.parameters import Mechanism
from actr_tags.models.runs import Progress
from actr_tags.saving.cache_key import CacheKey
from actr_tags.seeds import in_order
from actr_tags.simulation.classic import by_name
from actr_tags.simulation.fit_taggers import FittedTaggers, fit_taggers
from actr_tags.simulation.generated_stream import AgentKinds
from actr_tags.simulation.taggers import Process, Tagger


def settle(taggers: Any, like: Posts | None, progress: Progress | None) -> Any:
    """Normalise `taggers`. A single model becomes a tagger, which is fitted if there is data."""
    taggers = by_name(in_order(taggers))
    if isinstance(taggers, UserFits):
        if like is None:
            raise ModelError("Users' own values need those users. Give their posts as like=.")
        return {user: taggers.model_of(user) for user in like.users}
    if isinstance(taggers, list | tuple):
        if len(taggers) == 1:
            return settle(taggers[0], like, progress)
        if not taggers:
            raise ModelError("The list of taggers is empty. Name one, such as 'bll'.")
        return [kind if own else kind.model for kind, own in map(_as_tagger, taggers)]
    if isinstance(taggers, Tagger | FittedTaggers | Process | Mapping) or _is_function(taggers):
        return taggers
    if like is not None:
        return fit_taggers(like, taggers, progress=progress)
    return Tagger() if taggers is None else Tagger(taggers)


def assign_kinds(
    taggers: Any, users: pl.Series, like: Posts | None, rng: np.random.Generator
) -> AgentKinds:
    """Give each agent a kind, after `settle`. Bare models get habits fitted to `like`."""
    kind, factors = np.zeros(len(users), np.int64), np.ones((len(users), len(SOURCES)))
    if isinstance(taggers, FittedTaggers):
        return AgentKinds([taggers.tagger], kind, taggers.factors_of(users, rng))
    if isinstance(taggers, Tagger):
        return AgentKinds([taggers], kind, factors)
    if isinstance(taggers, list):
        given = [_as_tagger(one) for one in taggers]
        shares = np.cumsum([tagger.share for tagger, _ in given])
        kind = shares.searchsorted((rng.permutation(len(users)) + 0.5) / len(users) * shares[-1])
    else:
        numbered: dict[Hashable, tuple[int, tuple[Tagger, bool]]] = {}
        look_up = taggers if callable(taggers) else {str(k): v for k, v in taggers.items()}.get
        for user, name in enumerate(users):
            if (one := look_up(name)) is None:
                raise ModelError(f"There is no tagger for the agent {name!r}. Give one for each.")
            found = _as_tagger(one)
            kind[user] = numbered.setdefault(_key(found), (len(numbered), found))[0]
        given = [found for _, found in numbered.values()]

    kinds = [tagger for tagger, _ in given]
    alike: dict[Hashable, list[int]] = {}  # the same terms have the same candidates, and so habits
    for number, (tagger, own) in enumerate(given):
        if not own:
            terms = tagger.model.activation.terms()
            form = (
                tagger.model.floor,
                *((type(x), x.memories, getattr(x, "window", 0)) for x in terms),
            )
            alike.setdefault(form, []).append(number)
    for members in alike.values() if like is not None else ():
        fitted, theirs = fit_taggers(like, kinds[members[0]].model), np.isin(kind, members)
        factors[theirs] = fitted.factors_of(users, rng)[theirs]
        for number in members:
            kinds[number] = attrs.evolve(kinds[number], habits=fitted.tagger.habits)
    return AgentKinds(kinds, kind, factors)


def _key(value: Any) -> Hashable:
    """Return a key that equal values share, even if they hold an array, a list or a dict."""
    try:
        hash(value)
    except TypeError:
        return CacheKey(value).digest
    return value


def _is_function(given: Any) -> bool:
    return callable(given) and not isinstance(given, type | Mechanism)


def _as_tagger(given: Any) -> tuple[Tagger, bool]:
    """Return a `Tagger`, and whether it came with habits of its own."""
    if isinstance(given := by_name(given), Process | FittedTaggers):
        kind = type(given).__name__
        raise ModelError(f"{kind} makes all the tags of a run, so it cannot be mixed with others.")
    return (given, True) if isinstance(given, Tagger) else (Tagger(given), False)
