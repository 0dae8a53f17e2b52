"""Times as people give them, turned into seconds since 1970 UTC, and back."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import NoReturn, TypeAlias

import numpy as np
import polars as pl

from actr_tags.arrays import Floats
from actr_tags.data.dates import ORDERS, everyday_seconds
from actr_tags.errors import DataError, Error

When: TypeAlias = float | str | date
Refuse: TypeAlias = Callable[[int, str], NoReturn]
"""Raises an error about the row at a position."""

UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_UNIT_NAMES = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LIMITS = (-62_135_596_800, 253_402_300_799)  # the years 1 to 9999
_SERIAL_EPOCH = 25_569  # 1970, in a spreadsheet's days since 30 December 1899
_SERIALS = (32_874, 54_789)  # 1990 to 2050
# `fromisoformat` alone would also take 19.06 for 19:00, and overlook a PM before an offset.
_ISO = r"^[\dW.-]+(?:[T ]\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)? ?(?:Z|[+-][\d:]+)?)?(?: UTC)?$"
_ROUNDED = r"^\d(?:[.,]\d{1,5})?E\+\d\d$"
_OPTION = "--time-format (in Python, time_format=)"
# Numbers in these spans could be seconds, but are more likely dates.
_LOOKALIKES = [
    (1900, 2100, "years", "%Y"),
    (190001, 210012, "months", "%Y%m"),
    (190001010000, 210012312359, "dates with times", "%Y%m%d%H%M"),
    (19000101, 21001231, "dates", "%Y%m%d"),
    (19000101000000, 21001231235959, "dates with times", "%Y%m%d%H%M%S"),
]


def to_seconds(when: When) -> float:
    """Return seconds since 1970 from a number, a date or ISO 8601 text. With no zone, it is UTC.

    >>> to_seconds("1970-01-02")
    86400.0
    """
    try:
        if isinstance(when, Real) or re.fullmatch(r"-?\d{9,}(\.\d*)?", str(when)):
            seconds = float(when)  # type: ignore[arg-type]
        else:
            moment = datetime.fromisoformat(str(when))
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()
    except ValueError:
        seconds = math.nan
    if not _LIMITS[0] <= seconds <= _LIMITS[1]:
        raise Error(f"{when!r} is not a time. Give a date such as 2009-03-01, or Unix seconds.")
    return seconds


def show_time(seconds: float) -> str:
    """Return ISO 8601 text, to the second."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(timespec="seconds")


