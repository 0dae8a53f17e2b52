"""Everyday dates, such as `13/03/2011 7:06 pm` or `Sun, 13 Mar 2011 07:06:40 +0100`.

General parsers guess for each value whether the day or the month comes first, and fill in what is
missing. Here the caller names one order for a whole column, and a date must be complete.
"""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_NAMES.split(), start=1)
    for length in (3, 4, None)
}
# CST, IST and BST are left out, because each names several zones.
_ZONES = {
    **{"": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2},
    **{"EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4},
    **{"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_CLOCK = re.compile(
    r"""(?:(?<=\d)[T_]|(?<=\d{4}):|(?<!\d))(?P<hour>\d\d?)
    (?: :(?P<minute>\d\d) (?::(?P<second>\d\d(?:[.,]\d+)?))? | (?=\s?[ap]\.?m\b) )
    (?:\s*(?P<half>[ap])\.?m\b\.?)?
    (?:\s*(?P<zone>[a-z]+/[a-z_/]+|(?:ZONES)\b))?
    (?:\s*(?P<sign>[+−-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?\b(?:\s*(?:[(\[].*|[a-z]{2,3}[TC]$))?)?
    """.replace("ZONES", "|".join(filter(None, _ZONES))),
    re.IGNORECASE | re.VERBOSE,
)
_FILLERS = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
    r"|\b(?:at|of|the)\b|(?<=\d)(?:st|nd|rd|th)\b|[年月日]"
)


def everyday_seconds(text: str, order: str) -> float:
    """Return seconds since 1970, or NaN. `order` applies only if the date is ambiguous.

    >>> everyday_seconds("2/1/1970 1:00 am +01:00", "dmy"), everyday_seconds("Jan 2, 1970", "dmy")
    (86400.0, 86400.0)
    """
    try:
        if len(text) > 100:
            return math.nan
        text = re.sub(r"(?<=\d{4} )(\d\d?)[.h](\d\d)$", r"\1:\2", text.removesuffix(" Uhr"))
        clock = _CLOCK.search(text)
        if clock is None:
            return _day(text, order).timestamp()
        day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", order)
        hour = int(clock["hour"])
        second = float((clock["second"] or "0").replace(",", "."))
        if second >= 61 or (clock["half"] and hour > 12):
            return math.nan
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"].lower() == "p")
        moment = day.replace(hour=hour, minute=int(clock["minute"] or 0), tzinfo=_zone(clock))
        return moment.timestamp() + second
    except (ValueError, LookupError, OSError):
        return math.nan


def _zone(clock: re.Match[str]) -> tzinfo:
    name = clock["zone"] or ""
    if clock["sign"]:
        if _ZONES[name.upper()]:
            raise ValueError(name)
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset)
    return ZoneInfo(name) if "/" in name else timezone(timedelta(hours=_ZONES[name.upper()]))


@lru_cache(maxsize=2**15)
def _day(text: str, order: str) -> datetime:
    parts = re.findall(r"\d+|[^\d\s,./-]+", _FILLERS.sub(" ", text.lower()))
    first, second, _ = parts
    if len(first) == 4 and first.isdigit():
        order = "ymd"
    elif first in _MONTHS:
        order = "mdy"
    elif second in _MONTHS:
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError(text)
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as strptime's %y
    return datetime(century + int(year), _MONTHS.get(month) or int(month), int(day), tzinfo=UTC)
