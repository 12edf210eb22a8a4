"""Whether an embedding is a linear map of the rows."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading.case import Case
from algorithms.quality.anchors import choose_anchors

_MOST_COLUMNS = 2000
# With hardly more rows than columns, any embedding is nearly linear.
_FEWEST_SPARE_ROWS, _SPARE_ROWS = 10, 1000


def linear_fit(case: Case, embedding: Floats) -> tuple[Floats, Floats] | None:
    """A sample of the embedding, and the nearest that a matrix and an offset come to it.

    None where the rows are too wide to tell.
    """
    matrix = case.reference.prepared.matrix
    if matrix.shape[1] > min(case.n_rows - _FEWEST_SPARE_ROWS, _MOST_COLUMNS):
        return None
    chosen = choose_anchors(case.n_rows, case.context, matrix.shape[1] + _SPARE_ROWS)
    rows = (matrix.block(chosen) - matrix.moments.mean) / matrix.moments.scale(1)
    rows -= rows.mean(axis=0)
    sample = embedding[chosen]
    mean = sample.mean(axis=0)
    return sample, rows @ np.linalg.lstsq(rows, sample - mean)[0] + mean
