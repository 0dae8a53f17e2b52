"""A lone Memory beside PyACTUp, in microseconds per call: python benchmarks/lone_memory.py

Both hold the same chunks and uses, with an exact base level and noise. Each figure is the best of
five rounds (two at a million uses), and each round starts from a new memory.
"""

import random
from collections.abc import Callable
from time import perf_counter
from typing import Any

import attrs
import pyactup

import actr_tags as at

Chunk = dict[str, Any]
Step = Callable[[Chunk], object]


@attrs.frozen
class UsersPowerLaw(at.Decay):
    decay: float = at.parameter(0.5, low=0)

    def __call__(self, lags: at.Floats) -> at.Floats:
        return lags**-self.decay


def closeness(first: float, second: float) -> float:
    return 1 - abs(first - second) / 1e5


def ours(work: str, history: list[Chunk], decay: Any = 0.5) -> Step:
    model: Any = at.BaseLevel(decay)
    if work == "partial matching":
        model += at.Mismatch(1.5, {"size": lambda first, second: closeness(first, second) - 1})
    memory, now = at.Memory(model, noise=0.25, seed=0), 0

    def learn(chunk: Chunk) -> None:
        nonlocal now
        memory.learn(chunk, now)
        now += 1

    for chunk in history:
        learn(chunk)
    return {
        "learn": learn,
        "learn and retrieve": lambda chunk: learn(chunk) or memory.retrieve(time=now),  # type: ignore[func-returns-value]
        "request by slot": lambda chunk: memory.retrieve({"kind": chunk["kind"]}, now),
        "partial matching": lambda chunk: memory.retrieve({"size": chunk["size"]}, now),
        "blending": lambda chunk: memory.blend("size", time=now),
    }[work]


def theirs(work: str, history: list[Chunk]) -> Step:
    partial = work == "partial matching"
    memory = pyactup.Memory(
        noise=0.25, decay=0.5, threshold=None, mismatch=1.5 if partial else None
    )
    if partial:
        memory.similarity(["size"], closeness)
    for chunk in history:
        memory.learn(chunk, advance=1)
    steps: dict[str, Step] = {
        "learn": lambda chunk: memory.learn(chunk, advance=1),
        "learn and retrieve": lambda chunk: (memory.learn(chunk, advance=1), memory.retrieve()),
        "request by slot": lambda chunk: memory.retrieve({"kind": chunk["kind"]}),
        "partial matching": lambda chunk: memory.retrieve({"size": chunk["size"]}, partial=True),
        "blending": lambda chunk: memory.blend("size"),
    }
    return steps[work]


def microseconds(step: Step, calls: list[Chunk]) -> float:
    step(calls[0])
    began = perf_counter()
    for chunk in calls[1:]:
        step(chunk)
    return (perf_counter() - began) / (len(calls) - 1) * 1e6


def report(work: str, n_chunks: int, uses: int, n_calls: int) -> None:
    rng = random.Random(0)
    chunks = [{"kind": f"kind {number % 10}", "size": number} for number in range(n_chunks)]
    history = chunks + rng.choices(chunks, k=uses - n_chunks)
    calls = rng.choices(chunks, k=n_calls)
    makers: list[Callable[[], Step]] = [
        lambda: ours(work, history),
        lambda: ours(work, history, 0.6),
        lambda: ours(work, history, UsersPowerLaw(0.6)),
        lambda: theirs(work, history),
    ]
    rounds = [
        [microseconds(make(), calls) for make in makers] for _ in range(2 if uses > 1e5 else 5)
    ]
    built_in, general, variant, peer = map(min, zip(*rounds, strict=True))
    cells = (
        f"{built_in:,.1f} | {general:,.1f} | {variant:,.1f} | {peer:,.1f} | {peer / built_in:.1f}"
    )
    print(f"| {work} | {n_chunks:,}; {uses:,} | {cells} |")


def main() -> None:
    print("| Work | Chunks; uses | Ours | At d = 0.6 | A user's law | PyACTUp | Times faster |")
    print("|---" * 7 + "|")
    report("learn and retrieve", 20, 100, 50)
    report("learn and retrieve", 1000, 20_000, 50)
    report("learn and retrieve", 100_000, 1_000_000, 6)
    for work in "request by slot", "partial matching", "blending":
        report(work, 1000, 20_000, 50)
    report("learn", 20, 100, 20_000)
    report("learn", 100_000, 1_000_000, 20_000)


if __name__ == "__main__":
    main()
