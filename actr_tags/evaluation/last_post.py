"""The last-post protocol."""

from __future__ import annotations

from typing import Any

import numpy as np

from actr_tags.data.reading import read
from actr_tags.data.splitting import pair_up, split_last_post
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.memory.seeds import settle_seed
from actr_tags.memory.shared.batch import Batch
from actr_tags.policies.folksonomy import memories, noise_streams, training_log
from actr_tags.policies.naming import Models, name_models
from actr_tags.policies.policy import Progress, Run


def evaluate(
    posts: Any,
    models: Models = None,
    *,
    test: Any = None,
    metrics: Definitions = "standard",
    seed: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Predict each user's last post from all the posts that are not held out.

    This is the protocol of Kowald (2017), kept for comparison with published work. It lets other
    users' *later* posts into the training data; `replay` does not.

    Args:
        posts: `Posts`, or anything that `read` takes.
        models: A model or its name, a list of them, or a mapping from labels to them.
        test: The posts to predict. `posts` is then the training set.
        metrics: `"standard"` or `"thesis"` definitions.
        seed: Fixes the noise, if a model has any.
        progress: Called with a model's name, the posts that it has predicted, and their total.
    """
    check_definitions(metrics)
    named, seed, data = name_models(models), settle_seed(seed), read(posts)
    if test is None:
        train, tested = split_last_post(data)
    else:
        train, tested = pair_up(data, read(test))
        data = train

    log = training_log(train, tested)
    requests = Batch(
        log,
        time=tested.time,
        horizon=np.full(len(tested), log.size, np.int32),
        owners=memories(tested.user, tested.resource),
        streams=noise_streams(tested, seed),
    )
    runs = [Run.start(name, model, len(tested)) for name, model in named]
    for run in runs:
        run.predict(requests, 0, progress)
    protocol = "last post" if test is None else f"test set {tested.name}"
    return Results(
        protocol=protocol,
        data=data,
        tested=tested,
        requests=requests,
        runs=runs,
        definitions=metrics,
        seed=seed,
    )
