"""Kinds of tested post, between which models often change places."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from actr_tags.analysis.users import user_types
from actr_tags.arrays import Bools, Ints
from actr_tags.data.posts import Posts
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import OWN


def kinds(train: Posts, tested: Posts, requests: Batch | None) -> Iterator[tuple[str, Bools]]:
    """Yield the name and the mask of each kind of post, in pairs of opposites.

    A resource is cold if the prediction saw no post on it. A user is heavy if it saw more of their
    posts than it did for the median tested post.
    """
    history: Ints
    if requests is None:
        history = np.bincount(train.user, minlength=len(train.users))[tested.user]
    else:
        history, cold = requests.bound(OWN), requests.bound(RESOURCE) == 0
        yield from {"cold resource": cold, "known resource": ~cold}.items()
    heavy = history > np.median(history)
    yield from {"light user": ~heavy, "heavy user": heavy}.items()
    types = user_types(train)
    for kind in "categorizer", "describer":
        users = tested.users.is_in(types.filter(kind=kind)["user"].implode())
        yield kind, users.to_numpy()[tested.user]
