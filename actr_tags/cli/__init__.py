"""The command line: parse, call the public API, print. Heavy imports wait until a command runs."""

import gc
import sys

from actr_tags.cli import interrupts
from actr_tags.errors import Error, printable


def run() -> None:
    """The `actr-tags` program."""
    # Importing numba makes objects by the hundred thousand, and scanning them, on the way and
    # again at exit, would take a fifth of a short command.
    gc.set_threshold(500_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    guard = interrupts.listen()
    try:
        with guard():
            from actr_tags.cli.commands import main

            main.invoke = guard()(main.invoke)  # type: ignore[method-assign]  # or click aborts
            main(prog_name="actr-tags")
    except Error as error:
        sys.exit(f"Error: {printable(str(error))}")
    finally:
        gc.freeze()
