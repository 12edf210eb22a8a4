"""Every factorisation, with values in falling order and vectors as rows.

NumPy's LAPACK calls release the GIL, and `threads.using_threads` holds them to one thread, so their
bytes do not depend on the thread count.
"""

import itertools
from collections.abc import Callable

import numpy as np
import scipy  # loads scipy.linalg only when it is used

from algorithms.core.arrays import Floats
from algorithms.core.context import Context

EPSILON = float(np.finfo(np.float64).eps)

_SMALLEST = float(np.finfo(np.float64).tiny)
_TIE = 1e-9
_LANCZOS_TOLERANCE = 1e-11
_LANCZOS_STEPS = 2000
# What keeps this share of its size when projected is still far more than the projection's rounding.
_UNCANCELLED = 1e-6
# Unit rows whose products have no eigenvalue below this lose only two digits to squaring.
_APART = 0.02
_SPARE_VECTORS, _START_NOISE, _REFINED_RESIDUAL, _USUAL_REFINEMENTS = 30, 0.02, 1e-5, 6


def signs(directions: Floats) -> Floats:
    """Per row, the ±1 that makes its largest entry positive; the first of near ties decides."""
    sizes = np.abs(directions)
    deciding = np.argmax(sizes >= (1 - _TIE) * sizes.max(axis=1, keepdims=True), axis=1)
    return np.where(directions[np.arange(len(directions)), deciding] < 0, -1.0, 1.0)


def signed(directions: Floats) -> Floats:
    """The rows, each with its largest entry positive."""
    # Adding zero turns −0.0 into 0.0.
    return np.ascontiguousarray(directions * signs(directions)[:, None] + 0.0)


def eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    """All eigenvalues and eigenvectors. Only the lower triangle is read."""
    values, vectors = np.linalg.eigh(symmetric)
    return values[::-1].copy(), vectors.T[::-1].copy()


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """U, s and Vᵀ of the thin decomposition."""
    if matrix.shape[0] < matrix.shape[1]:  # LAPACK is quicker on the tall form
        right, values, left = np.linalg.svd(matrix.T, full_matrices=False)
        return left.T, values, right.T
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return left, values, right


def graded_svd(tall: Floats) -> tuple[Floats, Floats]:
    """s and Vᵀ by Jacobi's method: slow, but as accurate however the columns' lengths differ."""
    values, _, right, *_ = scipy.linalg.lapack.dgejsv(tall, joba=0, jobu=3, jobv=0, jobp=0)
    return values, right.T.copy()


def solve(square: Floats, right: Floats) -> Floats:
    """X of `square @ X = right`."""
    return np.asarray(np.linalg.solve(square, right), np.float64)


def triangular_factor(matrix: Floats) -> Floats:
    """R of `matrix = QR`: as few rows as can have the same singular values and right vectors."""
    return np.asarray(np.linalg.qr(matrix, mode="r"), np.float64)


def orthonormal(rows: Floats) -> Floats:
    """Gram–Schmidt up to sign; a row that depends on earlier ones gets some new direction."""
    quick = _orthonormal_if_apart(rows)
    return np.linalg.qr(rows.T)[0].T if quick is None else quick


def project_out(rows: Floats, basis: Floats) -> Floats:
    """The rows less their parts along an orthonormal basis."""
    return rows - (rows @ basis.T) @ basis


def lanczos_capacity(count: int, width: int) -> int:
    """How many vectors `leading_eigenpairs` holds at most."""
    return 3 * count + 16 * width


