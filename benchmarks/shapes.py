"""Time and growth on synthetic data of awkward shapes: python benchmarks/shapes.py

Each shape is run at two sizes, a factor of four apart. A ratio near 4 is linear growth.
"""

from collections.abc import Callable
from time import perf_counter

import numpy as np
import polars as pl

import actr_tags as at

MODELS = ["mp", "mp_u", "mp_r", "bll", "bll_ac+mp_r"]
# The numbers of users, resources and distinct times for n posts.
SHAPES: dict[str, Callable[[int], tuple[int, int, int]]] = {
    "ordinary": lambda n: (n // 50, n // 5, n * 1000),
    "one post per user": lambda n: (n * 100, n // 5, n * 1000),
    "all times equal": lambda n: (n // 50, n // 5, 1),
    "one resource": lambda n: (n // 50, 1, n * 1000),
    "one user": lambda n: (1, n // 5, n * 1000),
}


def synthetic(n: int, users: int, resources: int, times: int) -> at.Posts:
    """Posts of three tags, drawn by Zipf's law from a vocabulary of 2,000."""
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 2001)
    columns = {
        "user": rng.integers(users, size=n),
        "resource": rng.integers(resources, size=n),
        "time": 10**9 + rng.integers(times, size=n),
        "tags": pl.Series(rng.choice(2000, (n, 3), p=zipf / zipf.sum())).arr.to_list(),
    }
    return at.read(pl.DataFrame(columns))


def seconds(protocol: Callable[..., at.Results], posts: at.Posts, model: str) -> float:
    began = perf_counter()
    protocol(posts, model).summary()
    return perf_counter() - began


def main() -> None:
    at.replay("example", MODELS)
    print(f"| 40,000 posts: seconds (ratio to 10,000) | {' | '.join(MODELS)} |")
    print("|---" * (len(MODELS) + 1) + "|")
    for shape, sizes in SHAPES.items():
        small, large = (synthetic(n, *sizes(n)) for n in (10_000, 40_000))
        for protocol in at.replay, at.evaluate:
            times = [
                [seconds(protocol, posts, model) for posts in (small, large)] for model in MODELS
            ]
            cells = " | ".join(f"{slow:.2f} ({slow / quick:.0f})" for quick, slow in times)
            print(f"| {shape}, `{protocol.__name__}` | {cells} |")


if __name__ == "__main__":
    main()
