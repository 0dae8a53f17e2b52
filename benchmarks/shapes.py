"""Time and growth of the public calls on synthetic data of awkward shapes.

python benchmarks/shapes.py [--posts N] [--limit SECONDS] [--shapes REGEX] [--calls REGEX]

Each call runs on N posts and on a quarter as many. A cell holds the CPU seconds on N and their
ratio to the quarter's: 4 is linear growth, and 16 quadratic. If the call raised the peak memory
of the process by 100 MB or more, the cell also holds the new peak.
"""

import argparse
import logging
import re
import resource
import signal
from collections.abc import Callable
from contextlib import chdir
from functools import cached_property, partial
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import polars as pl

import actr_tags as at

MODELS = ["mp", "bll", "bll(keep=10)", "bll_ac+mp_r", "cf", "girptm", "fitted", "bll_is"]
RESOURCE_MODELS = ["mp", "cf", "cirtt"]
# How each shape departs from the ordinary one, for n posts. Everyone tags the hub, a resource.
SHAPES: dict[str, Callable[[int], dict[str, int]]] = {
    "ordinary": lambda n: {},
    "one user": lambda n: {"users": 1, "resources": n},
    "one hub": lambda n: {"users": n // 2, "hub": n // 2},
    "equal times": lambda n: {"times": 1},
    "one post each": lambda n: {"users": n},
    "five tags": lambda n: {"tags": 5},
    "endless tags": lambda n: {"tags": 10 * n},
    "endless hub": lambda n: {"users": n // 2, "hub": n // 2, "tags": 10 * n},
}


class Data:
    """Posts of three tags, drawn by Zipf's law, whose users each follow five others."""

    def __init__(self, n: int, shape: str) -> None:
        ordinary = {"users": n // 50, "resources": n // 5, "times": n * 1000, "tags": 2000}
        users, resources, times, tags, hub = (ordinary | {"hub": 0} | SHAPES[shape](n)).values()
        rng, zipf = np.random.default_rng(0), 1 / np.arange(1, tags + 1)
        columns = {
            "user": np.arange(n) % users,
            "resource": np.where(np.arange(n) < hub, -1, rng.permutation(n) % resources),
            "time": 10**9 + rng.integers(times, size=n),
            "tag": pl.Series(rng.choice(tags, (n, 3), p=zipf / zipf.sum())).arr.to_list(),
        }
        self.file, self._users = f"{shape} {n}.csv", users
        pl.DataFrame(columns).explode("tag").write_csv(self.file)
        self.posts = at.read(self.file)

    @cached_property
    def network(self) -> at.Network:
        follower = np.arange(self._users).repeat(5)
        followee = np.random.default_rng(0).integers(self._users, size=len(follower))
        return at.read_network(pl.DataFrame({"follower": follower, "followee": followee}))

    def options(self, model: str) -> dict[str, Any]:
        return {"network": self.network} if model == "bll_is" else {}


def predict(protocol: Callable[..., at.Results], model: str, data: Data) -> None:
    protocol(data.posts, model, **data.options(model)).summary()


def details(data: Data) -> None:
    results = at.replay(data.posts, ["mp", "mp_r"])
    for table in "intervals", "differences", "by_kind", "by_user", "over_time", "costs":
        getattr(results, table)()


def live(model: str, data: Data) -> None:
    """Ask for and observe a post for every 50 known, so that a constant cost of each is linear."""
    recommender = at.Recommender(data.posts, model, **data.options(model))
    for post in data.posts[: len(data.posts) // 50]:
        recommender.recommend(post.user, post.resource)
        recommender.observe(post.user, post.resource, post.tags)


def save_and_load(data: Data) -> None:
    at.Recommender(data.posts, "bll").save("saved.zip")
    at.load("saved.zip")


_resources = partial(at.evaluate_resources, test_share=0.5)  # so that two posts are enough
CALLS: dict[str, Callable[[Data], object]] = {
    "read, describe": lambda data: at.read(data.file).describe(),
    "prepare": lambda data: at.prepare(data.posts, tag_core=2, split="last-post"),
    "write": lambda data: at.write(data.posts, "written.csv"),
    "save, load": save_and_load,
    **{f"evaluate {model}": partial(predict, at.evaluate, model) for model in MODELS},
    **{f"replay {model}": partial(predict, at.replay, model) for model in MODELS},
    "details": details,
    **{f"recommend {model}": partial(live, model) for model in MODELS},
    "fit bll": lambda data: at.fit(data.posts, "bll"),
    "fit bll(keep=10)": lambda data: at.fit(data.posts, "bll(keep=10)"),
    "compare": lambda data: at.compare(data.posts, ["mp_u", "bll_ac+mp_r"]),
    "analyze": lambda data: at.analyze(data.posts).to_dict(),
    "simulate like": lambda data: at.simulate(like=data.posts, seed=1),
    **{f"resources {model}": partial(predict, _resources, model) for model in RESOURCE_MODELS},
}


class TooSlow(BaseException):
    """Raised by the timer, past any handler of errors."""


def interrupt(*_: object) -> None:
    raise TooSlow


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def cell(call: Callable[[Data], object], sizes: list[Data], limit: float) -> str:
    seconds, before = [], peak()
    try:
        for data in sizes:
            signal.setitimer(signal.ITIMER_PROF, limit)
            began = process_time()
            call(data)
            seconds.append(process_time() - began)
        text = f"{seconds[1]:.2f} ({seconds[1] / max(seconds[0], 1e-3):.0f})"
    except at.Error:
        text = "refused"
    except (TooSlow, SystemError):  # numba wraps what interrupts it
        if signal.getitimer(signal.ITIMER_PROF)[0]:
            raise
        text = f"over {limit:g}" + (f" (quarter: {seconds[0]:.2f})" if seconds else " on a quarter")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return text + (f", {peak():.0f} MB" if peak() >= before + 100 else "")


def main(posts: int, limit: float, shapes: str, calls: str) -> None:
    signal.signal(signal.SIGPROF, interrupt)
    logging.getLogger("actr_tags").setLevel(logging.ERROR)
    chosen = [shape for shape in SHAPES if re.search(shapes, shape)]
    data = [[Data(n, shape) for n in (posts // 4, posts)] for shape in chosen]
    tiny = Data(500, "ordinary")
    print(f"| {posts:,} posts | {' | '.join(chosen)} |\n" + "|---" * (len(chosen) + 1) + "|")
    for name, call in CALLS.items():
        if re.search(calls, name):
            call(tiny)  # imports and compiles
            print(
                f"| {name} | {' | '.join(cell(call, sizes, limit) for sizes in data)} |", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--posts", type=int, default=40_000)
    parser.add_argument("--limit", type=float, default=20, help="CPU seconds for one call")
    parser.add_argument("--shapes", default="", help=", ".join(SHAPES))
    parser.add_argument("--calls", default="", help=", ".join(CALLS))
    with TemporaryDirectory() as folder, chdir(folder):
        main(**vars(parser.parse_args()))
