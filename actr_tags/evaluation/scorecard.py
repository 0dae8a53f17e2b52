"""Compute any metric for any post from the models' predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Literal, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.data.posts import Posts
from actr_tags.errors import Error, suggest
from actr_tags.evaluation import metrics as accuracy
from actr_tags.evaluation.metrics import Definitions
from actr_tags.memory.population.batch import Batch
from actr_tags.models.runs import Run
from actr_tags.seeds import in_order

Per: TypeAlias = Literal["post", "user"]
Metrics: TypeAlias = str | Sequence[str]
_GROUPS = 100


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Scorecard:
    """Each model's list for each tested post. `Results` makes its tables from these."""

    protocol: str
    data: Posts
    """What was read: the whole data set, or the training set if the test set was given apart."""
    train: Posts
    """What the models could learn from. In a replay, that is every post so far."""
    tested: Posts
    requests: Batch | None
    """The requests, or None if resources were ranked: each tested post then stands for a user."""
    runs: Sequence[Run]
    definitions: Definitions
    seed: int
    seed_was_given: bool = True
    """Whether the user gave the seed. If not, and no model is random, a report omits it."""
    notes: Sequence[str] = ()

    @property
    def items(self) -> str:
        """The kind of item that the lists hold: "tags" or "resources"."""
        return "resources" if self.requests is None else "tags"

    @property
    def length(self) -> int:
        """The number of items in a full list."""
        return self.runs[0].predicted.shape[1]

    @property
    def beyond(self) -> tuple[str, ...]:
        """The metrics beyond accuracy that apply. Novelty applies only to lists of tags."""
        return accuracy.BEYOND[:-1] if self.requests is None else accuracy.BEYOND

    def by_group(self, metrics: Metrics, per: Per = "post") -> dict[str, list[float]]:
        """Return the first model's means in up to 100 groups of users, and their `weight`.

        That is enough for a paired test against another run on the same posts.
        """
        group, weights = self._cluster % _GROUPS, self._weights(per)
        totals = np.bincount(group, weights)
        return {"weight": totals.tolist()} | {
            name: (np.bincount(group, weights * values) / totals).tolist()
            for name, values in self._cases(metrics, per)[0].items()
        }

    @cached_property
    def _cluster(self) -> Ints:
        return np.unique(self.tested.user, return_inverse=True)[1]

    @cached_property
    def _hits(self) -> list[Bools]:
        return [accuracy.find_hits(run.predicted, self.tested) for run in self.runs]

    def _weights(self, per: Per) -> Floats:
        if per not in ("post", "user"):
            raise Error(f"per must be 'post' or 'user', but got {per!r}.")
        user = self.tested.user
        return 1 / np.bincount(user)[user] if per == "user" else np.ones(len(user))

    def _at_every_k(self, names: Sequence[str]) -> list[str]:
        return [f"{name}@{k}" for name in names for k in range(1, self.length + 1)]

    def _require_posts(self) -> None:
        if not len(self.tested):
            raise Error("No post has been predicted yet. Run the replay first.")

    def _cases(self, metrics: Metrics, per: Per) -> list[dict[str, Floats]]:
        self._require_posts()
        linear = partial(
            accuracy.linearised, weights=self._weights(per), definitions=self.definitions
        )
        return self._measured(metrics, linear)

    def _table(
        self, keys: pl.DataFrame, metrics: Metrics, mean: Callable[[Floats], Floats]
    ) -> pl.DataFrame:
        """Return the rows `keys` for each model, with the matching means beside them."""
        means = self._measured(metrics, lambda x: accuracy.average(x, mean, self.definitions))
        return pl.concat(
            keys.select(pl.lit(run.name).alias("model"), pl.all(), *pl.DataFrame(columns))
            for run, columns in zip(self.runs, means, strict=True)
        )

    def _measured(
        self, metrics: Metrics, reduce: Callable[[dict[str, Floats]], dict[str, Floats]]
    ) -> list[dict[str, Floats]]:
        """Return each model's metrics, after `reduce` is applied to the posts' values at each k."""
        given = [metrics] if isinstance(metrics, str) else in_order(metrics)
        wanted = [name.lower() for name in given]
        names = [*accuracy.NAMES, *self.beyond]
        for name in sorted(set(wanted) - set(self._at_every_k(names))):
            known = suggest(name, [f"{kind}@10" for kind in names])
            raise Error(f"There is no metric {name!r}. {known} k is 1 to {self.length}.")
        tables, asked = [], {name.partition("@")[0] for name in wanted}
        for run, hits in zip(self.runs, self._hits, strict=True):
            beyond = {name: self._beyond(run, name) for name in self.beyond if name in asked}
            columns: dict[str, Floats] = {}
            by_k = accuracy.measure(hits, self.tested.sizes, self.definitions)
            for k, values in enumerate(by_k, start=1):
                if any(name.endswith(f"@{k}") for name in wanted):
                    values |= {name: rows[k - 1] for name, rows in beyond.items()}
                    columns |= {f"{name}@{k}": column for name, column in reduce(values).items()}
            tables.append({name: columns[name] for name in wanted})
        return tables

    def _beyond(self, run: Run, name: str) -> Floats:
        if name == "coverage" or not len(self.tested):
            return np.broadcast_to(1.0 * (run.predicted[:, 0] >= 0), run.predicted.T.shape)
        from actr_tags.evaluation import variety

        thesis, train = self.definitions == "thesis", self.train
        tag, resource = train.tag, train.resource.repeat(train.sizes)
        if self.requests is None:
            return variety.diversity(run.predicted, resource, tag, thesis)
        if name == "aild":
            return variety.diversity(run.predicted, tag, resource, thesis)
        return variety.novelty(run.predicted, self.requests, thesis)
