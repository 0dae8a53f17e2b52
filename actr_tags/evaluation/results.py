"""What a replay or an evaluation found."""

from __future__ import annotations

import html
import math
import os
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags import __version__
from actr_tags.arrays import Floats, Ints
from actr_tags.data.posts import name_lists
from actr_tags.data.times import as_datetimes
from actr_tags.errors import Error
from actr_tags.evaluation import metrics as accuracy
from actr_tags.evaluation.kinds import kinds
from actr_tags.evaluation.metrics import HEADLINE
from actr_tags.evaluation.scorecard import Metrics, Per, Scorecard
from actr_tags.evaluation.significance import holm, t_test
from actr_tags.evaluation.tables import HEADINGS, Shown
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.leak_guard import trained_on
from actr_tags.models.runs import Run, find_run
from actr_tags.output import replacing
from actr_tags.phrases import NO_DIFFERENCE, counted, p_value
from actr_tags.seeds import in_order


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Results(Scorecard):
    """Each model's prediction for each tested post, and tables of their accuracy.

    Tables are polars frames. `metrics` arguments take names from `precision@1` to `ndcg@10`, and
    `coverage@k`, `aild@k` and `aip@k`. `at.export` and `at.write_report` write them.
    """

    def summary(self, metrics: Metrics = HEADLINE, *, per: Per = "post") -> pl.DataFrame:
        """Return a row per model, with the mean over posts or the mean of the users' means."""
        weights = self._weights(per)
        total = weights.sum() or np.nan

        def mean(values: Floats) -> Floats:
            return np.array([(values * weights).sum() / total])

        table = self._table(pl.DataFrame({"tested": [len(self.tested)]}), metrics, mean)
        return table.with_columns(seconds=pl.Series([run.seconds for run in self.runs]))

    def costs(self) -> pl.DataFrame:
        """Return each model's `seconds`, and the `peak_mb` of the process while it worked."""
        rows = [(run.name, run.seconds, run.peak_mb) for run in self.runs]
        return pl.DataFrame(rows, ["model", "seconds", "peak_mb"], orient="row")

    def intervals(self, metrics: Metrics = HEADLINE, *, per: Per = "post") -> pl.DataFrame:
        """Return a row per model and metric: the `mean`, with its 95% interval over users."""
        rows = [
            (run.name, name, mean, max(low, min(values.min(), 0)), min(high, 1))
            for run, cases in zip(self.runs, self._cases(metrics, per), strict=True)
            for name, values in cases.items()
            for mean, low, high, _ in [t_test(values, self._weights(per), self._cluster)]
        ]
        return pl.DataFrame(rows, ["model", "metric", "mean", "low", "high"], orient="row")

    def differences(
        self, metrics: Metrics = "ndcg@10", *, against: str | None = None, per: Per = "post"
    ) -> pl.DataFrame:
        """Run paired t-tests over users, between all models or `against` one.

        `low` and `high` are the plain 95% interval of the `difference`. `p_holm` is `p` corrected
        for the number of rows. `users` is the effective number of users, which is small for a mean
        per post if a few users make most posts. The `verdict` is "no difference" unless `p_holm` is
        under 0.05, and then "higher" or "lower".
        """
        if len(self.runs) < 2:
            raise Error("A difference needs two models. Give another.")
        base = None if against is None else find_run(self.runs, against)
        scored = list(zip(self.runs, self._cases(metrics, per), strict=True))
        weights = self._weights(per)
        rows = [
            (run.name, other.name, name, *t_test(mine[name] - theirs[name], weights, self._cluster))
            for at, (other, theirs) in enumerate(scored)
            for run, mine in (scored if base else scored[at:])
            for name in mine
            if run is not other and base in (None, other)
        ]
        columns = ["model", "against", "metric", "difference", "low", "high", "p"]
        table = pl.DataFrame(rows, columns, orient="row")
        users = np.bincount(self._cluster, weights)
        corrected = holm(table["p"].to_numpy())
        side = np.where(table["difference"] > 0, "higher", "lower")
        return table.with_columns(
            pl.col("low", "high").clip(-1, 1),
            p_holm=corrected,
            users=round(users.sum() ** 2 / (users**2).sum()),
            verdict=np.where(corrected < 0.05, side, NO_DIFFERENCE),
        )

    def verdict(self, metric: str = "ndcg@10", *, per: Per = "post") -> str:
        """Return a sentence that names the best model, or the models that are level with it.

        The sentence is based on `differences` between all the models.
        """
        self._require_posts()
        metric, means = metric.lower(), self.summary(metric, per=per)
        ranked = means.sort(metric, descending=True, maintain_order=True).select("model", metric)
        what = HEADINGS.get(metric, metric.replace("f1", "F1"))
        what += f" per {per}" * (self.tested.counts["users"] < len(self.tested))
        (best, top), *others = ranked.rows()
        if not others:
            return f"The {what} of {best} is {top:.3f}."
        if self.tested.counts["users"] < 2:
            return "Margins need two tested users, so no model can be called better than another."
        pairs = self.differences(metric, per=per).select("model", "against", "p_holm", "verdict")
        tests = {frozenset(pair): (p, said) for *pair, p, said in pairs.rows()}
        rivals = [(name, mean, *tests[frozenset([best, name])]) for name, mean in others]
        if level := [rival for rival in rivals if rival[3] == NO_DIFFERENCE]:
            listed = " or ".join(f"{name} ({mean:.3f}, {p_value(p)})" for name, mean, p, _ in level)
            return f"There is {NO_DIFFERENCE} in {what} between {best} ({top:.3f}) and {listed}."
        name, mean, p, _ = rivals[0]
        second = f"{name} ({mean:.3f}, {p_value(p)})"
        return f"{best} has the highest {what}, {top:.3f}, ahead of {second}."

    def by_kind(self, metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """Return a row per model and kind of post: cold or known resource, light or heavy user,
        and categorizer or describer."""
        self._require_posts()
        masks = {
            name: mask for name, mask in kinds(self.train, self.tested, self.requests) if mask.any()
        }
        keys = pl.DataFrame(
            {"kind": list(masks), "tested": [mask.sum() for mask in masks.values()]}
        )
        return self._table(
            keys, metrics, lambda x: np.array([x[mask].mean() for mask in masks.values()])
        )

    def by_post(self, metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """Return a row per model and post, with its true `tags` and those `predicted`."""
        table = self._table(
            self.tested.to_frame().drop("text", strict=False), metrics, lambda values: values
        )
        predicted = pl.concat([self._predicted(run) for run in self.runs]).alias("predicted")
        return self._named(table.insert_column(table.get_column_index("tags") + 1, predicted))

    def by_user(self, metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """Return a row per model and user."""
        users, group = np.unique(self.tested.user, return_inverse=True)
        return self._grouped(self.tested.users.gather(users).alias("user"), group, metrics)

    def over_time(self, every: str = "1mo", metrics: Metrics = HEADLINE) -> pl.DataFrame:
        """Return a row per model and period. `every` is a length such as "1d" or "3mo"."""
        times = as_datetimes(pl.lit(pl.Series(self.tested.time)))
        try:
            starts = pl.select(period=times.dt.truncate(every)).to_series()
        except pl.exceptions.PolarsError:
            raise Error(f"{every!r} is not a period. Try '1d', '1w', '3mo' or '1y'.") from None
        periods = starts.unique().sort()
        return self._grouped(periods, periods.search_sorted(starts).to_numpy(), metrics)

    def by_k(self, metrics: Sequence[str] = accuracy.NAMES, *, per: Per = "post") -> pl.DataFrame:
        """Return a row per model and list length k, with a column per metric."""
        metrics = [metrics] if isinstance(metrics, str) else in_order(metrics)
        rows = [
            {"model": row["model"], "k": k, **{name: row[f"{name}@{k}"] for name in metrics}}
            for row in self.summary(self._at_every_k(metrics), per=per).iter_rows(named=True)
            for k in range(1, self.length + 1)
        ]
        return pl.DataFrame(rows)

    def where(self, mask: Any) -> Results:
        """Return the results of those `tested` posts for which a mask is true."""
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (len(self.tested),):
            raise Error(f"where needs {len(self.tested):,} truth values, one for each tested post.")
        rows = np.flatnonzero(mask)
        return attrs.evolve(
            self,
            protocol=f"{self.protocol}, selected posts",
            tested=self.tested.take(rows),
            requests=None if self.requests is None else self.requests.part(rows),
            runs=[run.part(rows) for run in self.runs],
        )

    def with_rankings(
        self, source: Any, name: str | None = None, *, encoding: str | None = None
    ) -> Results:
        """Return these results with an outside tool's rankings of the same posts added.

        `source` is a file or a polars frame. A post that it has no list for scores 0.
        """
        from actr_tags.evaluation.rankings import Outside, as_predictions, read_rankings

        name = name or ("outside" if isinstance(source, pl.DataFrame) else str(source))
        name += f" #{len(self.runs) + 1}" * any(run.name == name for run in self.runs)
        rankings = read_rankings(source, self.items, encoding)
        predicted, names = as_predictions(rankings, self.tested, self.length)
        missing = int((predicted[:, 0] < 0).sum())
        note = (
            f"{name} has no list for {missing:,} of {len(predicted):,} tested posts. They score 0."
        )
        strange = (predicted >= len(self.tested.tags)).sum() / (predicted >= 0).sum()
        unknown = f"{strange:.0%} of what {name} lists is not in the data. Check its spelling."
        return attrs.evolve(
            self,
            tested=attrs.evolve(self.tested, tags=names),
            runs=[*self.runs, Run(name, Outside(name), predicted, math.nan, math.nan)],  # type: ignore[arg-type]
            notes=[*self.notes, *[note] * bool(missing), *[unknown] * bool(strange > 0.01)],
        )

    def explain(self, post: int, model: str | None = None) -> pl.DataFrame:
        """Explain the prediction for `tested[post]` of a model, by default the first.

        The table has a row per candidate, best first, and a column per term.
        """
        row = range(len(self.tested))[post]
        found = find_run(self.runs, model).model_at(row)
        assert self.requests is not None
        return found.explain(self.requests.part(slice(row, row + 1)), noisy=True)

    def trained(self, model: str | None = None) -> Retrieve:
        """Return a model, by default the first, as it was trained at the last tested post."""
        run = find_run(self.runs, model)
        return trained_on(self.train, run.model, run.model_at(len(self.tested) - 1))

    def to_dict(self) -> dict[str, Any]:
        """Return the means, and all that is needed to repeat the run, ready for JSON."""
        names, last = self._at_every_k([*accuracy.NAMES, "coverage"]), len(self.tested) - 1
        per_post, per_user = (
            self.summary(names, per=per).select(names).to_dicts() for per in ("post", "user")
        )
        return {
            "version": __version__,
            "protocol": self.protocol,
            "definitions": self.definitions,
            "seed": self.seed,
            "notes": list(self.notes),
            "verdict": self.verdict() if len(self.tested) else None,
            "data": self.data.provenance(),
            "results": [
                {
                    "model": run.name,
                    "formula": str(run.model),
                    "parameters": run.model.parameters,
                    "trained": run.model_at(last).parameters if run.trained else None,
                    "tested": len(self.tested),
                    "seconds": run.seconds,
                    "peak_mb": run.peak_mb,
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
                lists = posts.select(model, pl.all(), tags=self._predicted(run))
                self._named(lists).write_ndjson(file)

    def write_tagrec_metrics(self, path: str | os.PathLike[str], model: str | None = None) -> None:
        """Write TagRec's metrics file for a model (default: the first), by the thesis' metrics."""
        run = find_run(self.runs, model)
        names = ["recall", "precision", "f1", "mrr", "map", "ndcg", *self.beyond]
        table = attrs.evolve(self, runs=[run], definitions="thesis").by_k(names).select(names)
        table = table.with_columns(**({} if "aip" in names else {"aip": 0.0}))
        with replacing(path) as file:
            table.write_csv(
                file,
                include_header=False,
                separator=";",
                decimal_comma=True,
                float_scientific=False,
            )

    def __repr__(self) -> str:
        return str(self.shown(4))

    def shown(self, decimals: int = 3, per: Per = "post") -> Shown:
        """Return the means as a table that is formatted for reading."""
        means = self.summary(per=per).drop("tested", "seconds")
        over = len(self.tested) if per == "post" else self.tested.counts["users"]
        unit = counted(over, "post" if per == "post" and self.items == "tags" else "user")
        return Shown.of(means, decimals, f"{self.caption}. Means of {unit}", self.remarks(per))

    def remarks(self, per: Per = "post") -> list[str]:
        """Return the lines to print under the means: the `verdict`, if any, and the `notes`."""
        compared = len(self.runs) > 1 and len(self.tested) > 0
        return [self.verdict(per=per), *self.notes] if compared else list(self.notes)

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks())
        return f"<p>{html.escape(self.caption)}</p>{self.summary()._repr_html_()}{remarks}"

    @property
    def caption(self) -> str:
        protocol = self.protocol[0].upper() + self.protocol[1:]
        return f"{protocol} on {self.data.name}: {self.definitions} metrics, seed {self.seed}"

    def _predicted(self, run: Run) -> pl.Series:
        listed = run.predicted >= 0
        return name_lists(self.tested.tags, run.predicted[listed], listed.sum(axis=1))

    def _grouped(self, labels: pl.Series, group: Ints, metrics: Metrics) -> pl.DataFrame:
        sizes = np.bincount(group)
        keys = labels.to_frame().with_columns(tested=sizes)
        return self._table(keys, metrics, lambda values: np.bincount(group, values) / sizes)

    def _named(self, table: pl.DataFrame) -> pl.DataFrame:
        return (
            table if self.items == "tags" else table.drop("resource").rename({"tags": self.items})
        )
