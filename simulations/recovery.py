"""Does fitting find the memory that made the data, and what can fool it?

python simulations/recovery.py [DATA ...]

Agents are synthetic. With DATA, they also tag on its real schedule.
"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

import actr_tags as at
from synthetic_agents import Schedule, bursty, exponential, live, power, regular, schedule_of

DECAYS = (0.3, 0.5, 0.8, 1.2)
LAWS = {"power": at.BaseLevel(), "exponential": at.BaseLevel(at.Exponential()), "GPE": at.GPE()}


def recover(
    label: str, schedule: Callable[[int], Schedule], seeds: int, shuffle: bool = False
) -> None:
    """The offset is fitted too. It is truly 0."""
    for number, decay in enumerate(DECAYS):
        found = np.array(
            [
                at.fit(live(schedule(seed), power(decay), seed, shuffle=shuffle)).estimates[
                    "decay"
                ][:3]
                for seed in range(number * seeds, (number + 1) * seeds)
            ]
        )
        errors, covered = found[:, 0] - decay, (found[:, 1] <= decay) & (decay <= found[:, 2])
        print(
            f"| {label} | {decay} | {errors.mean():+.3f} | {errors.std():.3f} | "
            f"{(abs(errors) <= 0.05).sum()} of {seeds} | {covered.sum()} of {seeds} |"
        )


def identify(seeds: int) -> None:
    rates = np.geomspace(0.005, 1.5, 100)
    makers = {
        "power law": partial(live, regular(), power(0.5)),
        "exponential": partial(live, regular(), exponential(0.05)),
        "exponential, rates from 0.005 to 1.5": partial(live, regular(), exponential(rates)),
        "no forgetting, but topics": partial(live, regular(), power(0), topics=5),
    }
    print("\n| Agents | Best law | With individual differences | Fitted d |\n" + "|---" * 4 + "|")
    for label, make in makers.items():
        runs = [
            [at.compare(make(seed), LAWS, individual=own) for own in (False, True)]
            for seed in range(seeds)
        ]
        winners = [Counter(" or ".join(run[own].leaders) for run in runs) for own in (0, 1)]
        cells = [", ".join(f"{law} {n}" for law, n in won.most_common()) for won in winners]
        decay = np.median([run[0].fits["power"].estimates["decay"].value for run in runs])
        print(f"| {label} | {' | '.join(cells)} | {decay:.2f} |")


def main(*sources: str, seeds: int = 25) -> None:
    print("| Schedule | d | Bias | SD | Within 0.05 | Covered |\n" + "|---" * 6 + "|")
    recover("regular", lambda seed: regular(), seeds)
    recover("bursty", bursty, seeds)
    for source in sources:
        real = schedule_of(at.read(source), 10_000)
        recover(source, lambda seed, real=real: real, seeds // 3)  # type: ignore[misc]
        recover(f"{source}, shuffled", lambda seed, real=real: real, seeds // 3, True)  # type: ignore[misc]
    identify(max(seeds // 5, 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
