"""What fixes a result: a digest of data, settings and code that is the same in every process."""

from __future__ import annotations

import contextlib
import copyreg
import dis
import functools
import hashlib
import os
import site
import stat
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.data.network import Network
from actr_tags.data.posts import Posts

_LABELS = "name", "files", "dropped", "notes"
_BOOKKEEPING = ("__attrs_", "_abc_", "__dataclass_", "__annotat", "__slotnames", "__firstlineno")
_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


class Identity:
    """The `digest` of a value, and the user's own `modules` that it needs.

    Her classes and functions count by their code and by every global that it names, so a class
    in a notebook needs no source file. Installed ones count by name, version and file. A text that
    is the path of a file counts with that file's size and date.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[types.ModuleType] = set()
        self._seen: dict[int, tuple[int, Any]] = {}
        self._hash = hashlib.sha256()
        self._add(value)
        self.digest = self._hash.hexdigest()

    def _add(self, value: Any) -> None:
        if isinstance(value, str | PurePath):
            self._hash.update(_stamp(str(value)))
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
            members = [Identity(member) for member in value]
            self.modules.update(*(member.modules for member in members))
            return sorted(member.digest for member in members)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        if isinstance(value, pl.Series | pl.DataFrame):
            return [pl.DataFrame(value).write_ndjson().encode()]
        if isinstance(value, Posts | Network):
            return [x for k, x in attrs.asdict(value, recurse=False).items() if k not in _LABELS]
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
            version = getattr(sys.modules.get(home.partition(".")[0]), "__version__", "")
            source = _file_digest(getattr(module, "__file__", None))
            return [home, getattr(value, "__qualname__", ""), str(version), source, closure]
        if module is not None and home != "__main__":
            self.modules.add(module)
        if is_module:
            return [item for item in vars(value).items() if not item[0].startswith("__")]
        if isinstance(value, type):
            return [value.__name__, value.__bases__, *_members(vars(value))]
        named = [x for x in _names(value.__code__) if x in value.__globals__]
        used = {name: value.__globals__[name] for name in named}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, used]


def _stamp(text: str) -> bytes:
    if "." in text or os.sep in text:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if stat.S_ISREG((found := Path(text).expanduser().stat()).st_mode):
                return b"%d %d" % (found.st_size, found.st_mtime_ns)
    return b""


def _is_installed(module: types.ModuleType) -> bool:
    name, file = module.__name__, getattr(module, "__file__", None)
    if name == "__main__":
        return False
    top = name.partition(".")[0]
    return top == "actr_tags" or (
        file.startswith(_INSTALLED) if file else top in sys.stdlib_module_names
    )


@functools.cache
def _file_digest(file: str | None) -> bytes:
    readable = file is not None and os.path.isfile(file)
    return hashlib.sha256(source_of(str(file))).digest() if readable else b""


def _members(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """What a class's author wrote, without what Python and attrs add."""
    slots = types.MemberDescriptorType, types.GetSetDescriptorType
    for name, member in sorted(namespace.items()):
        file = getattr(getattr(member, "__code__", None), "co_filename", "")
        added = name.startswith(_BOOKKEEPING) and not callable(member)
        if not (added or isinstance(member, slots) or file.startswith("<attrs generated")):
            yield name, None if name == "__module__" else member


def _names(code: types.CodeType) -> Iterator[str]:
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names(inner)


def _reduced(value: Any) -> list[Any]:
    """Any other object, as the parts from which Python would copy it."""
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        parts = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, which holds no parameter
        return [type(value)]
    if isinstance(parts, str):
        return [parts]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def source_of(path: str) -> bytes:
    """A Python file's text, and nothing for any other name."""
    return Path(path).expanduser().read_bytes() if path.lower().endswith(".py") else b""
