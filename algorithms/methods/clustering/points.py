"""Rows in the form that the clustering kernels read."""

from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.threads import even_split
from algorithms.data.matrix import Matrix
from algorithms.data.origin import central_origin, moved_sparse
from algorithms.numerics.linalg import eigenpairs
from algorithms.numerics.scatter import row_products

_BLOCK_CELLS = 1 << 20
_SQUARED_RESOLUTION = 1e-3


@dataclass(frozen=True, eq=False)
class Points:
    """`(matrix.values - origin) / matrix.scale`: the matrix, moved to where distances keep their
    digits. Bytes stay bytes where they can, and sparse rows stay sparse."""

    matrix: Matrix
    origin: Floats
    rows: tuple[Array, Integers, Integers]
    blocks: list[slice]

    @classmethod
    def of(cls, matrix: Matrix, origin: Floats | None = None) -> Points:
        values, (n_rows, n_columns) = matrix.values, matrix.shape
        plain_bytes = values.dtype == np.uint8 and matrix.scale is None
        if origin is None:
            origin = np.zeros(n_columns) if plain_bytes else central_origin(matrix)
        starts, columns = np.empty(0, np.int64), np.empty(0, np.uint32)
        if matrix.is_sparse:
            moved = moved_sparse(matrix, origin)
            starts, columns = moved.indptr.astype(np.int64), moved.indices.astype(np.uint32)
            values = moved.data[None]
        elif not plain_bytes or origin.any():
            values = Matrix(values, origin, matrix.scale).dense()
        # A row costs its margins as well as its cells.
        blocks = even_split(n_rows, 1 + _BLOCK_CELLS // (values.size // n_rows + 32))
        return cls(matrix, origin, (values, starts, columns), blocks)

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def take(self, chosen: Integers) -> Floats:
        """Those rows, dense."""
        if not self.matrix.is_sparse:
            return self.rows[0][chosen].astype(np.float64, copy=False)
        return Matrix(self.matrix.values, self.origin, self.matrix.scale).block(chosen)

    def in_own_span(self, context: Context) -> tuple[Points, float]:
        """Points as far from each other as these dense ones, with only as many columns as rows;
        and the least sum of squared distances that they give to full accuracy."""
        values, vectors = eigenpairs(row_products(Matrix(self.rows[0]), context))
        coordinates = np.ascontiguousarray(vectors.T * np.sqrt(values.clip(0)))
        return Points.of(Matrix(coordinates)), _SQUARED_RESOLUTION * float(values[0])

    @property
    def offset(self) -> Floats:
        """What to add to a point to place it among the matrix's rows."""
        return Matrix(self.origin[None], self.matrix.shift, self.matrix.scale).block(slice(1))
