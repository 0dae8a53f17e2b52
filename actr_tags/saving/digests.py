"""The digest by which equal data, settings or results are recognised."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np


def digest(state: Any) -> str:
    """Return a SHA-256 that equal states share."""

    def of_array(array: Any) -> str:
        return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()

    return hashlib.sha256(json.dumps(state, default=of_array).encode()).hexdigest()
