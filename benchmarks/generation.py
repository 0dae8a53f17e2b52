"""Time generative runs.

python benchmarks/generation.py [DATA]

DATA is the folder of real data sets (docs/architecture.md), for `simulate --like`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from commands import timed

import actr_tags as at


def seconds(model: str, posts: int, **shape: Any) -> float:
    """With 100 posts an agent and 10 a resource."""
    schedule = at.Schedule(agents=posts // 100, posts=posts, resources=posts // 10, **shape)
    began = perf_counter()
    at.simulate(model, schedule, seed=1)
    return perf_counter() - began


def main(data: Path | None = None) -> None:
    for name in ("lastfm-2k", "ml-10m") if data else ():
        with TemporaryDirectory() as folder:
            like = "--like", f"{data}/{name}", "--seed", 1, "--out", f"{folder}/simulated.csv"
            took, megabytes = timed("-m", "actr_tags", "simulate", *like)
        print(f"simulate --like {name}: {took:.1f} s, {megabytes:.0f} MB")
    seconds("bll_ac+mp_r", 2000)
    print("| Agents | Posts | Seconds | Posts a second |\n|---|---|---|---|")
    runs: list[tuple[str, int, dict[str, Any]]] = [
        ("bll", 10_000, {}),
        ("bll", 100_000, {}),
        ("bll", 1_000_000, {}),
        ("bll+mp_r", 100_000, {}),
        ("bll", 100_000, {"arrivals": "bursty", "inequality": 1.0}),
        ("bll_ac+mp_r", 10_000, {}),
    ]
    for model, posts, shape in runs:
        took = seconds(model, posts, **shape)
        label = f"`{model}`" + (", bursty and unequal" if shape else "")
        print(f"| {label} | {posts:,} | {took:.1f} | {posts / took:,.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
