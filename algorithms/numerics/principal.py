"""The leading singular directions of a matrix, by whichever solver suits its shape."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import FLOPS, Estimate
from algorithms.core.threads import sum_blocks
from algorithms.data.matrix import Matrix, Moments
from algorithms.numerics import linalg, solvers
from algorithms.numerics.knee import find_knee
from algorithms.numerics.scatter import row_products, scatter
from algorithms.numerics.solvers import SQUARING_LIMIT, WHOLE_SPECTRUM, Decomposition

type Wanted = int | float | Literal["knee"]
"""A number of components, a share of the variance, or those before the spectrum's knee."""

DEFAULT_COUNT = 2
# An SVD is as quick as any other way below this many rows × columns × the lesser of the two.
_CHEAP_SVD = 2_000_000
# How many values the iterative solver finds: at least, for a scree plot; at first, in search of a
# knee or a share; and at most, in search of a share where the whole spectrum is out of reach.
_SCREE, _SEARCH, _SEARCH_LIMIT = 10, 64, 1024
_LARGEST_WHOLE = 8000
# A difference of sums of squares has enough digits left down to this share of them.
CANCELLATION = 1e-5
# A singular value under this share of what it is rounded against has fewer than five digits.
_BLURRED = 1e-11
# Jacobi's method helps where a column is under this share of another, and is slow past this width.
_UNEVEN, _JACOBI_COLUMNS = 1e-9, 1000
# From this size, finding only the leading eigenpairs of a sparse matrix's products saves time.
_LARGE_PRODUCTS = 500


@dataclass(frozen=True)
class Axes:
    """The decomposition of `matrix`, which is `(given - mean) / scale`."""

    components: Floats
    """The kept directions: orthonormal, signed rows."""
    singular_values: Floats
    """All of them, or the leading ones of a large matrix; zero where they are only rounding."""
    knee: int | None
    matrix: Matrix
    mean: Floats
    scale: Floats
    squares: Floats
    """Each column's sum of squares."""
    blurred: bool
    """Whether a kept value, or the next, is too small beside the largest to be known."""
    residuals: Floats | None
    """`column_residuals`, where the solver alone can give them."""

    @property
    def kept(self) -> Floats:
        """The singular values of the components."""
        return self.singular_values[: len(self.components)]

    def column_residuals(self, context: Context) -> Floats:
        """Per column, the sum of squares that the components leave unexplained."""
        if len(self.components) == min(self.matrix.shape) or not self.kept[-1]:
            return np.zeros_like(self.squares)
        if self.residuals is not None:
            return self.residuals
        residuals: Floats = (self.squares - self.kept**2 @ self.components**2).clip(0)
        # Scaled columns will be weighted by their units, so then each must be accurate.
        scale = self.matrix.scale
        gather = np.sum if scale is None or np.all(scale[self.squares > 0] == 1) else np.asarray
        if np.all(gather(residuals) >= CANCELLATION * gather(self.squares)):
            return residuals

        def measure(rows: slice) -> Floats:
            context.report("reconstruction", rows.start, self.matrix.shape[0])
            rest = linalg.project_out(self.matrix.block(rows), self.components)
            squares: Floats = np.einsum("ij,ij->j", rest, rest)
            return squares

        measured: Floats = sum_blocks(measure, self.matrix.blocks())
        return measured


def principal_axes(
    matrix: Matrix,
    count: Wanted,
    context: Context,
    *,
    centre: bool = False,
    divisor: float | None = None,
) -> Axes:
    """Decompose the matrix as it is, or centred, or also scaled to variances with this divisor.

    A count beyond the rank is made up with orthonormal directions of singular value zero.
    """
    n_rows, n_columns = shape = matrix.shape
    n_stored = matrix.values.nnz if matrix.is_sparse else None
    cheap = n_rows * n_columns * min(shape) <= _CHEAP_SVD
    leading = None if cheap else _leading_count(shape, n_stored, _first_try(count))
    # Where the covariance is needed, its pass over the rows gives the moments as well.
    spread = None if cheap or leading or solvers.is_wide(matrix) else scatter(matrix, context)
    moments = spread.moments if spread else matrix.moments
    problem = _Problem.of(matrix, moments, centre, divisor)

    found: Decomposition | None = solvers.by_svd(problem.matrix) if cheap else None
    while leading and not found:
        found = solvers.by_lanczos(problem.matrix, leading, context)
        if isinstance(count, float) and problem.count(found, count) > leading:
            found, leading = None, _next_try(shape, n_stored, leading, count)
    if not found:
        if solvers.is_wide(matrix):
            products = row_products(problem.matrix, context)
        else:
            products = (spread or scatter(matrix, context)).products
            products += n_rows * np.outer(moments.mean - problem.mean, moments.mean - problem.mean)
            products /= np.outer(problem.scale, problem.scale)
        few = matrix.is_sparse and isinstance(count, int) and min(shape) >= _LARGE_PRODUCTS
        leading = _first_try(count) if few else None
        found = solvers.by_products(problem.matrix, products, leading, context)
        # The values that a scree plot shows must be sound too, however few of them are kept.
        shown = min(_SCREE, n_rows - centre, int(np.count_nonzero(problem.squares)))
        values = found.singular_values[: max(problem.count(found, count), shown)]
        if values[-1] < SQUARING_LIMIT * values[0]:
            found = solvers.by_qr(problem.matrix, context)
    if problem.is_blurred(found, count) and problem.suits_jacobi:
        found = solvers.by_jacobi(problem.matrix, context)
    return problem.axes(found, count, context)


