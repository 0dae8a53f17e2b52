"""Starting quickly. On the thesis' data, imports take several times longer than the work.

Two libraries import others that we never use through them. The command line owns its process, and
spares itself those. The API leaves the libraries as they are.
"""

import contextlib
import importlib
import sys
import warnings


def load_numba() -> None:
    """`scipy.linalg` only decides how numba would compile `np.correlate`."""
    _import_without("numba.np.arraymath", "scipy.linalg")


def load_decoder() -> None:
    """Beautiful Soup decodes text for us, and parses no page."""
    with warnings.catch_warnings(action="ignore"):  # that it misses them
        _import_without("bs4.dammit", "soupsieve", "lxml")


def _import_without(module: str, *needless: str) -> None:
    hidden = [name for name in needless if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
