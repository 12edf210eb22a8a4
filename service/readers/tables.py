"""Makes a table of a file, an object in memory or a request's own data."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from algorithms.core.errors import InputError
from algorithms.data.table import Table
from service.readers.binary.table_file import TABLE_SIGNATURE, read_table
from service.readers.columns.distances import with_kind
from service.readers.columns.label_file import with_label_file
from service.readers.columns.roles import build_table
from service.readers.columns.suspicions import warn_of_suspects
from service.readers.formats import as_input_error, open_grid
from service.readers.grid import Grid, as_text
from service.readers.objects import grid_of_object
from service.readers.options import Limits, ReadOptions
from service.readers.reading import PathOrBytes, ReadContext, Reading, open_binary
from service.readers.text.json_tables import grid_of_json


def read_data(data: Any, options: ReadOptions, limits: Limits, labels: Any = None) -> Reading:
    """Reads a file of any known format, or data in memory as its file would be read.

    `data` is a file's `Path` or bytes, a pandas or Polars frame, an AnnData, a dense or sparse
    array, or a list of rows or records; the table shares no memory with it. `labels`, in any of
    those forms, holds one label a row or a sample sheet.
    """
    context = ReadContext(options, limits, has_labels=labels is not None)
    if isinstance(data, Path | bytes) and (reading := _read_if_table(data, context)):
        return reading
    label = context.label
    if label and context.has_labels:  # then it names a column of the labels
        context.change(label=None)
    with _opened(data, context) as grid:
        is_bare_array = context.read_as["format"] == "array"  # which is as inline data is
        table = with_kind(build_table(grid, context), context, guess=not is_bare_array)
    if context.has_labels:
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
        grid = grid_of_json(data, labels, columns, context)
        table = with_kind(build_table(grid, context), context, guess=False)
    return _finish(table, grid, context)


def _read_if_table(source: PathOrBytes, context: ReadContext) -> Reading | None:
    """What the Python client sends has been read already, and so has no grid."""
    with open_binary(source) as file, as_input_error(context):
        if file.read(len(TABLE_SIGNATURE)) != TABLE_SIGNATURE:
            return None
        context.read_as["format"] = "lowdim"
        return Reading(read_table(file, context), context.warnings, context.read_as)


def _with_labels(table: Table, labels: Any, column: str | None, context: ReadContext) -> Table:
    """The labels are read in a context of their own, since most options are about the data."""
    options = ReadOptions(encoding=context.options.encoding, day_first=context.options.day_first)
    inner = ReadContext(options, context.limits, for_labels=True, has_labels=True)
    if table.row_names:
        inner.row_names = as_text(table.annotations[table.row_names]).tolist()
    try:
        with _opened(labels, inner) as sheet:
            table = with_label_file(table, sheet, column, inner)
    except InputError as error:
        pointer = "/label" if error.pointer == "/label" else "/labels"
        raise type(error)(f"In the labels file: {error.detail}", pointer) from error
    context.warnings += [f"In the labels file: {warning}" for warning in inner.warnings]
    return table


def _finish(table: Table, grid: Grid, context: ReadContext) -> Reading:
    if table.kind == "features":
        warn_of_suspects(table, grid.names is not None, context)
    for option in ("variable", "sheet", "header", "delimiter", "decimal", "indices"):
        if getattr(context.options, option) is not None and option not in context.read_as:
            context.warn(f"The {option} option does not apply to this format, and was ignored.")
    return Reading(table, context.warnings, context.read_as)


def _opened(data: Any, context: ReadContext) -> AbstractContextManager[Grid]:
    if isinstance(data, Path | bytes):
        return open_grid(data, context)
    return nullcontext(grid_of_object(data, context))
