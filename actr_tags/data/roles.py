"""Which column of a table holds the user, the resource, the tags, the time and the text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import attrs
import polars as pl

from actr_tags.data import exports
from actr_tags.data.markup import (
    as_typed,
    hashtags_of,
    unescaped,
    without_cut_hashtags,
    without_markup,
)
from actr_tags.data.tables import Table, first_in_group, listing, plain_name
from actr_tags.data.tag_lists import is_plural, split_tags
from actr_tags.errors import DataError

USUAL_NAMES = {
    "user": "user userid username uid author owner participant screenname",
    "resource": "resource resourceid item itemid movie movieid artist artistid document documentid "
    "doc docid article articleid postid url",
    "tag": "tag tags tagname tagsname tagvalue tagid tag1 hashtag hashtags keyword keywords",
    "time": "timestamp time datetime date createdat created seconds ts",
    "text": "fulltext text tweet tweettext rawcontent content body title",
}
"""The usual column names for each role. The first text is read; other clashes need the user."""


def count_roles(names: Sequence[str], chosen: Mapping[str, str]) -> int:
    """Count the roles that these names could fill, to tell a header from other lines."""
    plain = {plain_name(name) for name in names} - {""}
    known = {role: {*usual.split(), chosen.get(role, "")} for role, usual in USUAL_NAMES.items()}
    for export in exports.TWEETS, *exports.EXPORTS:
        for role, wanted in export.roles.items():
            known[role].update(wanted)
    return sum(not plain.isdisjoint(map(plain_name, wanted)) for wanted in known.values())


def with_roles(
    table: Table, chosen: Mapping[str, str], tag_separator: str | None
) -> tuple[Table, dict[str, str]]:
    """Return the table in the form that `clean` takes, and the column chosen for each role."""
    chosen = {role: name and _named(table, name) for role, name in chosen.items()}
    export = exports.recognise(table) or _tweets(table, chosen)
    if export:
        table = export.tidy(table)
        for role, wanted in export.roles.items():
            name = table.first(*filter(None, wanted))
            if role not in chosen and (name not in chosen.values() if name else "" in wanted):
                chosen[role] = name
    table, chosen = _with_date_and_time_joined(table, chosen)
    roles = _filled(table, chosen, ask=export is None)
    if export is exports.TWEETS and table[roles["tag"] or roles["text"]].dtype == pl.String:
        lost = roles["tag"] and table[roles["tag"]].str.contains(r"#(?:\s|$)").any()
        roles["tag"] = "" if lost else roles["tag"]  # Some scrapers keep only ASCII letters.
    more = _more_tags(table, roles)
    numbered = {"post_number": "post_number" if "post_number" in table.columns else ""}
    found = table.select(roles | numbered | {name: name for name in more if name not in roles})
    if not len(found["time"]):
        raise DataError(f"{table.source} has no rows of data.")
    if roles["text"] and found["text"].cast(pl.String).str.contains("#<span>", literal=True).any():
        found = found.with_columns({"text": without_markup(found["text"])})
    if not roles["user"]:
        found = found.with_columns({"user": pl.repeat("user", len(found["time"]), eager=True)})
        found = found.noting("There is no user column, so all posts are one user's.")
    elif _holds_handles(roles["user"], export):
        handle = found["user"].cast(pl.String).str.strip_chars()
        same = handle.str.strip_prefix("@").str.to_lowercase()
        found = found.with_columns({"user": first_in_group(handle, same)})
    if not roles["tag"]:
        roles["tag"] = f"the hashtags in {roles['text']}"
        found = _with_hashtags(found, roles["text"])
    else:
        if roles["resource"]:
            empty = found["tag"].is_null() & found["resource"].is_null()
            found = found.without(empty, "rows without a tag or a resource")
        found = split_tags(found, roles["tag"], more, tag_separator)
    return found, {role: roles[role] for role in USUAL_NAMES if roles[role]}


def _named(table: Table, name: str) -> str:
    if found := name if name in table.columns else table.first(name):
        return found
    raise DataError(f"{table.source} has no column {name!r}. It has {listing(table.columns)}.")


def _usual(table: Table, role: str, chosen: Mapping[str, str]) -> list[str]:
    """Return the free columns that have a usual name for this role, in the order of those names."""
    usual = USUAL_NAMES[role].split()
    found = [x for x in table.columns if plain_name(x) in usual and x not in chosen.values()]
    return sorted(found, key=lambda name: usual.index(plain_name(name)))


def _tweets(table: Table, chosen: Mapping[str, str]) -> exports.Export | None:
    """Return the layout of tweets, if the table has texts and no tags other than hashtags."""
    texts = [name for name in _usual(table, "text", chosen) if plain_name(name) != "title"]
    tags = [chosen["tag"]] if "tag" in chosen else _usual(table, "tag", chosen)
    if not chosen.get("text", texts) or any(x and "hashtags" not in plain_name(x) for x in tags):
        return None
    if set(map(plain_name, _usual(table, "resource", chosen))) - {"url"}:  # It wins over an id.
        resource = [name for name in exports.TWEETS.roles["resource"] if name != "id"]
        return attrs.evolve(exports.TWEETS, roles={**exports.TWEETS.roles, "resource": resource})
    return exports.TWEETS


def _holds_handles(name: str, export: exports.Export | None) -> bool:
    handles = {*map(plain_name, exports.HANDLES), "accountacct"}
    return plain_name(name) in (handles if export else handles - {"username"})


def _with_date_and_time_joined(
    table: Table, chosen: dict[str, str]
) -> tuple[Table, dict[str, str]]:
    """Join a date column to a time-of-day column, removing the padding that a workbook adds."""
    rivals = _usual(table, "time", chosen)
    if "time" in chosen or list(map(plain_name, rivals)) != ["time", "date"]:
        return table, chosen
    clock, day = (table.text(name).str.strip_chars() for name in rivals)
    clock, day = clock.str.replace(r"^1899-\S+ ", ""), day.str.replace(r"[ T]00:00:00[.0]*$", "")
    if not clock.str.contains(r"^\d\d?:\d\d").all():
        return table, chosen
    name = " and ".join(reversed(rivals))
    table = table.with_columns({name: day + " " + clock})
    rest = {key: column for key, column in table.columns.items() if key not in rivals}
    return attrs.evolve(table, columns=rest), chosen | {"time": name}


def _filled(table: Table, chosen: Mapping[str, str], ask: bool) -> dict[str, str]:
    """Return each role's column, or "". A role stays empty only if no column could fill it."""
    roles = dict(chosen)
    for role in (role for role in USUAL_NAMES if role not in chosen):
        found = _usual(table, role, roles)
        if len(found) > 1 and role != "text":
            rivals = " and ".join(repr(name) for name in table.columns if name in found)
            raise DataError(
                f"In {table.source}, {rivals} could each be the {role}. "
                f"Choose with {_option(role)}."
            )
        roles[role] = found[0] if found else ""
    used = {*roles.values(), *_more_tags(table, roles), *_usual(table, "text", {}), "post_number"}
    free = [x for x in table.columns if x not in used or plain_name(x) == "title"]
    free = [x for x in free if not re.fullmatch(r"|unnamed\d+", plain_name(x))]
    tag_lists = [
        x for x in free if is_plural(x.removesuffix(".name")) and "hashtag" not in x.lower()
    ]
    if missing := [x for x in ("time", "tag") if not (roles[x] or (x == "tag" and roles["text"]))]:
        raise DataError(
            f"{table.source} has no {' and no '.join(missing)} column with a usual name. A table "
            f"needs a header such as user,resource,tag,time, and this one has "
            f"{listing(table.columns)}. Name the columns with "
            f"{', '.join(_option(x) for x in USUAL_NAMES if x != 'text' and not roles[x])}."
        )
    for role, candidates, otherwise in (
        ("tag", tag_lists, "the tags are the hashtags in the text"),
        ("user", [x for x in free if plain_name(x) != "title"], "all posts are one person's"),
        ("resource", free if ask else [], "posts have no resource"),
    ):
        if candidates and not roles[role] and role not in chosen:
            raise DataError(
                f"{table.source} has no {role} column with a usual name. If it is one of "
                f"{listing(candidates)}, name it with {_option(role)}. If {otherwise}, give that "
                "option the empty name ''."
            )
    return roles


