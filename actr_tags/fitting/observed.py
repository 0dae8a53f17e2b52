"""The choices in a data set, each with what preceded it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, spread_over
from actr_tags.choice.choices import Backoff, Sources
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError, Error, ModelError
from actr_tags.evaluation.stream import Stream, Ties
from actr_tags.fitting.starts import prepare
from actr_tags.likelihood.estimation import KEPT_LOAD, Likelihood, total_load
from actr_tags.likelihood.space import Space
from actr_tags.memory.requests import OWN
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.runs import check_independence

_FEWEST_USERS = 10
_STRETCHES = 30


class Observed:
    """The posts whose tags a fit explains, as `rows` of the stream. Each sees all before it.

    Args:
        where: A mask over `posts` of those to explain.
        sample: The most posts to explain, evenly spread over time. By default, as many as the most
            demanding of the `models` can hold in about a gigabyte.
    """

    def __init__(
        self,
        posts: Posts,
        models: Sequence[Retrieve],
        ties: Ties,
        where: Any,
        sample: int | None,
    ) -> None:
        self.posts, self.stream = (
            posts,
            Stream(posts, [], ties, seed=0, progress=None),
        )
        self.stream.posted = len(posts)
        self.stream.log()
        self.rows: Ints = np.arange(len(posts))
        if where is not None:
            mask: Bools = np.asarray(where)
            if mask.dtype != bool or mask.shape != (len(posts),) or not mask.any():
                raise Error(
                    f"where must be {len(posts):,} truth values, one per post, not all false."
                )
            self.rows = np.flatnonzero(mask[posts.time_order()])
        self._wanted = self.rows
        if sample is None:
            requests = self.stream.requests(self.rows)
            load = max(total_load(model, requests) for model in models)
            sample = max(int(len(self.rows) * KEPT_LOAD / load), 1000)
        elif not (isinstance(sample, int | np.integer) and sample > 0):
            raise Error(f"sample must be a whole number above 0, but got {sample!r}.")
        self.rows = self.rows[spread_over(len(self.rows), sample)]

    @property
    def sampled_from(self) -> int | None:
        """How many posts there were to explain, if the `rows` are only a sample of them."""
        return len(self._wanted) if len(self.rows) < len(self._wanted) else None

    @property
    def sampling(self) -> list[str]:
        """A note that says that the posts are a sample, if they are."""
        return [
            f"The figures come from an evenly spread sample of {len(self.rows):,} of the "
            f"{len(self._wanted):,} posts. Each is explained from all the posts before it."
        ] * bool(self.sampled_from)

    def likelihood(
        self, model: Retrieve, space: Space | None = None, rows: Ints | None = None
    ) -> Likelihood:
        examples = self.stream.examples(self.rows if rows is None else rows)
        likelihood = Likelihood(model, [examples], space or Space.of(model, {}, prior=False))
        if not model.is_built_in:  # a fit does not need a start that works
            starts = likelihood.space.centre, likelihood.space.neutral
            require_independence(likelihood, max(starts, key=likelihood.objective))
        return likelihood

    def seen(self, model: Retrieve, rows: Ints) -> Posts:
        """Return the posts that can have shaped a fit to these rows, including their histories.

        A sample counts as all the posts that it was drawn from.
        """
        posts = self.stream.posts
        rows = self._wanted if rows[-1] == self.rows[-1] else rows
        terms = model.activation.terms()
        alone = model.activation.memories == {OWN} and not any(x.walks_log for x in terms)
        memory = posts.user if alone and model.is_built_in else np.zeros(len(posts), int)
        last = np.full(len(posts.users), -1)
        np.maximum.at(last, memory[rows], rows)
        return posts.take(np.arange(len(posts)) <= last[memory])

    def clusters(self, rows: Ints) -> tuple[Ints, bool]:
        """Return groups of posts that count as independent, and whether the groups are users.

        With too few users, they are stretches of each user's posts.
        """
        users, user = np.unique(self.stream.posts.user[rows], return_inverse=True)
        if len(users) >= _FEWEST_USERS:
            return user, True
        stretch = np.empty(len(rows), int)
        stretch[user.argsort(kind="stable")] = np.arange(len(rows)) * _STRETCHES // len(rows)
        return np.unique(stretch, return_inverse=True)[1], False


@np.errstate(all="ignore")
def require_independence(likelihood: Likelihood, values: Floats) -> None:
    """Refuse a model of the user's that, at these values, lets later posts leak into a score."""
    model, block = likelihood.at(values), likelihood.blocks[-1].requests
    if not model.is_built_in:
        name = str(likelihood.model)
        check_independence(name, model, block.part(slice(None)), model.rank(block, 10))


def shared_sample(posts: Posts, models: Iterable[Any], options: Mapping[str, Any]) -> int | None:
    """Return the `sample` with which `fit` explains the same posts under each model, if needed."""
    if options.get("sample") is not None:
        return options["sample"]
    starts = []
    for model in models:
        with contextlib.suppress(ModelError):  # its own fit will say why
            starts.append(prepare(model, posts).model)
    if not starts:
        return None
    observed = Observed(posts, starts, options.get("ties", "hidden"), options.get("where"), None)
    return observed.sampled_from and len(observed.rows)


def sources_of(likelihood: Likelihood, model: Retrieve) -> tuple[Sources, Ints]:
    """Return the source of every draw, and the number of draws in each post."""
    parts = [(*block.sources(model), block.chosen.sizes) for block in likelihood.visit()]
    *columns, sizes = map(np.concatenate, zip(*parts, strict=True))
    return Sources(*columns), sizes


def by_post(backoff: Backoff, sources: Sources, sizes: Ints) -> Floats:
    """Return the log probability of each post's tags."""
    return np.add.reduceat(backoff.log_probabilities(sources), sizes.cumsum() - sizes)


def require_choices(covered: int, posts: Posts) -> None:
    if not covered:
        raise DataError(
            f"No tag in {posts.name} was among the model's candidates when it was chosen, so "
            "there is nothing to fit. Give the model fixed values, or more data. Posts of "
            "equal time are hidden from each other, unless --ties file says otherwise."
        )
