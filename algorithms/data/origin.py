"""Moving rows near the origin, where products of them keep the digits that distances need."""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix

_SAMPLE = 101


def central_origin(matrix: Matrix) -> Floats:
    """Medians of a sample of the stored values: outliers cannot drag them away, and subtracting
    them is often exact."""
    values, (n_rows, n_columns) = matrix.values, matrix.shape
    sample, moved = values[:: max(1, n_rows // _SAMPLE)], np.ones(n_columns, bool)
    if matrix.is_sparse:
        # Moving only the columns that are mostly filled at most doubles the non-zeros.
        moved = 2 * np.bincount(values.indices, minlength=n_columns) > n_rows
        sample = sample[:, moved].toarray()
    origin = np.zeros(n_columns)
    origin[moved] = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
    return origin


def moved_sparse(matrix: Matrix, origin: Floats) -> Any:
    """`(matrix.values - origin) / matrix.scale` as a float64 CSR array with sorted columns."""
    rows, sparse = matrix.values.astype(np.float64, copy=False), type(matrix.values)
    if origin.any():
        rows = rows - sparse(np.ones((rows.shape[0], 1))) @ sparse(origin[None])
    if matrix.scale is not None:
        rows = sparse(
            (rows.data / matrix.scale[rows.indices], rows.indices, rows.indptr), rows.shape
        )
    return rows if rows.has_sorted_indices else rows.sorted_indices()
