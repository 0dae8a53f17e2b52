"""What all models share: they combine by arithmetic and by NumPy's functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from actr_tags.errors import ModelError

Build = Callable[..., Any]
"""Makes an expression from the expressions of the operands."""


class Model:
    """A term, an expression of terms, a model by name, a fit, or a model that trains itself.

    Any two can be added, subtracted, multiplied and divided, and NumPy's elementwise functions
    apply to them. The result keeps the noise, the training and the estimates of its operands. A
    number that multiplies a model is a weight, which a fit estimates. Other numbers are constants.
    """

    __slots__ = ()
    _level: ClassVar[int] = 0
    """How much a kind of model wraps around its expression. The highest combines the operands."""

    @classmethod
    def _combined(cls, build: Build, operands: Sequence[Any]) -> Any:
        return build(*operands)

    def _operand(self) -> Model:
        """The model that takes this one's place in a combination."""
        return self

    def without(self, *names: str) -> Any:
        """This model without the terms whose weights have these names, or are in these groups."""
        flat = [x for name in names for x in ([name] if isinstance(name, str) else name)]
        return combine(lambda expression: expression._edited(dict.fromkeys(flat)), self)

    def replacing(self, **terms: Model) -> Any:
        """This model with other terms under the weights that have these names."""
        for term in terms.values():
            require_model("replacing", term)
        return combine(
            lambda whole, *new: whole._edited(dict(zip(terms, new, strict=True))),
            self,
            *terms.values(),
        )

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return apply(function, *inputs)

    def __add__(self, other: Model | float) -> Any:
        return apply(np.add, self, other)

    def __radd__(self, other: float) -> Any:
        return self if isinstance(other, int) and not other else apply(np.add, other, self)

    def __sub__(self, other: Model | float) -> Any:
        return apply(np.subtract, self, other)

    def __rsub__(self, other: float) -> Any:
        return apply(np.subtract, other, self)

    def __mul__(self, other: Model | float) -> Any:
        return apply(np.multiply, self, other)

    def __rmul__(self, other: float) -> Any:
        return apply(np.multiply, other, self)

    def __truediv__(self, other: Model | float) -> Any:
        return apply(np.divide, self, other)

    def __rtruediv__(self, other: float) -> Any:
        return apply(np.divide, other, self)

    def __pow__(self, other: Model | float) -> Any:
        return apply(np.power, self, other)

    def __rpow__(self, other: float) -> Any:
        return apply(np.power, other, self)

    def __neg__(self) -> Any:
        return apply(np.negative, self)

    def __abs__(self) -> Any:
        return apply(np.absolute, self)


def combine(build: Build, *operands: Model) -> Any:
    """Build a model from the operands' expressions, and keep all that was wrapped around them."""
    models = [operand._operand() for operand in operands]
    return max(models, key=lambda model: model._level)._combined(build, models)


def apply(function: np.ufunc, *operands: Any) -> Any:
    """A NumPy function of models and numbers."""
    given = [x.item() if isinstance(x, np.ndarray) and not x.ndim else x for x in operands]
    for operand in given:
        if not isinstance(operand, Real):
            require_model(f"np.{function.__name__}" if function is not np.add else "A sum", operand)

    def build(*expressions: Any) -> Any:
        rest = iter(expressions)
        inputs = [next(rest) if isinstance(x, Model) else x for x in given]
        return expressions[0]._applied(function, inputs)

    return combine(build, *(x for x in given if isinstance(x, Model)))


def above(model: Model, level: float = 0.0) -> Any:
    """1 where a value is above the level, and otherwise 0."""
    return apply(np.greater, model, level)


def exp(model: Model) -> Any:
    """e to the power of each value: from an activation to a strength."""
    return apply(np.exp, model)


def log1p(model: Model) -> Any:
    """ln(1 + x), which is 0 for a count of 0."""
    return apply(np.log1p, model)


def sqrt(model: Model) -> Any:
    """The square root of each value."""
    return apply(np.sqrt, model)


def require_model(owner: str, value: object) -> None:
    """Refuse what is no model, with a hint at what was probably meant."""
    if isinstance(value, Model):
        return
    hint = "at.BaseLevel(), at.Spreading(rule) or at.Constant(number)"
    if hasattr(value, "used_in"):
        kind = value if isinstance(value, type) else type(value)
        hint = f"at.{value.used_in}({kind.__name__}())"
    elif isinstance(value, type):
        hint = f"{value.__name__}(), with the brackets"
    elif isinstance(value, str):
        hint = f"at.model({value!r})"
    got = repr(value) if len(repr(value)) < 60 else f"a {type(value).__name__}"
    raise ModelError(f"{owner} needs a term such as {hint}, but got {got}.")
