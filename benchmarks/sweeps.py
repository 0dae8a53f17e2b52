"""Time one sweep on one worker and on two, as whole commands. The machine should be idle.

python benchmarks/sweeps.py [CELLS]

Each cell replays a synthetic data set, which agents make first.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from commands import timed

import actr_tags as at

RUNS = 3


def main(cells: int = 40) -> None:
    with TemporaryDirectory() as name:
        data, tables = Path(name, "posts.parquet"), [Path(name, f"{n}.csv") for n in (1, 2)]
        schedule = at.Schedule(agents=300, posts=30_000, resources=3000)
        at.write(at.simulate("bll", schedule, seed=1), data)
        decays = ",".join(f"{(n + 1) / cells:.4f}" for n in range(cells))
        sweep = "-m", "actr_tags", "sweep", data, "--task", "replay", "-m", "bll_ac+mp_r"

        def seconds(workers: int, store: object, grid: str = decays) -> float:
            places = "--store", Path(name, str(store)), "--out", tables[workers - 1]
            return timed(*sweep, "--grid", f"decay={grid}", "--workers", workers, *places)[0]

        seconds(1, "compiling", "0.5")
        runs = [[seconds(workers, f"{run}-{workers}") for workers in (1, 2)] for run in range(RUNS)]
        one, two = map(median, zip(*runs, strict=True))
        same = tables[0].read_bytes() == tables[1].read_bytes()
        print(
            f"{cells} cells, median of {RUNS} runs: {one:.1f} s on one worker, {two:.1f} s on two"
        )
        print(f"Speed-up: {one / two:.2f}. The tables are {'identical' if same else 'DIFFERENT'}.")
        print(f"A rerun from the store: {seconds(2, '0-2'):.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
