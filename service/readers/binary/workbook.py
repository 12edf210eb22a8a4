"""Excel workbooks. A sheet is written out as text, so that both are understood alike."""

import io
import re
from dataclasses import replace
from typing import BinaryIO
from zipfile import ZipFile

import fastexcel
import polars as pl

from algorithms.core.errors import InputError
from service.readers.grid import Grid, find_name
from service.readers.options import Limits
from service.readers.reading import ReadContext, listing, quote
from service.readers.text.delimited import read_text

_REFERENCE = re.compile(rb"""\sr=["']([A-Za-z]{0,7})(\d{1,10})["']""")


def read_workbook(file: BinaryIO, context: ReadContext) -> Grid:
    _check_extent(file, context.limits)
    file.seek(0)
    book = fastexcel.read_excel(file.read())
    name = _choose_sheet(book, context)
    # As text a number is rounded, and as a number a date or a truth value is disguised.
    as_text, as_numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    decimal = context.options.decimal or "."
    cells = pl.DataFrame([_spell(*pair, decimal) for pair in zip(as_text, as_numbers, strict=True)])
    text = cells.write_csv(include_header=False, separator="\t") if cells.width else ""
    options = context.options.model_copy(update={"delimiter": "\t", "encoding": None})
    inner = replace(context, options=options, read_as={})
    grid = read_text(io.BytesIO(text.encode()), inner)
    context.read_as |= {"sheet": name, "header": inner.read_as["header"]}
    return grid


def _spell(text: pl.Series, numbers: pl.Series, decimal: str) -> pl.Series:
    parsed = text.cast(pl.Float64, strict=False)
    spelled = numbers.cast(pl.String).str.strip_suffix(".0").str.replace(".", decimal, literal=True)
    is_exact = (parsed == numbers).fill_null(False) & (decimal == ".")
    return spelled.zip_with(parsed.is_not_null() & numbers.is_not_null() & ~is_exact, text)


def _choose_sheet(book: fastexcel.ExcelReader, context: ReadContext) -> str:
    names = book.sheet_names
    if wanted := context.options.sheet:
        found = find_name(wanted, names, len(names))
        if found is None:
            raise InputError(
                f"There is no sheet {quote(wanted)}. The workbook has "
                f"{listing(list(map(quote, names)))}.",
                "/sheet",
            )
        return names[found]
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, dtypes="float") for name in names)
    filled = [sheet for sheet in sheets if sheet.height and sheet.visible == "visible"]
    tables = [sheet for sheet in filled if any(column.count() for column in sheet.to_polars())]
    tables = tables or filled
    if len(tables) > 1:
        shapes = [f"{quote(sheet.name)} ({sheet.height:,} × {sheet.width:,})" for sheet in tables]
        raise InputError(
            f"The workbook has several sheets: {listing(shapes)}. Choose one with the sheet "
            "option.",
            "/sheet",
        )
    if len(filled) > 1:
        context.warn(f"The sheet {quote(tables[0].name)} was read, since no other has numbers.")
    return tables[0].name if tables else names[0]


def _check_extent(file: BinaryIO, limits: Limits) -> None:
    """A sheet is loaded as a full rectangle, so two far corners could exhaust the memory."""
    with ZipFile(file) as archive:
        for member in archive.namelist():
            n_rows = n_columns = 0
            with archive.open(member) as stream:
                tail = b""
                while chunk := stream.read(1 << 20):
                    references = _REFERENCE.findall(tail + chunk)
                    tail = chunk[-32:]
                    letters = {column for column, _ in references}
                    n_rows = max([n_rows, *(int(row) for column, row in references if column)])
                    n_columns = max([n_columns, *map(_column_number, letters)])
                    limits.check_cells(n_rows * n_columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
