"""Time every command, with its defaults, on tiny, real and large data and on awkward shapes.

python benchmarks/every_command.py DATA LARGE [--limit SECONDS] [--inputs REGEX] [--commands REGEX]

The folders are as for commands.py. A cell holds the seconds of one whole process, and its peak
memory if that is a gigabyte or more. The shapes are those of shapes.py, and are synthetic.
"""

import argparse
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from time import perf_counter

SHAPES = {"one user": 100_000, "one hub": 100_000, "equal times": 100_000, "one post each": 10**6}
COMMANDS = [
    "info",
    "prepare --tag-core 2 --out prepared.parquet",
    "evaluate",
    "replay",
    "replay -m bll(keep=10)",
    "fit",
    "compare",
    "recommend --user 0 --resource 0",
    "analyze --out report.html",
    "simulate --seed 1 --out simulated.parquet --like",
    "sweep -g decay=0.2,0.4,0.6,0.8 --no-store",
]


def cell(command: str, data: object, limit: float) -> str:
    began, arguments = (
        perf_counter(),
        [sys.executable, "-m", "actr_tags", *command.split(), str(data)],
    )
    process = subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    (timer := Timer(limit, process.kill)).start()
    errors = process.stderr.read() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    seconds, gigabytes = perf_counter() - began, usage.ru_maxrss / 2**20
    memory = f", {gigabytes:.1f} GB" * (gigabytes >= 1)
    if seconds >= limit:
        return f"over {limit:g}{memory}"
    if status and not re.search("^Error: ", errors, re.MULTILINE):
        sys.exit(f"{command} crashed on {data}:\n{errors}")
    figure = f"{seconds:.{int(seconds < 10)}f}" + memory
    return f"refused in {figure}" if status else figure


def main(data: Path, large: Path, limit: float, inputs: str, commands: str) -> None:
    files: dict[str, object] = {
        "`example`": "example",
        "Last.fm 2k": data / "lastfm-2k",
        "large": large / "train.txt",
        **{shape: f"{shape} {posts}.csv" for shape, posts in SHAPES.items()},
    }
    files = {name: file for name, file in files.items() if re.search(inputs, name)}
    for shape in SHAPES.keys() & files.keys():  # elsewhere, as a child's peak starts at our size
        script = f"from shapes import Data; Data({SHAPES[shape]}, {shape!r})"
        path = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
        subprocess.check_call([sys.executable, "-c", script], env=path)
    print(f"| Command | {' | '.join(files)} |\n" + "|---" * (len(files) + 1) + "|")
    for command in (command for command in COMMANDS if re.search(commands, command)):
        cell(command, "example", limit)  # compiles
        cells = (cell(command, file, limit) for file in files.values())
        print(f"| `{command.partition(' --')[0]}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for folder in "data", "large":
        parser.add_argument(folder, type=lambda path: Path(path).resolve())
    parser.add_argument("--limit", type=float, default=120, help="seconds for one command")
    parser.add_argument("--inputs", default="")
    parser.add_argument("--commands", default="")
    given = vars(parser.parse_args())
    with TemporaryDirectory() as scratch, chdir(scratch):
        main(**given)
