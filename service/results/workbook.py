"""Excel workbooks. Users' text stays text in them."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from algorithms.core.errors import TooLargeError

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_MOST_CELLS = 20_000_000
_NARROWEST_COLUMN, _WIDEST_COLUMN, _WIDEST_PROSE = 8, 40, 70
_MEASURED_ROWS, _FILTER_BUTTON, _LINE_POINTS = 100, 4, 15


class Shown(NamedTuple):
    """A number that is held in full, and shown in one of Excel's formats, such as `0%`."""

    value: float
    format: str


@dataclass(frozen=True)
class Sheet:
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    """Of text, numbers, `Shown` numbers and None."""
    is_report: bool = False
    """Whether long text wraps, and a line is ruled where the first cell changes."""


def as_workbook(sheets: Mapping[str, Sheet]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        for name, sheet in sheets.items():
            _write_sheet(workbook, name, sheet)
    return file.getvalue()


def check_fits_sheet(n_rows: int, n_columns: int) -> None:
    if n_rows >= _SHEET_ROWS or n_columns > _SHEET_COLUMNS or n_rows * n_columns > _MOST_CELLS:
        raise TooLargeError(
            f"The table is {n_rows:,} × {n_columns:,}, and a workbook's sheet is limited to "
            f"{_SHEET_ROWS - 1:,} rows, {_SHEET_COLUMNS:,} columns and {_MOST_CELLS:,} "
            "cells. Ask for .csv or .parquet."
        )


def _write_sheet(workbook: Any, name: str, sheet: Sheet) -> None:
    page, rows = workbook.add_worksheet(name), iter(sheet.rows)
    first_rows = list(islice(rows, _MEASURED_ROWS))
    heading = workbook.add_format({"bold": True, "bg_color": "#e8eef4", "bottom": 1})
    widest = _WIDEST_PROSE if sheet.is_report else _WIDEST_COLUMN
    for index, title in enumerate(sheet.header):
        page.write_string(0, index, title[:_CELL_CHARACTERS], heading)
        longest = max([len(title) + _FILTER_BUTTON, *(_width(row[index]) for row in first_rows)])
        page.set_column(index, index, min(max(longest, _NARROWEST_COLUMN), widest))

    @cache
    def style(number_format: str | None, is_ruled: bool) -> Any:
        report = {"text_wrap": True, "valign": "top", "top": int(is_ruled), "top_color": "#999999"}
        report["align"] = "left"  # under the headings, whose right ends have filter buttons
        return workbook.add_format(
            (report if sheet.is_report else {}) | {"num_format": number_format or "General"}
        )

    number, previous = 0, None
    for number, row in enumerate(chain(first_rows, rows), 1):
        is_ruled, previous = sheet.is_report and row[0] != previous, row[0]
        usual = style(None, is_ruled) if sheet.is_report else None
        if sheet.is_report:  # not every viewer fits a row to its wrapped text
            page.set_row(number, _LINE_POINTS * max(map(_count_lines, row)) + 2)
        for index, cell in enumerate(row):
            if isinstance(cell, str):  # never a formula or a link, whatever it looks like
                page.write_string(number, index, cell[:_CELL_CHARACTERS], usual)
            elif isinstance(cell, Shown):
                page.write_number(number, index, cell.value, style(cell.format, is_ruled))
            elif cell is not None or usual:
                page.write(number, index, cell, usual)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, number, len(sheet.header) - 1)
    if sheet.is_report:
        page.set_landscape()
        page.fit_to_pages(1, 0)
        page.repeat_rows(0)


def _count_lines(cell: Any) -> int:
    lines = cell.split("\n") if isinstance(cell, str) else [""]
    return sum(1 + len(line) // _WIDEST_PROSE for line in lines)


def _width(cell: Any) -> int:
    if isinstance(cell, Shown):
        return len(f"{cell.value:,.2f}") + 3
    return max(map(len, str(cell).split("\n"))) + 3
