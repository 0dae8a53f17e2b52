"""The command that recommends tags."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

import actr_tags as at
from actr_tags.cli import options
from actr_tags.cli.console import indented, new_console, show_json, working
from actr_tags.errors import printable

if TYPE_CHECKING:
    import polars as pl


@click.command()
@click.option("--user", "asker", metavar="USER", help="The user who tags, who may be new.")
@click.option("--resource", "asked", metavar="RESOURCE", help="The resource, which may be new.")
@click.option("--text", "words", metavar="TEXT", help="What the post says, if DATA has texts.")
@click.option(
    "--model", "-m", default="fitted", metavar="MODEL", help="The model.  [default: fitted]"
)
@options.using
@click.option("-k", type=click.IntRange(min=1), default=10, help="Tags to list.  [default: 10]")
@click.option("--at", "when", metavar="DATE", help="The time.  [default: the latest post's]")
@click.option("--explain", is_flag=True, help="Say why, in words and numbers.")
@options.seed
@options.as_json
@options.reading
def recommend(
    data: str,
    asker: str | None,
    asked: str | None,
    words: str | None,
    model: str,
    k: int,
    when: str | None,
    explain: bool,
    seed: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Rank tags for a user and a resource.

    \b
    Examples:
      actr-tags recommend example --user user-07 --resource album-001 --explain
      actr-tags recommend tags.csv --user 18 --resource 1221 -m bll.json --json
      actr-tags recommend Posts.xml --text "How do I restore my wallet?" --explain
    """
    with working("Training"):
        posts = options.read(data, reading)
        recommender = at.Recommender(posts, model, seed=seed)
        table = recommender.explain(asker, asked, k, time=when, text=words)
        notes = recommender.notes(asker, asked, text=words)
    known = {"user": recommender.knows(user=asker), "resource": recommender.knows(resource=asked)}
    if as_json:
        why = {"explanation": table.to_dicts()} if explain else {}
        show_json(
            posts,
            model=model,
            seed=recommender.seed,
            known=known,
            notes=notes,
            tags=table["tag"].to_list(),
            **why,
        )
    else:
        for note in *map(printable, posts.remarks()), *notes:
            new_console(stderr=True).print(note, soft_wrap=True)
        _show_tags(table, {"user": asker, "resource": asked}, known, explain)


def _show_tags(
    table: pl.DataFrame, names: Mapping[str, str | None], known: Mapping[str, bool], explain: bool
) -> None:
    for role, name in names.items():
        if name is not None and not known[role]:
            new_console(stderr=True).print(
                f"The {role} {name!r} has no posts, and is taken to be new."
            )
    console = new_console()
    if table.is_empty():
        new_console(stderr=True).print("This model has no tag to recommend here.")
    for rank, row in enumerate(table.to_dicts(), start=1):
        tag, share, why = printable(row.pop("tag")), row.pop("share"), row.pop("why")
        if not explain:
            console.print(tag, soft_wrap=True)
            continue
        total = row.pop("activation")
        terms = ", ".join(f"{name} {value:.2f}" for name, value in row.items() if value)
        console.print(f"{rank}. {tag} ({share:.0%})", style="bold")
        console.print(indented(f"{why[:1].upper()}{why[1:]}.\nActivation {total:.2f}: {terms}"))
