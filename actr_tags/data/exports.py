"""The exports of known tools and publishers: which column has which role, and what to undo."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import attrs
import polars as pl

from actr_tags.data import stack_exchange
from actr_tags.data.delimited import Header, find_header, read_delimited
from actr_tags.data.files import File, bare_name, files_in, path_of, read_text
from actr_tags.data.markup import without_markup
from actr_tags.data.tables import Table, first_in_group, plain_name
from actr_tags.errors import DataError

HETREC = {
    "user_taggedartists-timestamps.dat": "windows-1252",
    "user_taggedbookmarks-timestamps.dat": "latin-1",
    "user_taggedmovies-timestamps.dat": "latin-1",
}
"""The files of HetRec 2011's Last.fm, Delicious and MovieLens, and the encoding of `tags.dat`."""
HANDLES = [
    *("screen_name", "user.screen_name", "user.username", "author.username", "username", "handle")
]
"""The names of the columns that hold Twitter handles, in which case does not matter."""
_BIBSONOMY = {"bookmark": ("1", 2), "bibtex": ("2", 29)}
"""For each of BibSonomy's resource files: its content type in `tas`, and its column of hashes."""


@attrs.frozen
class Export:
    signs: Sequence[str]
    """The columns by which the export is recognised."""
    roles: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    """The possible columns for each role. The first that exists is used, and "" means no column."""
    tidy: Callable[[Table], Table] = lambda table: table


def _whole_tweets(table: Table) -> Table:
    """Restore the full text of tweets, since Twitter cuts `text` at 140 characters."""
    if table.first("delete.status.id", "limit.track") and table.first("created_at"):
        table = table.without(table.coalesced("created_at").is_null(), "notices from Twitter")
    if not (name := table.first("full_text", "text")) or table[name].dtype.is_nested():
        return table
    fields = "note_tweet.text", "extended_tweet.full_text", "full_text", "text"
    own = pl.lit(table.coalesced(*fields))
    original = pl.lit(table.coalesced(*(f"retweeted_status.{x}" for x in fields)))
    if table.first("referenced_tweets.text") and table["referenced_tweets.type"].dtype.is_nested():
        is_retweet = table["referenced_tweets.type"].list.eval(pl.element() == "retweeted")
        for field in filter(table.first, (f"referenced_tweets.{x}" for x in fields)):
            text = pl.lit(table[field].list.get(is_retweet.list.arg_max(), null_on_oob=True))
            original = pl.coalesce(original, pl.when(is_retweet.list.any()).then(text))
    sign = own.str.extract(r"^RT @\w+: ", 0).fill_null("RT @: ")
    changed = {name: pl.select(pl.coalesce(sign + original, own)).to_series()}
    if (author := table.first("author.username")) and table.first("author_id"):
        ids = table.coalesced("author_id")
        changed[author] = first_in_group(table[author], ids).fill_null(ids)
    return table.with_columns(changed)


def _twarc(table: Table) -> Table:
    """Mark retweets, which twarc gives the original's text, and undo twarc 2's escaped newlines."""
    text = table.text(name := table.first("text"))
    if table.first("tweet_type"):
        retweets = table[table.first("tweet_type")] == "retweet"
    else:
        retweets = table.coalesced(
            "referenced_tweets.retweeted.id", "retweeted_user_id"
        ).is_not_null()
        text = text.str.replace_all(r"\n", "\n", literal=True)
    unmarked = (retweets & ~text.str.starts_with("RT @")).fill_null(False)
    return table.with_columns({name: ("RT @: " + text).zip_with(unmarked, text)})


def _mastodon(table: Table) -> Table:
    """Strip the HTML from statuses, and give a boost the text and tags of the boosted status."""
    changed = {table.first("content"): without_markup(table.coalesced("reblog.content", "content"))}
    if table.first("reblog.tags.name"):
        changed["tags.name"] = table.coalesced("reblog.tags.name", "tags.name")
    return table.with_columns(changed)


