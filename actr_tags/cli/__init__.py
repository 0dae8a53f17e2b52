"""The command line: parse, call the public API, print. Heavy imports wait until a command runs."""

import contextlib
import errno
import gc
import os
import sys
from collections.abc import Iterator

from actr_tags.cli import interrupts
from actr_tags.errors import Error, printable
from actr_tags.printing import print_any_character

_UNWRITTEN = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF


def run() -> None:
    """The `actr-tags` program."""
    # Importing numba makes objects by the hundred thousand, and scanning them, on the way and
    # again at exit, would take a fifth of a short command.
    gc.set_threshold(500_000)
    print_any_character(also_in_utf8=True)
    guard = interrupts.listen()
    try:
        with guard(), _delivering():
            from actr_tags.cli.commands import main

            main.invoke = guard()(main.invoke)  # type: ignore[method-assign]  # or click aborts
            main(prog_name="actr-tags")
    except Error as error:
        sys.exit(f"Error: {printable(str(error))}")
    finally:
        gc.freeze()


@contextlib.contextmanager
def _delivering() -> Iterator[None]:
    """Report a failure to write the output in one line, or exit quietly if the pipe was closed."""
    if sys.stdout is None:
        raise Error("Standard output is closed. To discard it, send it to /dev/null.")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.filename or error.errno not in (errno.EPIPE, *_UNWRITTEN):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit
        if error.errno == errno.EPIPE:
            sys.exit(1)
        raise Error(f"The output cannot be written: {error.strerror}.") from None
