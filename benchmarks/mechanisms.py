"""Each mechanism in a replay, and the cost and error of the bounded base level.

python benchmarks/mechanisms.py [DATA ...]
"""

import sys
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np

import actr_tags as at

VARIANTS = Path(__file__).parent.parent / "models"
KEEPS = (0, 1, 3, 10, 30)


def replays(data: list[at.Posts]) -> None:
    models: dict[str, Any] = {
        name: name
        for name in [
            *("bll", "bll(decay=0.6)", "bll(clock=events)", "bll(keep=10)", "bll(noise=0.25)"),
            *("exponential", "gpe", "ppe", "ampe", "spacing", "bll_ac", "bll_ac(fan=1)"),
        ]
    }
    models |= {path.name: path for path in sorted(VARIANTS.glob("*.py"))}
    at.replay("example", models)
    print("| Model: nDCG@10, seconds | " + " | ".join(posts.name for posts in data) + " |")
    print("|---" * (len(data) + 1) + "|")
    for name, model in models.items():
        rows = (at.replay(posts, model).summary("ndcg@10").row(0) for posts in data)
        print(f"| `{name}` | " + " | ".join(f"{row[2]:.4f}, {row[3]:.2f}" for row in rows) + " |")


def errors(posts: at.Posts) -> None:
    """Over the tags with dropped uses, at 500 posts spread through the stream."""
    names = ["bll", *(f"bll(keep={keep})" for keep in KEEPS)]
    results = at.replay(posts, [*names, "mp_u"])
    rows = np.linspace(0, len(posts) - 1, 500).astype(int).tolist()
    exact, *bounded, log_counts = (
        np.concatenate([results.explain(row, name).sort("chunk")["activation"] for row in rows])
        for name in [*names, "mp_u"]
    )
    ndcg = results.summary("ndcg@10")["ndcg@10"]
    for row, (keep, levels) in enumerate(zip(KEEPS, bounded, strict=True), start=1):
        error = abs(levels - exact)[np.exp(log_counts) > keep + 0.5]
        cells = " | ".join(f"{value:.3f}" for value in np.quantile(error, [0.5, 0.95, 1]))
        print(f"| {posts.name} | {keep} | {cells} | {ndcg[row] - ndcg[0]:+.4f} |")


def long_life(uses: int) -> None:
    cells = []
    for keep in None, 10:
        memory = at.Memory(at.BaseLevel(keep=keep))
        for time in range(uses):
            memory.learn(time % 100, time)
        cells.append(f"{min(repeat(memory.retrieve, number=20, repeat=5)) / 20 * 1e6:,.0f}")
    print(f"| {uses:,} | {' | '.join(cells)} |")


def main(*sources: str) -> None:
    data = [at.read(source) for source in sources or ["example"]]
    replays(data)
    print(
        "\n| Data | keep | Median error | 95% | Largest | nDCG@10 less exact |\n" + "|---" * 6 + "|"
    )
    for posts in data:
        errors(posts)
    print("\n| Uses of 100 chunks | Exact, µs a retrieval | keep=10 |\n" + "|---" * 3 + "|")
    for uses in 2000, 20_000, 200_000, 2_000_000:
        long_life(uses)


if __name__ == "__main__":
    main(*sys.argv[1:])