TWEETS = Export(
    signs=(),
    roles={
        "user": [*HANDLES, "user", "author", "user.id_str", "user_id", "author_id"],
        "resource": ["id_str", "tweet_id", "status_id", "id"],
        "time": ["created_at", "tweet_created_at", "timestamp", "datetime"],
    },
    tidy=_whole_tweets,
)
"""Twitter's API v1.1 and v2, and any other table of texts whose tags are hashtags."""
_TWARC = {**TWEETS.roles, "tag": [""]}
EXPORTS = [
    Export(["tweet_url", "parsed_created_at", "text"], _TWARC, _twarc),
    Export(["author_id", "entities.hashtags", "text"], _TWARC, _twarc),
    Export(
        ["full_text", "display_text_range"],
        {**_TWARC, "user": [*TWEETS.roles["user"], ""]},
        _whole_tweets,
    ),
    Export(
        ["account.acct", "content"],
        {
            "user": ["account.acct"],
            "resource": ["id", "uri"],
            "tag": ["tags.name", ""],
            "text": ["content"],
        },
        _mastodon,
    ),
    Export(
        ["OwnerUserId", "CreationDate", "Tags"],
        {
            "user": ["OwnerUserId"],
            "resource": ["Id"],
            "time": ["CreationDate"],
            "tag": ["Tags"],
            "text": [stack_exchange.TEXT],
        },
        stack_exchange.questions,
    ),
    Export(["userID", "bookmarkID", "tagID"], {"resource": ["bookmarkID"]}),
]


def recognise(table: Table) -> Export | None:
    return next((export for export in EXPORTS if all(map(table.first, export.signs))), None)


def with_hetrec_names(table: Table, file: File, encoding: str | None) -> Table:
    """Replace HetRec's tag ids by the names in `tags.dat`."""
    names, column = cast(File, file.parent) / "tags.dat", table.first("tagID")
    if not (column and names.exists()):
        return table
    try:
        text = read_text(names, encoding)
    except DataError:  # A copy that was saved again is UTF-8, and the publisher's file is not.
        text = read_text(names, encoding or HETREC[bare_name(file)])

    def known(names: Sequence[str]) -> int:
        return len({plain_name(name).removeprefix("tag") for name in names} & {"id", "value"})

    header = find_header(text, known)
    header = header if header and known(header.names) == 2 else Header(0, "\t", ["id", "value"])
    legend = read_delimited(text, header)
    keys, ids = (_whole(x) for x in (legend[legend.first("tagID", "id")], table[column]))
    values = legend[legend.first("tagValue", "value")].fill_null("")
    first = keys.is_first_distinct()
    tags = ids.replace_strict(
        keys.filter(first), values.filter(first), default=None, return_dtype=pl.String
    )
    if len(unknown := tags.is_null().arg_true()):
        table.refuse(unknown[0], f"the tag id {ids[unknown[0]]!r} is not in {text.name}.")
    return attrs.evolve(table.with_columns({column: tags}), files=(path_of(names),))


def _whole(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.String).fill_null("").str.strip_chars().str.strip_suffix(".0")


def with_bibsonomy_resources(table: Table, file: File, encoding: str | None) -> Table:
    """Replace each post's content id by the type and hash that identify the shared resource."""
    files = [one for one in files_in(cast(File, file.parent)) if bare_name(one) in _BIBSONOMY]
    if not files:
        raise DataError(
            f"{file} needs BibSonomy's files bookmark and bibtex beside it, which say what was "
            "tagged. To give each post a resource of its own, use --resource-column content_id "
            "(in Python, resource=)."
        )
    known = pl.concat(_hashes(one, encoding) for one in files).drop_nulls().unique("key")
    keys = _whole(table["content_type"]) + ":" + _whole(table["content_id"])
    if len(bad := (~keys.str.contains(r":\d+$")).arg_true()):
        table.refuse(bad[0], "the content id, in the third column, must be a whole number.")
    hashes = keys.replace_strict(known["key"], known["hash"], default=None)
    if not hashes.count():
        raise DataError(f"No content id of {file} is in {files[0]}. Use one dump's files.")
    table = attrs.evolve(table, files=tuple(map(path_of, files)))
    cause = "rows whose resource is not in bookmark or bibtex"
    return table.with_columns({"resource": hashes}).without(hashes.is_null(), cause)


def _hashes(file: File, encoding: str | None) -> pl.DataFrame:
    kind, column = _BIBSONOMY[bare_name(file)]
    text = read_text(file, encoding)
    # MySQL puts a backslash before a tab or a line feed in a value, but none before a return.
    content = re.sub(r"\n(?!\d+\t)", " ", re.sub(r"(?s)\\.", " ", text.content))
    fields = pl.col("line").str.split("\t").list
    found = fields.get(column - 1, null_on_oob=True).str.strip_chars().replace("", None)
    lines = attrs.evolve(text, content=content).lines()
    return lines.select(key=f"{kind}:" + fields.first(), hash=f"{kind}:" + found)
