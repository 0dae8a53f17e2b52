"""Fitting, the models that train themselves, and live recommendation.

python benchmarks/fitting.py DATA [LARGE]

The folders are as for commands.py. Each command is timed once, after a first run on `example`.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
from commands import HERE, timed

import actr_tags as at


def command(label: str, *arguments: object) -> None:
    seconds, megabytes = timed("-m", "actr_tags", *arguments, "--json")
    print(f"| {label} | {seconds:.1f} | {megabytes:.0f} |")


def live(posts: at.Posts) -> None:
    """The last 1,000 posts are each asked for, and then observed."""
    posts = posts.take(posts.time_order())
    recommender, times = at.Recommender(posts[:-1000]), []
    for post in posts[-1000:]:
        began = perf_counter()
        recommender.recommend(post.user, post.resource, time=post.time)
        between = perf_counter()
        recommender.observe(post.user, post.resource, post.tags, post.time)
        times.append((between - began, perf_counter() - between))
    (asking, observing), (slow, _) = np.quantile(times, [0.5, 0.95], axis=0) * 1000
    print(f"\nLive: recommend {asking:.2f} ms (95%: {slow:.2f}), observe {observing:.2f} ms")


def main(data: Path, large: Path | None = None) -> None:
    timed("-m", "compileall", "-q", HERE.parent / "actr_tags")
    timed("-m", "actr_tags", "evaluate", "example", "-m", "fitted")
    print("| Command | Seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        rng, path = np.random.default_rng(0), Path(folder, "agents.csv")
        user, time = np.divmod(np.arange(10_000), 100)
        pl.DataFrame({"user": user, "time": time, "tag": rng.zipf(1.7, 10_000)}).write_csv(path)
        command("`fit`, `bll`, 10,000 synthetic choices", "fit", path)
    for name in "lastfm-2k", "ml-10m":
        command(f"`fit`, `bll`, {name}", "fit", data / name)
        for model in "fitted", "boosted":
            command(f"`evaluate`, `{model}`, {name}", "evaluate", data / name, "-m", model)
    command(
        "`recommend`, lastfm-2k", "recommend", data / "lastfm-2k", "--user", 2, "--resource", 51
    )
    command("`replay`, `fitted`, lastfm-2k", "replay", data / "lastfm-2k", "-m", "fitted")
    if large:
        split = large / "train.txt", "--test", large / "test.txt"
        command("`evaluate`, `fitted`, large", "evaluate", *split, "-m", "fitted")
    live(at.read(data / "lastfm-2k"))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
