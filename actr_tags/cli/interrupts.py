"""Ctrl-C ends a command with one line and the status 130."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from actr_tags.errors import printable


def listen() -> Callable[[], Any]:
    """Watch for Ctrl-C, and return a context manager within which it ends the program."""
    heard, usual_hook = [], sys.unraisablehook

    def interrupt(*_: object) -> None:
        heard.append(True)
        raise KeyboardInterrupt

    def repeat(swallowed: Any) -> None:
        """Raise an interrupt again if one of the compiler's callbacks swallowed it."""
        if not heard:
            usual_hook(swallowed)
        elif issubclass(swallowed.exc_type, KeyboardInterrupt):
            import threading

            timer = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])
            timer.daemon = True
            timer.start()

    @contextlib.contextmanager
    def guard() -> Iterator[None]:
        try:
            yield
        except SystemExit:
            raise
        except BaseException as error:  # compiled code turns an interrupt into other errors
            if not (heard or isinstance(error, KeyboardInterrupt)):
                raise
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            notes = getattr(error, "__notes__", ()) if isinstance(error, KeyboardInterrupt) else ()
            print(printable(" ".join(["Interrupted.", *notes])), file=sys.stderr)
            sys.exit(130)

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = repeat
    return guard
