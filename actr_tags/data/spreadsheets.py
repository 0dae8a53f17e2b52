"""Escape text so that a spreadsheet will not run it as a formula, and undo that escaping."""

from __future__ import annotations

import polars as pl


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each text or heading that could start a formula.

    Text that already looks escaped gets another apostrophe, so that `unguarded` can undo it
    exactly.

    >>> spreadsheet_safe(pl.DataFrame({"tag": ["=1+1", "'=1+1", "'80s", "-1"]}))["tag"].to_list()
    ["'=1+1", "''=1+1", "'80s", '-1']
    """
    headings = _guarded(pl.Series(table.columns, dtype=pl.String))
    return pl.DataFrame(
        (_guarded(column.cast(pl.String)) if _is_text(column) else column).alias(heading)
        for column, heading in zip(table, headings, strict=True)
    )


def unguarded(table: pl.DataFrame) -> pl.DataFrame:
    """Undo `spreadsheet_safe`, if it could have produced this table."""
    texts = table.select(pl.col(pl.String))
    marked = [x for x in texts if x.str.starts_with("'").any() and _is_risky(x).any()]
    if not marked or any((_is_risky(x) & ~x.str.starts_with("'")).any() for x in texts):
        return table
    bare = [(column.str.strip_prefix("'"), column) for column in marked]
    return table.with_columns(cells.zip_with(_is_risky(cells), column) for cells, column in bare)


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _is_risky(text: pl.Series) -> pl.Series:
    starts_formula = text.str.contains(r"^'*(?:\s*[=+\-@]|[\t\r])")
    return (starts_formula & ~text.str.contains(r"^-[0-9]+(?:\.[0-9]+)?$")).fill_null(False)


def _guarded(text: pl.Series) -> pl.Series:
    risky = _is_risky(text)
    return ("'" + text).zip_with(risky, text) if risky.any() else text
