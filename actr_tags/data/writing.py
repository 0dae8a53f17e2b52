"""`write`: posts into a file that `read` takes."""

from __future__ import annotations

import os

import polars as pl

from actr_tags.data.output import check_output, replacing
from actr_tags.data.posts import Posts


def write(posts: Posts, path: str | os.PathLike[str]) -> None:
    """A CSV file with a row per tag: `user,resource,tag,time`, in seconds since 1970."""
    check_output(path, posts.files)
    sizes, time = posts.sizes, pl.Series(posts.time)
    rows = pl.DataFrame(
        {
            "user": posts.users.gather(posts.user.repeat(sizes)),
            "resource": posts.resources.gather(posts.resource.repeat(sizes)),
            "tag": posts.tags.gather(posts.tag),
            "time": pl.Series(posts.time.repeat(sizes)).cast(
                pl.Float64 if (time % 1 != 0).any() else pl.Int64
            ),
        }
    )
    with replacing(path) as file:
        rows.write_csv(file, float_scientific=False)
