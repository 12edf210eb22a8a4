"""Normalising rows and taking logarithms, a block of rows at a time."""

from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks
from algorithms.data.matrix import Matrix

# Small enough that a block's temporary arrays stay in the cache.
_BLOCK_CELLS = 1 << 17


def row_sizes(matrix: Matrix, kind: str) -> Floats:
    """Each row's sum (`"total"`) or length (`"l2"`)."""

    def measure(rows: slice) -> Floats:
        cells = _cells(matrix, rows)
        if kind == "total" and cells.min(initial=0) < 0:
            raise InputError(
                'normalize "total" is for counts, but some values are negative; use "l2".',
                "/prepare/normalize",
            )
        terms = np.square(cells, dtype=np.float64) if kind == "l2" else cells
        if not matrix.is_sparse:
            return np.asarray(terms, np.float64) @ np.ones(matrix.shape[1])
        bounds = matrix.values.indptr[rows.start : rows.stop + 1]
        sums, is_filled = np.zeros(len(bounds) - 1), np.diff(bounds) > 0
        starts = bounds[:-1][is_filled] - bounds[0]
        sums[is_filled] = np.add.reduceat(np.asarray(terms, np.float64), starts)
        return sums

    sums = np.concatenate(map_blocks(measure, matrix.stored_blocks(_BLOCK_CELLS)))
    return np.sqrt(sums) if kind == "l2" else sums


def scaled(matrix: Matrix, factors: Floats | None, log1p: bool) -> Matrix:
    """Each row times its factor, and then, if asked, log(1 + x)."""
    if factors is None and not log1p:
        return matrix
    values = matrix.values
    cells = np.empty(values.data.shape if matrix.is_sparse else values.shape)

    def scale(rows: slice) -> None:
        block = cells[_span(matrix, rows)]
        np.multiply(_cells(matrix, rows), _per_cell(matrix, rows, factors), block, dtype=float)
        if log1p:
            if block.min(initial=0) <= -1:
                raise InputError("log1p needs every value to be above −1.", "/prepare/log1p")
            np.log1p(block, block)

    map_blocks(scale, matrix.stored_blocks(_BLOCK_CELLS))
    return with_cells(matrix, cells)


def scaled_sparse_block(matrix: Matrix, rows: slice, factors: Floats | None) -> Any:
    """Those rows of a sparse matrix, each times its factor, as a new float64 CSR array."""
    values, span = matrix.values, _span(matrix, rows)
    cells = np.multiply(values.data[span], _per_cell(matrix, rows, factors), dtype=float)
    bounds = values.indptr[rows.start : rows.stop + 1]
    shape = (len(bounds) - 1, matrix.shape[1])
    return type(values)((cells, values.indices[span], bounds - bounds[0]), shape=shape)


def with_cells(matrix: Matrix, cells: Array) -> Matrix:
    """The matrix with other stored numbers: all of a dense one, the non-zeros of a sparse one."""
    values = matrix.values
    if matrix.is_sparse:
        return Matrix(type(values)((cells, values.indices, values.indptr), shape=values.shape))
    return Matrix(cells.reshape(values.shape))


def _span(matrix: Matrix, rows: slice) -> slice:
    return slice(*matrix.values.indptr[[rows.start, rows.stop]]) if matrix.is_sparse else rows


def _cells(matrix: Matrix, rows: slice) -> Array:
    cells: Array = (matrix.values.data if matrix.is_sparse else matrix.values)[_span(matrix, rows)]
    return cells


def _per_cell(matrix: Matrix, rows: slice, per_row: Floats | None) -> Floats | float:
    if per_row is None:
        return 1.0
    if matrix.is_sparse:
        return np.repeat(per_row[rows], np.diff(matrix.values.indptr[rows.start : rows.stop + 1]))
    return per_row[rows, None]