def _option(role: str) -> str:
    return f"--{role}-column (in Python, {role}=)"


def _more_tags(table: Table, roles: Mapping[str, str]) -> list[str]:
    """Find further tag columns: numbered ones, and unnamed ones after a column such as `tags`."""
    names, found = list(table.columns), []
    runs_on = is_plural(roles["tag"])
    for name in names[names.index(roles["tag"]) + 1 :] if roles["tag"] else []:
        runs_on = runs_on and not plain_name(name)
        if name not in roles.values() and (runs_on or re.fullmatch(r"tags?\d+", plain_name(name))):
            found.append(name)
    return found


def _with_hashtags(table: Table, name: str) -> Table:
    text = unescaped(as_typed(table["text"].cast(pl.String)))
    tags = hashtags_of(whole := without_cut_hashtags(text))
    shortened = (whole != text).fill_null(False)
    cut = int(
        (hashtags_of(text.filter(shortened)).list.len() - tags.filter(shortened).list.len()).sum()
    )
    untagged = tags.list.len().fill_null(0) == 0
    if untagged.all():
        raise DataError(
            f"{table.source} has no tag column, and no hashtag in its column {name!r}. "
            f"Name the tags' column with {_option('tag')}."
        )
    table = table.with_columns({"text": text, "tag": tags}).dropping(
        cut, "hashtags that were cut off"
    )
    table = table.noting(f"The tags are the hashtags in the column {name!r}.")
    return table.without(untagged, "posts without a hashtag")
