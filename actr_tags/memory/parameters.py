"""Parameters: declared with their limits, checked at once, and reached by stable names."""

from __future__ import annotations

import copy
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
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


class Parameter(float):
    """A number with a name. It can be a weight, or the value of any parameter of a term.

    Wherever the same name stands in a model, it is one parameter, so terms can share a decay. The
    other arguments are those of `parameter`. An explanation adds up the terms whose weights have
    the same `group`.

    >>> Parameter("bonus", 0.5, low=0).name
    'bonus'
    """

    __slots__ = ("group", "limits", "name")
    name: str
    group: str | None
    limits: Limits

    def __new__(
        cls,
        name: str,
        value: float = 0.0,
        *,
        low: float = -math.inf,
        high: float = math.inf,
        free: bool = True,
        spread: float | None = None,
        role: Role = None,
        group: str | None = None,
    ) -> Self:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ModelError(f"A Parameter needs a name such as 'bonus' first, but got {name!r}.")
        limits = Limits(low, high, free=free, spread=spread, role=role)
        if not limits.admit(value):
            raise ModelError(f"The parameter {name} must be {limits}, but got {value!r}.")
        self = super().__new__(cls, value)
        self.name, self.group, self.limits = name, group, limits
        return self

    @property
    def declaration(self) -> dict[str, Any]:
        """The arguments that make it again."""
        limits = {
            key: getattr(self.limits, key) for key in ("low", "high", "free", "spread", "role")
        }
        return {"name": self.name, "value": float(self), "group": self.group, **limits}

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), self.declaration


class Found(NamedTuple):
    """A parameter within a model. The `label` of a `Parameter`, which needs none, is empty."""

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
        known, places = self._named(), self._paths()
        paths = [places[_resolve(name, known)] for name in names]

        def with_values(values: Iterable[Any]) -> Any:
            pairs = zip(paths, values, strict=True)
            return replaced(self, {path: value for tied, value in pairs for path in tied})

        return with_values

    def with_parts(self, change: Callable[[Any], Any]) -> Self:
        """A copy in which a function has been applied to each of the mechanisms that it holds."""
        changed = {step: new for step, part in self._parts() if (new := change(part)) is not part}
        return replaced(self, changed)

    def copied(self) -> Self:
        """An equal mechanism that shares none of its parts with this one."""
        return copy.copy(self.with_parts(lambda part: part.copied()))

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
            value, limits = getattr(self, field.name), field.metadata.get(_LIMITS)
            if isinstance(value, Parameter):
                limits, own = limits or Limits(), value.limits
                low, high = max(limits.low, own.low), min(limits.high, own.high)
                is_open = limits.open_low and low == limits.low
                limits = attrs.evolve(own, low=low, high=high, open_low=is_open)
                yield Found((*path, field.name), "", value.name, float(value), limits)
            elif limits:
                yield Found((*path, field.name), label, field.name, value, limits)

    def _occurrences(self) -> dict[str, list[Found]]:
        """Where each parameter stands, by its full name."""
        everything = list(self._walk((), "model"))
        shared = Counter(found.name for found in everything)
        seen: Counter[tuple[str, str]] = Counter()
        named: dict[str, list[Found]] = {}
        for found in everything:
            seen[found.label, found.name] += 1
            number = seen[found.label, found.name]
            qualified = f"{found.label}{number if number > 1 else ''}.{found.name}"
            name = qualified if found.label and shared[found.name] > 1 else found.name
            named.setdefault(name, []).append(found)
            if (first := named[name][0]).value != found.value and first is not found:
                raise ModelError(
                    f"The parameter {name} has the values {first.value:g} and {found.value:g} in "
                    "one model. Give it one value, or give the two different names."
                )
        return named

    def _named(self) -> dict[str, Found]:
        return {name: found[0] for name, found in self._occurrences().items()}

    def _paths(self) -> dict[str, tuple[Path, ...]]:
        return {name: tuple(x.path for x in found) for name, found in self._occurrences().items()}

    def _anchor(self, field: str) -> object:
        """What tells a parameter of this mechanism when the mechanism is part of another model."""
        return id(self)


def new_names(old: Mechanism, new: Mechanism) -> dict[str, str]:
    """What each parameter of a model is called in another model that was built from its parts."""

    def key(model: Mechanism, found: Found) -> object:
        holder: Any = model
        for step in found.path[:-1]:
            holder = holder[step] if isinstance(step, int) else getattr(holder, step)
        return found.name, found.label and holder._anchor(found.name)

    names = {key(new, found): name for name, found in new._named().items()}
    keys = {name: key(old, found) for name, found in old._named().items()}
    return {name: names[key] for name, key in keys.items() if key in names}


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
    return _fields_of(type(mechanism))  # type: ignore[arg-type]


@lru_cache(maxsize=512)
def _fields_of(kind: type) -> tuple[attrs.Attribute[Any], ...]:
    if any(isinstance(value, _UNCLAIMED) for value in vars(kind).values()):
        raise ModelError(
            f"{kind.__name__} declares parameters, so it needs @attrs.frozen above it."
        )
    return attrs.fields(kind) if attrs.has(kind) else ()


def replaced(node: Any, changes: Mapping[Path, Any]) -> Any:
    """A copy with all changes made at once, so that checks across fields see the final values.

    Parts that do not change stay the same objects, so that what was cached for them is found.
    """
    if () in changes:
        value = changes[()]
        if isinstance(value, Parameter) or not isinstance(node, float):
            return value
        if isinstance(value, float) and value == node:
            return node
        return (
            Parameter(**node.declaration | {"value": value})
            if isinstance(node, Parameter)
            else value
        )
    below: dict[Any, dict[Path, Any]] = {}
    for path, value in changes.items():
        below.setdefault(path[0], {})[path[1:]] = value
    parts = {}
    for step, within in below.items():
        part = node[step] if isinstance(step, int) else getattr(node, step)
        if (new := replaced(part, within)) is not part:
            parts[step] = new
    if parts and isinstance(node, tuple):
        return tuple(parts.get(position, part) for position, part in enumerate(node))
    return attrs.evolve(node, **parts) if parts else node
