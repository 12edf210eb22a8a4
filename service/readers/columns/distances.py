"""Tells a matrix of distances from one of features, and checks it."""

from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.matrix import Matrix
from algorithms.data.names import unique_names
from algorithms.data.table import Table
from service.readers.grid import as_text, is_whole
from service.readers.reading import ReadContext

# Relative to the largest value; single precision leaves this much asymmetry.
_ROUNDING = 1e-6
# A network's adjacency matrix is symmetric with a zero diagonal too, but has many more zeros.
_LEAST_POSITIVE_SHARE = 0.9
_FEWEST_UNNAMED_ROWS = 8


def with_kind(table: Table, context: ReadContext, *, guess: bool) -> Table:
    """The table as distances, if the option or (with `guess`) its values say that it holds them."""
    kind, (n_rows, n_columns) = context.options.kind, table.matrix.shape
    names = table.annotations.get(table.row_names or "")
    rows = None if names is None else unique_names(name or "" for name in as_text(names))
    if kind == "distances":
        return _as_distances(table, _dense(table), rows)
    if kind or not guess or n_rows != n_columns or n_rows < 2 or (values := _dense(table)) is None:
        return table
    is_like_correlations = _is_symmetric(values, diagonal=1) and not is_whole(values)
    if is_like_correlations and np.abs(values).max() <= 1 + _ROUNDING:
        context.warn(
            "The matrix is symmetric with ones on its diagonal, so it looks like a correlation "
            "matrix, but its rows were read as samples. Send the data that it came from; or, to "
            "map its rows, send 1 − r with kind=distances."
        )
    is_known = n_rows >= _FEWEST_UNNAMED_ROWS or (rows and rows == table.columns)
    if not (is_known and _is_symmetric(values, diagonal=0)):
        return table
    is_positive = np.count_nonzero(values > 0) >= _LEAST_POSITIVE_SHARE * n_rows * (n_rows - 1)
    if not is_positive or values.min() < -_ROUNDING * values.max():
        return table
    context.warn(
        "The matrix is square and symmetric with zeros on its diagonal, so it was read as the "
        "distances between its rows. If its columns are features, set kind=features."
    )
    return _as_distances(table, values, rows)


def _as_distances(table: Table, values: Array | None, rows: list[str] | None) -> Table:
    if values is None or not values.size:
        raise InputError(
            "Most distances are absent from the matrix. Give every one, or set kind=features.",
            "/kind",
        )
    is_wrong = ~(values >= -_ROUNDING * np.fmax.reduce(values, None))
    if is_wrong.any():
        row, column = divmod(int(is_wrong.argmax()), values.shape[1])
        fault = "missing" if np.isnan(values[row, column]) else "negative"
        raise InputError(
            f"The distance in row {row + 1}, {table.name_column(column)} is {fault}. Give every "
            "distance, on both sides of the diagonal, as a number from 0 up; or set kind=features.",
            "/kind",
        )
    columns = table.columns
    if rows and columns and rows != columns and sorted(rows) == sorted(columns):
        place = {name: column for column, name in enumerate(columns)}
        values, columns = values.take([place[name] for name in rows], axis=1), rows
    # Distances from new rows may be square too, but their columns are the training rows.
    if rows and all(rows) and len(rows) == values.shape[1] and _is_symmetric(values, diagonal=0):
        columns = rows
    values = np.maximum(values, 0) if values.min() < 0 else values
    return replace(table, matrix=Matrix(values), columns=columns, kind="distances")


def _dense(table: Table) -> Array | None:
    """None if most values are absent. Unlike `Matrix.dense`, this copies nothing that is dense."""
    held, (n_rows, n_columns) = table.matrix.values, table.matrix.shape
    if table.matrix.is_sparse and 2 * held.nnz < n_rows * n_columns:
        return None
    values: Array = held.toarray() if table.matrix.is_sparse else held
    return values


def _is_symmetric(values: Array, diagonal: int) -> bool:
    tolerance = _ROUNDING * float(np.nan_to_num(np.abs(values[0]).max()))
    return np.allclose(values.diagonal(), diagonal, 0, tolerance) and all(
        np.allclose(values[rows], values[:, rows].T, _ROUNDING, tolerance)
        for rows in split(len(values), 256)
    )
