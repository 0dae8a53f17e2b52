"""Does a fan effect improve BLL_AC+MP_r? Kowald (2017) leaves that question open.

A fan effect damps general cues, and so also weakens spreading as a whole. To tell the two apart,
the weight of spreading is tuned both with and without it. Settings are chosen on the earlier half
of a replay, and judged on the later half. Intervals resample users.

python simulations/fan_effect_on_tags.py [DATA ...]
"""

import sys
from itertools import product

import numpy as np

import actr_tags as at

FANS = (0, 0.5, 1, 2, 4, 8)
WEIGHTS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024)


def study(posts: at.Posts) -> None:
    grid = list(product(FANS, WEIGHTS))
    results = at.replay(posts, [f"bll_ac+mp_r(fan={fan}, weight={weight})" for fan, weight in grid])
    table = results.by_post("ndcg@10")["ndcg@10"].to_numpy().reshape(len(grid), -1)
    ndcg = dict(zip(grid, table, strict=True))
    later = results.tested.time > np.median(results.tested.time)
    user = np.unique(results.tested.user[later], return_inverse=True)[1]
    sizes = np.bincount(user)
    draws = np.random.default_rng(0).multinomial(len(sizes), np.ones(len(sizes)) / len(sizes), 2000)

    def best(fans: tuple[float, ...]) -> tuple[float, float]:
        return max(product(fans, WEIGHTS), key=lambda setting: ndcg[setting][~later].mean())

    def compare(label: str, setting: tuple[float, float], baseline: tuple[float, float]) -> None:
        gain = (ndcg[setting] - ndcg[baseline])[later]
        low, high = np.quantile(draws @ np.bincount(user, gain) / (draws @ sizes), [0.025, 0.975])
        print(
            f"| {posts.name} | {label} | {setting[0]:g}, {setting[1]:g} | "
            f"{ndcg[setting][later].mean():.4f} | {gain.mean():+.4f} ({low:+.4f}, {high:+.4f}) |"
        )

    compare("fan alone, against the thesis", (1, 1), (0, 1))
    compare("tuned weight, against the thesis", best((0,)), (0, 1))
    compare("tuned fan and weight, against tuned weight", best(FANS[1:]), best((0,)))


def main(*sources: str) -> None:
    print(
        "| Data | Comparison | Fan, weight | nDCG@10 | Gain (95% interval) |\n|---|---|---|---|---|"
    )
    for source in sources or ["example"]:
        study(at.read(source))


if __name__ == "__main__":
    main(*sys.argv[1:])
