"""Where a map starts."""

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.methods.manifold.tsne.params import ResolvedMapParams
from algorithms.numerics.principal import principal_axes

SPREAD = 1e-4
# Parts equal rows, and fills the axes that flat data leaves empty.
_JITTER = 0.01
_SAMPLE_ROWS = 10_000
# In typical lengths. Longer rows are drawn in, so that a stray one cannot take an axis.
_LONGEST_ROW = 5


def starting_map(rows: Array, params: ResolvedMapParams, context: Context) -> Floats:
    if isinstance(params.init, list):
        return np.array(params.init, np.float64)
    noise = context.random("start").standard_normal((len(rows), params.n_components))
    if params.init == "random":
        return SPREAD * noise
    context.report("starting map")
    scores = _principal_scores(rows, min(params.n_components, *rows.shape), context)
    noise *= _JITTER
    noise[:, : scores.shape[1]] += scores / (scores[:, 0].std() or 1)
    return SPREAD * noise


def _principal_scores(rows: Array, count: int, context: Context) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    longest = _LONGEST_ROW * np.quantile(lengths[lengths > 0], 0.9, method="lower")
    shrink = (longest / np.maximum(lengths, longest))[:, None]
    chosen = context.random("axes").choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)
    sample = Matrix(rows[chosen] * shrink[chosen])
    axes = principal_axes(sample.rescaled(sample.moments.mean), count, context).components
    scores: Floats = Matrix(rows).times(axes.T) * shrink
    scores -= scores.mean(axis=0)
    return scores
