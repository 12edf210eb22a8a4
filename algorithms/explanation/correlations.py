"""Which columns an embedding's components follow."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.model.run import Run


def column_correlations(columns: Matrix, embedding: Floats) -> Floats:
    """Pearson's r of each column with each component, or 0 where either is constant."""
    scores, moments = Matrix(embedding), columns.moments
    lengths = np.where(scores.moments.constant, np.inf, np.sqrt(scores.moments.squares))
    units = (embedding - scores.moments.mean) / lengths
    products = columns.rescaled(moments.mean).transposed_times(units)
    products /= np.where(moments.constant, np.inf, np.sqrt(moments.squares))[:, None]
    return np.ascontiguousarray(products.clip(-1, 1))


def named_correlations(fit: Run) -> tuple[list[str], Floats]:
    """A reducer's `column_correlations`, whether or not it was asked for them, and the columns'
    names. A fit on distances has none."""
    link, embedding = fit.model.last, fit.fields["embedding"]
    if link.input.kind != "features":
        return [], np.empty((0, embedding.shape[1]))
    correlations = fit.fields.get("column_correlations")
    if correlations is None:
        correlations = column_correlations(link.preparation.in_units(fit.given).matrix, embedding)
    return link.selection.column_names(), correlations
