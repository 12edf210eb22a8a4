"""Sums of products of a matrix's columns or rows, in one pass and without a centred copy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.threads import even_split, map_blocks, split, sum_blocks
from algorithms.data.matrix import BLOCK_CELLS, Matrix, Moments

# Bytes less 128 have products of at most 2¹⁴, so float32 adds up 2¹⁰ of them without rounding.
_BYTE_MIDDLE = 128
_EXACT_ROWS = 1024
_BLOCK_ROWS = 4096
_MOST_PANELS = 8
# A product of two sparse cells takes about as long as this many dense ones.
SPARSE_PRODUCT_COST = 120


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

    # Only the panels down to the diagonal are multiplied. Each costs a pass over the cells too.
    count = min(_MOST_PANELS, 1 + int(np.sqrt(matrix.values.nnz / n_rows)))
    panels = split(n_columns, -(-n_columns // count))[::-1]
    done, sums, products = 0, np.zeros(n_columns), np.zeros((n_columns, n_columns))

    def add(run: Any, transposed: Any, panel: slice) -> None:
        product = transposed[panel] @ run[:, : panel.stop]
        products[panel, : panel.stop] += product.toarray()

    for run in (run for _, part in parts for run in _cached_runs(part)):
        context.report("covariance", done, n_rows)
        transposed, done = run.T.tocsr(), done + run.shape[0]
        sums += transposed.sum(axis=1)
        map_blocks(partial(add, run, transposed), panels)
    for panel in panels:
        products[: panel.start, panel] = products[panel, : panel.start].T
    return origin, *_moved(sums, products, move, n_rows)


def _cached_runs(part: Any) -> Iterator[Any]:
    """Rows few enough to stay in the cache, as a product reads them in no order, but enough to
    outweigh adding up its result."""
    n_rows, n_columns = part.shape
    for rows in split(n_rows, n_rows * max(BLOCK_CELLS, n_columns**2 // 8) // (part.nnz + 1)):
        run = part[rows]
        run.indices, run.indptr = run.indices.astype(np.int32), run.indptr.astype(np.int32)
        yield run


def _sparse_products_pay(matrix: Matrix) -> bool:
    per_row = np.diff(matrix.values.indptr).astype(np.float64)
    return bool(SPARSE_PRODUCT_COST * np.mean(per_row**2) < matrix.shape[1] ** 2)


def _moved(sums: Floats, products: Floats, move: Floats, n_rows: int) -> tuple[Floats, Floats]:
    """The sums and products of x − move, from those of x."""
    cross = np.outer(sums - n_rows * move / 2, move)
    products -= cross + cross.T
    return sums - n_rows * move, products
