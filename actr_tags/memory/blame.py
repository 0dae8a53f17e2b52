"""Reporting a mistake in a user's mechanism at her own line."""

from __future__ import annotations

import traceback

from actr_tags.errors import Error, ModelError


def blame(error: Exception, file: str) -> ModelError:
    """The error, placed at the last line of `file` that was running."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
    ]
    line, cause = frames[-1].lineno if frames else None, str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        line, cause = error.lineno, error.msg
    place = f"{file}, line {line}" if line else file
    kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
    return ModelError(f"{place}: {kind}{cause}")
