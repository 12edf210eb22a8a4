"""Columns as CSV, JSON, Parquet or an Excel workbook. Users' text stays text in each."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from algorithms.core.errors import TooLargeError
from algorithms.model.rows import Column, unique_names

if TYPE_CHECKING:
    import polars as pl

TableFormat: TypeAlias = Literal["csv", "json", "parquet", "xlsx"]

MEDIA_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_MOST_WORKBOOK_CELLS = 20_000_000
_NARROWEST_COLUMN, _WIDEST_COLUMN = 8, 40


def encode_columns(columns: Sequence[Column], format: TableFormat) -> bytes:
    if format == "xlsx":
        return as_workbook({"Rows": columns})
    file = io.BytesIO()
    if format == "csv":
        as_frame(columns, _not_a_formula).write_csv(file)
    elif format == "json":
        as_frame(columns).write_json(file)
    else:
        as_frame(columns).write_parquet(file)
    return file.getvalue()


def as_frame(columns: Sequence[Column], guard: Callable[[str], str] = str) -> "pl.DataFrame":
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
    return pl.DataFrame(list(map(series, names, columns)))


def as_workbook(sheets: Mapping[str, Sequence[Column]]) -> bytes:
    """A sheet for each table, under its name."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        for name, columns in sheets.items():
            _check_fits_sheet(columns)
            _write_sheet(workbook, name, as_frame(columns))
    return file.getvalue()


def _write_sheet(workbook: Any, name: str, frame: "pl.DataFrame") -> None:
    sheet, bold = workbook.add_worksheet(name), workbook.add_format({"bold": True})
    for index, title in enumerate(frame.columns):
        sheet.write_string(0, index, title, bold)
        longest = max(len(str(cell)) for cell in (title, *frame[title].head(100)))
        sheet.set_column(index, index, min(max(longest + 2, _NARROWEST_COLUMN), _WIDEST_COLUMN))
    for number, row in enumerate(frame.iter_rows(), 1):
        for index, cell in enumerate(row):
            if isinstance(cell, str):  # never a formula or a link, whatever it looks like
                sheet.write_string(number, index, cell[:_CELL_CHARACTERS])
            elif cell is not None:
                sheet.write(number, index, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)


def _check_fits_sheet(columns: Sequence[Column]) -> None:
    n_rows, n_columns = len(columns[0].values), len(columns)
    if (
        n_rows >= _SHEET_ROWS
        or n_columns > _SHEET_COLUMNS
        or n_rows * n_columns > _MOST_WORKBOOK_CELLS
    ):
        raise TooLargeError(
            f"The table is {n_rows:,} × {n_columns:,}, and a workbook's sheet is limited to "
            f"{_SHEET_ROWS - 1:,} rows, {_SHEET_COLUMNS:,} columns and {_MOST_WORKBOOK_CELLS:,} "
            "cells. Ask for .csv or .parquet."
        )


def _as_text(cell: Any, guard: Callable[[str], str]) -> str | None:
    if isinstance(cell, str):
        return guard(cell)
    return None if cell is None else str(cell)


def _not_a_formula(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
