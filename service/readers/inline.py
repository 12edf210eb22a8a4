"""A matrix in JSON: a list of rows, or a list of records."""

from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import orjson

from algorithms.arrays import Array
from algorithms.errors import InputError
from service.readers.arrays import oriented
from service.readers.grid import Grid, text_array
from service.readers.json_text import load_json
from service.readers.lines import decoded_chunks
from service.readers.reading import Context, listing, quote

_NUMERIC = {int, float, type(None)}
_MEMBERS = ("data", "labels", "columns", "index")


def read_json(file: BinaryIO, context: Context) -> Grid:
    raw = b"".join(decoded_chunks(file, context.options.encoding))
    if raw.lstrip().startswith(b"{") and b"}\n{" in raw.replace(b"\r", b""):  # JSON Lines
        raw = b"[" + b",".join(line for line in raw.splitlines() if line.strip()) + b"]"
    document = load_json(raw, context.limits)
    if context.for_labels:
        values = _labels(document.get("labels") if isinstance(document, dict) else document)
        if any(isinstance(value, str) for value in values):
            return Grid(np.full((len(values), 1), np.nan), words={0: values})
        return Grid(values.astype(np.float64)[:, None])
    if not isinstance(document, dict):
        return grid_of_json(document, None, None, context)
    if "data" not in document or document.keys() - _MEMBERS:
        raise InputError(
            f"The JSON object has the members {listing(list(map(quote, document)))}. Give a list "
            'of rows, a list of records, or an object of "data" with optional "labels" and '
            '"columns".'
        )
    return grid_of_json(document["data"], document.get("labels"), document.get("columns"), context)


def grid_of_json(data: Any, labels: Any, columns: Any, context: Context) -> Grid:
    if not isinstance(data, list) or not data:
        raise InputError(
            f"The data is {_show(data)}. Give a list of rows, such as [[1, 2], [3, 4]].", "/data"
        )
    names = None if columns is None else _names(columns)
    if isinstance(data[0], dict):
        grid = _from_records(data, names, context)
    else:
        grid = Grid(_from_rows(data, context), names)
        if names is not None and len(names) != grid.n_columns:
            raise InputError(
                f"There are {len(names):,} names for {grid.n_columns:,} columns; give one a "
                "column.",
                "/columns",
            )
    grid = oriented(grid, context)
    if labels is not None:
        grid.labels = "label", _labels(labels)
    return grid


def _from_rows(rows: list[Any], context: Context) -> Array:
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
    if not set(map(type, chain.from_iterable(rows))) <= _NUMERIC:
        cells = enumerate(chain.from_iterable(rows))
        row, column = divmod(next(at for at, cell in cells if type(cell) not in _NUMERIC), width)
        raise InputError(
            f"Row {row + 1}, column {column + 1} is {_show(rows[row][column])}. Give a number, or "
            "null for a missing value.",
            f"/data/{row}/{column}",
        )
    return np.array(rows, np.float64)


def _from_records(records: list[Any], names: list[str] | None, context: Context) -> Grid:
    _check_all(records, dict, "a record like row 1. Write every row the same way")
    keys = dict.fromkeys(chain.from_iterable(records))
    if absent := [quote(name) for name in names or () if name not in keys]:
        raise InputError(f"No record has {listing(absent)}. Name the records' keys.", "/columns")
    names = list(keys) if names is None else names
    context.limits.check_cells(len(records) * len(names))
    grid = Grid(np.empty((len(records), len(names))), names)
    for column, name in enumerate(names):
        cells = [record.get(name) for record in records]
        kinds = set(map(type, cells))
        if kinds & {list, dict}:
            row = next(row for row, cell in enumerate(cells) if isinstance(cell, list | dict))
            raise InputError(
                f"{grid.name_cell(row, column)} is {_show(cells[row])}. Give a number, text or "
                "null.",
                f"/data/{row}",
            )
        if not kinds <= _NUMERIC:
            words = [None if type(cell) in _NUMERIC else _word(cell) for cell in cells]
            cells = [cell if type(cell) in _NUMERIC else None for cell in cells]
            grid.words[column] = text_array(words)
        grid.numbers[:, column] = np.array(cells, np.float64)
    return grid


def _check_all(rows: list[Any], kind: type, expected: str) -> None:
    if set(map(type, rows)) != {kind}:
        row = next(row for row, value in enumerate(rows) if type(value) is not kind)
        raise InputError(f"Row {row + 1} is {_show(rows[row])}, not {expected}.", f"/data/{row}")


def _names(columns: Any) -> list[str]:
    if not isinstance(columns, list) or not set(map(type, columns)) <= {str, int}:
        raise InputError("The columns must be a list of names, one a column.", "/columns")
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


def _word(value: str | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else value


def _show(value: Any) -> str:
    if isinstance(value, list | dict):
        return ("a list" if value else "empty") if isinstance(value, list) else "an object"
    return f"the text {quote(value)}" if isinstance(value, str) else orjson.dumps(value).decode()
