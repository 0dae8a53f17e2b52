"""The command that samples, prunes, splits and converts a data set."""

from __future__ import annotations

import warnings
from typing import Any

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import show_json, working
from actr_tags.cli.outputs import each_tried
from actr_tags.errors import printable

_LEAST = click.IntRange(min=1)
_STEPS = (
    *("blacklist", "sample_users", "core", "user_core", "resource_core", "tag_core"),
    *("split", "test_share", "test_from", "whole_seconds", "seed"),
)


@click.command()
@options.out("Write the posts to this file. Without it, only a summary is printed.")
@click.option(
    "--format",
    metavar="NAME",
    help="csv, tsv, parquet, jsonl, tagrec, tensor or mymedialite.  [default: by FILE's suffix; "
    ".txt is tagrec]",
)
@click.option("--ids", is_flag=True, help="Write integer ids for names, and FILE_legend.csv.")
@click.option(
    "--blacklist",
    metavar="FILE",
    help="Drop the tags listed in FILE, one per line. `tagrec` names TagRec's list.",
)
@click.option("--sample-users", type=float, metavar="SHARE", help="Keep this share of the users.")
@click.option(
    "--core",
    type=_LEAST,
    default=1,
    metavar="P",
    help="Keep the p-core: users, resources and tags that are each in P posts or more.",
)
@click.option("--user-core", type=_LEAST, metavar="P", help="Set P for users alone.")
@click.option("--resource-core", type=_LEAST, metavar="P", help="Set P for resources alone.")
@click.option("--tag-core", type=_LEAST, metavar="P", help="Set P for tags alone.")
@click.option(
    "--split",
    metavar="NAME",
    help="last-post, random-post, last-share, random-share or date. Adds FILE_train and FILE_test.",
)
@click.option(
    "--test-share", type=float, metavar="SHARE", help="Hold out this share.  [default: 0.2]"
)
@click.option("--test-from", metavar="DATE", help="Hold out the posts from this time on.")
@click.option("--whole-seconds", is_flag=True, help="Round times down, as TagRec's format needs.")
@options.seed
@options.as_json
@options.reading
def prepare(
    data: str, out: str | None, format: str | None, ids: bool, as_json: bool, **given: Any
) -> None:
    """Filter, sample, split and convert a data set.

    The steps run in this order: blacklist, sample, p-core, split. The links of a --network among
    the remaining users are written as FILE_network.

    \b
    Examples:
      actr-tags prepare example --core 3 --split last-post --out core.csv
      actr-tags prepare tags.csv --blacklist tagrec --sample-users 0.1 --seed 1 --out few.parquet
      actr-tags prepare tags.csv --split last-post --ids --out for_tagrec.txt
    """
    from actr_tags.data.formats import choose_format
    from actr_tags.data.writing import plan

    steps = {name: given.pop(name) for name in _STEPS}
    if out is not None:
        choose_format(out, format)
        inputs = [*filter(None, [data, given["network"], steps["blacklist"]])]
        split = bool(steps["split"] or steps["test_from"])
        plan(out, inputs, split=split, ids=ids, network=given["network"] is not None)
    elif format is not None or ids:
        raise at.Error("--format and --ids say how to write. Name the file with --out.")
    with working("Preparing", compiled=False):
        posts = options.read(data, given)
        prepared = at.prepare(posts, **steps, encoding=given["encoding"])
    files = []
    with each_tried() as tried:
        recording = warnings.catch_warnings(record=True, action="always", category=UserWarning)
        with recording as caught, tried():
            files = [] if out is None else prepared.write(out, format, ids=ids)
        losses = [str(warning.message) for warning in caught or ()]
        with tried():
            if as_json:
                _show_json(posts, prepared, losses, files)
            else:
                wrote = [f"Wrote {', '.join(files)}."] if files else []
                ending = ["Nothing was written: --out names a file."] if out is None else wrote
                _show(posts, prepared, [*losses, *ending])


def _show_json(posts: at.Posts, prepared: at.Prepared, losses: list[str], files: list[str]) -> None:
    parts = {"source": posts, "train": prepared.train, "test": prepared.test}
    show_json(
        prepared.posts,
        version=at.__version__,
        seed=prepared.seed,
        steps=prepared.steps.to_dicts(),
        **{name: part.provenance() for name, part in parts.items() if part is not None},
        links=prepared.network and len(prepared.network.links),
        notes=[*prepared.notes, *losses],
        files=files,
    )


def _show(posts: at.Posts, prepared: at.Prepared, ending: list[str]) -> None:
    for line in *posts.remarks(), *str(prepared).splitlines(), *ending:
        click.echo(printable(line))