def as_datetimes(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def parse_times(column: pl.Series, format: str | None, refuse: Refuse) -> tuple[Floats, list[str]]:
    """Return a column of times in seconds, and notes on how it was understood.

    `format` is a key of `UNITS` or `ORDERS`, "excel", a strptime pattern, or None to guess.
    """
    if format not in (None, *UNITS, "excel", *ORDERS) and "%" not in str(format):
        raise DataError(
            f"The time format {format!r} is neither a unit ({', '.join(UNITS)}, excel), an order "
            f"({', '.join(ORDERS)}) nor a pattern such as '%d/%m/%Y %H:%M'."
        )
    notes: list[str] = []
    if column.dtype == pl.Duration:
        column, format = column.dt.total_microseconds() / 1e6, "s"
    elif column.dtype.is_float():
        column = column.fill_nan(None)
    elif not column.dtype.is_numeric() and column.dtype not in (pl.Datetime, pl.Date):
        column = column.cast(pl.String).str.strip_chars().replace("", None)
    if column.has_nulls():
        row = column.is_null().arg_true()[0]
        refuse(row, "there is no time. Every post needs one: add it, or remove the row.")

    if column.dtype in (pl.Datetime, pl.Date):
        seconds = column.dt.epoch("us").to_numpy() / 1e6
    else:
        numbers = _numbers(column, format, refuse)
        if format == "excel":
            seconds = np.round((numbers.to_numpy() - _SERIAL_EPOCH) * 86_400, 3)
        elif format in UNITS or (format is None and 2 * numbers.count() >= len(column)):
            unit = format or _unit_of(numbers, refuse)
            seconds = numbers.to_numpy() / UNITS[unit]
            if unit != "s":
                notes.append(f"Times were read as {_UNIT_NAMES[unit]} since 1970.")
        elif format is None or format in ORDERS:
            seconds = _any_dates(column.cast(pl.String), format, refuse, notes)
        else:
            seconds = _parse_dates(column.cast(pl.String), format)
        if format not in (None, *UNITS, *ORDERS) and np.isnan(seconds).any():
            cells = column.cast(pl.String).str.extract(r"^(\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+)$")
            dates = _parse_dates(cells.fill_null(""), None)  # as a workbook's date cells come
            seconds = np.where(np.isnan(seconds), dates, seconds)

    bad = ~((seconds >= _LIMITS[0]) & (seconds <= _LIMITS[1]))
    if bad.any():
        row = int(bad.argmax())
        expected = repr(format) if format else "seconds since 1970, or as 2009-03-01T14:30:00"
        refuse(
            row,
            f"{column[row]!r:.80} is not a time. Write times as {expected}, "
            f"or describe yours with {_OPTION}, such as '%d/%m/%Y %H:%M'.",
        )
    return seconds, notes


def _numbers(column: pl.Series, format: str | None, refuse: Refuse) -> pl.Series:
    """Parse numbers, allowing a decimal comma or grouped digits. Other values become null."""
    numbers = column.cast(pl.Float64, strict=False)
    if column.dtype != pl.String:
        return numbers
    if format is None and len(at := column.head(1000).str.contains(_ROUNDED).arg_true()):
        refuse(
            at[0],
            f"a spreadsheet has rounded the time to {column[at[0]]}. Export the column again with "
            f"all its digits, or accept it by naming the unit with {_OPTION}.",
        )
    if not numbers.has_nulls():
        return numbers
    grouped = column.str.extract(r"^-?\d{1,3}(?:[,.'\u2019\s]\d{3}){2,}$", 0)
    comma = column.str.extract(r"^-?\d+,(?:\d{1,2}|\d{4,})$|^-?\d{4,},\d+$", 0)
    plain = grouped.str.replace_all(r"[^-\d]", "").fill_null(comma.str.replace(",", "."))
    return numbers.fill_null(plain.cast(pl.Float64, strict=False))


def _unit_of(numbers: pl.Series, refuse: Refuse) -> str:
    """Return the unit that puts the median time before the year 5000."""
    values = numbers.to_numpy()
    finite = values[np.isfinite(values)]
    if not len(finite):
        return "s"
    for low, high, meaning, pattern in _LOOKALIKES:
        if finite.min() >= low and finite.max() <= high and _all_match(finite, pattern):
            refuse(
                0,
                f"times such as {finite[0]:.0f} could be {meaning} or seconds. "
                f"Say which with {_OPTION}: '{pattern}' or 's'.",
            )
    if finite.min() >= _SERIALS[0] and finite.max() <= _SERIALS[1]:
        refuse(
            0,
            f"times such as {finite[0]:g} could be a spreadsheet's dates or seconds. "
            f"Say which with {_OPTION}: 'excel' or 's'.",
        )
    typical = np.median(np.abs(finite))
    unit = next((unit for unit, scale in UNITS.items() if typical / scale < 1e11), "ns")
    coarser = (np.abs(values) > 1e8) & (np.abs(values) < 1e7 * UNITS[unit])
    if coarser.any():
        row = int(coarser.argmax())
        refuse(
            row,
            f"most times are {_UNIT_NAMES[unit]}, but {values[row]:.0f} seems to be in another "
            f"unit. Use one unit throughout, or confirm it with {_OPTION}: '{unit}'.",
        )
    return unit


def _all_match(numbers: Floats, pattern: str) -> bool:
    text = pl.Series(numbers).cast(pl.Int64).cast(pl.String)
    return bool((numbers % 1 == 0).all()) and not np.isnan(_parse_dates(text, pattern)).any()


def _any_dates(text: pl.Series, order: str | None, refuse: Refuse, notes: list[str]) -> Floats:
    """Parse ISO 8601, or everyday dates in the one order of day, month and year that fits all."""
    seconds = _parse_dates(text, None).copy()
    rows = np.flatnonzero(np.isnan(seconds))
    if not len(rows):
        return seconds
    values, ids = np.unique(text.gather(rows).to_numpy(), return_inverse=True)
    readings = {
        one: np.array([everyday_seconds(value, one) for value in values])[ids]
        for one in ([order] if order else ORDERS)
    }
    best = min(readings, key=lambda one: np.isnan(readings[one]).sum())
    seconds[rows] = readings[best]
    if np.isnan(seconds).any():
        return seconds
    fitting = [one for one, reading in readings.items() if not np.isnan(reading).any()]
    for rival in fitting:
        if len(differing := rows[readings[rival] != readings[best]]):
            refuse(
                int(differing[0]),
                f"{text[int(differing[0])]!r} could be {ORDERS[best]} or {ORDERS[rival]}. "
                f"Say which with {_OPTION}: {' or '.join(map(repr, fitting))}.",
            )
    if len(fitting) == 1:
        notes.append(f"Dates were read as {ORDERS[best]}.")
    return seconds


def _parse_dates(text: pl.Series, pattern: str | None) -> Floats:
    """Return seconds, or NaN where the text does not fit. Each distinct value is parsed once."""

    def parse(value: str) -> float:
        try:
            if pattern:
                return to_seconds(datetime.strptime(value, pattern))
            return to_seconds(value.removesuffix(" UTC"))
        except ValueError:
            return math.nan
        except re.error:
            raise DataError(
                f"The time format {pattern!r} repeats a code. Minutes are %M."
            ) from None

    distinct = text.unique()
    if pattern is None:
        distinct = distinct.filter(distinct.str.contains(_ISO))
    seconds = pl.Series([parse(value) for value in distinct], dtype=pl.Float64)
    return text.replace_strict(
        distinct, seconds, default=math.nan, return_dtype=pl.Float64
    ).to_numpy()
