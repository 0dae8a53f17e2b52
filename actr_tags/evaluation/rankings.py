"""Reading the rankings of an outside tool."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Ints
from actr_tags.data.cleaning import are_floats, clean_name, clean_tag
from actr_tags.data.delimited import Header, possible_headers, read_delimited
from actr_tags.data.posts import Posts, encode
from actr_tags.data.sources import load
from actr_tags.data.tables import Table, plain_name
from actr_tags.errors import DataError
from actr_tags.memory.parameters import Mechanism

_KEYS = "model", "post", "user", "resource", "time", "truth"
_MYMEDIALITE = r"^(?<user>[^\t]+)\t\[(?<items>.*)\]\s*$"
_TAGREC = r"^(?<post>[^|]+)\|(?<truth>[^|]*)\|(?<items>[^|]*)$"
_TABBED = r"^(?<user>[^\t]+)\t(?<resource>[^\t]+)\t(?<item>[^\t]+)\t(?<score>[-+.\deE]+)\s*$"
_SPACED = r'^\s*(?<user>\S+) +(?<resource>\S+) +"?(?<item>\S.*?)"? +(?<score>[-+.\deE]+)\s*$'


@attrs.frozen(repr=False)
class Outside(Mechanism):
    """A placeholder for the outside tool that made some rankings."""

    source: str


def read_rankings(source: Any, items: str, encoding: str | None = None) -> pl.DataFrame:
    """Read a row per ranked `item`, best first, with its post's keys and any `truth` column."""
    name = str(source) if isinstance(source, str | os.PathLike) else "the rankings"
    try:
        is_frame = isinstance(source, pl.DataFrame)
        table = source if is_frame else _parse(Path(source).expanduser(), encoding)
        table = _ordered(_listed(table.rename(lambda x: x.strip().lower()), items), name)
        keys = {"post"} if "post" in table.columns else {"user"} | {"resource"} & {*table.columns}
        columns = [
            _cleaned(table[key], clean_name) for key in sorted(keys | {"truth"} & {*table.columns})
        ]
        if "time" in table.columns and not table["time"].dtype.is_temporal():
            columns.append(table["time"].cast(pl.Float64))
        columns.append(_cleaned(table["item"], clean_tag if items == "tags" else clean_name))
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise DataError(
            f"{name} cannot be read as rankings ({str(error).splitlines()[0]:.100}). A table needs "
            f"the columns user, resource, {items[:-1]} and score. docs/comparing.md lists others."
        ) from None
    return pl.DataFrame(columns).filter(pl.col("item") != "")


def _listed(table: pl.DataFrame, items: str) -> pl.DataFrame:
    """Expand lists to a row per `item`. Lists are in rank order, so other columns are no scores."""
    plural = next((name for name in ("predicted", "items", items) if name in table.columns), None)
    if plural is None:
        return table.rename({items[:-1]: "item"}, strict=False)
    lists = table[plural].str.split(",") if table[plural].dtype == pl.String else table[plural]
    keys = pl.selectors.by_name(_KEYS, require_all=False)
    return table.select(keys, item=lists).explode("item", empty_as_null=False)


def _ordered(table: pl.DataFrame, name: str) -> pl.DataFrame:
    if "model" in table.columns and table["model"].n_unique() > 1:
        raise DataError(f"{name} has the rankings of several models. Give each its own file.")
    by = next((column for column in ("rank", "score") if column in table.columns), None)
    if by is None:
        if others := [x for x in table.columns if x not in (*_KEYS, "item")]:
            raise DataError(f"In {name}, call the column score or rank if {others[0]!r} is one.")
        return table
    order = pl.col(by)
    if table.schema[by] == pl.String:
        order = order.str.strip_chars().str.replace(r"^(-?\d+),(\d+)$", "${1}.${2}")
    order = order.cast(pl.Float64).fill_nan(None)
    post = [key for key in _KEYS if key in table.columns]
    counting = table.select(
        (order == pl.int_range(1, pl.len() + 1).over(post)).all() & (order.max() > 2)
    )
    if by == "score" and counting.item():
        raise DataError(f"The scores in {name} count 1, 2, 3. If they are ranks, head them `rank`.")
    return table.sort(order, descending=by == "score", nulls_last=True, maintain_order=True)


