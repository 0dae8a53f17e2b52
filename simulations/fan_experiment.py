"""Does spreading activation explain the fan effect?

People learn facts such as "the hippie is in the park", and then say whether they studied a probe.
The more facts share its words, the slower they are. Anderson (1974), Cognitive Psychology 6,
451-474. The facts, parameters and human data are those of ACT-R's tutorial.

python simulations/fan_experiment.py [FIGURE]
"""

import sys

import numpy as np
from matplotlib import pyplot

import actr_tags as at

FACTS = (
    "hippie park, hippie church, hippie bank, captain park, captain cave, debutante bank, "
    "fireman park, giant beach, giant castle, giant dungeon, earl castle, earl forest, lawyer store"
)
# Probes run through person fans 1, 2 and 3, within location fans 1, 2 and 3.
PROBES = {
    "targets": "lawyer store, captain cave, hippie church, debutante bank, earl castle, "
    "hippie bank, fireman park, captain park, hippie park",
    "foils": "fireman store, captain store, giant store, fireman bank, captain bank, giant bank, "
    "lawyer park, earl park, giant park",
}
HUMAN = {
    "targets": [1.11, 1.17, 1.22, 1.17, 1.20, 1.22, 1.15, 1.23, 1.36],
    "foils": [1.20, 1.22, 1.26, 1.25, 1.36, 1.29, 1.26, 1.47, 1.47],
}
READING_AND_RESPONDING = 0.845

model = at.Retrieve(at.Spreading(at.Fan(strength=1.6)), threshold=0, latency_factor=0.63)


def as_chunks(sentences: str) -> list[dict[str, str]]:
    pairs = map(str.split, sentences.split(", "))
    return [{"person": person, "location": location} for person, location in pairs]


def response_times() -> dict[str, list[float]]:
    """Both words are cues. A fact is requested by either one, equally often."""
    memory = at.Memory(model)
    for fact in as_chunks(FACTS):
        memory.learn(fact)

    def respond(probe: dict[str, str]) -> float:
        retrievals = [memory.retrieve({slot: probe[slot]}, context=probe) for slot in probe]
        return READING_AND_RESPONDING + sum(retrieval.latency for retrieval in retrievals) / 2

    return {kind: [*map(respond, as_chunks(probes))] for kind, probes in PROBES.items()}


def agreement(times: dict[str, list[float]]) -> tuple[float, float]:
    """The correlation and the root mean square error over all 18 cells."""
    ours, human = (np.ravel(list(cells.values())) for cells in (times, HUMAN))
    return np.corrcoef(ours, human)[0, 1], np.sqrt(np.mean((ours - human) ** 2))


def main(path: str = "fan_experiment.png") -> None:
    times = response_times()
    summary = "r = {:.3f}, RMSE = {:.3f} s".format(*agreement(times))
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 3.6), sharey=True, layout="constrained")
    for ax, kind in zip(panels, PROBES, strict=True):
        for row in range(3):
            cells, color = slice(3 * row, 3 * row + 3), f"C{row}"
            ax.plot([1, 2, 3], times[kind][cells], color=color, label=f"location fan {row + 1}")
            ax.plot(np.arange(1, 4) + (row - 1) / 30, HUMAN[kind][cells], "o", color=color)
        ax.set(title=kind, xlabel="person fan", xticks=[1, 2, 3])
    panels[0].set_ylabel("response time (s)")
    panels[0].legend(frameon=False)
    figure.suptitle(f"The fan effect: model (lines) and people (dots). {summary}")
    figure.savefig(path, dpi=110)
    print(f"{summary}. The figure is in {path}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
