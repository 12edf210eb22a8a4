"""Sums of products of a matrix's columns or rows, in one pass and without a centred copy."""

from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats
from algorithms.context import Context
from algorithms.matrix import BLOCK_CELLS, Matrix, Moments
from algorithms.threads import even_split, split, sum_blocks

# Bytes less 128 have products of at most 2¹⁴, so float32 adds up 2¹⁰ of them without rounding.
_BYTE_MIDDLE = 128
_EXACT_ROWS = 1024
_BLOCK_ROWS = 4096
# A product of two sparse cells takes about as long as this many dense ones.
SPARSE_PRODUCT_COST = 200


@dataclass(frozen=True)
class Scatter:
    moments: Moments
    products: Floats
    """Σ (x − mean)(x − mean)ᵀ, exactly zero for constant columns."""


def scatter(matrix: Matrix, context: Context) -> Scatter:
    # Products are taken about an origin near the mean, which leaves little to cancel afterwards.
    if matrix.is_sparse and _sparse_products_pay(matrix):
        origin, sums, products = _sparse_products(matrix, context)
    elif matrix.values.dtype == np.uint8 and not matrix.is_sparse:
        origin, sums, products = _byte_products(matrix, context)
    else:
        origin, sums, products = _float_products(matrix, context)
    n_rows = matrix.shape[0]
    products -= np.outer(sums, sums) / n_rows
    moments = matrix.moments_from(origin, sums / n_rows, products.diagonal())
    weights = ~moments.constant / (1.0 if matrix.scale is None else matrix.scale)
    products *= np.outer(weights, weights)
    return Scatter(moments, products)


def column_products(matrix: Matrix, context: Context) -> Floats:
    """MᵀM."""
    spread = scatter(matrix, context)
    return spread.products + matrix.shape[0] * np.outer(spread.moments.mean, spread.moments.mean)


def row_products(matrix: Matrix, context: Context) -> Floats:
    """MMᵀ."""

    def multiply(columns: slice) -> Floats:
        context.report("covariance", columns.start, matrix.shape[1])
        part = matrix.take_columns(columns)
        block = part.unscaled(slice(None)) if part.scale is None else part.block(slice(None))
        return block @ block.T

    products: Floats = sum_blocks(multiply, long_blocks(*matrix.shape[::-1]))
    return products


def long_blocks(length: int, width: int) -> list[slice]:
    """Ranges long enough that multiplying a block outweighs adding up its width × width result."""
    return even_split(length, max(_BLOCK_ROWS, BLOCK_CELLS // 4 // width, 2 * width))


def _float_products(matrix: Matrix, context: Context) -> tuple[Floats, Floats, Floats]:
    n_rows, n_columns = matrix.shape
    sample = matrix.sample()
    origin = sample[0] + (sample - sample[0]).mean(axis=0)
    if not matrix.is_sparse and matrix.is_near(origin):
        origin = np.zeros(n_columns)
    relative = Matrix(matrix.values, origin if origin.any() else None)

    def multiply(rows: slice) -> Floats:
        context.report("covariance", rows.start, n_rows)
        block, both = relative.unscaled(rows), np.empty((n_columns + 1, n_columns))
        np.matmul(np.ones(len(block)), block, out=both[0])
        np.matmul(block.T, block, out=both[1:])
        return both

    both = sum_blocks(multiply, long_blocks(n_rows, n_columns))
    return origin, both[0], both[1:]


def _byte_products(matrix: Matrix, context: Context) -> tuple[Floats, Floats, Floats]:
    """Exact, and twice as quick as in float64."""
    n_rows, n_columns = matrix.shape

    def multiply(rows: slice) -> Floats:
        stored, both = matrix.values[rows], np.zeros((n_columns + 1, n_columns))
        for run in split(len(stored), _EXACT_ROWS):
            context.report("covariance", rows.start + run.start, n_rows)
            block = (stored[run] ^ _BYTE_MIDDLE).view(np.int8).astype(np.float32)
            both[0] += np.ones(len(block), np.float32) @ block
            both[1:] += block.T @ block
        return both

    both = sum_blocks(multiply, even_split(n_rows, 4 * _EXACT_ROWS))
    move = np.rint(both[0] / n_rows)  # whole, so that moving the origin is exact too
    return _BYTE_MIDDLE + move, *_moved(both[0], both[1:], move, n_rows)


def _sparse_products(matrix: Matrix, context: Context) -> tuple[Floats, Floats, Floats]:
    n_rows, n_columns = matrix.shape
    origin = Matrix(matrix.values).moments.mean
    parts, move = Matrix(matrix.values, origin).sparse_parts

    def multiply(index: int) -> Floats:
        context.report("covariance", index, len(parts))
        part, both = parts[index][1], np.zeros((n_columns + 1, n_columns))
        both[0] = part.sum(axis=0)
        (part.T.tocsr() @ part).toarray(out=both[1:])
        return both

    both = sum_blocks(multiply, range(len(parts)))
    return origin, *_moved(both[0], both[1:], move, n_rows)


def _sparse_products_pay(matrix: Matrix) -> bool:
    per_row = np.diff(matrix.values.indptr).astype(np.float64)
    return bool(SPARSE_PRODUCT_COST * np.mean(per_row**2) < matrix.shape[1] ** 2)


def _moved(sums: Floats, products: Floats, move: Floats, n_rows: int) -> tuple[Floats, Floats]:
    """The sums and products of x − move, from those of x."""
    cross = np.outer(sums - n_rows * move / 2, move)
    products -= cross + cross.T
    return sums - n_rows * move, products
