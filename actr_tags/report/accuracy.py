"""The figures and the report of a replay or an evaluation."""

from __future__ import annotations

import os
from functools import partial

import numpy as np
import polars as pl
from matplotlib import dates
from matplotlib.axes import Axes

from actr_tags.errors import DataError, Error, printable
from actr_tags.evaluation.metrics import HEADLINE
from actr_tags.evaluation.results import Results
from actr_tags.evaluation.tables import HEADINGS, Shown
from actr_tags.phrases import SPANS, counted
from actr_tags.report.analysing import Analysis
from actr_tags.report.drawing import axes, finish, series, shortened
from actr_tags.report.findings import short_name
from actr_tags.report.page import Figure, Page, Section, as_svg, cell, data_section

_PERIODS = {"1s": 1, "1m": 60, "1h": 3_600, "1d": 86_400, "1w": 604_800}
_PERIODS |= {"1mo": SPANS["month"], "3mo": 3 * SPANS["month"], "1y": SPANS["year"]}
_MOST_PERIODS = 60
_FEWEST_POSTS = 10
_NDCG = "ndcg@10"


def precision_recall(results: Results, ax: Axes | None = None) -> Axes:
    """Plot each model's precision against recall, for lists of 1 to 10. See `Results.by_k`."""
    return _draw_by_k(_checked(results).by_k(), ax)


def accuracy_over_time(
    results: Results, ax: Axes | None = None, *, metric: str = _NDCG, every: str | None = None
) -> Axes:
    """Plot each model's accuracy per period with ten posts or more. See `Results.over_time`."""
    return _draw_over_time(_over_time(_checked(results), metric, every), metric, ax)


def write_report(subject: Results | Analysis, path: str | os.PathLike[str]) -> None:
    """Write what `evaluate`, `replay` or `analyze` returned as one self-contained HTML file."""
    if isinstance(subject, Analysis):
        subject.write_report(path)
    else:
        _page(_checked(subject)).write(path)


def _draw_by_k(table: pl.DataFrame, ax: Axes | None) -> Axes:
    return finish(_by_model(table, "recall", "precision", ax), "recall", "precision")


def _draw_over_time(table: pl.DataFrame, metric: str, ax: Axes | None) -> Axes:
    ax = _by_model(table, "period", metric.lower(), ax)
    ticks = dates.AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=ticks, major_formatter=dates.ConciseDateFormatter(ticks))
    ax.set_ylim(0, None)
    return finish(ax, "date (UTC)", HEADINGS.get(metric, metric))


def _by_model(table: pl.DataFrame, x: str, y: str, ax: Axes | None) -> Axes:
    ax = axes(ax)
    for number, rows in enumerate(table.partition_by("model")):
        series(ax, rows[x].to_numpy(), rows[y], number, shortened(rows["model"][0], 40))
    return ax


def _page(results: Results) -> Page:
    tested, name = results.tested, short_name(results.data)
    users, means = tested.counts["users"], results.summary()
    tables = [_means(f"Mean of {counted(len(tested), 'post')}", means)]
    if users < len(tested):
        tables.append(_means(f"Mean of {counted(users, 'user')}", results.summary(per="user")))
    formulas = [f"{run.name}: {run.model}" for run in results.runs]
    accuracy = Section(
        "Accuracy",
        f"The protocol is “{printable(results.protocol)}”. Each model ranks {results.length} "
        f"{results.items}. The metrics have the {results.definitions} definitions, and "
        "higher is better.",
        tables,
        [_by_k(results), _by_time(results)],
        list(map(printable, results.notes)),
    )
    models = Section(
        "The models",
        "Each model as the expression that was run.",
        notes=list(map(printable, formulas)),
    )
    apart = "test set" in results.protocol
    sources = [(name, results.data), (short_name(tested) if apart else "the tested posts", tested)]
    lead = f"{_protocol(results)} {printable(results.verdict())}"
    noisy = any(
        "noise" in key and x for run in results.runs for key, x in run.model.parameters.items()
    ) or any(run.trained for run in results.runs)
    sections = [accuracy, *_details(results), models, data_section(sources[: 1 + apart])]
    return Page(
        f"Predicting {results.items} in {name}",
        lead,
        sections,
        sources,
        results.seed if noisy or results.seed_was_given else None,
    )


