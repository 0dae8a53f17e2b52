"""Explain a retrieval term by term."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from actr_tags.arrays import Floats, locate, picked
from actr_tags.memory.candidates import Scores, rest_of
from actr_tags.memory.chunks import Chunk
from actr_tags.memory.expressions import Expression, Fixed, Sum, Weighted
from actr_tags.memory.requests import Requests
from actr_tags.memory.shortlists import ShortlistSum

_MOST_SLOTS = 12


def explain(
    expression: Expression, request: Requests, scores: Scores, noise: Mapping[str, Floats]
) -> pl.DataFrame:
    """Tabulate one request: a row per candidate, best first, and a column per step of the model.

    For a plain sum of terms, the columns before `activation` add up to it. After it, the
    chunks' slots have a column each, named in brackets.
    """
    chunks, seen = scores.candidates.chunk, Counter[str]()
    columns: dict[str, Floats] = {}
    seen.update(["chunk", "activation", *noise])
    steps = list(_steps(expression))
    if not (isinstance(expression, Sum) or _is_term(expression)):
        steps.pop()  # Its value is the activation.
    for step in steps:
        candidates, values, rest = step.scores(request)
        places = locate(candidates.chunk, chunks)
        others = rest_of(rest if (places < 0).any() else 0.0, scores.candidates)
        for name, column in (step.contributions(request) or {step.heading: values}).items():
            seen[name] += 1
            numbered = name if seen[name] == 1 else f"{name}{seen[name]}"
            columns[numbered] = np.where(places < 0, others, picked(column, places, 0.0))
    activation = scores.values
    named = [request.name(chunk) for chunk in chunks.tolist()]
    table = pl.DataFrame({"chunk": _texts(named), **columns, **noise, "activation": activation})
    slots = dict.fromkeys(slot for chunk in named if isinstance(chunk, Chunk) for slot in chunk)
    table = table.with_columns(
        _texts([chunk.get(slot) if isinstance(chunk, Chunk) else None for chunk in named]).alias(
            f"[{slot}]"
        )
        for slot in list(slots)[:_MOST_SLOTS]
    )
    return table[activation.argsort(kind="stable")[::-1].copy()]


def _texts(values: list[object]) -> pl.Series:
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _is_term(expression: Expression) -> bool:
    """Return whether to show this as one term. A sum with a shortlist gives its own columns."""
    if isinstance(expression, Weighted | Fixed):
        return _is_term(expression.of) and not isinstance(expression.of, ShortlistSum)
    return not expression.parts or isinstance(expression, ShortlistSum)


def _steps(expression: Expression) -> Iterator[Expression]:
    if not (is_term := _is_term(expression)):
        for part in expression.parts:
            yield from _steps(part)
    if is_term or not isinstance(expression, Sum):
        yield expression
