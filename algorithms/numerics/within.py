"""The scatter within classes, and a sound inverse square root of it.

Chen, Wiesel, Eldar and Hero (2010), "Shrinkage algorithms for MMSE covariance estimation".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import sum_blocks
from algorithms.data.matrix import ROUNDING, Matrix
from algorithms.numerics import linalg
from algorithms.numerics.outliers import FarRows
from algorithms.numerics.principal import principal_axes
from algorithms.numerics.scatter import long_blocks, scatter
from algorithms.numerics.solvers import is_wide

# A class this large repays a scatter matrix of its own, which bytes get in half the time.
_LARGE_CLASS = 1000
# As shares of the largest eigenvalue of the within-class correlations: what counts as singular,
# and below what they are taken from the rows, since squaring has cost too many digits.
_SINGULAR, _SQUARED = 1e-13, 1e-6
_LEAST_SHRINKAGE, _LEAST_ESTIMATED_SHRINKAGE = 1e-8, 1e-3
# A column that is constant within every class is shrunk toward this share of its total scatter.
_STAND_IN = 1e-4


@dataclass(frozen=True)
class Classes:
    """A matrix's rows by class."""

    matrix: Matrix
    members: Sequence[Integers]
    sizes: Integers

    @classmethod
    def of(cls, matrix: Matrix, codes: Integers) -> Classes:
        sizes = np.bincount(codes + 1)  # the unlabelled rows first
        # Narrow integers get a radix sort.
        order = (codes + 1).astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
        members = [order[start:stop] for start, stop in pairwise(sizes.cumsum().tolist())]
        return cls(matrix, members, sizes[1:])

    def deviations(self, means: Floats, chosen: Integers | None = None) -> Floats:
        """The rows of those classes (or all) less their class's mean, which goes into `means`."""
        chosen = np.arange(len(self.members)) if chosen is None else chosen
        sizes = self.sizes[chosen]
        rows = self.matrix.block(np.concatenate([self.members[int(code)] for code in chosen]))
        starts = sizes.cumsum() - sizes
        firsts = rows[starts]  # measuring from them leaves a constant exactly zero
        rows -= firsts.repeat(sizes, axis=0)
        offsets = np.add.reduceat(rows, starts) / sizes[:, None]
        rows -= offsets.repeat(sizes, axis=0)
        means[chosen] = firsts + offsets
        return rows

    def scatter(self, means: Floats, context: Context) -> Floats:
        """S_W. The classes' means go into `means`."""
        sizes = self.sizes
        small = np.flatnonzero(sizes < _LARGE_CLASS)
        batch_rows = long_blocks(self.matrix.shape[0], self.matrix.shape[1])[0].stop
        starts = np.flatnonzero(np.diff(np.cumsum(sizes[small]) // batch_rows)) + 1
        batches = np.split(small, starts) if len(small) else []
        batches += list(np.flatnonzero(sizes >= _LARGE_CLASS)[:, None])

        def measure(batch: Integers) -> Floats:
            context.report("covariance", int(batch[0]), len(sizes))
            if sizes[batch[0]] < _LARGE_CLASS:
                block = self.deviations(means, batch)
                return block.T @ block
            spread = scatter(self.matrix.take(self.members[batch[0]]), context)
            means[batch[0]] = spread.moments.mean
            return spread.products

        products: Floats = sum_blocks(measure, batches)
        return products


@dataclass(frozen=True)
class Whitener:
    """Maps rows so that the shrunk S_W of the varying columns becomes the identity.

    Shrinking is toward S_W's own diagonal, so that the columns' units do not matter.
    """

    varying: Integers
    scale: Floats
    values: Floats
    vectors: Floats
    """Eigenpairs of S_W / (scale scaleᵀ); the eigenvalues left out are zero."""
    shrinkage: float
    far: FarRows

    def whiten(self, rows: Floats) -> Floats:
        return self._inverse_root(rows[:, self.varying] / self.scale)

    def directions(self, whitened: Floats) -> Floats:
        """The directions in the varying columns that project as these do in the whitened space."""
        return self._inverse_root(whitened) / self.scale

    def _inverse_root(self, rows: Floats) -> Floats:
        roots = np.sqrt((1 - self.shrinkage) * self.values + self.shrinkage)
        mapped: Floats = (rows @ self.vectors.T / roots) @ self.vectors
        if len(self.values) < len(self.varying):
            mapped += linalg.project_out(rows, self.vectors) / np.sqrt(self.shrinkage)
        return mapped


def fit_whitener(
    classes: Classes, asked: float | None, context: Context
) -> tuple[Floats, Whitener]:
    """The class means and the whitener, with the shrinkage asked for or else the least needed."""
    matrix, sizes = classes.matrix, classes.sizes
    n_rows, freedom = int(sizes.sum()), int(sizes.sum()) - len(sizes)
    means = np.empty((len(sizes), matrix.shape[1]))
    if is_wide(matrix):
        deviations, products = classes.deviations(means), None
        within = np.einsum("ij,ij->j", deviations, deviations)
    else:
        products = classes.scatter(means, context)
        within = products.diagonal().copy()
    centre = sizes @ means / n_rows
    total = within + sizes @ (means - centre) ** 2
    stored = np.abs(Matrix(matrix.values, scale=matrix.scale).block(classes.members[0][:1])[0])
    rounding = n_rows * (ROUNDING * (stored + np.abs(means).max(axis=0))) ** 2
    varying = np.flatnonzero(total > rounding)
    if not len(varying):
        raise InputError("All labelled rows are equal, so nothing tells the classes apart.")
    scale = np.sqrt(np.where(within > rounding, within, _STAND_IN * total)[varying])
    far = FarRows.among(matrix, np.concatenate(classes.members), within, total)

    def from_rows(rows: Floats) -> tuple[Floats, Floats]:
        scaled = Matrix(rows.take(varying, axis=1), scale=scale)
        axes = principal_axes(scaled, max(1, min(freedom, len(varying))), context)
        return axes.kept**2, axes.components

    if products is None:
        values, vectors = from_rows(deviations)
    else:
        values, vectors = linalg.eigenpairs(
            products[np.ix_(varying, varying)] / np.outer(scale, scale)
        )
        singular = values[-1] <= _SINGULAR * values[0] and not len(far.rows)
        if (values[-1] < _SQUARED * values[0] and not singular) or _is_lopsided(values):
            values, vectors = from_rows(classes.deviations(means))
    usual = values[1] if _is_lopsided(values) else max(values[0], 1)
    usual = min(usual, far.share) if len(far.rows) else usual
    values = np.where(values > _SINGULAR * usual, values, 0.0)
    regular = len(values) == len(varying) and values[-1] > 0
    shrinkage = _shrinkage(asked, regular, values, len(varying), freedom, context)
    return means, Whitener(varying, scale, values, vectors, shrinkage, far)


def _is_lopsided(values: Floats) -> bool:
    """Whether one direction dwarfs all others. They are not singular for that, so they are
    judged beside each other."""
    return len(values) > 1 and bool(values[1] < _SQUARED * values[0])


def _shrinkage(
    asked: float | None, regular: bool, values: Floats, width: int, freedom: int, context: Context
) -> float:
    if asked is not None and not regular and asked < _LEAST_SHRINKAGE:
        raise InputError(
            f"The within-class scatter is singular, so shrinkage must be at least "
            f'{_LEAST_SHRINKAGE:g}, or "auto".',
            "/params/shrinkage",
        )
    if asked is not None or regular:
        return asked or 0.0
    if freedom >= width:
        shrinkage = _LEAST_SHRINKAGE
        cause = "some columns, or combinations of them, do not vary within the classes"
    else:
        # Oracle approximating shrinkage (OAS).
        trace, squares = float(values.sum()), float(values @ values)
        spread = (freedom + 1) * (squares - trace**2 / width)
        estimated = (squares + trace**2) / spread if spread > 0 else 1.0
        shrinkage = min(max(estimated, _LEAST_ESTIMATED_SHRINKAGE), 1.0)
        cause = f"there are too few rows for {width:,} columns"
    context.warn(
        f"The within-class scatter is singular ({cause}), so it was shrunk toward its diagonal by "
        f"{shrinkage:.3g}."
    )
    return shrinkage
