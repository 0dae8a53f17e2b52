"""The seed of a run."""

import os
from numbers import Integral

from actr_tags.errors import Error


def settle_seed(seed: int | None) -> int:
    """The seed that was given, or else a fresh one that the run can report."""
    if seed is None:
        return int.from_bytes(os.urandom(4))
    if not isinstance(seed, Integral) or seed < 0:
        raise Error(f"A seed must be a whole number, at least 0, but got {seed!r}.")
    return int(seed)
