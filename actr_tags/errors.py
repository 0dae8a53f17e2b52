"""The errors that a user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class Error(ValueError):
    """Something was asked that cannot be done. The message says why, and what to do."""


class DataError(Error):
    """A data set cannot be read, or cannot serve what was asked of it."""


class DataWarning(UserWarning):
    """Reading left out a part of the data, or found a sign of damage in it."""


class ModelError(Error):
    """A model is unknown, has a bad parameter, or misbehaved."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """Return the end of a message about a wrong name: the closest valid name, then all of them."""
    names = list(valid)
    nearest = difflib.get_close_matches(given.lower(), names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(names)}."


def printable(text: str) -> str:
    """Escape control characters, so that text from the data cannot control the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
