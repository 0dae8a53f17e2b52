"""What makes a run repeatable: its seed, and a fixed order for the sets that it is given."""

import os
from numbers import Integral, Real
from typing import Any

from actr_tags.errors import Error


def settle_seed(seed: int | None) -> int:
    """Return the seed that was given, or else a fresh one that the run can report."""
    if seed is None:
        return int.from_bytes(os.urandom(4))
    if not isinstance(seed, Integral) or seed < 0:
        raise Error(f"A seed must be a whole number, at least 0, but got {seed!r}.")
    return int(seed)


def in_order(given: Any) -> Any:
    """Turn a set into a sorted list, and return anything else as it is.

    The order in which Python goes through a set changes from one process to the next.

    >>> in_order({"b", 10, 9, "a"}), in_order(("b", "a"))
    ([9, 10, 'a', 'b'], ('b', 'a'))
    """
    return sorted(given, key=_sort_key) if isinstance(given, set | frozenset) else given


def _sort_key(item: Any) -> tuple[int, Any]:
    """Return a sort key. `repr` alone would not do, since it prints nested sets in any order."""
    if isinstance(item, Real):
        return 0, item
    if isinstance(item, tuple | frozenset):
        return 2 + isinstance(item, tuple), [_sort_key(part) for part in in_order(item)]
    return 1, repr(item)
