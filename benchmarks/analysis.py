"""Time `analyze` with its report, as a command and through the API.

python benchmarks/analysis.py DATA...

Each DATA is anything that the command takes. The command's time is the median of three runs.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from commands import timed

import actr_tags as at


def main(sources: list[str], report: Path) -> None:
    at.analyze("example").write_report(report)
    print("| Data | Assignments | Command, s | Peak MB | API, s |\n|---|---|---|---|---|")
    # A child's peak starts at its parent's size, so every command runs before the API does.
    runs = [
        [timed("-m", "actr_tags", "analyze", data, "--out", report) for _ in range(3)]
        for data in sources
    ]
    for data, repeats in zip(sources, runs, strict=True):
        seconds, megabytes = map(median, zip(*repeats, strict=True))
        began, posts = perf_counter(), at.read(data)
        at.analyze(posts).write_report(report)
        figures = f"{len(posts.tag):,} | {seconds:.1f} | {megabytes:.0f}"
        print(f"| {Path(data).name} | {figures} | {perf_counter() - began:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(sys.argv[1:], Path(folder) / "report.html")
