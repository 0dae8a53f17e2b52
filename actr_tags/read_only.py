"""Refusing an assignment that would have no effect."""

from inspect import get_annotations
from typing import Any, ClassVar

from actr_tags.errors import Error


class ReadOnlyError(Error, AttributeError):
    """An attribute was assigned that cannot be changed, or that nothing would read."""


class ReadOnly:
    """An object whose public attributes are those that its class annotates, each set once.

    A property with a setter can still be assigned.
    """

    _INSTEAD: ClassVar[str]
    """What the user can do in place of the assignment."""

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and not self._can_set(name):
            raise ReadOnlyError(f"{type(self).__name__}.{name} cannot be set. {self._INSTEAD}")
        super().__setattr__(name, value)

    def _can_set(self, name: str) -> bool:
        if getattr(getattr(type(self), name, None), "fset", None):
            return True
        declared = any(name in get_annotations(kind) for kind in type(self).__mro__)
        return declared and name not in vars(self)
