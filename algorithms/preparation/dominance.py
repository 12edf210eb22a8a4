"""The warning that one unscaled column decides the result, as an income does beside counts."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table

_NEARLY_ALL = 0.9
# Of a few columns in one unit, one may hold most of the variance, but not this many times a usual
# column's.
_OUT_OF_SCALE = 25
# A sample rules most tables out, which saves a pass over them.
_SAMPLE_CELLS, _LEAST_SAMPLE_ROWS, _SUSPECT_IN_SAMPLE = 1 << 15, 16, 0.3


def warn_of_dominant_column(table: Table, context: Context) -> None:
    """For rows that a method will compare in their own units."""
    matrix = table.matrix
    step = min(matrix.cells.size // _SAMPLE_CELLS, matrix.shape[0] // _LEAST_SAMPLE_ROWS)
    if step > 1 and _shares(matrix.take(slice(None, None, step))).max() < _SUSPECT_IN_SAMPLE:
        return
    shares = _shares(matrix)
    column = int(shares.argmax())
    if shares[column] < _NEARLY_ALL:
        return
    others = np.delete(shares, column)
    if others.any() and shares[column] > _OUT_OF_SCALE * np.median(others[others > 0]):
        share = f"{shares[column]:.1%}" if shares[column] < 0.999 else "over 99.9%"
        context.warn(
            f"Nearly all the variance ({share}) is in {table.name_column(column)}, which all but "
            "decides the result. If the columns are in different units, set prepare.standardize."
        )


def _shares(matrix: Matrix) -> Floats:
    squares = matrix.moments.squares
    shares: Floats = squares / (squares.sum() or 1)
    return shares
