"""Rerun the benchmarks, or the named ones, and print their tables.

python benchmarks/run.py DATA LARGE [NAME...]

The folders are as for commands.py. The machine should be idle.
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main(data: Path, large: Path, names: list[str]) -> None:
    real = [data / "lastfm-2k", data / "ml-10m"]
    arguments = {
        "commands": [data, large],
        "every_command": [data, large],
        "shapes": [],
        "social": [data / "senators"],
        "sweeps": [],
        "fitting": [data, large],
        "generation": [data],
        "lone_memory": [],
        "mechanisms": real,
        "analysis": [*real, large / "train.txt"],
    }
    if unknown := [name for name in names if name not in arguments]:
        sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from {', '.join(arguments)}.")
    chosen, failed = names or list(arguments), []
    if missing := [path for name in chosen for path in arguments[name] if not path.exists()]:
        sys.exit(f"{missing[0]} does not exist. docs/architecture.md lists the data sets.")
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, "-u", HERE / f"{name}.py", *arguments[name]]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
