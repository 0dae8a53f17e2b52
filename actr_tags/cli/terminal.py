"""Results in a terminal."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from actr_tags.cli.console import filled, indented, new_console, new_table
from actr_tags.errors import printable

if TYPE_CHECKING:
    import polars as pl

    import actr_tags as at


_DETAILS = {
    "intervals": "Means per {per}, with 95% intervals over users",
    "differences": "Paired t-tests per {per}, with Holm's correction and the effective users",
    "kinds": "By kind of post",
    "beyond": "Coverage, diversity, novelty and cost",
}


def show_json(posts: at.Posts | None, **content: Any) -> None:
    """One object. JSON has no infinity, so that becomes null."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    data = {} if posts is None else {"data": posts.provenance()}
    print(json.dumps(finite(data | content), indent=2, default=float))


def show_data(posts: at.Posts) -> None:
    about, total = posts.describe(), len(posts)
    table = new_table()
    table.add_column(no_wrap=True)
    table.add_column(justify="right")
    table.add_column()
    for name, count in posts.counts.items():
        table.add_row(name, f"{count:,}")
    table.add_row("first post", about["first"][:10])
    table.add_row("last post", about["last"][:10])
    for label, key in (
        ("the same user's", "tied_with_own"),
        ("anyone's", "tied_with_any"),
    ):
        table.add_row(
            "tie in time",
            f"{about[key]:,}",
            f"{about[key] / total:.0%} of posts, with {label} previous one",
        )
    breadth = f"{about['posts_per_resource']:.2f} posts per resource"
    table.add_row("folksonomy", about["folksonomy"], breadth)
    if texts := about.get("with_text"):
        table.add_row("text", f"{texts:,}", f"{texts / total:.0%} of posts have one")
    dropped = dict(posts.dropped)
    if network := about.get("network"):
        table.add_row("network", f"{network['links']:,}", "links between users")
        table.add_row("", f"{network['following_no_one']:,}", "users follow no one")
        dropped["links that name an unknown user"] = network["with_unknown_users"]
        if repeated := network["repeated_or_to_self"]:
            dropped["links that are repeated, or to oneself"] = repeated
    for cause, count in (dropped or {"": 0}).items():
        table.add_row("dropped", f"{count:,}", cause)
    console = new_console()
    table.show_header = False
    console.print(printable(posts.name), style="bold", soft_wrap=True)
    console.print(table)
    for note in posts.notes:
        console.print(printable(note))


def show_results(results: at.Results, details: Mapping[str, pl.DataFrame], per: str) -> None:
    from actr_tags.evaluation.results import HEADINGS

    console, data, tested = new_console(), results.data, results.tested
    console.print(printable(results.caption), style="bold", soft_wrap=True)
    show_reading(data)

    per_post, users = results.summary(), tested.counts["users"]
    unit = "posts" if results.items == "tags" else "users"
    tables = {f"mean of {len(tested):,} {unit}": per_post.drop("tested")}
    if users < len(tested):
        tables[f"mean of {users:,} users"] = results.summary(per="user").drop("tested", "seconds")
    for title, means in tables.items():
        table = new_table()
        table.add_column(title, overflow="fold", min_width=12)
        for name in means.columns[1:]:
            table.add_column(HEADINGS.get(name, name), justify="right", no_wrap=True)
        for model, *values in means.iter_rows():
            scores, seconds = values[:4], values[4:]
            cells = [f"{score:.4f}" for score in scores] + [f"{x:.2f}" for x in seconds if x >= 0]
            table.add_row(printable(model), *cells)
        console.print()
        console.print(table)
    for name, detail in details.items():
        from actr_tags.evaluation.exporting import show_number

        rows = [
            [show_number(x, 0 if x > 99 else 4) if isinstance(x, float) else str(x) for x in row]
            for row in detail.iter_rows()
        ]
        console.print(f"\n{_DETAILS[name].format(per=per)}", style="bold")
        console.print(filled([HEADINGS.get(key, key) for key in detail.columns], rows))
    for note in results.notes:
        console.print(printable(note))


def show_analysis(
    analysis: at.Analysis, findings: Mapping[str, str], written: Sequence[str]
) -> None:
    console = new_console()
    console.print(analysis.caption, style="bold", soft_wrap=True)
    show_reading(analysis.first.posts)
    console.print()
    console.print(filled(*analysis.shown_summary()))
    if written:
        console.print(f"\nWrote {printable(', '.join(written))}.", soft_wrap=True)
        return
    for name, finding in findings.items():
        console.print(f"\n{name}", style="bold")
        console.print(indented(finding))
    console.print("\n--out report.html draws the figures.")