def leading_eigenpairs(
    apply: Callable[[Floats], Floats],
    size: int,
    count: int,
    context: Context,
    *,
    width: int = 8,
    noise: float = 0.0,
    whole: Callable[[], Floats] | None = None,
) -> tuple[Floats, Floats]:
    """The `count` highest eigenpairs of a symmetric operator, by block Lanczos with thick restarts.

    `apply` multiplies `width` rows at a time by the operator, with an error of about `noise`.
    `whole` makes its matrix, which is decomposed instead once iterating has cost about as much.
    """
    capacity = lanczos_capacity(count, width)
    if whole and size <= 2 * capacity:
        return _leading_of_whole(whole, size, count)
    if size <= capacity + width:
        values, vectors = eigenpairs(apply(np.eye(size)))
        return values[:count], vectors[:count]
    random = context.random("lanczos")
    basis, projected = np.empty((capacity, size)), np.zeros((capacity, capacity))
    block = orthonormal(random.standard_normal((width, size)))
    used, next_check = 0, count + width
    for step in range(steps := _LANCZOS_STEPS + count):
        context.report("eigenvectors", step, steps)
        if whole and 2 * step * width > size:
            return _leading_of_whole(whole, size, count)
        last, used = slice(used, used + width), used + width
        basis[last] = block
        image = apply(block)
        projected[last, :used] = image @ basis[:used].T
        remainder = image - projected[last, :used] @ basis[:used]
        block = _next_block(remainder, basis[:used], np.abs(image).max(), random)
        full = used + width > capacity
        if used < next_check and not full and step < steps - 1:
            continue
        values, mixes = eigenpairs(projected[:used, :used])
        # These are squares of the data already, and squaring again could overflow or vanish.
        errors = np.hypot.reduce(mixes[:count, last] @ (remainder @ block.T), axis=1, initial=0)
        floor = max(noise, 16 * EPSILON * np.abs(values).max())
        if np.all(errors <= np.maximum(_LANCZOS_TOLERANCE * values[:count], floor)):
            break
        if step == steps - 1:
            context.warn("The leading eigenvalues lie so close that directions are approximate.")
        elif full:
            kept = count + (capacity - count) // 4
            basis[:kept] = mixes[:kept] @ basis[:used]
            projected[:kept, :kept] = np.diag(values[:kept])
            used = kept
        next_check = used + used // 6
    values, vectors = values[:count], mixes[:count] @ basis[:used]
    # A block finds at most `width` copies of a repeated eigenvalue, so there may be more.
    if width < count:
        first, final = values[: 1 - width], values[width - 1 :]
        if np.any((first - final <= _TIE * first) & (first - values[-1] > _TIE * first + floor)):
            return leading_eigenpairs(
                apply, size, count, context, width=count, noise=noise, whole=whole
            )
    return values, vectors


def refine_eigenpairs(
    apply: Callable[[Floats], Floats], size: int, count: int, context: Context
) -> tuple[Floats, Floats]:
    """The `count` highest eigenpairs of a symmetric operator that is roughly a falling diagonal.

    This is block Lanczos from the first unit vectors, for an `apply` that costs little more for
    many rows than for one. It ends at residuals of 1e-5, and so eigenvalues good to about 1e-10.
    """
    width, units = min(count + _SPARE_VECTORS, size), np.eye(size)
    # Noise lets a direction that the diagonal underrates grow until it is found.
    noise = context.random("lanczos").standard_normal((width, size)) * (_START_NOISE / size**0.5)
    basis, images, fresh = units[:0], units[:0], units[:width] + noise
    for step in itertools.count(1):
        block = np.linalg.qr(np.vstack([basis, fresh]).T)[0].T[len(basis) :]
        basis, images = np.vstack([basis, block]), np.vstack([images, apply(block)])
        values, mixes = eigenpairs(images @ basis.T)
        vectors = mixes[:width] @ basis
        fresh = mixes[:width] @ images - values[:width, None] * vectors
        allowed = np.maximum(_REFINED_RESIDUAL * values[:count], size * EPSILON * values[0])
        if len(basis) == size or np.all(np.hypot.reduce(fresh[:count], axis=1) <= allowed):
            break
        if step >= _USUAL_REFINEMENTS:  # a flat spectrum: double the basis, until it is whole
            fresh = np.vstack([fresh, units[len(basis) // 2 : 2 * len(basis)]])
    return values[:count], vectors[:count]


def _leading_of_whole(whole: Callable[[], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    if 8 * count < size:
        wanted = (size - count, size - 1)
        values, columns = scipy.linalg.eigh(whole().T, overwrite_a=True, subset_by_index=wanted)
        if len(values) == count:  # LAPACK can lose some of a run of equal values
            return values[::-1].copy(), columns.T[::-1].copy()
    values, vectors = eigenpairs(whole())
    return values[:count], vectors[:count]


def _orthonormal_if_apart(rows: Floats) -> Floats | None:
    """By Cholesky, which is several times quicker than QR; None unless the rows are far from
    depending on each other."""
    rows = rows / np.abs(rows).max(axis=1, keepdims=True, initial=_SMALLEST)
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal().clip(1))
    if np.linalg.eigvalsh(products / np.outer(lengths, lengths)).min(initial=1) < _APART:
        return None
    basis: Floats = np.linalg.inv(np.linalg.cholesky(products)) @ rows
    return basis


def _next_block(
    remainder: Floats, basis: Floats, size: float, random: np.random.Generator
) -> Floats:
    if np.abs(remainder).max(axis=1).min() > _UNCANCELLED * size:
        quick = _orthonormal_if_apart(project_out(remainder, basis))
        if quick is not None:
            return quick
    # Noise below rounding gives a fresh direction wherever the operator has none left to offer.
    jitter = (EPSILON * size or 1.0) / 16 * (random.random(remainder.shape) - 0.5)
    return orthonormal(project_out(orthonormal(project_out(remainder + jitter, basis)), basis))
