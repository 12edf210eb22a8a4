"""A matrix in JSON: rows, records or columns."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import orjson

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.columns.notation import is_missing
from service.readers.grid import ROW_NAMES, Grid, text_array
from service.readers.reading import ReadContext, listing, quote, quoted
from service.readers.text.json_text import load_json
from service.readers.text.lines import whole_text

_NUMERIC = {int, float, type(None)}
_MEMBERS = ("data", "labels", "columns", "index", "schema")
_JSON_LINES = re.compile(rb"\s*[\[{].*[\]}]\s*\n[\[{]")
_BETWEEN_LINES = re.compile(rb"\n\s*+")


def read_json(file: BinaryIO, context: ReadContext) -> Grid:
    raw = whole_text(file, context.options.encoding).rstrip()
    if _JSON_LINES.match(raw):
        # The line ends stay, so that a message names the right line.
        raw = b"[" + _BETWEEN_LINES.sub(rb",\g<0>", raw.strip()) + b"]"
    return grid_of_document(load_json(raw, context.limits), context)


def grid_of_document(document: Any, context: ReadContext) -> Grid:
    is_sheet = isinstance(document, list) and document and isinstance(document[0], dict)
    if context.for_labels and not is_sheet:
        values = _labels(document.get("labels") if isinstance(document, dict) else document)
        return _from_columns([values.tolist()], len(values), None)
    if not isinstance(document, dict):
        document = {"data": document}
    elif "data" not in document or document.keys() - _MEMBERS:
        document = _from_named_series(document, context)
    data: Any = document["data"]
    columns, index = document.get("columns"), document.get("index")
    top = data[0] if isinstance(data, list) and len(data) > 1 else None
    if columns is None and isinstance(top, list) and set(map(type, top)) == {str}:
        columns, *data = data
    grid = _from_list(data, columns, context, allows_text=True)
    grid.decimal = "."
    if isinstance(index, list) and len(index) == grid.n_rows and index != list(range(len(index))):
        grid.annotations = {ROW_NAMES: text_array(list(map(str, index)))}
    return _with_labels(grid, document.get("labels"))


def _from_named_series(document: dict[str, Any], context: ReadContext) -> dict[str, Any]:
    """From {"x": [1, 2]}, or pandas' {"x": {"0": 1, "1": 2}} and {"0": {"x": 1}, "1": …}."""
    outer, series = list(document), list(document.values())
    kinds = set(map(type, series))
    if kinds == {list} and len(set(map(len, series))) == 1:
        return {"data": list(map(list, zip(*series, strict=True))), "columns": outer}
    if kinds != {dict}:
        raise InputError(
            f"The JSON object has the members {quoted(outer) or 'none'}. Give "
            'rows, records, columns of one length, or an object of "data" with optional "labels" '
            'and "columns".'
        )
    inner = list(dict.fromkeys(chain.from_iterable(series)))
    context.limits.check_cells(len(outer) * len(inner))
    outer_count, inner_count = (all(map(str.isdecimal, keys)) for keys in (outer, inner))
    if context.options.transpose is None:
        if outer_count == inner_count:
            raise InputError(
                f"The JSON's members ({quoted(outer, 3)}) could be columns or "
                "samples. Set transpose=false for columns, or transpose=true for samples.",
                "/transpose",
            )
        if outer_count:
            context.warn("The JSON's numbered members were taken as the samples.")
            rows = [list(map(each.get, inner)) for each in series]
            return {"data": rows, "columns": inner, "index": outer}
    rows = [[each.get(key) for each in series] for key in inner]
    return {"data": rows, "columns": outer, "index": inner}


def grid_of_json(data: Any, labels: Any, columns: Any, context: ReadContext) -> Grid:
    """A request's own data, in which text is never a number."""
    return _with_labels(_from_list(data, columns, context, allows_text=False), labels)


def _with_labels(grid: Grid, labels: Any) -> Grid:
    if labels is not None:
        grid.labels = "label", _labels(labels)
    return grid


