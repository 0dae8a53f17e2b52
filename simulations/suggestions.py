"""What do a recommender's suggestions do to vocabulary and consensus, as more of them are adopted?

Synthetic agents retrieve by base level, imitate, borrow and coin. Within a replication, every
condition has the same schedule and the same random numbers, so the intervals are those of paired
differences from no adoption.

python simulations/suggestions.py [FIGURE]
"""

import sys

import numpy as np
from matplotlib import pyplot
from scipy import stats

import actr_tags as at

SCHEDULE = at.Schedule(agents=200, posts=4000, resources=400, tags_per_post=2.5)
RECOMMENDERS = ("mp_r", "bll+mp_r")
ADOPTIONS = (0.1, 0.25, 0.5, 0.75, 0.9)
MEASURES = ("vocabulary", "consensus", "own repeats")
SEED, REPLICATIONS = 1, 10


def measure(posts: at.Posts) -> tuple[float, float, float]:
    """Distinct tags; the mean chance that two posts on a resource agree in a tag drawn from one;
    and the share of assignments that repeat a tag of the same user."""
    resource, user = (owner.repeat(posts.sizes) for owner in (posts.resource, posts.user))
    pairs, counts = np.unique(resource * np.int64(len(posts.tags)) + posts.tag, return_counts=True)
    others = np.bincount(posts.resource) - 1
    agreeing = np.bincount(pairs // len(posts.tags), counts * (counts - 1))
    shared = others > 0
    consensus = np.mean(agreeing[shared] / (np.bincount(resource) * others)[shared])
    own = len(np.unique(user * np.int64(len(posts.tags)) + posts.tag))
    return len(posts.tags), float(consensus), 1 - own / len(posts.tag)


def replicate(suggestions: at.Suggestions | None) -> at.Floats:
    """A row per replication and a column per measure."""
    runs = (
        at.simulate("bll", SCHEDULE, suggestions=suggestions, seed=SEED, replication=replication)
        for replication in range(REPLICATIONS)
    )
    return np.array([*map(measure, runs)])


def interval(values: at.Floats) -> at.Floats:
    """The means over replications, and the margins of their 95% intervals."""
    return np.array([values.mean(axis=0), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)])


def cells(estimates: at.Floats, sign: str) -> str:
    rows = zip(*estimates, (0, 3, 3), strict=True)
    return " | ".join(f"{mean:{sign}.{n}f} ± {margin:.{n}f}" for mean, margin, n in rows)


def main(path: str = "suggestions.png") -> None:
    unaided = replicate(None)
    print(f"| Recommender | Adoption | {' | '.join(MEASURES)} |\n" + "|---" * 5 + "|")
    print(f"| none | 0 | {cells(interval(unaided), '')} |")
    figure, panels = pyplot.subplots(1, 3, figsize=(10, 3.5), layout="constrained")
    for name in RECOMMENDERS:
        changes = [np.zeros((2, len(MEASURES)))]
        for adoption in ADOPTIONS:
            changes.append(interval(replicate(at.Suggestions(name, adoption)) - unaided))
            print(f"| `{name}` | {adoption} | {cells(changes[-1], '+')} |", flush=True)
        for ax, (means, margins) in zip(panels, np.transpose(changes), strict=True):
            ax.errorbar([0, *ADOPTIONS], means, margins, marker="o", ms=3, capsize=3, label=name)
    for ax, title, level in zip(panels, MEASURES, unaided.mean(axis=0), strict=True):
        ax.axhline(0, color="0.7", linewidth=0.8, zorder=0)
        ax.set(title=f"{title} (unaided: {level:.{0 if level > 1 else 3}f})", xlabel="adoption")
    panels[0].set_ylabel("change from no suggestions")
    panels[0].legend(frameon=False)
    figure.suptitle(f"Synthetic agents with suggestions: 95% intervals of {REPLICATIONS} pairs")
    figure.savefig(path, dpi=110)
    print(f"\nThe figure is in {path}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
