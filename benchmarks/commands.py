"""Time whole commands, and the same work through the API, beside their baselines.

python benchmarks/commands.py DATA [LARGE]

DATA is the folder of real data sets (docs/architecture.md). LARGE is a folder with a large
train.txt and test.txt in TagRec's format. Times are medians of five runs after a first one.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

RUNS = 5
HERE = Path(__file__).parent


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of a Python process."""
    began = perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {arguments}")
    return perf_counter() - began, usage.ru_maxrss / 1024


def in_process(protocol: str, data: object, model: str, test: Path | None) -> float:
    """The seconds of an API call, reading included, in a process that has made one before."""
    options = f", test={str(test)!r}" if test else ""
    call = f"at.{protocol}({str(data)!r}, {model!r}{options}).summary()"
    script = (
        f"import timeit, actr_tags as at; {call}; print(timeit.timeit(lambda: {call}, number=1))"
    )
    return float(subprocess.check_output([sys.executable, "-c", script]))


def report(label: str, protocol: str, data: object, model: str, test: Path | None = None) -> float:
    arguments = [protocol, data, "--model", model, "--json", *(["--test", test] if test else [])]
    runs = [timed("-m", "actr_tags", *arguments) for _ in range(RUNS + 1)][1:]
    seconds, megabytes = map(median, zip(*runs, strict=True))
    api = in_process(protocol, data, model, test)
    print(f"| `{protocol}`, `{model}`, {label} | {seconds:.2f} | {megabytes:.0f} | {api:.2f} |")
    return seconds


def main(data: Path, large: Path | None = None) -> None:
    timed("-m", "compileall", "-q", HERE.parent / "actr_tags")
    print("| Work | Command, s | Peak MB | API, s |\n|---|---|---|---|")
    best, splits = "bll_ac+mp_r", data / "tagrec-splits"
    report("`example`", "replay", "example", best)
    report(
        "Last.fm split", "evaluate", splits / "lastfm_train.txt", best, splits / "lastfm_test.txt"
    )
    report("Last.fm 2k", "replay", data / "lastfm-2k", best)
    report("MovieLens 10M", "replay", data / "ml-10m", best)
    ours = report("MovieLens 10M", "replay", data / "ml-10m", "bll")
    if large:
        report("large", "evaluate", large / "train.txt", best, large / "test.txt")
    peer, megabytes = timed(HERE / "pyactup_replay.py", data / "ml-10m")
    print(f"\nPyACTUp on MovieLens 10M: {peer:.1f} s, {megabytes:.0f} MB, {peer / ours:.0f}× ours")
    print(f"--help: {median(timed('-m', 'actr_tags', '--help')[0] for _ in range(RUNS)):.2f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
