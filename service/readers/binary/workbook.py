"""Excel workbooks. A sheet is written out as text, so that both are understood alike."""

import io
import re
from typing import BinaryIO
from zipfile import ZipFile

import fastexcel
import polars as pl

from algorithms.core.errors import InputError, TooLargeError
from service.readers.grid import Grid, choose, several
from service.readers.options import Limits
from service.readers.reading import ReadContext, quote
from service.readers.text.delimited import read_text

# A cell that holds something; one that is only formatted closes itself.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?:(?<!/)>|\Z)""")
_NEWER_ERROR = re.compile(r"Unsupported cell error value '(.{1,30})'")
# A sheet is refused if it spans more cells than the first, and more than the second for each used.
_SMALL_SHEET_CELLS, _MOST_CELLS_PER_FILLED = 1_000_000, 200


def read_workbook(file: BinaryIO, context: ReadContext) -> Grid:
    _check_extent(file, context.limits)
    file.seek(0)
    try:
        return _read_sheet(fastexcel.read_excel(file.read()), context)
    except fastexcel.CalamineError as error:
        if found := _NEWER_ERROR.search(str(error)):
            raise InputError(
                f"A formula in the workbook gives the error {found[1]}. Correct it or clear its "
                "cell; or save the sheet as CSV, where such an error is a missing value."
            ) from error
        raise


def _read_sheet(book: fastexcel.ExcelReader, context: ReadContext) -> Grid:
    name = _choose_sheet(book, context)
    # As text a number is rounded, and as a number a date or a truth value is disguised.
    as_text, as_numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    decimal = context.options.decimal or "."
    cells = pl.DataFrame([_spell(*pair, decimal) for pair in zip(as_text, as_numbers, strict=True)])
    text = cells.write_csv(include_header=False, separator="\t") if cells.width else ""
    context.read_as["sheet"] = name
    if others := [other[:100] for other in book.sheet_names if other != name]:
        context.read_as["other_sheets"] = others[:100]
    context.change(encoding=None)
    return read_text(io.BytesIO(text.encode()), context, delimiter="\t")


def _spell(text: pl.Series, numbers: pl.Series, decimal: str) -> pl.Series:
    text = text.str.replace_all("\t", " ", literal=True)
    parsed = text.cast(pl.Float64, strict=False)
    spelled = numbers.cast(pl.String).str.strip_suffix(".0").str.replace(".", decimal, literal=True)
    is_exact = (parsed == numbers).fill_null(False) & (decimal == ".")
    return spelled.zip_with(parsed.is_not_null() & numbers.is_not_null() & ~is_exact, text)


def _choose_sheet(book: fastexcel.ExcelReader, context: ReadContext) -> str:
    names = book.sheet_names
    if wanted := context.options.sheet:
        return names[choose(wanted, names, "sheet", len(names))]
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, dtypes="float") for name in names)
    filled = [sheet for sheet in sheets if sheet.height and sheet.visible == "visible"]
    tables = [sheet for sheet in filled if any(column.count() for column in sheet.to_polars())]
    tables = tables or filled
    if len(tables) > 1:
        shapes = [f"{quote(sheet.name)} ({sheet.height:,} × {sheet.width:,})" for sheet in tables]
        raise several("sheets", shapes, "sheet")
    if len(filled) > 1:
        context.warn(f"The sheet {quote(tables[0].name)} was read, since no other has numbers.")
    return tables[0].name if tables else names[0]


def _check_extent(file: BinaryIO, limits: Limits) -> None:
    """A sheet is loaded as a full rectangle, so two far corners could exhaust the memory."""
    with ZipFile(file) as archive:
        for member in archive.namelist():
            n_rows = n_columns = n_filled = 0
            with archive.open(member) as stream:
                tail = b""
                while chunk := stream.read(1 << 20):
                    references = _FILLED_CELL.findall(tail + chunk)
                    tail, n_filled = chunk[-32:], n_filled + len(references)
                    letters = {column for column, _ in references}
                    n_rows = max([n_rows, *map(int, {row for _, row in references})])
                    n_columns = max([n_columns, *map(_column_number, letters)])
                    limits.check_cells(n_rows * n_columns)
            if n_rows * n_columns > max(_SMALL_SHEET_CELLS, _MOST_CELLS_PER_FILLED * n_filled):
                raise TooLargeError(
                    f"A sheet spans {n_rows:,} rows and {n_columns:,} columns but fills only "
                    f"{n_filled:,} cells, past the limit of one in {_MOST_CELLS_PER_FILLED}. Clear "
                    "the stray cells far from its table."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
