"""Report a mistake in a user's mechanism at the line of the user's code that caused it."""

from __future__ import annotations

import dis
import inspect
import math
import sys
import traceback
from collections.abc import Callable
from types import CodeType
from typing import Any

import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import Error, ModelError

FINITE = -sys.float_info.max
"""Pass this as `least` to refuse minus infinity."""
_FLOAT = np.dtype(float)


def user_code_error(error: Exception, file: str, line: int | None = None) -> ModelError:
    """Return an error that names the last line of `file` that was running, or else `line`."""
    line, cause = _last_line(error, file) or line, str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        line, cause = error.lineno, error.msg
    place = f"{file}, line {line}" if line else file
    kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
    return ModelError(f"{place}: {kind}{cause}")


def user_callable_error(error: Exception, function: Any) -> ModelError:
    """Return an error that points into the user's function, if its source is known."""
    code = function if isinstance(function, CodeType) else getattr(function, "__code__", None)
    return (
        user_code_error(error, code.co_filename, code.co_firstlineno)
        if code
        else user_code_error(error, "similarity")
    )


def call(
    method: Callable[..., Any], *arguments: Any, size: int, each: str, least: float = -math.inf
) -> Floats:
    """Call a mechanism's method, and check that it returns `size` numbers of at least `least`."""
    try:
        values = method(*arguments)
    except Error:
        raise
    except Exception as error:
        raise user_callable_error(error, _code(method)) from error
    if type(values) is not np.ndarray or values.dtype is not _FLOAT or values.shape != (size,):
        values = _as_floats(method, values, size, each)
    # argmax finds a NaN too, and is the quickest reduction on few values.
    if size and not values.item(values.argmax()) < math.inf:
        raise _fault(method, f"returned {values[values.argmax()]}", arguments)
    if size and least > -math.inf and values.item(values.argmin()) < least:
        need = "finite values" if least == FINITE else f"at least {least:g}"
        raise _fault(method, f"returned {values.min():g}, but must return {need}", arguments)
    return values


def _as_floats(method: Callable[..., Any], values: Any, size: int, each: str) -> Floats:
    array = np.asarray(values) if isinstance(values, np.ndarray | np.generic) else None
    if array is not None and array.shape == (size,) and array.dtype.kind in "biuf":
        return array.astype(float)
    got = (
        f"an array of shape {array.shape}"
        if array is not None and array.ndim
        else f"{values!r:.40}"
    )
    raise _fault(method, f"must return an array with a number for each {each} ({size}), not {got}")


def _fault(method: Callable[..., Any], problem: str, arguments: tuple[Any, ...] = ()) -> ModelError:
    """Return an error at the line where arithmetic first goes wrong, or else at the `return`."""
    code = _code(method)
    returns = (step.positions for step in dis.get_instructions(code) if "RETURN" in step.opname)
    line = max((place.lineno or 0 for place in returns if place), default=code.co_firstlineno)
    if arguments:
        try:
            with np.errstate(invalid="raise", divide="raise", over="raise"):
                method(*arguments)
        except FloatingPointError as error:
            line, problem = _last_line(error, code.co_filename) or line, f"{problem} ({error})"
    owner = type(getattr(method, "__self__", method)).__name__
    return ModelError(f"{code.co_filename}, line {line}: {owner} {problem}.")


def _code(method: Callable[..., Any]) -> CodeType:
    return inspect.unwrap(method if inspect.ismethod(method) else type(method).__call__).__code__


def _last_line(error: Exception, file: str) -> int | None:
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
