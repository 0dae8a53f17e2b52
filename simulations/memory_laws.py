"""Which law of memory best explains the reuse of tags?

Every law gets a fitted offset, on both clocks. The question is asked three times: with everyone
alike, with each law's main parameter differing among users, and with that and a bonus for tags of
the current burst of tagging, so that no law wins by mimicking bursts.

python simulations/memory_laws.py [DATA ...]
"""

import sys
from typing import Any

import attrs
import numpy as np

import actr_tags as at

SAMPLE = 12_000


@attrs.frozen
class Burst(at.Term):
    """A bonus for a tag that was given within the last hour."""

    bonus: float = at.parameter(0.0)
    offset: float = at.parameter(0.0, low=0, free=False)  # a step has no slope to climb

    unused = 0.0
    reads = 1

    def __call__(self, traces: at.Traces) -> at.Floats:
        return np.where(traces.newest < 3600, self.bonus, 0.0)


def laws() -> dict[str, Any]:
    seconds = {
        "power": at.BaseLevel(offset=1),
        "exponential": at.BaseLevel(at.Exponential(1e-8)),
        "GPE": at.GPE(offset=1),
        "PPE": at.PPE(offset=1),
    }
    posts = {
        name: at.model(name.lower()).activation for name in ("exponential", "GPE", "PPE", "AMPE")
    }
    posts["power"] = at.BaseLevel(clock="events")
    return {f"{name}, seconds": law for name, law in seconds.items()} | {
        f"{name}, posts": law for name, law in posts.items()
    }


def main(*sources: str) -> None:
    plain = laws()
    with_bursts = {name: law + Burst() for name, law in plain.items()}
    for source in sources or ["example"]:
        posts = at.read(source)
        questions = (plain, False), (plain, True), (with_bursts, True)
        answers = [
            at.compare(posts, models, individual=own, sample=SAMPLE) for models, own in questions
        ]
        print(
            f"\n{answers[0].caption}. Held-out log-likelihood below the best, with 95% margins:\n"
        )
        print("| Law | All alike | Individual | Individual, and bursts |\n" + "|---" * 4 + "|")
        for row, name in enumerate(plain):
            gaps = (
                answer.table.select("held_out_gap", "held_out_margin").row(row)
                for answer in answers
            )
            cells = [
                f"{gap:.0f} ± {margin:.0f}" + ", no difference" * (gap <= margin) if gap else "0"
                for gap, margin in gaps
            ]
            marks = [
                "" if answer.fits[name].converged else " (not converged)" for answer in answers
            ]
            print(f"| {name} | {' | '.join(map(str.__add__, cells, marks))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
