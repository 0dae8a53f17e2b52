"""The last-post protocol."""

from __future__ import annotations

from typing import Any, Literal

import attrs
import numpy as np

from actr_tags.arrays import Ints, spread_over
from actr_tags.choice.choices import Examples
from actr_tags.data.posts import Posts
from actr_tags.data.reading import read
from actr_tags.data.splitting import pair_up, split_last_post, split_notes
from actr_tags.data.words import are_retweets
from actr_tags.errors import DataError, Error
from actr_tags.evaluation.metrics import Definitions, check_definitions
from actr_tags.evaluation.results import Results
from actr_tags.folksonomy.logs import chosen_in, held_out_requests
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.models import registry
from actr_tags.models.idle_terms import idle_in_runs
from actr_tags.models.leak_guard import visits_in
from actr_tags.models.registry import Models
from actr_tags.models.runs import Policy, Progress, Run
from actr_tags.models.training import TrainingData
from actr_tags.seeds import settle_seed

_MOST_ROUNDS = 16


class EarlierPosts:
    """Supplies training examples: each user's last training post, then the one before, and so on.

    Each round is held out from what is left, just as the test posts were.
    """

    def __init__(self, train: Posts, log: EpisodeLog, seed: int) -> None:
        self._train, self._log, self._seed = attrs.evolve(train, keeps_visits=True), log, seed

    def checkpoints(self, rows: slice, model: Policy) -> Ints:
        return np.zeros(rows.stop - rows.start, int)

    def training_data(self, checkpoint: int) -> TrainingData:
        return TrainingData(self._log, self._log.size, self._seed, self._rounds)

    def _rounds(self, wanted: int) -> list[Examples]:
        rest, rounds = self._train, list[Examples]()
        while wanted > 0 and len(rounds) < _MOST_ROUNDS and np.bincount(rest.user).max() > 1:
            rest, held = split_last_post(rest)
            held = held.take(spread_over(len(held), wanted))
            requests = held_out_requests(rest, held, seed=0, known=self._log.texts)
            rounds.append(Examples(requests, chosen_in(held)))
            wanted -= len(held)
        return rounds


def evaluate(
    posts: Any,
    models: Models = None,
    *,
    test: Any = None,
    network: Any = None,
    scenario: Literal[1, 2] | None = None,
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
        network: Who follows whom, for the social models.
        scenario: One of the thesis' two hashtag scenarios. In both, only users who follow someone
            are tested,
            if there is a network. In 1 no model sees any text, and in 2 no retweet is tested.
        metrics: `"standard"` or `"thesis"` definitions.
        seed: Fixes the noise, if a model has any.
        progress: Called with a model's name, the posts that it has predicted, and their total.
    """
    check_definitions(metrics)
    seed_was_given = seed is not None
    seed, data = settle_seed(seed), read(posts, network=network)
    if test is None:
        train, tested = split_last_post(data)
    else:
        train, tested = pair_up(data, read(test))
        data = train
    about_split = split_notes(data, tested, own_file=test is not None)
    if scenario is not None:
        train, tested = _in_scenario(scenario, train, tested)

    visits = visits_in(tested, train, data) if test is None else tested
    named, notes = registry.for_predicting(visits, models, train)
    requests = held_out_requests(train, tested, seed)
    schedule = EarlierPosts(train, requests.log, seed)
    runs = [Run.start(name, model, len(tested)) for name, model in named]
    for run in runs:
        with run.measured():
            run.predict(requests, 0, schedule, progress)
    protocol = "last post" if test is None else f"test set {tested.name}"
    return Results(
        protocol=protocol if scenario is None else f"{protocol}, scenario {scenario}",
        data=data,
        train=train,
        tested=tested,
        requests=requests,
        runs=runs,
        definitions=metrics,
        seed=seed,
        notes=[*about_split, *notes, *idle_in_runs(runs, requests)],
        seed_was_given=seed_was_given,
    )


def _in_scenario(scenario: int, train: Posts, tested: Posts) -> tuple[Posts, Posts]:
    if scenario not in (1, 2):
        raise Error(f"scenario must be 1 or 2, but got {scenario!r}.")
    kept = np.ones(len(tested), bool)
    if train.network is not None:
        kept = np.diff(train.network.among(train.users)[0])[tested.user] > 0
    if scenario == 1:
        train, tested = (attrs.evolve(part, text=None) for part in (train, tested))
    elif tested.text is None:
        raise DataError(f"Scenario 2 needs the text of each post, and {tested.name} has none.")
    else:
        kept &= ~are_retweets(tested.text).to_numpy()
    if not kept.any():
        raise DataError(f"No post is left to test in scenario {scenario}. Leave the scenario out.")
    return train, tested.take(kept)
