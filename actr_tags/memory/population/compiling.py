"""Compile kernels. They move data, count and draw numbers, but compute no activation term."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from actr_tags.memory.population.kernel_cache import KernelCache, folder_for

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function when it is first called, and keep the result for later runs."""
    compiled = numba.njit(nogil=True, **options)(function)
    compiled._cache = KernelCache(compiled)  # where `cache=True` would put numba's own
    return cast(Function, compiled)


class _FirstRunNotice(event.Listener):
    """Tells the user why the first run, which fills the cache of compiled code, is slow."""

    told = False

    def on_start(self, event: Any) -> None:
        function = event.data["dispatcher"].py_func
        if not self.told and function.__module__.startswith("actr_tags"):
            self.told = True
            logging.getLogger("actr_tags").warning(
                "Compiling a part of actr-tags for this machine. %s",
                "Later runs reuse it."
                if folder_for(function)
                else "To keep it for later runs, set NUMBA_CACHE_DIR to a folder of your own.",
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
