"""Starting quickly. On the thesis' data, imports take several times longer than the work."""

import contextlib
import importlib
import sys


def load_numba() -> None:
    """Import numba without `scipy.linalg`, which only decides how it compiles `np.correlate`.

    The command line owns its process and may do so. The API leaves the libraries as they are.
    """
    if "scipy.linalg" in sys.modules:
        return
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules["scipy.linalg"]
