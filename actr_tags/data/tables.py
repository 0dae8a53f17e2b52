"""The flat table that every source becomes, and how frames and nested records become one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from types import NoneType
from typing import Any, NoReturn, SupportsInt, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.data.posts import name_lists
from actr_tags.errors import DataError

Column: TypeAlias = Callable[[], pl.Series]
"""A column is converted only when it is asked for, since an export may have hundreds."""
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_MOST_LISTED = 200


@attrs.frozen(eq=False)
class Table:
    """Named columns, with an account of where they came from."""

    source: str
    columns: Mapping[str, Column]
    place: Callable[[int], str] = "row {}".format
    """Turns the position of a row into words such as "line 7"."""
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    dropped: Mapping[str, int] = attrs.field(factory=dict)

    def __getitem__(self, name: str) -> pl.Series:
        return self.columns[name]()

    def first(self, *wanted: str) -> str:
        """Return the first of these names that is a column, in the table's spelling, or ""."""
        names = {plain_name(name): name for name in reversed(list(self.columns))}
        return next(
            (names[plain] for plain in map(plain_name, wanted) if plain in names.keys() - {""}), ""
        )

    def text(self, name: str) -> pl.Series:
        """Return a column as text. One that holds lists is refused."""
        return self.select({repr(name): name})[repr(name)].cast(pl.String)

    def coalesced(self, *names: str) -> pl.Series:
        """Return each row's first non-empty value in these columns, which need not all exist."""
        columns = [self[name] for name in map(self.first, names) if name]
        values: list[pl.Expr]
        if any(column.dtype.is_nested() for column in columns):
            values = [pl.when(x.list.len() > 0).then(x) for x in columns if x.dtype.is_nested()]
        else:
            values = [pl.lit(column).cast(pl.String).replace("", None) for column in columns]
        return pl.select(pl.coalesce(values or pl.lit(None, pl.String))).to_series()

    def select(self, names: Mapping[str, str]) -> Table:
        """Keep the columns that have these roles, and rename each to its role."""
        found = {role: self[name] for role, name in names.items() if name}
        for role, column in found.items():
            kind: Any = column.dtype
            kind = kind.inner if role == "tag" and isinstance(kind, pl.List) else kind
            if kind.is_nested() or kind in (pl.Object, pl.Binary):
                raise DataError(
                    f"In {self.source}, the {role} column holds {column.dtype}, not text."
                )
        return attrs.evolve(self, columns={}).with_columns(found)

    def with_columns(self, columns: Mapping[str, pl.Series]) -> Table:
        added = {name: column.clone for name, column in columns.items()}
        return attrs.evolve(self, columns={**self.columns, **added})

    def without(self, unwanted: pl.Series, cause: str) -> Table:
        """Return the table without these rows, which are counted as dropped."""
        if not unwanted.any():
            return self
        kept, place = (~unwanted.fill_null(False)).arg_true(), self.place
        columns = {name: partial(lambda x: self[x].gather(kept), name) for name in self.columns}
        rest = attrs.evolve(self, columns=columns, place=lambda at: place(kept[at]))
        return rest.dropping(len(unwanted) - len(kept), cause)

    def dropping(self, count: int, cause: str) -> Table:
        return attrs.evolve(self, dropped={**self.dropped, cause: count}) if count else self

    def noting(self, note: str) -> Table:
        return attrs.evolve(self, notes=(*self.notes, note))

    def refuse(self, position: SupportsInt, problem: str) -> NoReturn:
        raise DataError(f"{self.source}, {self.place(int(position))}: {problem}")


