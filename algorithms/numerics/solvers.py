"""Ways to a matrix's singular values and right singular vectors, and what each costs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.threads import map_blocks, split, thread_count
from algorithms.data.matrix import Matrix
from algorithms.numerics import linalg
from algorithms.numerics.linalg import EPSILON
from algorithms.numerics.scatter import SPARSE_PRODUCT_COST, long_blocks

# Squaring a matrix leaves full accuracy only to singular values above this share of the largest.
SQUARING_LIMIT = 1e-3
# Up to this many rows or columns, dense data always gets its whole spectrum.
WHOLE_SPECTRUM = 2000


@dataclass(frozen=True)
class Decomposition:
    singular_values: Floats
    directions: Callable[[int], Floats]
    """That many leading right singular vectors, as rows."""
    resolution: float
    """Singular values under this share of the largest cannot be told from zero."""
    sizes: Floats | None = None
    """What stands in for the largest, for each value, if the solver keeps columns' sizes apart."""

    @property
    def references(self) -> Floats:
        """What each singular value's rounding is relative to."""
        largest = np.full_like(self.singular_values, self.singular_values[0])
        return largest if self.sizes is None else self.sizes


def by_svd(matrix: Matrix) -> Decomposition:
    _, values, vectors = linalg.svd(matrix.dense())
    return Decomposition(values, lambda count: vectors[:count], _rounding(matrix))


def by_products(
    matrix: Matrix, products: Floats, count: int | None, context: Context
) -> Decomposition:
    """From MᵀM of a tall matrix, or MMᵀ of a wide one: the leading `count`, or else all."""
    if count is None:
        squares, vectors = linalg.eigenpairs(products)
    else:
        squares, vectors = linalg.leading_eigenpairs(
            lambda rows: rows @ products, len(products), count, context, whole=products.copy
        )
    resolution = float(np.sqrt(_rounding(matrix)))
    return Decomposition(np.sqrt(squares.clip(0)), _directions(matrix, vectors), resolution)


def by_qr(matrix: Matrix, context: Context) -> Decomposition:
    """As accurate as an SVD, holding only a few blocks."""
    _, values, vectors = linalg.svd(_triangle(matrix, context))
    return Decomposition(values, _directions(matrix, vectors), _rounding(matrix))


def by_jacobi(matrix: Matrix, context: Context) -> Decomposition:
    """For a tall matrix in which some columns are so long that an SVD rounds the others away."""
    triangle = _triangle(matrix, context)
    values, vectors = linalg.graded_svd(triangle)
    sizes = np.abs(vectors) @ np.linalg.norm(triangle, axis=0)
    return Decomposition(values, _directions(matrix, vectors), _rounding(matrix), sizes)


def by_lanczos(matrix: Matrix, count: int, context: Context) -> Decomposition:
    """The leading `count` only. Values too small for one round are left to the next."""
    inward, outward = matrix.times, matrix.transposed_times
    if is_wide(matrix):
        inward, outward = outward, inward
    side, rounding = min(matrix.shape), _rounding(matrix)
    values, found = np.empty(0), np.empty((0, side))

    def squared(rows: Floats) -> Floats:
        return linalg.project_out(outward(inward(linalg.project_out(rows, found).T)).T, found)

    while len(values) < count:
        zero = rounding * values.max(initial=0)
        squares, vectors = linalg.leading_eigenpairs(
            squared,
            side,
            count - len(values),
            context,
            width=2 if matrix.is_sparse else 16,
            noise=zero**2,
        )
        new = np.sqrt(squares.clip(0))
        sound = (new >= SQUARING_LIMIT * new[0]) | (new[0] <= zero)
        values = np.concatenate([values, new[sound]])
        found = linalg.orthonormal(np.vstack([found, vectors[sound]]))
    return Decomposition(np.minimum.accumulate(values), _directions(matrix, found), rounding)


def is_wide(matrix: Matrix) -> bool:
    return matrix.shape[0] < matrix.shape[1]


def whole_cost(shape: tuple[int, int], n_stored: int | None) -> Estimate:
    length, side = max(shape), min(shape)
    products = float(length) * side**2
    if n_stored is not None and shape[0] >= shape[1]:
        products = min(products, SPARSE_PRODUCT_COST * n_stored**2 / length)
    cells = length * side if n_stored is None else 10 * n_stored
    seconds = (products + 6 * side**3) / FLOPS + 2 * cells / CELLS_PER_SECOND
    return Estimate(seconds, 8 * side * (8 * side + 4 * long_blocks(length, side)[0].stop))


def lanczos_cost(shape: tuple[int, int], n_stored: int | None, count: int) -> Estimate:
    length, side = max(shape), min(shape)
    held = linalg.lanczos_capacity(count, 16)
    per_vector = 8 * length * side if n_stored is None else 40 * n_stored
    seconds = (150 + 8 * count) * (per_vector + 30 * side * held + 10 * held**2) / FLOPS
    return Estimate(seconds, 8 * (2 * side * held + 4 * length * max(count, 16)))


def _triangle(matrix: Matrix, context: Context) -> Floats:
    """R of the tall form's QR, with the blocks folded into it one by one."""
    length, side = max(matrix.shape), min(matrix.shape)

    def factor(part: slice) -> Floats:
        context.report("factorisation", part.start, length)
        if is_wide(matrix):
            return linalg.triangular_factor(matrix.take_columns(part).block(slice(None)).T)
        return linalg.triangular_factor(matrix.block(part))

    blocks = split(length, max(8 * side, 4096))
    triangle = np.empty((0, side))
    for wave in split(len(blocks), thread_count()):
        for each in map_blocks(factor, blocks[wave]):
            triangle = linalg.triangular_factor(np.vstack([triangle, each]))
    return triangle


def _directions(matrix: Matrix, vectors: Floats) -> Callable[[int], Floats]:
    """Right singular vectors, from those of the matrix's shorter side."""
    if is_wide(matrix):
        return lambda count: linalg.orthonormal(matrix.transposed_times(vectors[:count].T).T)
    return lambda count: vectors[:count]


def _rounding(matrix: Matrix) -> float:
    return 8 * EPSILON * float(np.sqrt(sum(matrix.shape)))
