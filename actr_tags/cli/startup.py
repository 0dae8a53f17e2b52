"""Starting quickly. On the thesis' data, imports take several times longer than the work."""

import contextlib
import importlib
import sys

_PROBED = "scipy.linalg"


def load_numba() -> None:
    """Load numba's array functions without letting them probe for SciPy's BLAS.

    The probe imports `scipy.linalg`, a sixth of a short command, and only decides how numba would
    compile `np.correlate`. The command line owns its process; the API leaves numba as it is.
    """
    if _PROBED in sys.modules:
        return
    sys.modules[_PROBED] = None  # type: ignore[assignment]
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules[_PROBED]
