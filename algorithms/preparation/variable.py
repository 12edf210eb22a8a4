"""The most variable columns for their mean, by dispersion normalised within bins of the mean.

Satija and others (2015), "Spatial reconstruction of single-cell gene expression data", Nature
Biotechnology 33; with the conventions of scanpy's `seurat` flavour.
"""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.errors import InputError
from algorithms.core.threads import sum_blocks
from algorithms.data.matrix import Matrix
from algorithms.preparation.scaling import scaled, scaled_sparse_block

_N_BINS = 20
_SPARSE_BLOCK_CELLS = 1 << 19
# A difference of sums of squares under this share of them is rounding.
_CANCELLATION = 1e-12


def most_variable(matrix: Matrix, factors: Floats | None, count: int) -> Integers:
    """The positions of so many columns, in rising order.

    Args:
        matrix: Values before any logarithm.
        factors: What `normalize` multiplies each row by.
        count: How many columns to keep.
    """
    means, variances = _moments(matrix, factors)
    if means.min() < 0:
        raise InputError(
            "top_variable compares each column's variance with its mean, so it is for counts and "
            "other amounts, but some columns have a negative mean. Use prepare.columns or "
            "prepare.pca.",
            "/prepare/top_variable",
        )
    scores = _normalized_dispersions(means, variances)
    return np.sort(np.argsort(-scores, kind="stable")[:count])


def _normalized_dispersions(means: Floats, variances: Floats) -> Floats:
    """Each log dispersion as a z-score among the columns of like mean; −∞ for a constant one."""
    levels, varies = np.log1p(means), (variances > 0) & (means > 0)
    edges = np.linspace(levels.min(), levels.max(), _N_BINS + 1)
    bins = np.searchsorted(edges[1:-1], levels[varies])
    dispersions = np.log(variances[varies] / means[varies])
    counts = np.bincount(bins)[bins]
    gaps = dispersions - np.bincount(bins, dispersions)[bins] / counts
    spreads = np.sqrt(np.bincount(bins, gaps**2)[bins] / np.maximum(counts - 1, 1))
    scores = np.full(len(means), -np.inf)
    # By convention, a column that is alone in its bin scores 1.
    scores[varies] = np.where(counts == 1, 1, gaps / np.where(spreads > 0, spreads, 1))
    return scores


def _moments(matrix: Matrix, factors: Floats | None) -> tuple[Floats, Floats]:
    n_rows = matrix.shape[0]
    if not matrix.is_sparse:
        moments = scaled(matrix, factors, log1p=False).moments
        return moments.mean, moments.squares / max(n_rows - 1, 1)

    def measure(rows: slice) -> Floats:
        columns = scaled_sparse_block(matrix, rows, factors).T
        ones = np.ones(columns.shape[1])
        sums = columns @ ones
        np.square(columns.data, columns.data)
        return np.array([sums, columns @ ones])

    sums, squares = sum_blocks(measure, matrix.stored_blocks(_SPARSE_BLOCK_CELLS))
    about_mean = squares - sums**2 / n_rows
    about_mean[about_mean < _CANCELLATION * squares] = 0
    return sums / n_rows, about_mean / max(n_rows - 1, 1)
