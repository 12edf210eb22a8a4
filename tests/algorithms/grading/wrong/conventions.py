"""Answers in another convention, which a course may accept by its name."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import reference
from tests.algorithms.grading.wrong.cases import case, changed

SHARES, ERROR = "explained_variance_ratio", "reconstruction_error"


def pca_with(**changes):
    return lambda X, y: changed(s.pca(X), **changes)


def unit_eigenvectors(rows, _):
    return changed(s.kernel_pca(rows, 0.5), embedding=lambda z: z / np.linalg.norm(z, axis=0))


def share_of_trace(rows, _):
    fit = reference("mds", "iris", metric="manhattan")
    squares = np.square(np.abs(rows[:, None] - rows).sum(axis=2))
    return {SHARES: fit["eigenvalues"] / (squares.sum() / (2 * len(rows)))}


CASES = [
    case("trace", "mds", "iris", share_of_trace, "share_of_trace", SHARES, metric="manhattan"),
    case("percent", "pca", "iris", pca_with(**{SHARES: lambda v: 100 * v}), "percentages", SHARES),
    case(
        "percent",
        "lda",
        "iris",
        lambda X, y: changed(s.sklearn_lda(X, y, "svd"), **{SHARES: lambda v: 100 * v}),
        "percentages",
        SHARES,
    ),
    case(
        "of-kept",
        "pca",
        "iris",
        pca_with(**{SHARES: lambda v: v / v.sum()}),
        "share_of_kept",
        SHARES,
    ),
    case("per-cell", "pca", "iris", pca_with(**{ERROR: lambda v: v / 4}), "per_cell_error", ERROR),
    case(
        "scaled",
        "pca",
        "iris",
        lambda X, y: s.pca(s.standardized(X)),
        "scaled_error",
        ERROR,
        variant="normalized",
    ),
    case(
        "scaled",
        "dro",
        "iris",
        lambda X, y: s.dro(s.standardized(X)),
        "scaled_error",
        ERROR,
        standardize=True,
    ),
    case(
        "unit", "kernel_pca", "iris", unit_eigenvectors, "unit_eigenvectors", "embedding", gamma=0.5
    ),
    case(
        "default-gamma",
        "kernel_pca",
        "iris",
        lambda X, y: s.sklearn_kernel_pca(X, kernel="rbf"),
        "library_gamma",
        "embedding",
        "eigenvalues",
    ),
]
