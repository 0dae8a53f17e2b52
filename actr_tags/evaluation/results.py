"""What a replay or an evaluation found."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags import __version__
from actr_tags.arrays import Bools, Floats, Ints
from actr_tags.data.output import replacing
from actr_tags.data.posts import Posts, name_lists
from actr_tags.data.times import as_datetimes
from actr_tags.errors import Error, suggest
from actr_tags.evaluation import metrics as accuracy
from actr_tags.evaluation.metrics import HEADLINE, Definitions
from actr_tags.evaluation.tables import as_text
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shared.batch import Batch
from actr_tags.policies.running import LIST_LENGTH, Run, find_run

Per: TypeAlias = Literal["post", "user"]
Metrics: TypeAlias = str | Sequence[str]

HEADINGS = dict(zip(HEADLINE, ("F1@5", "MRR@10", "MAP@10", "nDCG@10"), strict=True))
ALL_METRICS = tuple(f"{name}@{k}" for name in accuracy.NAMES for k in range(1, LIST_LENGTH + 1))


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Results:
    """Each model's prediction for each tested post, and tables of their accuracy.

    Tables are polars frames. `metrics` arguments take names from `precision@1` to `ndcg@10`.
    `at.write_report(results, path)` writes them as a page.
    """

    protocol: str
    data: Posts
    """What was read: the whole data set, or the training set if the test set was given apart."""
    tested: Posts
    requests: Batch
    runs: Sequence[Run]
    definitions: Definitions
    seed: int
    notes: Sequence[str] = ()

    def summary(self, metrics: Metrics = HEADLINE, *, per: Per = "post") -> pl.DataFrame:
        """A row per model: the mean over posts, or over each user's mean."""
        if per not in ("post", "user"):
            raise Error(f"per must be 'post' or 'user', but got {per!r}.")
        weights = np.ones(len(self.tested))
        if per == "user":
            weights /= np.bincount(self.tested.user)[self.tested.user]
        total = weights.sum() or np.nan

        def mean(values: Floats) -> Floats:
            return np.array([(values * weights).sum() / total])

        table = self._table(pl.DataFrame({"tested": [len(self.tested)]}), metrics, mean)
        return table.with_columns(seconds=pl.Series([run.seconds for run in self.runs]))

    def by_post(self, metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """A row per model and post, with its true `tags` and those `predicted`."""
        table = self._table(self.tested.to_frame(), metrics, lambda values: values)
        predicted = pl.concat([self._predicted(run) for run in self.runs]).alias("predicted")
        return table.insert_column(table.get_column_index("tags") + 1, predicted)

    def by_user(self, metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """A row per model and user."""
        users, group = np.unique(self.tested.user, return_inverse=True)
        return self._grouped(self.tested.users.gather(users).alias("user"), group, metrics)

    def over_time(self, every: str = "1mo", metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """A row per model and period with posts. `every` is a length such as "1d" or "3mo"."""
        times = as_datetimes(pl.lit(pl.Series(self.tested.time)))
        try:
            starts = pl.select(period=times.dt.truncate(every)).to_series()
        except pl.exceptions.PolarsError:
            raise Error(f"{every!r} is not a period. Try '1d', '1w', '3mo' or '1y'.") from None
        periods = starts.unique().sort()
        return self._grouped(periods, periods.search_sorted(starts).to_numpy(), metrics)

    def by_k(self, *, per: Per = "post") -> pl.DataFrame:
        """A row per model and list length k, with a column per metric."""
        summary = self.summary(ALL_METRICS, per=per)
        rows = [
            {"model": row["model"], "k": k, **{name: row[f"{name}@{k}"] for name in accuracy.NAMES}}
            for row in summary.iter_rows(named=True)
            for k in range(1, LIST_LENGTH + 1)
        ]
        return pl.DataFrame(rows)

    def explain(self, post: int, model: str | None = None) -> pl.DataFrame:
        """Why a model, by default the first, predicted what it did for `tested[post]`.

        The table has a row per candidate, best first, and a column per term.
        """
        row = range(len(self.tested))[post]
        request = self.requests.part(slice(row, row + 1))
        return find_run(self.runs, model).model_at(row).explain(request, noisy=True)

    def trained(self, model: str | None = None) -> Retrieve:
        """What a model, by default the first, had become by the last tested post."""
        return find_run(self.runs, model).model_at(len(self.tested) - 1)

    def to_dict(self) -> dict[str, Any]:
        """The means, and all that is needed to repeat the run, ready for JSON."""
        per_post, per_user = (
            self.summary(ALL_METRICS, per=per).select(ALL_METRICS).to_dicts()
            for per in ("post", "user")
        )
        return {
            "version": __version__,
            "protocol": self.protocol,
            "definitions": self.definitions,
            "seed": self.seed,
            "notes": list(self.notes),
            "data": self.data.provenance(),
            "results": [
                {
                    "model": run.name,
                    "formula": str(run.model),
                    "parameters": run.model.parameters,
                    "trained": self.trained(run.name).parameters if run.trained else None,
                    "tested": len(self.tested),
                    "seconds": run.seconds,
                    "metrics": by_post,
                    "metrics_per_user": by_user,
                }
                for run, by_post, by_user in zip(self.runs, per_post, per_user, strict=True)
            ],
        }

    def write_predictions(self, path: str | os.PathLike[str]) -> None:
        """Write JSON Lines: `model`, `user`, `resource`, `time` and `tags`, best first."""
        tested = self.tested
        posts = pl.DataFrame(
            {
                "user": tested.users.gather(tested.user),
                "resource": tested.resources.gather(tested.resource),
                "time": tested.time,
            }
        )
        with replacing(path) as file:
            for run in self.runs:
                model = pl.lit(run.name).alias("model")
                posts.select(model, pl.all(), tags=self._predicted(run)).write_ndjson(file)

    def __repr__(self) -> str:
        return "\n".join([self.caption, as_text(self.summary()), *self.notes])

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.caption)}</p>{self.summary()._repr_html_()}"

    @property
    def caption(self) -> str:
        protocol = self.protocol[0].upper() + self.protocol[1:]
        return f"{protocol} on {self.data.name}: {self.definitions} metrics, seed {self.seed}"

    @cached_property
    def _hits(self) -> list[Bools]:
        return [accuracy.find_hits(run.predicted, self.tested) for run in self.runs]

    def _predicted(self, run: Run) -> pl.Series:
        listed = run.predicted >= 0
        return name_lists(self.tested.tags, run.predicted[listed], listed.sum(axis=1))

    def _grouped(self, labels: pl.Series, group: Ints, metrics: Metrics) -> pl.DataFrame:
        sizes = np.bincount(group)
        keys = labels.to_frame().with_columns(tested=sizes)
        return self._table(keys, metrics, lambda values: np.bincount(group, values) / sizes)

    def _table(
        self, keys: pl.DataFrame, metrics: Metrics, mean: Callable[[Floats], Floats]
    ) -> pl.DataFrame:
        """For each model, the rows `keys` beside the means that belong to them."""
        wanted = [name.lower() for name in ([metrics] if isinstance(metrics, str) else metrics)]
        for name in wanted:
            if name not in ALL_METRICS:
                kinds = [f"{kind}@{LIST_LENGTH}" for kind in accuracy.NAMES]
                raise Error(f"There is no metric {name!r}. {suggest(name, kinds)} k is 1 to 10.")
        tables = []
        for run, hits in zip(self.runs, self._hits, strict=True):
            columns: dict[str, Floats] = {}
            by_k = accuracy.measure(hits, self.tested.sizes, self.definitions)
            for k, values in enumerate(by_k, start=1):
                if any(name.endswith(f"@{k}") for name in wanted):
                    means = accuracy.average(values, mean, self.definitions)
                    columns |= {f"{name}@{k}": column for name, column in means.items()}
            chosen = [pl.Series(name, columns[name]) for name in wanted]
            tables.append(keys.select(pl.lit(run.name).alias("model"), pl.all(), *chosen))
        return pl.concat(tables)
