"""Time the social and text models.

python benchmarks/social.py [SENATORS]

SENATORS is the folder with the senators' tweets and follows.csv. The crowd is synthetic: 100,000
users with five posts each, who all follow one account with 10,000 posts, and five others.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from commands import timed

USERS, CELEBRITY_POSTS = 100_000, 10_000


def write_crowd(folder: Path) -> None:
    rng = np.random.default_rng(1)
    user = np.append(np.arange(1, USERS).repeat(5), np.zeros(CELEBRITY_POSTS, int))
    posts = {"user": user, "tag": rng.zipf(1.3, len(user)), "time": rng.permutation(len(user)) * 60}
    pl.DataFrame(posts).with_row_index("resource").write_csv(folder / "posts.csv")
    followees = rng.integers(USERS, size=(USERS, 6)) * (np.arange(6) > 0)
    links = {"follower": np.arange(USERS).repeat(6), "followee": followees.ravel()}
    pl.DataFrame(links).write_csv(folder / "follows.csv")


def report(label: str, data: Path, network: Path, *models: str) -> None:
    for model in models:
        took, megabytes = timed(
            "-m", "actr_tags", "replay", data, "--network", network, "-m", model
        )
        print(f"| {label} | `{model}` | {took:.1f} | {megabytes:.0f} |", flush=True)


def main(senators: Path | None = None) -> None:
    print("| Data | Model | Seconds | Peak MB |\n|---|---|---|---|")
    if senators:
        report("senators", senators, senators / "follows.csv", "bll_is", "bll_isc", "fitted")
    with TemporaryDirectory() as name:
        write_crowd(folder := Path(name))
        report("crowd", folder / "posts.csv", folder / "follows.csv", "bll_is")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