def _from_list(rows: Any, columns: Any, context: ReadContext, *, allows_text: bool) -> Grid:
    """`allows_text` is about rows that are lists; records may always have text."""
    if not isinstance(rows, list) or not rows:
        raise InputError(
            f"The data is {_show(rows)}. Give a list of rows, such as [[1, 2], [3, 4]].", "/data"
        )
    if isinstance(rows[0], dict):
        return _from_records(rows, _names(columns), context)
    _check_all(rows, list, "a list of numbers. Give a list of rows, such as [[1], [2]]")
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        row = next(row for row, cells in enumerate(rows) if len(cells) != width)
        raise InputError(
            f"Row {row + 1} has {len(rows[row]):,} values, but row 1 has {width:,}. Make the rows "
            "one length, with null for a missing value.",
            f"/data/{row}",
        )
    context.limits.check_cells(len(rows) * width)
    if set(map(type, chain.from_iterable(rows))) <= _NUMERIC:
        return Grid(np.array(rows, np.float64), _names(columns, width))
    if allows_text:
        return _from_columns(list(zip(*rows, strict=True)), len(rows), _names(columns, width))
    cells = enumerate(chain.from_iterable(rows))
    row, column = divmod(next(at for at, cell in cells if type(cell) not in _NUMERIC), width)
    raise InputError(
        f"Row {row + 1}, column {column + 1} is {_show(rows[row][column])}. Give a number, or "
        "null for a missing value.",
        f"/data/{row}/{column}",
    )


def _from_records(records: list[Any], names: list[str] | None, context: ReadContext) -> Grid:
    _check_all(records, dict, "a record like row 1. Write every row the same way")
    keys = dict.fromkeys(chain.from_iterable(records))
    if absent := [quote(name) for name in names or () if name not in keys]:
        raise InputError(f"No record has {listing(absent)}. Name the records' keys.", "/columns")
    names = list(keys) if names is None else names
    context.limits.check_cells(len(records) * len(names))
    columns = [[record.get(name) for record in records] for name in names]
    return _from_columns(columns, len(records), names)


def _from_columns(columns: Sequence[Sequence[Any]], n_rows: int, names: list[str] | None) -> Grid:
    grid = Grid(np.empty((n_rows, len(columns))), names)
    for column, cells in enumerate(columns):
        if not set(map(type, cells)) <= _NUMERIC:
            words = [None if type(cell) in _NUMERIC else _word(cell) for cell in cells]
            cells = [cell if type(cell) in _NUMERIC else None for cell in cells]
            if not all(word is None or is_missing(word) for word in set(words)):
                grid.words[column] = text_array(words)
        grid.numbers[:, column] = np.array(cells, np.float64)
    return grid


def _check_all(rows: list[Any], kind: type, expected: str) -> None:
    if set(map(type, rows)) != {kind}:
        row = next(row for row, value in enumerate(rows) if type(value) is not kind)
        raise InputError(f"Row {row + 1} is {_show(rows[row])}, not {expected}.", f"/data/{row}")


def _names(columns: Any, width: int | None = None) -> list[str] | None:
    if columns is None:
        return None
    if not isinstance(columns, list) or not set(map(type, columns)) <= {str, int}:
        raise InputError("The columns must be a list of names, one a column.", "/columns")
    if width not in (None, len(columns)):
        raise InputError(
            f"There are {len(columns):,} names for {width:,} columns; give one a column.",
            "/columns",
        )
    return list(map(str, columns))


def _labels(labels: Any) -> Array:
    if not isinstance(labels, list):
        raise InputError(f"The labels are {_show(labels)}. Give a list, one a row.", "/labels")
    for row, label in enumerate(labels):
        if isinstance(label, list | dict):
            raise InputError(
                f"The label of row {row + 1} is {_show(label)}. Give text, a number or null.",
                f"/labels/{row}",
            )
    return text_array([label if type(label) in _NUMERIC else _word(label) for label in labels])


def _word(value: Any) -> str:
    """A list becomes text too, which is spread over columns later if it is a vector."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _show(value: Any) -> str:
    if isinstance(value, list | dict):
        return ("a list" if value else "empty") if isinstance(value, list) else "an object"
    return f"the text {quote(value)}" if isinstance(value, str) else orjson.dumps(value).decode()
