"""Makes a table of a file, an object in memory or a request's own data.

A format's reader gives a `Grid` of the cells as they stand. The steps from there on are the same
for every format: read the numbers that are spelled as text, turn the grid if its columns are the
samples, give each column a role, and attach the labels.
"""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from algorithms.core.errors import InputError
from algorithms.data.table import Table
from service.readers.columns.dates import read_serial_dates
from service.readers.columns.distances import with_kind
from service.readers.columns.identifiers import warn_of_identifiers
from service.readers.columns.label_file import with_label_file
from service.readers.columns.labels import make_labels, warn_of_labels
from service.readers.columns.notation import mark_missing, read_spelled_numbers
from service.readers.columns.orientation import oriented, warn_of_shape
from service.readers.columns.roles import build_table, kept_as_written
from service.readers.columns.vectors import spread_vectors
from service.readers.formats import as_input_error, open_grid
from service.readers.grid import Grid, as_text
from service.readers.options import Limits, ReadOptions
from service.readers.reading import ReadContext, Reading, open_binary
from service.readers.signatures import TABLE_SIGNATURE
from service.readers.text.json_tables import grid_of_json


def read_data(data: Any, options: ReadOptions, limits: Limits, labels: Any = None) -> Reading:
    """Reads a file of any known format, or data in memory as its file would be read.

    `data` is a file's `Path` or bytes, a pandas or Polars frame, an AnnData, a dense or sparse
    array, or a list of rows or records; the table shares no memory with it. `labels`, in any of
    those forms, holds one label a row or a sample sheet.
    """
    context = ReadContext(options, limits, has_labels=labels is not None)
    if isinstance(data, Path | bytes):
        with open_binary(data) as file, as_input_error(context):
            if file.read(len(TABLE_SIGNATURE)) == TABLE_SIGNATURE:  # which has been read already
                from service.readers.binary.table_file import read_table

                return Reading(read_table(file, context), context.warnings, context.read_as)
    label = context.label
    if label and context.has_labels:  # then it names a column of the labels
        context.change(label=None)
    with _opened(data, context) as grid:
        is_bare_array = context.read_as["format"] == "array"  # which is as inline data is
        grid = _interpreted(grid, context)
        table = _table_of(grid, context, guess_kind=not is_bare_array)
    if labels is not None:
        table = _with_labels(table, labels, label, context)
    return _finish(table, grid, context)


def read_inline(
    data: Any, labels: Any, columns: Any, options: ReadOptions, limits: Limits
) -> Reading:
    """Reads the members of a JSON body, which may be anything that JSON can hold."""
    context = ReadContext(options, limits, read_as={"format": "json"})
    if labels is not None and context.label:
        raise InputError("Give either the labels or the label option, not both.", "/label")
    with as_input_error(context):
        grid = _interpreted(grid_of_json(data, labels, columns, context), context)
        return _finish(_table_of(grid, context, guess_kind=False), grid, context)


def _opened(data: Any, context: ReadContext) -> AbstractContextManager[Grid]:
    if isinstance(data, Path | bytes):
        return open_grid(data, context)
    from service.readers.objects import grid_of_object

    return nullcontext(grid_of_object(data, context))


def _interpreted(grid: Grid, context: ReadContext) -> Grid:
    """The grid with every number read, and a row for each sample."""
    if grid.decimal and context.options.decimal:
        grid.decimal = context.read_as["decimal"] = context.options.decimal
    mark_missing(grid, context.options.na)
    if not context.for_labels:
        grid = spread_vectors(grid, kept_as_written(grid, context), context)
    read_spelled_numbers(grid, kept_as_written(grid, context), context)
    grid = oriented(grid, context)
    read_serial_dates(grid, context)
    return grid


def _table_of(grid: Grid, context: ReadContext, *, guess_kind: bool) -> Table:
    context.has_labels |= grid.labels is not None
    table = build_table(grid, context)
    if grid.labels:
        table = table.with_labels(make_labels(*grid.labels, context))
    return with_kind(table, context, guess=guess_kind)


def _with_labels(table: Table, labels: Any, column: str | None, context: ReadContext) -> Table:
    """The labels are read in a context of their own, since most options are about the data."""
    options = ReadOptions(encoding=context.options.encoding, day_first=context.options.day_first)
    inner = ReadContext(options, context.limits, for_labels=True, has_labels=True)
    if table.row_names:
        inner.row_names = as_text(table.annotations[table.row_names]).tolist()
    try:
        with _opened(labels, inner) as sheet:
            table = with_label_file(table, _interpreted(sheet, inner), column, inner)
    except InputError as error:
        pointer = "/label" if error.pointer == "/label" else "/labels"
        raise type(error)(f"In the labels file: {error.detail}", pointer) from error
    context.warnings += [f"In the labels file: {warning}" for warning in inner.warnings]
    return table


def _finish(table: Table, grid: Grid, context: ReadContext) -> Reading:
    """Warns of a matrix that was read as written, but may not be the one that was meant."""
    if table.kind == "features" and not table.image_shape:
        n_rows, n_columns = table.matrix.shape
        warn_of_shape(table, context)
        if n_rows >= 5 and n_columns >= 2 and not table.matrix.is_sparse:
            ends = {0: "x1", n_columns - 1: f"x{n_columns}"}
            names = dict(enumerate(table.columns)) if table.columns else ends
            warn_of_identifiers(table, names, grid.names is not None, context)
            warn_of_labels(table, names, context)
    for option in ("variable", "sheet", "header", "delimiter", "decimal", "indices"):
        if getattr(context.options, option) is not None and option not in context.read_as:
            context.warn(f"The {option} option does not apply to this format, and was ignored.")
    return Reading(table, context.warnings, context.read_as)
