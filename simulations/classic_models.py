"""Do the classic models of tagging look like real tagging, and do fitted agents?

All tag on the data's own schedule. Each classic is tuned on the very errors that are shown, and on
the very seed: from a start that suits the data's vocabulary, one parameter at a time moves along
its ladder for as long as the mean error falls. The agents are fitted by likelihood alone.

python simulations/classic_models.py [DATA ...]
"""

import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import attrs
import numpy as np

import actr_tags as at
from actr_tags import classic

STATISTICS = ("vocabulary", "zipf", "used_once", "top_ten", "own_repeats", "resource_repeats")
SEED = 1
Ladders = dict[str, Sequence[Any]]
"""The values that each parameter may take. The search starts in the middle."""


@attrs.frozen(repr=False, kw_only=True)
class Copying(at.Process):
    """The rule of `polya`, `yule_simon` and, with an `offset`, `cattuto`, as a draw from the urn.

    Those weigh every tag at every post, which is too slow for a search. Tests hold both to the same
    probabilities. `start` stands for a first post of so many tags.
    """

    innovation: float = at.parameter(0.0, low=0, high=1)
    offset: float | None = at.parameter(None, low=0)
    start: int = at.parameter(0, low=0, whole=True)
    of: str = "everyone"

    def __call__(self, schedule: at.Posts, rng: np.random.Generator) -> Iterator[list[Hashable]]:
        uniform, ages = classic.uniform_from(rng), np.arange(1, len(schedule) + 2)
        memory = (1 / (ages + (self.offset or 0))).cumsum().tolist()
        posts: dict[int, list[list[Hashable]]] = defaultdict(list)
        urns: dict[int, list[Hashable]] = defaultdict(
            lambda: [classic.coined() for _ in range(self.start)]
        )
        widest = int(schedule.sizes.max())

        def draw(urn: list[Hashable], earlier: list[list[Hashable]]) -> Hashable:
            if not urn or uniform() < self.innovation:
                return classic.coined()
            if self.offset is None:
                return urn[int(uniform() * len(urn))]
            while True:  # a post by its age, and in proportion to its size by rejection
                post = earlier[-1 - bisect(memory, uniform() * memory[len(earlier) - 1])]
                if (place := int(uniform() * widest)) < len(post):
                    return post[place]

        for whose, size in classic.turns(schedule, self.of):
            words = list(classic.distinct(partial(draw, urns[whose], posts[whose]), size))
            urns[whose] += words
            posts[whose].append(words)
            yield words


def searches(real: at.Posts) -> dict[str, list[tuple[Callable[..., Any], Ladders]]]:
    """For each classic, the searches whose best result stands for it."""
    tags = real.counts["tags"]
    rate = tags / len(real.tag)
    rates = [min(float(f"{rate * factor:.2g}"), 1) for factor in (0.5, 0.7, 1, 1.4, 2)]
    words = [min(max(round(tags * 2.0**power), 100), 10**6) for power in range(-1, 6)]
    starts = [0, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
    background: Ladders = {
        "exponent": [0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6],
        "words": words,
    }
    epistemic: Ladders = {"imitation": [0, 0.1, 0.3, 0.5, 0.7], "shown": [3, 7, 20, 100, 1000]}
    topics: Ladders = {
        "topics": [1, 2, 3, 5, 10, 20, 40, 80, 160],
        "aspects": [1, 2, 4],
        "imitation": [0, 0.5, 0.9],
    }
    walk: Ladders = {
        "focus": ["included", "hidden"],
        "degree": [2, 4, 6, 8, 12, 16, 24, 32, 48],
        "words": words,
        "rewiring": [0.01, 0.03, 0.1, 0.3, 1],
    }
    information: Ladders = {"information": [0, 0.03, 0.1, 0.3, 0.6], "innovation": rates}
    triggering: Ladders = {
        "reinforcement": [2.4, 2.7, 3, 3.3, 3.6, 3.9, 4.2, 4.5, 5],
        "start": starts[1:],
    }
    both = "everyone", "resource"
    return {
        "polya": [(Copying, {"start": starts}), (Copying, {"of": ["resource"]})],
        "yule_simon": [(Copying, {"start": starts, "innovation": rates})],
        "cattuto": [(Copying, {"offset": [0, 5, 20, 100, 500], "innovation": rates})],
        "halpin": [(classic.Halpin, information | {"of": [of]}) for of in both],
        "epistemic": [(classic.Epistemic, background | epistemic | {"of": [of]}) for of in both],
        "semantic_imitation": [(classic.SemanticImitation, background | topics)],
        "semantic_walk": [(classic.SemanticWalk, walk | {"of": [of]}) for of in both],
        "triggering": [(classic.Triggering, triggering)],
    }


def errors(found: dict[str, float], real: dict[str, float]) -> dict[str, float]:
    """Relative to the statistics that the real data has. One that a run lacks counts as 0."""
    return {s: float(np.nan_to_num(found[s])) / real[s] - 1 for s in STATISTICS if real[s] > 0}


def mean_error(found: dict[str, float], real: dict[str, float]) -> float:
    return float(np.abs(list(errors(found, real).values())).mean())


def descend(cost: Callable[[Any], float], make: Callable[..., Any], ladders: Ladders) -> Any:
    """The model at a local minimum of the cost."""

    def model(rungs: dict[str, int]) -> Any:
        return make(**{name: ladders[name][rung] for name, rung in rungs.items()})

    best, before = {name: len(ladder) // 2 for name, ladder in ladders.items()}, None
    while best != before:
        before = best
        for name, step in product(ladders, (1, -1)):
            while 0 <= best[name] + step < len(ladders[name]):
                moved = best | {name: best[name] + step}
                if cost(model(moved)) >= cost(model(best)):
                    break
                best = moved
    return model(best)


def show(name: str, found: dict[str, float], real: dict[str, float]) -> None:
    off = {} if found is real else errors(found, real)
    cells = [
        f"{found[s]:{',.0f' if s == 'vocabulary' else '.2f'}}"
        + (f" ({off[s]:+.0%})" if s in off else "")
        for s in STATISTICS
    ]
    mean = f"{mean_error(found, real):.0%}" if off else ""
    print(f"| {' | '.join([name, *cells, mean])} |", flush=True)


def compare(posts: at.Posts) -> None:
    real = at.summarize(posts)
    run = cache(lambda model: at.summarize(at.simulate(model, like=posts, seed=SEED)))

    def cost(model: Any) -> float:
        return mean_error(run(model), real)

    print(f"\n{posts.name}\n\n| Model | {' | '.join(STATISTICS)} | mean error |")
    print("|---" * 8 + "|")
    show("real", real, real)
    settings = []
    for name, tries in searches(posts).items():
        best = min((descend(cost, *search) for search in tries), key=cost)
        show(f"`{name}`", run(best), real)
        settings.append(f"{name}: {best}")
    show("fitted agents", run(at.fit_taggers(posts)), real)
    print("", *settings, sep="\n")


def main(*sources: str) -> None:
    for source in sources or ["example"]:
        compare(at.read(source))


if __name__ == "__main__":
    main(*sys.argv[1:])
