"""Does base-level learning explain how people learn paired associates?

Twenty word-digit pairs are tested in eight blocks. A word is shown for 5 s, and then its digit for
5 s. Anderson (1981), Journal of Experimental Psychology: Human Learning and Memory 7, 326-343. The
parameters and human data are those of ACT-R's tutorial.

python simulations/paired_associates.py [FIGURE]
"""

import sys
from collections.abc import Generator
from typing import Any

import numpy as np
import simpy
from matplotlib import pyplot

import actr_tags as at

PAIRS, BLOCKS = 20, 8
READING, SHOWN = 0.185, 5.0
PERCEIVING_AND_TYPING = 0.55
HUMAN = {  # blocks 2 to 8; in the first, nothing is known yet
    "accuracy": [0.526, 0.667, 0.798, 0.887, 0.924, 0.958, 0.954],
    "latency": [2.158, 1.967, 1.762, 1.680, 1.552, 1.467, 1.402],
}

model = at.Retrieve(at.BaseLevel(decay=0.5, keep=0), noise=0.5, threshold=-2, latency_factor=0.4)


def participant(env: simpy.Environment, seed: int, times: at.Floats) -> Generator[Any, Any, None]:
    """Fills in the time of each correct answer. Recalling a pair is a use, and so is seeing it."""
    memory, rng = at.Memory(model, seed=seed), np.random.default_rng(seed)
    yield env.timeout(READING)
    for block in range(BLOCKS):
        for word in rng.permutation(PAIRS).tolist():
            answer_shown = env.timeout(SHOWN)
            retrieval = yield memory.request(env, {"word": word}, reinforce=True)
            if retrieval:
                times[block, word] = retrieval.latency + PERCEIVING_AND_TYPING
            yield answer_shown
            memory.learn({"word": word, "digit": word % 10}, env.now)
            yield env.timeout(SHOWN)


def run(participants: int) -> dict[str, at.Floats]:
    """The share of correct answers in blocks 2 to 8, and their mean time."""
    env, times = simpy.Environment(), np.full((participants, BLOCKS, PAIRS), np.nan)
    for seed in range(participants):
        env.process(participant(env, seed, times[seed]))
    env.run()
    later = times[:, 1:]
    return {"accuracy": np.isfinite(later).mean((0, 2)), "latency": np.nanmean(later, (0, 2))}


def agreement(ours: at.Floats, human: list[float]) -> tuple[float, float]:
    """The correlation and the root mean square error."""
    return np.corrcoef(ours, human)[0, 1], np.sqrt(np.mean((ours - human) ** 2))


def main(path: str = "paired_associates.png", *, participants: int = 1000) -> None:
    means, blocks = run(participants), range(2, BLOCKS + 1)
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
    for ax, measure, label in zip(
        panels, HUMAN, ["share correct", "response time (s)"], strict=True
    ):
        summary = "r = {:.3f}, RMSE = {:.3f}".format(*agreement(means[measure], HUMAN[measure]))
        ax.plot(blocks, means[measure], label=f"{participants:,} simulated participants")
        ax.plot(blocks, HUMAN[measure], "o", color="black", label="people")
        ax.set(title=summary, xlabel="block", ylabel=label)
        print(f"{measure}: {summary}")
    panels[0].legend(frameon=False)
    figure.suptitle("Learning paired associates")
    figure.savefig(path, dpi=110)
    print(f"The figure is in {path}.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
