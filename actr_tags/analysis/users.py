"""How users differ: in the size of their vocabularies, and in the rhythm of their posts."""

from __future__ import annotations

import numpy as np
import polars as pl

from actr_tags.arrays import Floats
from actr_tags.data.posts import Posts

FEWEST_GAPS = 10


def user_types(posts: Posts) -> pl.DataFrame:
    """Classify users as categorizers or describers, after Körner et al. (2010).

    `ratio` is a user's distinct tags per distinct resource, and the upper half are describers.
    `orphans` is the share of their tags with at most 1%, rounded up, of the top tag's uses.
    """
    uses = pl.DataFrame({"id": posts.user.repeat(posts.sizes), "tag": posts.tag})
    count = pl.col("len")
    tags = (
        uses.group_by("id", "tag")
        .len()
        .group_by("id")
        .agg(tags=pl.len(), uses=count.sum(), orphans=(count <= (count.max() + 99) // 100).mean())
    )
    visits = pl.DataFrame({"id": posts.user, "resource": posts.resource}).group_by("id")
    users = visits.agg(posts=pl.len(), resources=pl.col("resource").n_unique())
    table = users.join(tags, on="id").sort("id")
    ratio = pl.col("tags") / pl.col("resources")
    describes = (-ratio).rank("ordinal") <= len(table) // 2
    return table.select(
        pl.lit(posts.users.gather(table["id"])).alias("user"),
        "posts",
        "tags",
        ratio=ratio,
        tags_per_post=pl.col("uses") / pl.col("posts"),
        orphans="orphans",
        kind=pl.when(describes).then(pl.lit("describer")).otherwise(pl.lit("categorizer")),
    )


def rhythms(posts: Posts, fewest: int = FEWEST_GAPS) -> pl.DataFrame:
    """Measure burstiness (Goh and Barabási 2008) for each user with enough gaps between posts.

    `burstiness` is (sd - mean) / (sd + mean), and `memory` is each gap's correlation with the next.
    """
    moments = np.unique(posts.user + 1j * posts.time)
    user, gap = moments.real.astype(int), np.diff(moments.imag)
    gaps = pl.DataFrame({"id": user[1:], "gap": gap}).filter(np.diff(user) == 0)
    this, mean, sd = pl.col("gap"), pl.col("gap").mean(), pl.col("gap").std(ddof=0)
    table = gaps.group_by("id", maintain_order=True).agg(
        gaps=pl.len(),
        burstiness=(sd - mean) / (sd + mean),
        memory=pl.corr(this, this.shift(-1)).fill_nan(None),
    )
    names = posts.users.gather(table["id"]).alias("user")
    return table.drop("id").insert_column(0, names).filter(pl.col("gaps") >= fewest)


def cumulative(values: pl.Series, grid: Floats) -> pl.DataFrame:
    """Return the share of users at or below each value of a grid."""
    grid = grid if len(values) else grid[:0]
    below = values.sort().to_numpy().searchsorted(grid, "right")
    return pl.DataFrame({values.name: grid, "share": below / max(len(values), 1)})
