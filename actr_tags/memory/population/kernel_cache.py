"""Compiled kernels on disk, each under a digest of all the code and constants that went into it.

Numba's own cache watches only a kernel's file, although the compiled code also holds the kernel's
callees and constants from other files. It also stops a run if a file is damaged or cannot be kept.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching

from actr_tags.caches import cache_folder, is_writable


class KernelCache(caching.NullCache):
    """Numba's cache, opened when the kernel is first called and all its callees are defined."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @functools.cached_property
    def _files(self) -> Any:
        function = self._kernel.py_func
        return _Files(self._kernel) if folder_for(function) else caching.NullCache()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._files.load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            with contextlib.suppress(OSError):
                self._files.flush()
            return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or an index that could not be mended
            self._files.save_overload(sig, cres)


def folder_for(function: Any) -> Path | None:
    """Return where a function's compiled code is kept, if anywhere."""
    return _folder(Path(function.__code__.co_filename).parent)


@functools.cache
def _folder(source: Path) -> Path | None:
    name = f"{source.name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}"
    if (asked := numba.config.CACHE_DIR) and is_writable(Path(asked, name)):  # type: ignore[attr-defined]
        return Path(asked, name)
    if is_writable(beside := source / "__pycache__", 0o777):  # as Python makes it
        return beside
    own = cache_folder()
    return own / "kernels" / name if own and is_writable(own / "kernels" / name) else None


class _Locator(caching.InTreeCacheLocator):
    def __init__(self, py_func: Any, py_file: str) -> None:
        super().__init__(py_func, py_file)  # type: ignore[no-untyped-call]
        self._cache_path = str(folder_for(py_func))


class _Results(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Files(caching.FunctionCache):
    _impl_class = _Results

    def __init__(self, kernel: Any) -> None:
        super().__init__(function := kernel.py_func)  # type: ignore[no-untyped-call]
        parts = np.__version__, *_ingredients(kernel, set())
        self._digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        self._python = self._impl.filename_base.rpartition(".")[2]
        name = f"{self._stem}-{self._digest}.{self._python}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, self._digest)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple(), tuple(_field_names(sig))

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        for file in Path(self._cache_path).glob(f"{self._stem}-*.{self._python}.*nb[ic]"):
            if self._digest not in file.name:
                file.unlink()


def _ingredients(value: Any, seen: set[Any]) -> Iterator[Any]:
    """Yield all that numba reads to compile a use of this value. Of libraries, yield the name."""
    if hasattr(value, "py_func"):
        yield [(name, *_ingredients(x, seen)) for name, x in sorted(value.targetoptions.items())]
        value = value.py_func
    if isinstance(value, types.FunctionType) and _is_ours(value.__module__):
        yield value.__qualname__
        if value not in seen:
            seen.add(value)
            names = dict.fromkeys(_names(value.__code__))
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            for module in used:  # which grows, for `package.module.name`
                if isinstance(module, types.ModuleType) and _is_ours(module.__name__):
                    inside = (vars(module)[name] for name in names if name in vars(module))
                    used += [x for x in inside if all(x is not known for known in used)]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _ingredients((value.__code__, value.__defaults__, *cells, *used), seen)
    elif isinstance(value, types.CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", ()), [list(_ingredients(x, seen)) for x in value]
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, value.tobytes()
    elif hasattr(value, "__name__"):
        yield value.__name__, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    else:
        yield value


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "actr_tags"


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names(inner)


def _field_names(arguments: Any) -> Iterator[str]:
    """Yield the field names of named tuples, since numba would not notice two fields swapping."""
    for kind in arguments:
        if isinstance(kind, numba.types.BaseTuple):
            yield from getattr(kind, "fields", ())
            yield from _field_names(kind)
