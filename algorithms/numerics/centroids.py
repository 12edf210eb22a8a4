"""The means of groups of rows, and each row's distance from its own. Sparse rows stay sparse."""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.threads import map_blocks, sum_blocks
from algorithms.data.matrix import BLOCK_CELLS, Matrix

_CACHED_CELLS = 1 << 16


def group_means(matrix: Matrix, groups: Integers, count: int) -> Floats:
    """Groups × columns, given each row's group from 0. The mean of an empty group is not used."""
    from scipy.sparse import csc_array  # slow to import

    n_rows, n_columns = matrix.shape
    weights = 1 / np.bincount(groups, minlength=count)[groups]
    members = csc_array((weights, groups, np.arange(n_rows + 1)), shape=(count, n_rows))
    if matrix.is_sparse:
        stored = (members.tocsr() @ matrix.values).toarray()
        return Matrix(stored, matrix.shift, matrix.scale).dense()
    blocks = matrix.blocks(max(BLOCK_CELLS, count * n_columns))
    means: Floats = sum_blocks(lambda rows: members[:, rows] @ matrix.block(rows), blocks)
    return means


def squared_distances_to(matrix: Matrix, centres: Floats, groups: Integers) -> Floats:
    """‖x − c‖² for each row x and the centre c of its group."""
    if matrix.is_sparse:
        return _sparse_distances(matrix, centres, groups)

    def measure(rows: slice) -> Floats:
        gaps = matrix.block(rows)
        gaps -= centres[groups[rows]]
        squares: Floats = np.einsum("ij,ij->i", gaps, gaps)
        return squares

    return np.concatenate(map_blocks(measure, matrix.blocks(_CACHED_CELLS)))


def _sparse_distances(matrix: Matrix, centres: Floats, groups: Integers) -> Floats:
    """The distance of a row of zeros, corrected at the stored cells."""
    values = matrix.values
    scale = np.ones(matrix.shape[1]) if matrix.scale is None else matrix.scale
    from_zero = centres if matrix.shift is None else centres + matrix.shift / scale
    squares = np.einsum("ij,ij->i", from_zero, from_zero)

    def measure(rows: slice) -> Floats:
        bounds = values.indptr[rows.start : rows.stop + 1]
        cells, lengths = slice(bounds[0], bounds[-1]), np.diff(bounds)
        columns, owners = values.indices[cells], np.repeat(np.arange(len(lengths)), lengths)
        stored, centre = (
            values.data[cells] / scale[columns],
            from_zero[groups[rows][owners], columns],
        )
        changes = np.bincount(owners, stored * (stored - 2 * centre), len(lengths))
        distances: Floats = np.maximum(squares[groups[rows]] + changes, 0)
        return distances

    return np.concatenate(map_blocks(measure, matrix.stored_blocks(_CACHED_CELLS)))
