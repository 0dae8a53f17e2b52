"""Tables as text."""

import polars as pl


def as_text(table: pl.DataFrame, rows: int = -1, decimals: int = 4) -> str:
    """A table without polars' header lines, and by default with every row."""
    with pl.Config(
        float_precision=decimals,
        fmt_str_lengths=80,
        tbl_rows=rows,
        tbl_cols=-1,
        tbl_width_chars=160,
        tbl_hide_dataframe_shape=True,
        tbl_hide_column_data_types=True,
    ):
        return str(table)
