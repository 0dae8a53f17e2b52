"""What does each term of `fitted` add, and how far is the whole ahead of the thesis' model?

Terms are judged on validation posts, each user's last but one, by fitting without them. The gains
of the whole are on the test posts, with intervals that resample users. Each model is also replayed.

python simulations/fitted_terms.py [DATA ...]
"""

import sys
from itertools import product

import attrs
import numpy as np

import actr_tags as at

THESIS = "bll_ac+mp_r"
FITTED_THESIS = f"{THESIS}(decay=fit, beta=fit)"


def ndcg(results: at.Results) -> at.Floats:
    """A row per model, and a column per post."""
    return results.by_post("ndcg@10")["ndcg@10"].to_numpy().reshape(len(results.runs), -1)


def gains(posts: at.Posts) -> None:
    training = at.split_last_post(posts)[0]
    grid = [
        f"{THESIS}(decay={d}, beta={b})"
        for d, b in product((0.1, 0.3, 0.5, 0.8), (0.2, 0.3, 0.4, 0.5, 0.6, 0.7))
    ]
    searched = grid[ndcg(at.evaluate(training, grid, metrics="thesis")).mean(axis=1).argmax()]
    models = [THESIS, FITTED_THESIS, searched, "fitted", "boosted"]
    results = at.evaluate(posts, models, metrics="thesis")
    scores, f1 = ndcg(results), results.summary()["f1@5"]
    draws = np.random.default_rng(0).integers(scores.shape[1], size=(2000, scores.shape[1]))
    means = np.array([row[draws].mean(axis=1) for row in scores])
    for row, model in enumerate(models):
        low, high = np.quantile(means[row] / means[0] - 1, [0.025, 0.975])
        gain = f"{scores[row].mean() / scores[0].mean() - 1:+.1%} ({low:+.1%}, {high:+.1%})"
        print(f"| {posts.name} | `{model}` | {f1[row]:.4f} | {scores[row].mean():.4f} | {gain} |")


def replays(posts: at.Posts) -> None:
    for model in THESIS, FITTED_THESIS, "fitted", "boosted":
        results = at.replay(posts, model, metrics="thesis", seed=1)
        f1, per_post = results.summary().select("f1@5", "ndcg@10").row(0)
        per_user = results.summary(per="user")["ndcg@10"][0]
        print(f"| {posts.name} | `{model}` | {f1:.4f} | {per_post:.4f} | {per_user:.4f} |")


def ablate(posts: at.Posts, single_terms: bool = True) -> dict[str, float]:
    """The change in validation nDCG@10, in per cent, without each mechanism and each term."""
    start = at.model("fitted").model
    terms = start.activation.linear_parameters
    groups = {
        f"all {kind}": [term for term in terms if term.startswith(kind)]
        for kind in dict.fromkeys(term.partition("_")[0] for term in terms)
    }
    groups |= {term: [term] for term in terms if single_terms}
    models = {"whole": at.model("fitted")}
    for label, left_out in groups.items():
        free = [name for name in start.bounds() if name not in left_out]
        models[label] = at.Tuned(start.with_parameters(dict.fromkeys(left_out, 0)), free)
    results = at.evaluate(at.split_last_post(posts)[0], models, metrics="thesis")
    whole, *others = ndcg(results).mean(axis=1)
    return {label: 100 * (score / whole - 1) for label, score in zip(groups, others, strict=True)}


def main(*sources: str) -> None:
    data = [attrs.evolve(at.read(source), text=None) for source in sources or ["example"]]
    print("| Data | Model | F1@5 | nDCG@10 | Gain (95% interval) |\n" + "|---" * 5 + "|")
    for posts in data:
        gains(posts)
    print("\n| Replay of | Model | F1@5 | nDCG@10 | nDCG@10 per user |\n" + "|---" * 5 + "|")
    for posts in data:
        replays(posts)
    changes = [ablate(posts) for posts in data]
    print(
        f"\n| Without | {' | '.join(posts.name for posts in data)} |\n"
        + "|---" * (len(data) + 1)
        + "|"
    )
    for label in changes[0]:
        print(f"| {label} | {' | '.join(f'{change[label]:+.1f}' for change in changes)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
