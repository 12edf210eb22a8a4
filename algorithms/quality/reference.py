"""Data without clusters, to compare a clustering's score with.

The reference distribution of Tibshirani, Walther and Hastie (2001), "Estimating the number of
clusters in a data set via the gap statistic", with the data's variances in place of its ranges.
"""

import numpy as np

from algorithms.core.context import Context
from algorithms.data.matrix import Matrix

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 1000, 100, 1 << 18


def unclustered_like(matrix: Matrix, context: Context) -> Matrix:
    """Rows spread evenly over a box that has the variances of these rows' principal components."""
    (n_rows, n_columns), random = matrix.shape, context.random("reference")
    count = min(n_rows, _MOST_ROWS, max(_MOST_CELLS // n_columns, _LEAST_ROWS))
    sample = matrix.take(np.sort(random.choice(n_rows, count, replace=False)))
    centred = sample.rescaled(sample.moments.mean).dense()
    centred /= np.abs(centred).max() or 1
    products = centred.T @ centred if n_columns <= count else centred @ centred.T
    spreads = np.sqrt(np.linalg.eigvalsh(products).clip(0) / count)
    return Matrix(random.uniform(size=(min(n_rows, _MOST_ROWS), len(spreads))) * spreads)
