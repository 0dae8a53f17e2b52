"""A digest of the data, settings and code behind a result, the same in every process."""

from __future__ import annotations

import copyreg
import dis
import functools
import hashlib
import importlib.util
import os
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.data.network import Network
from actr_tags.data.posts import Posts
from actr_tags.models.post_hashes import PostHashes
from actr_tags.saving.dependencies import INSTALLED, stamp, version_of

_LABELS = "name", "files", "dropped", "notes", "columns"
_BOOKKEEPING = ("__attrs_", "_abc_", "__dataclass_", "__annotat", "__slotnames", "__firstlineno")


class CacheKey:
    """The `digest` of a value, and the user's own `modules` that it needs.

    A user's class or function is hashed by its code, the globals that the code names and the
    modules that it imports, so a class in a notebook needs no source file. Installed code is hashed
    by name, version and file. A string that is the path of a file is hashed with the file's
    content.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[types.ModuleType] = set()
        self.sources: set[str] = set()
        """The files that the user's functions came from."""
        self._seen: dict[int, tuple[int, Any]] = {}
        self._hash = hashlib.sha256()
        self._add(value)
        self.digest = self._hash.hexdigest()

    def _add(self, value: Any) -> None:
        if isinstance(value, str | PurePath) and ("." in str(value) or os.sep in str(value)):
            self._hash.update(stamp(value).encode())
        if value is None or type(value) in (bool, int, float, complex, str, types.EllipsisType):
            value = repr(value).encode(errors="backslashreplace")
        if isinstance(value, bytes):
            self._hash.update(b"%d:" % len(value))
            self._hash.update(value)
            return
        if id(value) in self._seen:  # it holds itself
            self._add(f"cycle {self._seen[id(value)][0]}")
            return
        self._seen[id(value)] = len(self._seen), value
        self._hash.update(f"({type(value).__name__}".encode())
        for part in self._parts(value):
            self._add(part)
        self._hash.update(b")")
        if not isinstance(value, type | types.FunctionType | types.ModuleType):
            del self._seen[id(value)]

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, types.MappingProxyType):
            return value.items()
        if isinstance(value, set | frozenset):
            members = [CacheKey(member) for member in value]
            self.modules.update(*(member.modules for member in members))
            self.sources.update(*(member.sources for member in members))
            return sorted(member.digest for member in members)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        if isinstance(value, pl.Series | pl.DataFrame):
            return [pl.DataFrame(value).write_ndjson().encode()]
        if isinstance(value, Posts | Network):
            return [x for k, x in attrs.asdict(value, recurse=False).items() if k not in _LABELS]
        if isinstance(value, PostHashes):
            return [value.digest]
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, types.ModuleType | type | types.FunctionType):
            return self._definition(value)
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, types.CellType):
            return [value.cell_contents] if value != types.CellType() else []
        wraps = callable(value) or isinstance(value, classmethod)  # as decorators and numba do
        if wraps and isinstance(inner := getattr(value, "__wrapped__", None), types.FunctionType):
            return [inner, getattr(value, "__self__", None)]
        return _reduced(value)

    def _definition(self, value: Any) -> list[Any]:
        is_module = isinstance(value, types.ModuleType)
        home = value.__name__ if is_module else value.__module__ or ""
        module = sys.modules.get(home)
        closure = getattr(value, "__closure__", None)
        if module is not None and _is_installed(module):
            top = home.partition(".")[0]
            version = getattr(sys.modules.get(top), "__version__", "") or version_of(top)
            source = (
                stamp(file)
                if (file := getattr(module, "__file__", None) or "").endswith(".py")
                else ""
            )
            return [home, getattr(value, "__qualname__", ""), str(version), source, closure]
        if module is not None and home != "__main__":
            self.modules.add(module)
        if is_module:
            return [item for item in vars(value).items() if not item[0].startswith("__")]
        if isinstance(value, type):
            return [value.__name__, value.__bases__, *_members(vars(value))]
        self.sources.add(str(Path(value.__code__.co_filename).absolute()))
        named = [x for x in _names(value.__code__) if x in value.__globals__]
        used = {name: value.__globals__[name] for name in named}
        settings = value.__defaults__, value.__kwdefaults__, vars(value)
        return [value.__code__, settings, closure, used, *_fetched(value)]


def _fetched(function: types.FunctionType) -> Iterator[Any]:
    """What a function may fetch as it runs: modules, files beside its own, and the environment."""
    folder, package = (
        Path(function.__code__.co_filename).parent,
        function.__globals__.get("__package__"),
    )
    for code in _nested(function.__code__):
        texts = [x for x in code.co_consts if isinstance(x, str)]
        yield [stamp(folder / text) for text in texts]
        if {"environ", "getenv"} & set(code.co_names):
            yield [os.environ.get(text) for text in texts if text.isidentifier()]
        names = texts if {"import_module", "__import__"} & set(code.co_names) else []
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, parts, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                name = "." * level.argval + step.argval
                dot = "." * bool(step.argval)
                names += [name, *(name + dot + part for part in parts.argval or ())]
        for name in names:
            yield _imported(name, package)


def _imported(name: str, package: str | None) -> Any:
    """Identify an import: a library by its version, a user's module as loaded and as on disk."""
    try:
        name = importlib.util.resolve_name(name, package)
        top = name.partition(".")[0]
        if top == "actr_tags" or (spec := importlib.util.find_spec(top)) is None:
            return None
        home = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        if top in sys.stdlib_module_names or home.startswith(INSTALLED):
            return version_of(top), stamp(home)
        module = importlib.import_module(name)
    except Exception:  # it is no module, or one whose error the run itself will report
        return None
    return sys.modules[top], module, stamp(module.__file__ or "")


def _is_installed(module: types.ModuleType) -> bool:
    name, file = module.__name__, getattr(module, "__file__", None)
    if name == "__main__":
        return False
    top = name.partition(".")[0]
    return top == "actr_tags" or (
        file.startswith(INSTALLED) if file else top in sys.stdlib_module_names
    )


def _members(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Return what a class's author wrote, without what Python and attrs add."""
    slots = types.MemberDescriptorType, types.GetSetDescriptorType
    for name, member in sorted(namespace.items()):
        file = getattr(getattr(member, "__code__", None), "co_filename", "")
        added = name.startswith(_BOOKKEEPING) and not callable(member)
        if not (added or isinstance(member, slots) or file.startswith("<attrs generated")):
            yield name, None if name == "__module__" else member


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _nested(inner)


def _names(code: types.CodeType) -> Iterator[str]:
    steps = (step for inner in _nested(code) for step in dis.get_instructions(inner))
    return (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def _reduced(value: Any) -> list[Any]:
    """Break any other object into the parts from which Python would copy it."""
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        parts = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, which holds no parameter
        return [type(value)]
    if isinstance(parts, str):
        return [parts]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]
