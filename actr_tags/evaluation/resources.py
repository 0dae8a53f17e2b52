"""Recommending resources to users, scored by the same code as tags."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import offsets_of, pack
from actr_tags.data.posts import Posts
from actr_tags.data.reading import read
from actr_tags.data.splitting import pair_up, split_last_share, split_notes
from actr_tags.data.visits import join_visits
from actr_tags.errors import ModelError, suggest
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.models import registry
from actr_tags.models.resources import TABLE, ResourceModel
from actr_tags.models.runs import Progress, Run
from actr_tags.seeds import settle_seed

LIST_LENGTH = 20
_DEFAULT_MODELS = "mp", "cf", "cirtt"


def evaluate_resources(
    posts: Any,
    models: Any = None,
    *,
    test: Any = None,
    test_share: float = 0.2,
    metrics: Definitions = "standard",
    seed: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Predict the resources of each user's latest posts, with one list of 20 for each user.

    Like the last-post protocol, this lets other users' later posts into the training data.

    Args:
        test_share: The share of each user's posts to hold out, rounded down.
        posts, models, test, metrics, seed, progress: As for `evaluate`, with resource models.
    """
    check_definitions(metrics)
    given = registry.listed(_DEFAULT_MODELS if models is None else models)
    named = [(name, _model(model)) for name, model in given]
    seed, data = settle_seed(seed), read(posts)
    if test is None:
        train, held = split_last_share(join_visits(data), test_share)
    else:
        train, held = pair_up(data, read(test))
    tested, runs = _by_user(held), []
    for name, model in named:
        run = Run(name, model, np.zeros(0, np.int32))  # type: ignore[arg-type]
        if progress:
            progress(name, 0, len(tested))
        with run.measured():
            run.predicted = model.rank(train, tested.user, tested.time, LIST_LENGTH, seed)
        runs.append(run)
    protocol = (
        f"last {test_share:.0%} of each user's posts" if test is None else f"test set {held.name}"
    )
    return Results(
        protocol=f"resources, {protocol}",
        data=data if test is None else train,
        train=train,
        tested=tested,
        requests=None,
        runs=runs,
        definitions=metrics,
        seed=seed,
        notes=split_notes(data, held, own_file=test is not None),
    )


def _model(given: Any) -> ResourceModel:
    if isinstance(given, ResourceModel):
        return given
    name, parameters = (
        registry.parse(given) if isinstance(given, str) else (type(given).__name__, {})
    )
    if name.lower() not in TABLE:
        raise ModelError(f"There is no resource recommender {name!r}. {suggest(name, TABLE)}")
    return TABLE[name.lower()][1].with_parameters(parameters)


def _by_user(held: Posts) -> Posts:
    """Make one post per user, at their latest time, whose tags are their held-out resources."""
    pairs = np.unique(pack(held.user, held.resource))
    users, sizes = np.unique(pairs >> 32, return_counts=True)
    latest = np.full(len(held.users), -np.inf)
    np.maximum.at(latest, held.user, held.time)
    return attrs.evolve(
        held,
        user=users.astype(np.int32),
        resource=np.zeros(len(users), np.int32),
        resources=pl.Series([""]),
        time=latest[users],
        offsets=offsets_of(sizes),
        tag=(pairs & 0xFFFFFFFF).astype(np.int32),
        tags=held.resources,
        source_row=None,
    )
