"""The `save` method that memories, recommenders, runs and fitted taggers share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from actr_tags.saving.checks import State


class Saveable(ABC):
    """An object that `at.load` rebuilds from its `_state`, by its class's `_restored`."""

    __slots__ = ()
    _KIND: ClassVar[str]
    """The public name of the class, which the file records."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this object to a file, from which `at.load` restores it exactly."""
        from actr_tags.output import check_output
        from actr_tags.saving import archive

        check_output(path, self._inputs())
        archive.write(path, self._KIND, self._state())

    @abstractmethod
    def _state(self) -> State: ...

    def _inputs(self) -> Iterable[str]:
        """Return the files that its data came from, which saving must not overwrite."""
        return ()