def as_predictions(rankings: pl.DataFrame, tested: Posts, length: int) -> tuple[Ints, pl.Series]:
    """Return a padded row of tag ids per tested post, and the tag names, including new ones."""
    posts = tested.named()
    if "post" in rankings.columns:  # TagRec names the user alone, or joins a resource to it
        alone = rankings["post"].is_in(posts["user"].implode()).any()
        posts = posts.with_columns(
            post=posts["user"] if alone else posts["user"] + "-" + posts["resource"]
        )
    keys = [key for key in _KEYS if key in rankings.columns and key in posts.columns]
    if posts.select(keys).is_duplicated().any():
        raise DataError(
            f"These rankings name only the {' and '.join(keys)}, which several tested posts share. "
            "Give them the columns user, resource and time, in seconds."
        )
    found = (
        rankings.unique([*keys, "item"], keep="first", maintain_order=True)
        .join(posts.with_row_index("row"), keys, maintain_order="left")
        .with_columns(rank=pl.int_range(pl.len()).over("row"))
        .filter(pl.col("rank") < length)
    )
    if found.is_empty():
        raise DataError(
            f"No ranking is for a tested post. They are for {rankings.select(keys).head(1).rows()} "
            f"and the like, and the posts are {posts.select(keys).head(1).rows()}. Check the split."
        )
    if "truth" in found.columns:
        theirs = pl.col("truth").str.to_lowercase().str.split(",")
        shared = theirs.list.eval(pl.element().str.strip_chars()).list.set_intersection("tags")
        if found.select((shared.list.len() == 0).mean()).item() > 0.5:
            raise DataError(
                "The true tags in the rankings are not those of the tested posts. Check the ids."
            )
    ids, names = encode(pl.concat([tested.tags, found["item"]]))
    if ids[len(tested.tags) :].min() >= len(tested.tags):
        raise DataError(
            f"Nothing in the rankings, such as {found['item'][0]!r}, is in the data, which has "
            f"{tested.tags[0]!r}. If the tool was given ids, score it on the files with ids."
        )
    predicted = np.full((len(tested), length), -1, np.int32)
    predicted[found["row"].to_numpy(), found["rank"].to_numpy()] = ids[len(tested.tags) :]
    return predicted, names


def _cleaned(values: pl.Series, clean: Any) -> pl.Series:
    ids, names = encode(values.cast(pl.String).fill_null(""))
    names = pl.Series(values.name, [clean(name) for name in names], pl.String)
    if clean is clean_name and are_floats(names):
        names = names.str.replace(r"[.,]0+$", "")
    return names.gather(ids)


def _parse(path: Path, encoding: str | None) -> pl.DataFrame:
    if not os.path.isfile(path):
        raise DataError(f"There is no file of rankings {str(path)!r}. Check the path.")
    if isinstance(text := load(path, encoding), Table):
        return _frame(text)
    lines = text.lines()
    for pattern in _MYMEDIALITE, _TAGREC, _TABBED, _SPACED:
        if lines["line"].head(1).str.contains(pattern).any():
            table = lines.select("row", pl.col("line").str.extract_groups(pattern)).unnest("line")
            if table.to_series(1).has_nulls():
                line = table.filter(table.to_series(1).is_null())["row"][0]
                raise DataError(f"{path}, line {line}: this is not laid out like the first line.")
            table = table.select(column for column in table if column.count())
            if "items" not in table.columns:
                return table
            listed = pl.col("items").str.split(",")
            if pattern == _MYMEDIALITE:
                listed = listed.list.eval(pl.element().str.replace(r":[^:]*$", ""))
            return table.with_columns(listed)
    spaced = Header(lines["row"][0], " ", lines["line"][0].split(" "))
    named = (x for x in possible_headers(text) if {"user", "post"} & {*map(plain_name, x.names)})
    return _frame(read_delimited(text, next(named, spaced)))


def _frame(table: Table) -> pl.DataFrame:
    return pl.DataFrame({x: table[x] for x in table.columns if plain_name(x) not in ("", "row")})
