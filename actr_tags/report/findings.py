"""The tables and findings of one data set, alone or beside others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import PurePath
from statistics import fmean, mode
from typing import Any

import numpy as np
import polars as pl

from actr_tags import __version__
from actr_tags.analysis.findings import FINDINGS, Finding, TooLittle
from actr_tags.analysis.margins import Gap, about_margins
from actr_tags.analysis.profile import SOCIAL_TABLES, TABLES, Profile
from actr_tags.analysis.social_findings import NO_NETWORK, SOCIAL_FINDINGS
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError, Error, printable, suggest
from actr_tags.evaluation.tables import Shown
from actr_tags.phrases import counted, signed

ALL_FINDINGS = FINDINGS | SOCIAL_FINDINGS


_LONG = "users", "rhythms", "exposures", "hourly_lags"


_STATISTICS = {
    "vocabulary": ("distinct tags", ",.0f"),
    "zipf": ("Zipf exponent", ".2f"),
    "used_once": ("tags used once", ".1%"),
    "top_ten": ("assignments on the top ten tags", ".1%"),
    "own_repeats": ("repeats of the user's tags", ".1%"),
    "resource_repeats": ("repeats of the resource's tags", ".1%"),
    "heaps": ("Heaps exponent", ".2f"),
}


class Findings:
    """The tables and sentences of an `Analysis`, from which its figures and its page are made.

    Each table is computed when it is first needed.
    """

    def __init__(self, first: Profile, others: Sequence[Profile], labels: Sequence[str]) -> None:
        self.first, self.others, self.labels = first, others, labels
        self.social = first.posts.network is not None
        """Whether the first data set has a network, and so the analyses that need one."""
        self.tables = tuple(name for name in TABLES if self.social or name not in SOCIAL_TABLES)
        """The names that `table` takes."""

    def table(self, name: str) -> pl.DataFrame:
        """Return one of the `tables`. Its columns `data` and `replication` tell data sets apart.

        Where a statistic has a null, the first data set's is in the rows marked `shuffled`.
        """
        if name not in TABLES:
            raise Error(f"There is no table {name!r}. {suggest(name, TABLES)}")
        if name not in self.tables:
            raise DataError(NO_NETWORK)
        parts = [(self.labels[0], 0, False, self.first)]
        if TABLES[name].null:
            parts.append((self.labels[0], 0, True, self.first))
        parts += [(self.labels[1], n, False, other) for n, other in enumerate(self.others)]
        tables = []
        for label, number, shuffled, profile in parts:
            if name in SOCIAL_TABLES and profile.posts.network is None:
                continue
            table = profile.table(name, shuffled=shuffled)
            keys = pl.DataFrame({"data": [label], "replication": number, "shuffled": shuffled})
            tables.append(keys.join(table, how="cross", maintain_order="right"))
        return pl.concat(tables, how="vertical_relaxed")

    def summary(self) -> pl.DataFrame:
        """Return a row per statistic, with its `value`.

        With other data, also their mean `other`, its relative `difference` from the value, and the
        `low` and `high` among the replications. Several give the difference a 95% `margin`.
        """
        ours = self.first.summary
        table = pl.DataFrame({"statistic": list(ours), "value": list(ours.values())})
        if self.others:
            theirs = np.array([list(other.summary.values()) for other in self.others])
            gaps = pl.DataFrame(list(map(Gap.of, ours.values(), theirs.T)))
            table = table.with_columns(
                other=theirs.mean(axis=0), low=theirs.min(axis=0), high=theirs.max(axis=0)
            ).hstack(gaps)
        return table.fill_nan(None)

    def shown(self, decimals: int = 3) -> Shown:
        """Format the `summary` for reading. Each statistic has its own number of decimals."""

        def show(value: float | None, pattern: str) -> str:
            return "–" if value is None else format(value, pattern).replace("-", "−")

        more = ["difference", "range"][: len(self.others)]
        rows = []
        for row in self.summary().iter_rows(named=True):
            name, pattern = _STATISTICS[row["statistic"]]
            cells = [name, show(row["value"], pattern)]
            if self.others:
                gap = Gap(*(math.nan if row[x] is None else row[x] for x in Gap._fields))
                cells += [show(row["other"], pattern), gap.shown()]
            if len(self.others) > 1:
                cells.append(f"{show(row['low'], pattern)} to {show(row['high'], pattern)}")
            rows.append(cells)
        notes = [about_margins(len(self.others))] if self.others else []
        return Shown(self.caption, ["statistic", *self.labels, *more], rows, notes)

    @property
    def findings(self) -> dict[str, str]:
        """For each figure, what it shows of this data, or why it cannot be made."""
        return {name: self._finding(name) for name in (ALL_FINDINGS if self.social else FINDINGS)}

    def to_dict(self) -> dict[str, Any]:
        """Return the findings and tables for JSON, except tables with a row per user or hour."""
        tables = (name for name in self.tables if name not in (*_LONG, "summary"))
        return {
            "version": __version__,
            "seed": self.first.seed,
            "unit": self.first.unit,
            "data": self.first.posts.provenance(),
            "other": [other.posts.provenance() for other in self.others],
            "summary": {row.pop("statistic"): row for row in self.summary().to_dicts()},
            "findings": self.findings,
            "tables": {name: self.table(name).fill_nan(None).to_dicts() for name in tables},
        }

    @property
    def caption(self) -> str:
        return f"Tag reuse in {' and '.join(self.labels)}"

    def __repr__(self) -> str:
        return str(self.shown())

    def _finding(self, name: str) -> str:
        try:
            finding = ALL_FINDINGS[name](self.first)
        except TooLittle as reason:
            return f"No figure for {self.labels[0]}. {reason}"
        if not self.others:
            return finding.sentence
        theirs = list(filter(None, (_found(name, other) for other in self.others)))
        if name in SOCIAL_FINDINGS and not any(other.posts.network for other in self.others):
            return f"{finding.sentence} {self.labels[1]} has no network."
        if not theirs:
            return f"{finding.sentence} {self.labels[1]} has too little for {finding.measure}."
        measure = mode(found.measure for found in theirs)
        values = [found.value for found in theirs if found.measure == measure]
        mean, low, high = (signed(f(values), finding.decimals) for f in (fmean, min, max))
        spread = f" ({low} to {high} over {counted(len(values), 'replication')})"
        if len(values) == 1:
            spread = " in one replication" if len(self.others) > 1 else ""
        return f"{finding.sentence} In {self.labels[1]}, {measure} is {mean}{spread}."


def short_name(posts: Posts) -> str:
    """Return the name without the folders that lead to it, which mean nothing to a reader."""
    return printable((PurePath(posts.name).name if posts.files else "") or posts.name)


def _found(name: str, profile: Profile) -> Finding | None:
    try:
        finding = ALL_FINDINGS[name](profile)
    except TooLittle:
        return None
    return None if math.isnan(finding.value) else finding
