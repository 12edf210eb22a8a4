"""A dense or sparse matrix that is centred and scaled on the fly, a block of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers, Mask
from algorithms.core.threads import map_blocks, split, sum_blocks

BLOCK_CELLS = 1 << 19
# A block of this size is still in the core's cache when it is used after being converted.
_CACHED_CELLS = 1 << 16
_SPARSE_BLOCKS = 8
_FEW_VECTORS = 3
_SAMPLE_ROWS = 256
# Taking a centre of up to this many spreads out after a product costs few digits.
_NEAR_SPREADS = 4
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

    @property
    def cells(self) -> Array:
        """The stored numbers in one line: all of a dense matrix, the non-zeros of a sparse one."""
        cells: Array = self.values.data if self.is_sparse else self.values.reshape(-1)
        return cells

    @cached_property
    def norm(self) -> float:
        """One quick pass that rules missing and extreme values out; it is NaN if any value is."""
        cells = self.cells
        if cells.dtype.kind != "f":
            return 1.0
        with np.errstate(all="ignore"):
            return float(np.sqrt(cells @ cells))

    def rescaled(self, shift: Floats | None, scale: Floats | None = None) -> Matrix:
        """`(self - shift) / scale`."""
        if self.scale is not None:
            shift = None if shift is None else shift * self.scale
            scale = self.scale if scale is None else scale * self.scale
        if self.shift is not None:
            shift = self.shift if shift is None else shift + self.shift
        return Matrix(self.values, shift, scale)

    def take(self, rows: slice | Integers) -> Matrix:
        return replace(self, values=self.values[rows])

    def take_columns(self, columns: slice | Integers) -> Matrix:
        shift, scale = (
            None if each is None else each[columns] for each in (self.shift, self.scale)
        )
        return Matrix(self.values[:, columns], shift, scale)

    def blocks(self, cells: int = BLOCK_CELLS) -> list[slice]:
        """Row ranges of about `cells` dense cells each."""
        return split(self.shape[0], cells // max(self.shape[1], 1))

    def stored_blocks(self, cells: int) -> list[slice]:
        """Row ranges of about `cells` stored cells each."""
        return split(self.shape[0], cells * self.shape[0] // max(self.cells.size, 1))

    def block(self, rows: slice | Integers) -> Floats:
        """Those rows as a new, writable float64 array."""
        stored: Array = self.values[rows].toarray() if self.is_sparse else self.values[rows]
        block: Floats
        if self.shift is not None and stored.dtype == np.float64:
            block = stored - self.shift
        else:  # converting first is quicker than subtracting across types
            block = stored.astype(np.float64)
            if self.shift is not None:
                block -= self.shift
        if self.scale is not None:
            block /= self.scale
        return block

    def dense(self) -> Floats:
        """All rows as a new, writable float64 array."""
        whole = np.empty(self.shape)
        blocks = self.blocks(_CACHED_CELLS)
        map_blocks(lambda rows: np.copyto(whole[rows], self.block(rows)), blocks)
        return whole

    def times(self, right: Floats) -> Floats:
        """`self @ right`, for a 2-D `right`."""
        product = np.empty((self.shape[0], right.shape[1]))
        right = np.ascontiguousarray(right if self.scale is None else right / self.scale[:, None])
        if self.is_sparse:
            parts, shift = self.sparse_parts
            offset = shift @ right
            map_blocks(
                lambda part: np.subtract(_sparse_times(part[1], right), offset, product[part[0]]),
                parts,
            )
        else:
            late = self.shift if self.shift is not None and self.is_near(self.shift) else None
            factor = self if late is None else Matrix(self.values)
            map_blocks(
                lambda rows: np.matmul(factor.unscaled(rows), right, out=product[rows]),
                self._product_blocks(right.shape[1]),
            )
            if late is not None:
                product -= late @ right
        return product

    def transposed_times(self, right: Floats) -> Floats:
        """`self.T @ right`, for a 2-D `right`."""
        product: Floats
        if self.is_sparse:
            parts, shift = self.sparse_parts
            product = sum_blocks(lambda part: _sparse_times(part[1].T, right[part[0]]), parts)
            product -= np.outer(right.sum(axis=0), shift).T
        elif self.shape[0] < self.shape[1]:  # too few rows to share out
            product = np.hstack(
                map_blocks(
                    lambda columns: right.T @ self.take_columns(columns).unscaled(slice(None)),
                    split(self.shape[1], max(BLOCK_CELLS // self.shape[0], 512)),
                )
            ).T
        else:
            product = sum_blocks(
                lambda rows: right[rows].T @ self.unscaled(rows),
                self._product_blocks(right.shape[1]),
            ).T
        if self.scale is not None:
            product /= self.scale[:, None]
        return product

    @cached_property
    def moments(self) -> Moments:
        measure = self._sparse_moments if self.is_sparse else self._dense_moments
        return self.moments_from(*measure())

    def moments_from(self, origin: Floats, offset: Floats, squares: Floats) -> Moments:
        """The moments, given that `values` has the mean `origin + offset` and these squares."""
        constant = np.sqrt(squares.clip(0) / self.shape[0]) <= ROUNDING * np.abs(origin + offset)
        squares = np.where(constant, 0.0, squares)
        mean = (origin if self.shift is None else origin - self.shift) + offset
        if self.scale is not None:
            mean, squares = mean / self.scale, squares / self.scale / self.scale
        return Moments(mean, squares)

    @cached_property
    def sparse_parts(self) -> tuple[list[tuple[slice, Any]], Floats]:
        """Float64 CSR blocks with their row ranges, and the shift still to be taken from them.

        Columns without zeros are shifted here and now. Only they can lie far from the origin for
        their spread, where shifting after a product would cancel its digits.
        """
        shift = np.zeros(self.shape[1]) if self.shift is None else self.shift
        early = np.where(self._stored_per_column() == self.shape[0], shift, 0.0)

        def part(rows: slice) -> tuple[slice, Any]:
            bounds = self.values.indptr[rows.start : rows.stop + 1]
            cells = slice(bounds[0], bounds[-1])
            data, columns = self.values.data[cells], self.values.indices[cells]
            data = data - early[columns] if early.any() else data.astype(np.float64, copy=False)
            shape = (len(bounds) - 1, self.shape[1])
            return rows, type(self.values)((data, columns, bounds - bounds[0]), shape=shape)

        count = min(_SPARSE_BLOCKS, 1 + self.values.nnz // (BLOCK_CELLS // 2))
        return map_blocks(part, split(self.shape[0], -(-self.shape[0] // count))), shift - early

    def sample(self) -> Floats:
        """A few hundred evenly spaced rows of `values`."""
        return Matrix(self.values).block(slice(None, None, 1 + self.shape[0] // _SAMPLE_ROWS))

    def is_near(self, centre: Floats) -> bool:
        """Whether a centre of `values` is so near zero, for their spread, that it may be taken out
        after a product, which saves a copy of every block. Few rows are not worth finding out."""
        if self.shape[0] < 8 * _SAMPLE_ROWS:
            return False
        spread = np.abs(self.sample() - centre).mean(axis=0)
        return bool(np.all(np.abs(centre) <= _NEAR_SPREADS * spread))

    def unscaled(self, rows: slice) -> Floats:
        """Rows that are shifted only, to be read: they may be a view of the stored ones."""
        if self.shift is None and not self.is_sparse:
            return np.asarray(self.values[rows], np.float64)
        return Matrix(self.values, self.shift).block(rows)

    def _product_blocks(self, width: int) -> list[slice]:
        # Enough rows that reading the other factor is not the larger cost.
        return split(self.shape[0], max(_CACHED_CELLS // self.shape[1], min(2 * width, 512)))

    def _dense_moments(self) -> tuple[Floats, Floats, Floats]:
        # Measured from the first row, so that a distant origin costs no digits.
        origin = self.values[0].astype(np.float64)
        relative = Matrix(self.values, origin)

        def measure(rows: slice) -> tuple[int, Floats, Floats]:
            block = relative.block(rows)
            mean = np.ones(len(block)) @ block / len(block)
            block -= mean
            return len(block), mean, np.einsum("ij,ij->j", block, block)

        counts, means, squares = map(
            np.array, zip(*map_blocks(measure, self._product_blocks(32)), strict=True)
        )
        mean = counts @ means / self.shape[0]
        return origin, mean, squares.sum(axis=0) + counts @ (means - mean) ** 2

    def _sparse_moments(self) -> tuple[Floats, Floats, Floats]:
        n_rows, n_columns = self.shape
        zeros = n_rows - self._stored_per_column()
        origin = self._sum_cells(lambda at, cells: np.bincount(at, cells, n_columns)) / n_rows

        def measure(columns: Integers, cells: Array) -> Floats:
            cells = cells - origin[columns]
            return np.array([np.bincount(columns, each, n_columns) for each in (cells, cells**2)])

        # The second pass also takes the rounding of the first out of the mean.
        sums, squares = self._sum_cells(measure)
        offset = (sums - zeros * origin) / n_rows
        return origin, offset, squares + zeros * origin**2 - n_rows * offset**2

    def _stored_per_column(self) -> Array:
        return self._sum_cells(lambda columns, _: np.bincount(columns, minlength=self.shape[1]))

    def _sum_cells(self, measure: Callable[[Integers, Array], Array]) -> Array:
        """The sum of `measure(columns, cells)` over runs of a sparse matrix's stored cells."""
        total: Array = sum_blocks(
            lambda run: measure(self.values.indices[run].astype(np.intp), self.values.data[run]),
            split(self.values.nnz, max(4 * _CACHED_CELLS, self.shape[1])),
        )
        return total


def _sparse_times(sparse: Any, right: Floats) -> Floats:
    # SciPy multiplies by one vector several times quicker than by each of a few at once.
    few = right.shape[1] <= _FEW_VECTORS
    product: Floats = np.array([sparse @ each for each in right.T]).T if few else sparse @ right
    return product
