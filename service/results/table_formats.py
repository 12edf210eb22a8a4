"""Columns as a data frame, or as CSV, JSON or Parquet. Users' text stays text in each."""

import io
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from algorithms.data.names import unique_names
from algorithms.model.rows import Column

if TYPE_CHECKING:
    import polars as pl

TableFormat = Literal["csv", "json", "parquet", "xlsx"]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")


def encode_columns(columns: Sequence[Column], format: Literal["csv", "json", "parquet"]) -> bytes:
    file = io.BytesIO()
    if format == "csv":
        as_frame(columns, _not_a_formula).write_csv(file)
    elif format == "json":
        as_frame(columns).write_json(file)
    else:
        as_frame(columns).write_parquet(file)
    return file.getvalue()


def as_frame(columns: Sequence[Column], guard: Callable[[str], str] = str) -> pl.DataFrame:
    """`guard` is applied to the names and to every cell of text."""
    import polars as pl  # slow to import

    def series(name: str, column: Column) -> pl.Series:
        if column.values.dtype != object:
            numbers = pl.Series(name, column.values, nan_to_null=True)
            return numbers.cast(pl.Int64) if column.is_whole else numbers
        cells = [None if cell != cell else cell for cell in column.values.tolist()]
        if all(cell is None or isinstance(cell, int | float) for cell in cells):
            return pl.Series(name, cells, strict=False)
        return pl.Series(name, [_as_text(cell, guard) for cell in cells], pl.String)

    names = unique_names(guard(column.name) or "row" for column in columns)
    return pl.DataFrame(list(map(series, names, columns, strict=True)))


def _as_text(cell: Any, guard: Callable[[str], str]) -> str | None:
    if isinstance(cell, str):
        return guard(cell)
    return None if cell is None else str(cell)


def _not_a_formula(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
