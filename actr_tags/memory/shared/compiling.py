"""How kernels are compiled. They move data, count and draw, and hold no term of an activation."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


class _FirstRunNotice(event.Listener):
    """Explains the one slow run, in which the cache is filled."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith("actr_tags"):
            self.told = True
            logging.getLogger("actr_tags").warning(
                "Compiling a part of actr-tags for this machine. Later runs reuse it."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
