"""Parameters: declared with their limits, checked at once, and reached by stable names."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import attrs

from actr_tags.errors import ModelError, suggest
from actr_tags.seeds import in_order

Path: TypeAlias = tuple[str | int, ...]
Bounds: TypeAlias = Mapping[str, tuple[float | None, float | None]]
Role: TypeAlias = Literal["main", "auxiliary"] | None
DEFINED: dict[tuple[bool, str], type] = {}
"""The latest mechanism of each name, ours and the user's. Saved models are rebuilt from these."""
_UNCLAIMED = type(attrs.field())
_LIMITS = "actr_tags.limits"


@attrs.frozen
class Limits:
    """The values that a parameter may take. It is the parameter's attrs validator."""

    low: float = -math.inf
    high: float = math.inf
    open_low: bool = False
    whole: bool = False
    optional: bool = False
    choices: tuple[Any, ...] = ()
    free: bool = True
    spread: float | None = None
    role: Role = None

    def __call__(self, owner: object, field: attrs.Attribute[Any], value: object) -> None:
        if not self.admit(value):
            raise ModelError(
                f"{type(owner).__name__}'s {field.name} must be {self}, but got {value!r}."
            )

    def admit(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        if value is None:
            return self.optional
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return False
        number = float(value)
        above = number > self.low if self.open_low else number >= self.low
        return math.isfinite(number) and above and number <= self.high

    def __str__(self) -> str:
        if self.choices:
            return " or ".join(map(repr, self.choices))
        bounds = []
        if self.low > -math.inf:
            bounds.append(f"{'above' if self.open_low else 'at least'} {self.low:g}")
        if self.high < math.inf:
            bounds.append(f"at most {self.high:g}")
        kind = "a whole number" if self.whole else "a number" if bounds else "a finite number"
        return ", ".join(filter(None, [kind, " and ".join(bounds)]))


def parameter(
    default: float | None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    above: float | None = None,
    whole: bool = False,
    free: bool = True,
    spread: float | None = None,
    role: Role = None,
) -> Any:
    """Declare a numeric field of a mechanism: at least `low` (or over `above`), at most `high`.

    A default of None makes None a valid value, which by convention switches something off.
    `fit` estimates the parameter unless `free` is false. `spread` is the standard deviation of a
    prior around its value, which only models that train themselves use. The `role` `"main"` marks
    the parameter that differs among users unless another is named. An `"auxiliary"` one, such as
    `offset`, is held constant by a fit if the other parameters can do all that it does.
    """
    if role not in (None, "main", "auxiliary"):
        raise ModelError(f"A parameter's role must be 'main' or 'auxiliary', but got {role!r}.")
    least = low if above is None else above
    limits = Limits(least, high, above is not None, whole, default is None, (), free, spread, role)
    return attrs.field(default=default, validator=limits, metadata={_LIMITS: limits})


def choice(default: Any, *others: Any) -> Any:
    """Declare a field of a mechanism that takes one of a few values."""
    limits = Limits(choices=(default, *others))
    return attrs.field(default=default, validator=limits, metadata={_LIMITS: limits})


class Found(NamedTuple):
    path: Path
    label: str
    name: str
    value: Any
    limits: Limits


class Mechanism:
    """A frozen part of a model, which may hold other parts."""

    __slots__ = ()
    _ours: ClassVar[bool] = True
    """Whether the class comes with the package. What it returns is then not checked."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._ours = cls.__module__.startswith("actr_tags.")
        DEFINED[cls._ours, cls.__name__] = cls

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter of this mechanism and of its parts, by name.

        A name is the field's own (`decay`). Where two parts share one, each is qualified by its
        part (`base_level.decay`), and repeated parts are numbered (`base_level2.decay`).
        """
        return {name: found.value for name, found in self._named().items()}

    @property
    def limits(self) -> dict[str, Limits]:
        """What each of the `parameters` may be."""
        return {name: found.limits for name, found in self._named().items()}

    def full_name(self, spelling: str) -> str:
        """The name of a parameter as `parameters` has it."""
        return _resolve(spelling, self._named())

    def name_of(self, field: str) -> str:
        """The name of one of this mechanism's own fields, which a part's field may share."""
        return next(name for name, found in self._named().items() if found.path == (field,))

    def bounds(
        self,
        names: Iterable[str] | None = None,
        within: Bounds | None = None,
        but: Iterable[str] = (),
    ) -> dict[str, tuple[float, float]]:
        """The closed bounds of these parameters, or by default of those that are declared free.

        `within` narrows those of some parameters, and adds them. None leaves a side as it is.
        `but` are left out.
        """
        known, bounds = self._named(), {}
        for name in known if names is None else (_resolve(name, known) for name in in_order(names)):
            limits = known[name].limits
            continuous = not (limits.choices or limits.whole or known[name].value is None)
            if names is not None and not continuous:
                raise ModelError(f"{name} cannot be fitted: it is {limits}, or is switched off.")
            if names is not None or (continuous and limits.free):
                margin = 1e-12 * max(abs(limits.low), 1) if limits.open_low else 0
                bounds[name] = limits.low + margin, limits.high
        for spelling, wanted in (within or {}).items():
            if not (isinstance(wanted, tuple | list) and len(wanted) == 2):
                raise ModelError(
                    f"The bounds of {spelling} must be a pair such as (0.1, None), not {wanted!r}."
                )
            [(name, (low, high))] = self.bounds([spelling]).items()
            low = low if wanted[0] is None else max(low, wanted[0])
            high = high if wanted[1] is None else min(high, wanted[1])
            if not low < high:
                raise ModelError(
                    f"The bounds {wanted} leave {name} no room: it is {known[name].limits}."
                )
            bounds[name] = low, high
        for name in but:
            bounds.pop(_resolve(name, known), None)
        return bounds

    @property
    def is_built_in(self) -> bool:
        """Whether this mechanism and all its parts come with the package."""
        return self._ours and all(part.is_built_in for _, part in self._parts())

    def with_parameters(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> Self:
        """A copy with some parameters changed. A qualified name may be spelt with `__`."""
        changes = {**(values or {}), **named}
        return self.varying(changes)(changes.values())

    def varying(self, names: Iterable[str]) -> Callable[[Iterable[Any]], Self]:
        """A function from values of these parameters to a copy that has them."""
        known = self._named()
        paths = [known[_resolve(name, known)].path for name in names]
        return lambda values: _replaced(self, dict(zip(paths, values, strict=True)))

    def __repr__(self) -> str:
        """The class and the fields that differ from their defaults."""
        return Mechanism.__str__(self)

    def __str__(self) -> str:
        fields = sorted((x for x in _fields(self) if x.repr), key=lambda x: bool(x.kw_only))
        shown = []
        for field in fields:
            value = getattr(self, field.name)
            text = str(value) if isinstance(value, Mechanism) else repr(value)
            if field.default is attrs.NOTHING:
                shown.append(text)
            elif field.default is not value and text != repr(field.default):
                shown.append(f"{field.alias}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def _label(self) -> str | None:
        """What qualifies this part's parameters. None leaves that to the part that holds it."""
        return snake_case(type(self).__name__)

    def _parts(self) -> Iterator[tuple[Path, Mechanism]]:
        for field in _fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Mechanism):
                yield (field.name,), value
            elif type(value) is tuple:
                parts = (item for item in enumerate(value) if isinstance(item[1], Mechanism))
                yield from (((field.name, position), part) for position, part in parts)

    def _walk(self, path: Path, holder: str) -> Iterator[Found]:
        label = self._label() or holder
        for step, part in self._parts():
            yield from part._walk((*path, *step), label)
        for field in sorted(_fields(self), key=lambda field: bool(field.kw_only)):
            if _LIMITS in field.metadata:
                yield Found(
                    (*path, field.name),
                    label,
                    field.name,
                    getattr(self, field.name),
                    field.metadata[_LIMITS],
                )

    def _named(self) -> dict[str, Found]:
        everything = list(self._walk((), "model"))
        shared = Counter(found.name for found in everything)
        seen: Counter[tuple[str, str]] = Counter()
        named = {}
        for found in everything:
            seen[found.label, found.name] += 1
            number = seen[found.label, found.name]
            qualified = f"{found.label}{number if number > 1 else ''}.{found.name}"
            named[qualified if shared[found.name] > 1 else found.name] = found
        return named


def _resolve(spelling: str, known: Mapping[str, Found]) -> str:
    name = spelling if spelling in known else spelling.replace("__", ".")
    if name in known:
        return name
    if rivals := [other for other in known if other.endswith(f".{name}")]:
        raise ModelError(
            f"Several parts have a parameter {name!r}. Choose from: {', '.join(rivals)}."
        )
    raise ModelError(f"The model has no parameter {name!r}. {suggest(name, known)}")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _fields(mechanism: Mechanism) -> tuple[attrs.Attribute[Any], ...]:
    kind = type(mechanism)
    if any(isinstance(value, _UNCLAIMED) for value in vars(kind).values()):
        raise ModelError(
            f"{kind.__name__} declares parameters, so it needs @attrs.frozen above it."
        )
    return attrs.fields(kind) if attrs.has(kind) else ()


def _replaced(node: Any, changes: Mapping[Path, Any]) -> Any:
    """A copy with all changes made at once, so that checks across fields see the final values."""
    if () in changes:
        return changes[()]
    parts: dict[Any, Any] = {}
    for step in dict.fromkeys(path[0] for path in changes):
        below = {path[1:]: value for path, value in changes.items() if path[0] == step}
        parts[step] = _replaced(node[step] if isinstance(step, int) else getattr(node, step), below)
    if isinstance(node, tuple):
        return tuple(parts.get(position, part) for position, part in enumerate(node))
    return attrs.evolve(node, **parts) if parts else node
