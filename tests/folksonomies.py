"""Small synthetic data sets for tests."""

import polars as pl
from hypothesis import strategies as st

import actr_tags as at

tag_sets = st.lists(st.sampled_from("abcdefghijklmn"), min_size=1, max_size=5, unique=True)
posts = st.builds(
    at.Post,
    user=st.sampled_from(["ann", "bob", "cat"]),
    resource=st.sampled_from("pqrs"),
    time=st.integers(0, 12).map(lambda hour: hour * 3600.0),
    tags=tag_sets.map(tuple),
)
streams = st.lists(posts, min_size=4, max_size=25, unique_by=lambda post: post[:3])
"""Posts in any order, with many ties in time and a user who has at least two."""


def from_posts(rows):
    rows = [(user, resource, float(time), list(tags)) for user, resource, time, tags in rows]
    table = pl.DataFrame(rows, ["user", "resource", "time", "tags"], orient="row")
    return at.read(table, time_format="s", revisit_after=0)  # so that `evaluate` joins none


def predictions(results):
    """The predicted tags by model, user, resource and time."""
    table = results.by_post().with_columns(pl.col("time").dt.epoch("s"))
    rows = table.select("model", "user", "resource", "time", "predicted").iter_rows()
    return {tuple(key): predicted for *key, predicted in rows}