def _details(results: Results) -> list[Section]:
    tables = [Shown.of(results.intervals(), cell, "Means per post, with 95% intervals")]
    if len(results.runs) > 1:
        title = "Paired t-tests. The verdict follows p (Holm), which is corrected for their number"
        tables.append(Shown.of(results.differences(), cell, title))
    return [
        Section("Uncertainty", "Users are the unit, since one user's posts are alike.", tables),
        Section(
            "Kinds of post",
            "Models often change places between opposite kinds.",
            [Shown.of(results.by_kind(), cell, "Means per post")],
        ),
    ]


def _protocol(results: Results) -> str:
    if results.items == "resources":
        return "Each user gets one list of resources, which is scored as one post."
    if results.protocol.startswith("last post"):
        return (
            "Each user's last post is predicted from all the posts that are not held out, "
            "other users' later ones among them."
        )
    if results.protocol.startswith("replay"):
        return f"Each post is predicted from those before it, in a {results.protocol}."
    return f"The posts of {short_name(results.tested)} are predicted from a training set."


def _means(title: str, means: pl.DataFrame) -> Shown:
    scores = means.select("model", *HEADLINE)
    return Shown.of(scores, lambda x: printable(x) if isinstance(x, str) else f"{x:.4f}", title)


def _by_k(results: Results) -> Figure:
    table, name = results.by_k(), "precision_recall"
    k, peak = table.select("k", "f1").row(table["f1"].arg_max() or 0)
    lists = counted(k, results.items[:-1])
    finding = f"F1 peaks with lists of {lists}. {results.verdict(f'f1@{k}')}"
    return Figure(
        name,
        "Precision against recall",
        printable(finding) if peak else "No prediction was right.",
        f"Each point is a length of the list, from 1 on the left to {results.length} on the right.",
        as_svg(name, partial(_draw_by_k, table)),
        Shown.of(table, cell),
    )


def _by_time(results: Results) -> Figure:
    name, title = "accuracy_over_time", "Accuracy over time"
    try:
        table = _over_time(results, _NDCG, None)
    except DataError as reason:
        return Figure(name, title, str(reason), "", None, None)
    scores, periods = table[_NDCG].to_numpy(), table["period"].n_unique()
    finding = f"Over {periods} periods, nDCG@10 ranges from {min(scores):.3f} to {max(scores):.3f}."
    return Figure(
        name,
        title,
        finding,
        f"Means per post, in the periods with {_FEWEST_POSTS} posts or more. Who is posting "
        "changes from one period to the next.",
        as_svg(name, partial(_draw_over_time, table, _NDCG)),
        Shown.of(table.with_columns(pl.col("period").dt.strftime("%F %T")), cell),
    )


def _over_time(results: Results, metric: str, every: str | None) -> pl.DataFrame:
    if every is None:
        times = results.tested.time
        most = min(_MOST_PERIODS, len(times) / (3 * _FEWEST_POSTS) + 2)
        span = np.ptp(np.quantile(times, [0.01, 0.99]))
        every = next((name for name, size in _PERIODS.items() if span <= most * size), "1y")
    table = results.over_time(every, metric).filter(pl.col("tested") >= _FEWEST_POSTS)
    if table["period"].n_unique() < 2:
        raise DataError(f"A curve over time needs two periods with {_FEWEST_POSTS} tested posts.")
    return table


def _checked(results: Results) -> Results:
    if not isinstance(results, Results):
        raise Error(
            f"This needs what at.evaluate or at.replay returns, not {type(results).__name__}."
        )
    if not len(results.tested):
        raise DataError("No post has been predicted yet. Run the replay first.")
    return results