def estimate_axes(shape: tuple[int, int], n_stored: int | None, count: Wanted) -> Estimate:
    """What `principal_axes` and projecting the rows need; for a share, at worst."""
    planned = min(_SEARCH_LIMIT, *shape) if isinstance(count, float) else _first_try(count)
    searches_whole = isinstance(count, float) and min(shape) <= _LARGEST_WHOLE
    if not searches_whole and _leading_count(shape, n_stored, planned):
        cost = solvers.lanczos_cost(shape, n_stored, planned)
    else:
        cost = solvers.whole_cost(shape, n_stored)
    projecting = 2 * planned * (shape[0] * shape[1] if n_stored is None else 10 * n_stored)
    held = 8 * planned * (shape[0] + 4 * shape[1]) + 24 * (n_stored or 0)
    return Estimate(cost.seconds + projecting / FLOPS, cost.bytes + held)


@dataclass(frozen=True)
class _Problem:
    """The matrix to decompose, and how to read a decomposition of it."""

    matrix: Matrix
    mean: Floats
    scale: Floats
    squares: Floats
    centred: bool

    @classmethod
    def of(cls, given: Matrix, moments: Moments, centre: bool, divisor: float | None) -> _Problem:
        n_rows, n_columns = given.shape
        if not centre:
            squares = moments.squares + n_rows * moments.mean**2
            return cls(given, np.zeros(n_columns), np.ones(n_columns), squares, False)
        scale = np.ones(n_columns) if divisor is None else moments.scale(divisor)
        # Dividing by infinity rids constant columns of their rounding noise too.
        divisors = np.where(moments.constant, np.inf, scale)
        matrix = given.rescaled(moments.mean, None if np.all(divisors == 1) else divisors)
        return cls(matrix, moments.mean, scale, moments.squares / scale**2, True)

    def count(self, found: Decomposition, wanted: Wanted) -> int:
        """How many components that is; for a share that they do not reach, one more than found."""
        if isinstance(wanted, str):
            return self._knee(found, found.singular_values) or min(
                DEFAULT_COUNT, *self.matrix.shape
            )
        if isinstance(wanted, int):
            return wanted
        target = wanted * self.squares.sum() * (1 - 1e-12)  # a share met exactly is met
        short = int(np.searchsorted(np.cumsum(found.singular_values**2), target))
        return min(short + 1, *self.matrix.shape)

    def is_blurred(self, found: Decomposition, wanted: Wanted) -> bool:
        rank = min(self.matrix.shape[0] - self.centred, int(np.count_nonzero(self.squares)))
        needed = slice(min(self.count(found, wanted) + 1, rank))
        return bool(np.any(found.singular_values[needed] < _BLURRED * found.references[needed]))

    @property
    def suits_jacobi(self) -> bool:
        n_rows, n_columns = self.matrix.shape
        uneven = (self.squares > 0) & (self.squares < _UNEVEN**2 * self.squares.max())
        return n_columns <= min(n_rows, _JACOBI_COLUMNS) and bool(uneven.any())

    def axes(self, found: Decomposition, wanted: Wanted, context: Context) -> Axes:
        components = linalg.signed(found.directions(self.count(found, wanted)))
        values = found.singular_values.copy()
        values[values <= self._noise(found, components)] = 0
        values[self.matrix.shape[0] - self.centred :] = 0
        values = np.minimum.accumulate(values)
        knee = self._knee(found, values)
        if wanted == "knee" and knee is None:
            context.warn(
                f"The spectrum has no clear knee, so {len(components)} component(s) were kept."
            )
        blurred, residuals = self.is_blurred(found, wanted), None
        if found.sizes is not None:  # in the rows, the long columns' rounding would hide them
            rest = slice(len(components), None)
            residuals = values[rest] ** 2 @ found.directions(len(values))[rest] ** 2
        given = self.matrix, self.mean, self.scale, self.squares
        return Axes(components, values, knee, *given, blurred, residuals)

    def _noise(self, found: Decomposition, components: Floats) -> Floats:
        """Per singular value, what the solver's rounding and the stored values' own may add."""
        floors = found.resolution * found.references
        if (shift := self.matrix.shift) is not None:
            # Far from the origin, values are rounded coarsely for their spread.
            offsets = shift if self.matrix.scale is None else shift / self.matrix.scale
            along = np.linalg.norm(components * offsets, axis=1)
            floors[: len(along)] += linalg.EPSILON * np.sqrt(sum(self.matrix.shape)) * along
        return floors

    def _knee(self, found: Decomposition, values: Floats) -> int | None:
        if not values[0]:
            return None
        eigenvalues = (np.maximum(values, found.resolution * found.references) / values[0]) ** 2
        eigenvalues = np.minimum.accumulate(eigenvalues.clip(np.finfo(float).tiny))
        n_rows = self.matrix.shape[0] - self.centred
        return find_knee(eigenvalues, n_rows, int(np.count_nonzero(self.squares)))


def _first_try(count: Wanted) -> int:
    return max(count, _SCREE) if isinstance(count, int) else _SEARCH


def _next_try(shape: tuple[int, int], n_stored: int | None, tried: int, share: float) -> int | None:
    if tried >= _SEARCH_LIMIT and min(shape) > _LARGEST_WHOLE:
        raise InputError(
            f"{tried:,} components do not reach a share of {share}; ask for a smaller share, or "
            "for a number of components.",
            "/params/n_components",
        )
    return _leading_count(shape, n_stored, 4 * tried)


def _leading_count(shape: tuple[int, int], n_stored: int | None, count: int) -> int | None:
    """`count`, if finding only so many beats finding the whole spectrum."""
    if 4 * count > min(shape) or (n_stored is None and min(shape) <= WHOLE_SPECTRUM):
        return None
    iterating = solvers.lanczos_cost(shape, n_stored, count)
    return count if iterating.seconds < solvers.whole_cost(shape, n_stored).seconds else None
