"""The records in JSON: a list, JSON Lines, or the pages in which a web service answers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from actr_tags.data.files import Text
from actr_tags.data.tables import Table, flattened, named_apart
from actr_tags.errors import DataError

START = re.compile(r'\s*(?:window\.YTD\.[\w.]+ *= *)?(?=(?:\[\s*)?\{\s*")')
"""The archive that Twitter gives a user is JSON after a line of JavaScript."""
_SPACE = re.compile(r"\s*")
# Decimals stay text, so that a rounded id shows. Python writes NaN for a gap.
_DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)


def read_json(text: Text, start: int) -> Table:
    """Polars' reader would refuse a file in which any key, even an unused one, changes type."""
    content, documents, starts = text.content, [], []
    try:
        while start < len(content):
            document, end = _DECODER.raw_decode(content, start)
            documents.append(document)
            starts.append(start)
            start = _SPACE.match(content, end).end()  # type: ignore[union-attr]
        records = [x for one in documents for x in _records(one, alone=len(documents) == 1)]
        columns = named_apart(flattened(records))
    except json.JSONDecodeError as error:
        line = content.count("\n", 0, min(error.pos, len(content.rstrip()))) + 1
        raise DataError(f"{text.name}, line {line}: this is not JSON ({error.msg}).") from None
    except (ValueError, RecursionError, TypeError, AttributeError) as error:
        raise DataError(f"{text.name} cannot be read as a list of records: {error}.") from None
    if len(records) != len(documents):
        return Table(text.name, columns, lambda row: f"object {row + 1}")
    return Table(text.name, columns, lambda x: f"line {content.count(chr(10), 0, starts[x]) + 1}")


def _records(document: Any, alone: bool) -> Iterator[Any]:
    if isinstance(document, list):
        yield from (record for item in document for record in _records(item, alone=False))
    elif len(document) == 1 and "tweet" in document:
        yield document["tweet"]
    elif "search_metadata" in document:
        yield from document.get("statuses", [])
    elif ("data" in document or "meta" in document) and _is_page(document):
        yield from _page(document.get("data", []), document.get("includes", {}))
    elif not alone or any(re.search("time|date|created", key, re.I) for key in document):
        by_column = alone and all(type(x) is dict for x in document.values())  # pandas' default
        rows = dict.fromkeys(row for x in document.values() for row in x) if by_column else ()
        yield from [{k: x.get(row) for k, x in document.items()} for row in rows] or [document]
    else:
        lists = [x for x in document.values() if type(x) is list and x and type(x[0]) is dict]
        yield from lists[0] if len(lists) == 1 else [document]


def _is_page(document: dict[str, Any]) -> bool:
    return {*document} <= {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}


def _page(data: Any, includes: dict[str, Any]) -> Iterator[Any]:
    """Twitter's API v2 lists the authors and the retweeted tweets apart from the tweets."""
    users, tweets = ({x.get("id"): x for x in includes.get(k, [])} for k in ("users", "tweets"))
    for tweet in data if isinstance(data, list) else [data]:
        if tweet.get("author_id") in users:
            tweet["author"] = users[tweet["author_id"]]
        for reference in tweet.get("referenced_tweets") or []:
            known = tweets.get(reference.get("id"), {})
            reference.update({key: known[key] for key in ("text", "note_tweet") if key in known})
        yield tweet
