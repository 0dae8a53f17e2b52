"""A sweep's grid, points and seeds, from their options' text."""

import math
from collections.abc import Sequence
from typing import Any

import click

_MOST_STEPS = 100_000


def _value(text: str) -> Any:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def _values(text: str) -> list[Any]:
    """Values between commas. FROM:TO:STEP includes both ends, and FROM:TO has steps of 1."""
    values = []
    for item in map(str.strip, text.split(",")):
        if not item:
            raise ValueError
        if ":" not in item:
            values.append(_value(item))
            continue
        low, high, step = map(_value, (item + ":1" * (item.count(":") == 1)).split(":"))
        if not 0 <= (steps := (high - low) / step) <= _MOST_STEPS:
            raise ValueError
        steps = math.floor(steps + 1e-9)
        digits = 12 - math.floor(math.log10(abs(step)))
        values += [round(low + n * step, digits) for n in range(steps + 1)]
    return values


def grid(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts:
        name, _, values = text.partition("=")
        try:
            found.setdefault(name.strip(), []).extend(_values(values))
        except (ValueError, TypeError, ArithmeticError):
            raise click.BadParameter(
                f"{text!r} must be like decay=0.1,0.5,0.9 or decay=0.1:0.9:0.2."
            ) from None
    return found


def points(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> list[Any]:
    from actr_tags.models.registry import parse

    parsed = [parse(f"point({text})")[1] for text in texts]
    return [{name.replace("__", "."): x for name, x in point.items()} for point in parsed]


def seeds(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> Any:
    try:
        return [seed for text in texts for seed in _values(text)] or None
    except (ValueError, TypeError, ArithmeticError):
        raise click.BadParameter("it must be like 7, or 1,2,3, or 1:10.") from None
