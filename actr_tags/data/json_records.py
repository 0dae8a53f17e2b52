"""The records in JSON: a list, JSON Lines, or the pages in which a web service answers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from actr_tags.data.files import Text
from actr_tags.data.tables import Table, flattened, named_apart
from actr_tags.errors import DataError

START = re.compile(r'\s*(?:window\.YTD\.[\w.]+ *= *)?(?=(?:\[\s*)?\{\s*")')
"""The archive that Twitter gives a user is JSON after a line of JavaScript."""
_PAGE = {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}
_SPACE = re.compile(r"\s*")
# Decimals stay text, so that a rounded id shows. Python writes NaN for a gap.
_DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)


def read_json(text: Text, start: int) -> Table:
    """Read JSON records. Polars would refuse a file in which even an unused key changes type."""
    content, documents, starts = text.content, [], []
    try:
        while start < len(content):
            document, end = _DECODER.raw_decode(content, start)
            documents.append(document)
            starts.append(start)
            start = _SPACE.match(content, end).end()  # type: ignore[union-attr]
        records = _records(documents)
        columns = named_apart(flattened(records))
    except json.JSONDecodeError as error:
        line = content.count("\n", 0, min(error.pos, len(content.rstrip()))) + 1
        raise DataError(f"{text.name}, line {line}: this is not JSON ({error.msg}).") from None
    except (ValueError, RecursionError, TypeError, AttributeError) as error:
        raise DataError(f"{text.name} cannot be read as a list of records: {error}.") from None
    if len(records) != len(documents):
        return Table(text.name, columns, lambda row: f"object {row + 1}")
    return Table(text.name, columns, lambda x: f"line {content.count(chr(10), 0, starts[x]) + 1}")


def _records(documents: list[Any]) -> list[Any]:
    """Find the records. The first object shows whether the objects are records or wrap them."""
    items = chain.from_iterable(x if type(x) is list else [x] for x in documents)
    objects = [x for x in items if x is not None]
    first, alone = objects[0], len(objects) == 1 and type(documents[0]) is dict
    if {*first} <= _PAGE:
        return [x for page in objects for x in _page(page.get("data"), page.get("includes", {}))]
    if {*first} == {"tweet"}:
        return [x["tweet"] for x in objects]
    if alone and (rows := _from_pandas(first)):
        return rows
    if alone and (key := next((x for x in ("links", "edges") if x in first), None)):
        kind = {} if first.get("directed", True) else {"type": "undirected"}
        return [link | kind for link in first[key]]  # This is how NetworkX writes a graph.
    lists = [key for key, x in first.items() if type(x) is list and x and type(x[0]) is dict]
    timed = [key for key in lists if _has_time(first[key][0])]
    if len(timed) == 1 and (alone or not _has_time(first | {timed[0]: None})):
        return [x for page in objects for x in page.get(timed[0]) or []]
    return first[lists[0]] if alone and len(lists) == 1 and not _has_time(first) else objects


def _has_time(record: dict[str, Any]) -> bool:
    return any(
        re.search("time|date|creat|^ts$", key, re.I) or (type(x) is dict and _has_time(x))
        for key, x in record.items()
    )


def _from_pandas(frame: dict[str, Any]) -> list[Any]:
    """Return the rows of a pandas frame written by column, by index or split, or else no rows."""
    if {"columns", "data"} <= {*frame}:
        return [dict(zip(frame["columns"], row, strict=True)) for row in frame["data"]]
    kinds = set(map(type, frame.values()))
    if kinds == {list} and len(set(map(len, frame.values()))) == 1 and len(frame) > 1:
        return [dict(zip(frame, row, strict=True)) for row in zip(*frame.values(), strict=True)]
    if kinds != {dict} or all(key.isdigit() for key in frame):
        return list(frame.values()) if kinds == {dict} else []
    index = dict.fromkeys(chain.from_iterable(frame.values()))
    return [{name: column.get(row) for name, column in frame.items()} for row in index]


def _page(data: Any, includes: dict[str, Any]) -> Iterator[Any]:
    """Yield the tweets of a page of Twitter's API v2, with their authors and originals joined."""
    users, tweets = ({x.get("id"): x for x in includes.get(k, [])} for k in ("users", "tweets"))
    for tweet in data if isinstance(data, list) else [data] * bool(data):
        if tweet.get("author_id") in users:
            tweet["author"] = users[tweet["author_id"]]
        for reference in tweet.get("referenced_tweets") or []:
            known = tweets.get(reference.get("id"), {})
            reference.update({key: known[key] for key in ("text", "note_tweet") if key in known})
        yield tweet