def show_fits(posts: at.Posts, fits: Sequence[at.Fit], by_user: Sequence[at.UserFits]) -> None:
    console = new_console()
    show_reading(posts)
    for number, fit in enumerate(fits):
        console.print(f"\n{printable(fit.caption)}", style="bold")
        rows = [
            (name, f"{x.value:.4g}", f"{x.low:.4g} to {x.high:.4g}", x.status)
            for name, x in fit.estimates.items()
        ]
        if rows:
            console.print(filled(["parameter", "estimate", "95% interval", "status"], rows))
        console.print(
            f"AIC {fit.aic:,.1f}, BIC {fit.bic:,.1f}, temperature {fit.model.temperature:.3g}."
        )
        for note in fit.notes:
            console.print(note)
        if by_user:
            users = by_user[number]
            console.print(f"\n{users.caption} --json lists every user.")
            busiest = users.table.sort("posts", descending=True, maintain_order=True).head(10)
            rows = [
                (user, f"{n:,}", f"{x:.3g}", f"{low:.3g} to {high:.3g}")
                for user, n, x, low, high in busiest.iter_rows()
            ]
            console.print(filled(["busiest users", "posts", users.parameter, "95% interval"], rows))


def show_comparison(comparison: at.Comparison) -> None:
    def gap(row: Mapping[str, float], name: str) -> str:
        size, margin = row[f"{name}_gap"], row[f"{name}_margin"]
        return f"{size:,.0f} ± {margin:,.0f}" if size else "best"

    rows = [
        (
            row["model"],
            str(row["parameters"]),
            f"{row['held_out']:,.1f}",
            *(gap(row, name) for name in ("held_out", "aic", "bic")),
        )
        for row in comparison.table.to_dicts()
    ]
    console = new_console()
    console.print(printable(comparison.caption), style="bold")
    console.print(
        filled(["model", "parameters", "held-out ln L", "its gap", "AIC gap", "BIC gap"], rows)
    )
    console.print(
        "A gap is from the best model, with its 95% margin. Within that it decides nothing."
    )
    console.print(f"Preferred, by held-out likelihood and then BIC: {printable(comparison.best)}.")
    for remark in comparison.remarks:
        console.print(printable(remark))


def show_simulation(
    world: at.Simulation,
    like: at.Posts | None,
    real: Mapping[str, float] | None,
    simulated: Sequence[Mapping[str, float]],
    written: Sequence[str | None],
) -> None:
    console, taggers = new_console(), world.taggers
    if like is not None:
        show_reading(like)
    shown = getattr(taggers, "tagger", None)
    agents = str(taggers if shown is None else shown.model)
    agents = re.sub(r"\d+\.\d{6,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", agents)
    console.print(printable(f"Agents: {agents}"), style="bold")
    for note in getattr(taggers, "notes", ()):
        console.print(note)
    rows = []
    for name in simulated[0]:
        mean = sum(run[name] for run in simulated) / len(simulated)
        values = [mean] if real is None else [real[name], mean]
        row = [name, *(f"{x:,.0f}" if name == "vocabulary" else f"{x:.3f}" for x in values)]
        rows.append(
            row
            if real is None
            else [*row, f"{mean / real[name] - 1:+z.0%}" if real[name] > 0 else ""]
        )
    console.print()
    console.print(
        filled(["", *(["simulated"] if real is None else ["real", "simulated", "error"])], rows)
    )
    files = ", ".join(filter(None, written))
    outcome = f"Wrote {printable(files)}." if files else "To keep the posts, give --out FILE."
    console.print(f"\nThe tags are synthetic. The seed is {world.seed}. {outcome}")


def show_tags(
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


def show_reading(posts: at.Posts) -> None:
    counts = ", ".join(f"{count:,} {name}" for name, count in posts.counts.items())
    dropped = [f"Dropped {count:,} {cause}." for cause, count in posts.dropped.items()]
    new_console().print("\n".join([f"Read {counts}.", *dropped, *posts.notes]))


def show_models(models: Mapping[str, Any], summaries: Mapping[str, str]) -> None:
    table = new_table()
    for heading in "model", "ranks tags by", "parameters":
        table.add_column(heading)
    shared = set.intersection(
        *(set(model.parameters) for model in models.values() if hasattr(model, "activation"))
    )
    for name, model in models.items():
        own = [key for key in model.parameters if key not in shared]
        table.add_row(name, summaries[name], ", ".join(own) if len(own) < 12 else "learnt")
    console = new_console()
    console.print(table)
    console.print(f"Models also have {', '.join(sorted(shared))}. Set them as in 'bll(decay=0.8)'.")
