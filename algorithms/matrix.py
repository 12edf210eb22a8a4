"""A dense or sparse matrix that is centred and scaled on the fly, a block of rows at a time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.arrays import Floats, Integers, Mask
from algorithms.threads import map_blocks, split, sum_blocks

BLOCK_CELLS = 1 << 19
# A column whose whole range is within this share of its size differs by rounding alone.
ROUNDING = 4 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Moments:
    """Per column: the mean and the sum of squared deviations from it, which is 0 if constant."""

    mean: Floats
    squares: Floats

    @property
    def constant(self) -> Mask:
        return np.equal(self.squares, 0)

    def scale(self, divisor: float) -> Floats:
        """Standard deviations, with 1 for constant columns so that dividing leaves them zero."""
        return np.where(self.constant, 1.0, np.sqrt(self.squares / max(divisor, 1)))


@dataclass(frozen=True, eq=False)
class Matrix:
    """Stands for `(values - shift) / scale`, without making that array.

    `values` is a C-ordered uint8, float32 or float64 array, or a `scipy.sparse.csr_array` of those
    types. It may be read-only, and is never written to.
    """

    values: Any
    shift: Floats | None = None
    scale: Floats | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.values.shape[0]), int(self.values.shape[1])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def rescaled(self, shift: Floats | None, scale: Floats | None = None) -> "Matrix":
        """`(self - shift) / scale`."""
        if self.scale is not None:
            shift = None if shift is None else shift * self.scale
            scale = self.scale if scale is None else scale * self.scale
        if self.shift is not None:
            shift = self.shift if shift is None else shift + self.shift
        return Matrix(self.values, shift, scale)

    def take(self, rows: slice | Integers) -> "Matrix":
        return replace(self, values=self.values[rows])

    def blocks(self, cells: int = BLOCK_CELLS) -> list[slice]:
        """Row ranges of about `cells` dense cells each."""
        return split(self.shape[0], cells // self.shape[1])

    def block(self, rows: slice | Integers) -> Floats:
        """Those rows as a new, writable float64 array."""
        stored = self.values[rows]
        block: Floats = (stored.toarray() if self.is_sparse else stored).astype(np.float64)
        if self.shift is not None:
            block -= self.shift
        if self.scale is not None:
            block /= self.scale
        return block

    def dense(self) -> Floats:
        """All rows as a new, writable float64 array."""
        whole = np.empty(self.shape)
        map_blocks(lambda rows: np.copyto(whole[rows], self.block(rows)), self.blocks())
        return whole

    def times(self, right: Floats) -> Floats:
        """`self @ right`, for a 2-D `right`."""
        product = np.empty((self.shape[0], right.shape[1]))
        if self.scale is not None:
            right = right / self.scale[:, None]
        if self.is_sparse:
            offset = 0.0 if self.shift is None else self.shift @ right
            map_blocks(
                lambda rows: np.subtract(self.values[rows] @ right, offset, out=product[rows]),
                self._sparse_blocks(),
            )
        else:
            shifted = Matrix(self.values, self.shift)
            map_blocks(
                lambda rows: np.matmul(shifted.block(rows), right, out=product[rows]), self.blocks()
            )
        return product

    def transposed_times(self, right: Floats) -> Floats:
        """`self.T @ right`, for a 2-D `right`."""
        product: Floats
        if self.is_sparse:
            product = sum_blocks(
                lambda rows: self.values[rows].T @ right[rows], self._sparse_blocks()
            )
            if self.shift is not None:
                product -= np.outer(self.shift, right.sum(axis=0))
        else:
            shifted = Matrix(self.values, self.shift)
            product = sum_blocks(lambda rows: shifted.block(rows).T @ right[rows], self.blocks())
        if self.scale is not None:
            product /= self.scale[:, None]
        return product

    @cached_property
    def moments(self) -> Moments:
        mean, squares = self._sparse_moments() if self.is_sparse else self._dense_moments()
        squares[np.sqrt(squares / self.shape[0]) <= ROUNDING * np.abs(mean)] = 0
        if self.shift is not None:
            mean = mean - self.shift
        if self.scale is not None:
            mean, squares = mean / self.scale, squares / self.scale**2
        return Moments(mean, squares)

    def _dense_moments(self) -> tuple[Floats, Floats]:
        # Measured from the first row, so that a distant origin costs no digits.
        origin = self.values[0].astype(np.float64)
        relative = Matrix(self.values, origin)

        def measure(rows: slice) -> tuple[int, Floats, Floats]:
            block = relative.block(rows)
            mean = block.mean(axis=0)
            block -= mean
            return len(block), mean, np.einsum("ij,ij->j", block, block)

        counts, means, squares = map(
            np.array, zip(*map_blocks(measure, self.blocks()), strict=True)
        )
        mean = counts @ means / self.shape[0]
        return origin + mean, squares.sum(axis=0) + counts @ (means - mean) ** 2

    def _sparse_moments(self) -> tuple[Floats, Floats]:
        n_rows, n_columns = self.shape
        columns, stored = self.values.indices, self.values.data
        zeros = n_rows - np.bincount(columns, minlength=n_columns)
        mean = np.bincount(columns, stored, n_columns) / n_rows
        # A second pass takes the rounding of the first out of the mean.
        mean += (np.bincount(columns, stored - mean[columns], n_columns) - zeros * mean) / n_rows
        squares = np.bincount(columns, (stored - mean[columns]) ** 2, n_columns)
        return mean, squares + zeros * mean**2

    def _sparse_blocks(self) -> list[slice]:
        return split(self.shape[0], self.shape[0] * BLOCK_CELLS // max(1, self.values.nnz))