def plain_name(name: str) -> str:
    """Normalise a column's name for comparison, by dropping case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def listing(names: Iterable[str]) -> str:
    shown = [f"{name!r:.80}" for name in names if plain_name(name)]
    rest = f" and {len(shown) - _MOST_LISTED:,} more" if len(shown) > _MOST_LISTED else ""
    return ", ".join(shown[:_MOST_LISTED]) + rest


def first_in_group(values: pl.Series, groups: pl.Series) -> pl.Series:
    """Return for each row, the first value among the rows of its group."""
    frame = pl.DataFrame({"value": values, "group": groups})
    return frame.select(pl.col("value").drop_nulls().first().over("group")).to_series()


def named_apart(columns: Iterable[tuple[str, Column]]) -> dict[str, Column]:
    """Make column names unique, by adding an asterisk to a blank or repeated name."""
    named: dict[str, Column] = {}
    for name, column in columns:
        while not name or name in named:
            name += "*"
        named[name] = column
    return named


def frame_table(frame: Any, source: str = "the data frame") -> Table | None:
    """Return the table of a polars or pandas frame, or None for anything else."""
    if isinstance(frame, pl.LazyFrame | pl.DataFrame):
        columns = (_from_polars(column.name, column) for column in frame.lazy().collect())
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = (_from_pandas(str(name), column) for name, column in frame.items())
    else:
        return None
    return Table(source, named_apart(chain.from_iterable(columns)))


def _from_polars(name: str, column: pl.Series) -> Iterable[tuple[str, Column]]:
    kind: Any = column.dtype
    if isinstance(kind, pl.Struct):
        parts = {field.name: column.struct[field.name] for field in kind.fields}
    elif isinstance(kind, pl.List) and isinstance(kind.inner, pl.Struct):
        parts = {x.name: column.list.eval(pl.element().struct[x.name]) for x in kind.inner.fields}
    else:
        parts = {}
        yield name, column.arr.to_list if isinstance(kind, pl.Array) else column.clone
    for key, part in parts.items():
        yield from _from_polars(f"{name}.{key}", part)


def _from_pandas(name: str, column: Any) -> Iterable[tuple[str, Column]]:
    """Convert a pandas column by hand, since polars' own conversion would need pyarrow."""

    def values() -> list[Any]:
        return column.astype(object).where(column.notna(), None).tolist()

    if column.dtype.kind == "M":
        naive = column.dt.tz_convert(None) if column.dt.tz else column
        return [(name, lambda: pl.Series(naive.to_numpy("datetime64[us]")))]
    if column.dtype.kind in "iufm" and not column.hasnans:
        return [(name, lambda: pl.Series(column.to_numpy()))]
    if column.dtype == object:
        return flattened(values(), name)
    return [(name, lambda: _series(values()))]


def flattened(values: list[Any], *prefix: str) -> Iterator[tuple[str, Column]]:
    """Yield a column for each key of nested records, under a dotted name such as `user.login`.

    A key of the records in a list becomes a column of lists.

    >>> {name: x().to_list() for name, x in flattened([{"labels": [{"name": "bug"}]}])}
    {'labels.name': [['bug']]}
    """

    def column(path: tuple[str, ...]) -> pl.Series:
        found = values
        for key in path:
            found = [x.get(key) if type(x) is dict else _under(x, key) for x in found]
        return _series(found)

    return ((".".join(map(str, prefix + x)), partial(column, x)) for x in _paths(values, ()))


def _paths(values: list[Any], path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if any(issubclass(kind, _LISTS) for kind in set(map(type, values))):
        values = list(chain.from_iterable(x if isinstance(x, _LISTS) else [x] for x in values))
    kinds = set(map(type, values)) - {NoneType}
    if kinds != {dict}:
        yield path
    children = defaultdict(list)
    for record in (x for x in values if type(x) is dict) if dict in kinds else ():
        for key, value in record.items():
            children[key].append(value)
    for key, below in children.items():
        yield from _paths(below, (*path, key))


def _under(value: Any, key: str) -> Any:
    if isinstance(value, _LISTS):
        found = (_under(item, key) for item in value)
        return [x for one in found for x in (one if type(one) is list else [one])]
    return value.get(key) if type(value) is dict else None


def _series(values: list[Any]) -> pl.Series:
    """Return a column of text, or of lists of text if any value is a list."""
    kinds = set(map(type, values))
    if any(issubclass(kind, _LISTS) for kind in kinds):
        lists = values if kinds == {list} else list(map(_as_list, values))
        items = _series(list(chain.from_iterable(lists)))
        return name_lists(items, np.arange(len(items)), np.fromiter(map(len, lists), np.int64))
    if not kinds <= {str, bytes, NoneType}:
        values = [None if x is None or x != x else str(x) for x in values]
    try:
        return pl.Series(values, dtype=pl.Binary if bytes in kinds else pl.String)
    except UnicodeEncodeError:  # JSON can hold half an emoji, as in a tweet that was cut.
        return _series([x and re.sub("[\ud800-\udfff]", "\ufffd", x) for x in values])


def _as_list(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value if isinstance(value, _LISTS) else [] if value is None else [value]
