"""`write`: posts, splits and networks into files."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import offsets_of
from actr_tags.data.formats import FORMATS, Format, choose_format
from actr_tags.data.network import Network
from actr_tags.data.posts import Posts, renumbered
from actr_tags.data.splitting import in_same_ids
from actr_tags.errors import DataError, Error
from actr_tags.output import check_output, replacing


def write(
    posts: Posts | tuple[Posts, Posts] | Network,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    ids: bool = False,
    network: Network | None = None,
) -> list[str]:
    """Write posts, a split or a network, and return the files' names.

    Data that `read` could not read back unchanged is refused, and then no file is touched.

    Args:
        posts: `Posts`, a `Network`, or a pair of training and test posts. A pair becomes
            `NAME_train`, `NAME_test`, and `NAME` with the first followed by the second.
        path: Its suffix tells the format: `.csv`, `.tsv`, `.parquet`, `.jsonl`, or `.txt` (TagRec).
        format: `csv`, `tsv`, `parquet`, `jsonl`, `tagrec`, `tensor` or `mymedialite`.
        ids: Replace names by integers from 0, which `NAME_legend.csv` explains.
        network: Also write its links among these users, as `NAME_network`. By default it is
            the posts' own.
    """
    form = choose_format(path, format)
    if isinstance(posts, Network):
        if ids or network is not None:
            raise Error("ids= and network= go with posts: write(posts, path, network=network).")
        check_output(path, posts.files)
        return _save([(os.fspath(path), form.for_links(), form.for_links().links_table(posts))])

    parts = list(posts) if isinstance(posts, tuple | list) and len(posts) == 2 else [posts]
    sets = [part for part in parts if isinstance(part, Posts)]
    if len(sets) < len(parts):
        raise DataError(
            f"Posts, a pair of them or a Network can be written, not {type(posts).__name__}. "
            "at.read makes posts of a data frame."
        )
    network = network or sets[0].network or sets[-1].network
    inputs = [file for source in (*sets, network) if source is not None for file in source.files]
    files = plan(path, inputs, split=len(sets) == 2, ids=ids, network=network is not None)
    whole = renumbered(sets[0] if len(sets) == 1 else _joined(*in_same_ids(*sets)))
    links = None if network is None else network.spelt_like(whole.users)[0].within(whole.users)

    outputs = []
    if ids:
        outputs.append((files["legend"], FORMATS["csv"], _legend(whole)))
        whole, links = _numbered(whole, links)
    chosen = {"all": whole}
    if len(sets) == 2:
        cut = len(sets[0])
        chosen |= {"train": renumbered(whole[:cut]), "test": renumbered(whole[cut:])}
    outputs[:0] = [(files[part], form, form.posts_table(one)) for part, one in chosen.items()]
    if links is not None:
        outputs.append((files["network"], form.for_links(), form.for_links().links_table(links)))
    written = _save(outputs)
    if whole.text is not None and not form.holds_text:
        warnings.warn(
            f"The {form.name} format leaves out the posts' text. csv, parquet and jsonl keep it.",
            stacklevel=2,
        )
    return written


def plan(
    path: str | os.PathLike[str], inputs: Sequence[str], *, split: bool, ids: bool, network: bool
) -> dict[str, str]:
    """Return the file for each part of the output, after checking that all can be written."""
    check_output(path, inputs)
    files, main = {"all": os.fspath(path)}, Path(path)
    for part, wanted in {"train": split, "test": split, "legend": ids, "network": network}.items():
        if wanted:
            suffix = ".csv" if part == "legend" else main.suffix
            files[part] = str(main.with_name(f"{main.stem}_{part}{suffix}"))
            check_output(files[part], inputs)
    return files


def _save(outputs: Iterable[tuple[str, Format, pl.DataFrame]]) -> list[str]:
    """Write the tables. No file is replaced until all of them are complete."""
    written = []
    with contextlib.ExitStack() as stack:
        for path, form, table in outputs:
            file = stack.enter_context(replacing(path))
            try:
                form.save(table, file)
            except pl.exceptions.ComputeError as error:
                raise OSError(str(error)) from None
            file.flush()
            written.append(path)
    return written


def _joined(first: Posts, second: Posts) -> Posts:
    columns = {
        name: np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("user", "resource", "time", "tag", "sizes")
    }
    offsets = offsets_of(columns.pop("sizes"))
    text = None
    if first.text is not None or second.text is not None:
        blank = pl.Series("text", dtype=pl.String)
        text = pl.concat(blank.clear(len(x)) if x.text is None else x.text for x in (first, second))
    return attrs.evolve(first, offsets=offsets, text=text, source_row=None, **columns)  # type: ignore[arg-type]


def _legend(posts: Posts) -> pl.DataFrame:
    kinds = {"user": posts.users, "resource": posts.resources, "tag": posts.tags}
    return pl.concat(
        pl.select(kind=pl.lit(kind), id=_numbers(names), name=names)
        for kind, names in kinds.items()
    )


def _numbered(posts: Posts, network: Network | None) -> tuple[Posts, Network | None]:
    users, resources, tags = map(_numbers, (posts.users, posts.resources, posts.tags))
    if network is not None:
        ends = pl.col("follower", "followee").replace_strict(posts.users, users)
        network = Network.of_links(network.links.with_columns(ends), network.name)
    return attrs.evolve(posts, users=users, resources=resources, tags=tags), network


def _numbers(names: pl.Series) -> pl.Series:
    return pl.int_range(len(names), eager=True).cast(pl.String)
