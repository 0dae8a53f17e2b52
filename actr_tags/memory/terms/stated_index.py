"""Finding the few rows of a table of stated values that concern some requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from actr_tags.arrays import Ints
from actr_tags.memory.chunks import Stated, identity
from actr_tags.memory.requests import Requests

Rows = list[tuple[Any, ...]]


class StatedIndex:
    """Indexes stated rows by their first chunk, so that a retrieval need not read them all."""

    def __init__(self, rows: Stated) -> None:
        self._rows = rows
        self._indexes: dict[Any, dict[Hashable, list[int]]] = {}

    def known_to(self, id_of: Callable[[Hashable], int]) -> Rows:
        """Return the rows whose first chunk has an id."""
        return self._under((key for key in self._index(None) if id_of(key) >= 0), None)

    def about(self, requests: Requests, chunks: Ints) -> Rows:
        """Return the rows whose first chunk is among these, and possibly others."""
        if len(chunks) >= len(self._rows):
            return list(self._rows)
        names = (identity(requests.name(id)) for id in np.unique(chunks).tolist())
        return self._under(names, requests.spell)

    def _under(self, keys: Iterable[Hashable], spell: Callable[[str], str] | None) -> Rows:
        index = self._index(spell)
        return [self._rows[at] for at in sorted({at for key in keys for at in index.get(key, ())})]

    def _index(self, spell: Callable[[str], str] | None) -> dict[Hashable, list[int]]:
        """Index the rows by first chunk, both as written and as a log would `spell` it."""
        if spell not in self._indexes:
            index = defaultdict(list)
            for at, (key, *_) in enumerate(self._rows):
                for form in {key, spell(key) if spell and isinstance(key, str) else key}:
                    index[form].append(at)
            self._indexes[spell] = index
        return self._indexes[spell]
