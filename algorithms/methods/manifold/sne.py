"""Stochastic neighbour embedding: t-SNE's predecessor, with Gaussian kernels in both spaces.

Hinton and Roweis, "Stochastic neighbor embedding" (2002).
"""

from functools import partial

import numpy as np

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD
from algorithms.methods.manifold.tsne.method import KERNELS, estimate_all_pairs
from algorithms.methods.manifold.tsne.params import (
    FIELDS,
    MapParams,
    ResolvedMapParams,
    map_lengths,
    with_defaults,
)
from algorithms.methods.manifold.tsne.schedule import Setting, setting
from algorithms.methods.manifold.tsne.start import starting_map
from algorithms.methods.method import Fit, Method
from algorithms.methods.outputs import COORDINATES

MOST_ROWS = 10_000


class SneParams(MapParams):
    symmetric: bool = False
    """One KL divergence over all pairs, in place of the sum of one per row."""


class ResolvedSneParams(ResolvedMapParams, SneParams):
    pass


def _resolve(params: SneParams, summary: Summary) -> ResolvedSneParams:
    if summary.n_rows > MOST_ROWS:
        raise InputError(
            f"sne sums over all pairs and is limited to {MOST_ROWS:,} rows, but there are "
            f"{summary.n_rows:,}. Use tsne, or fewer rows (prepare.sample).",
            "/prepare/sample",
        )
    return with_defaults(
        params, summary, ResolvedSneParams, algorithm="exact", learning_rate="auto"
    )


def _damped(params: ResolvedMapParams, iteration: int, n_rows: int) -> Setting:
    """Attraction grows with distance here, so an overshoot would feed on itself."""
    usual = setting(params, iteration, n_rows)
    return usual._replace(momentum=min(usual.momentum, 0.8), longest_step=0.25)


def _fit(table: Table, params: ResolvedSneParams, context: Context) -> Fit:
    from algorithms.methods.manifold.tsne import affinities, distances, forces, optimiser

    rows = distances.as_points(table, params.metric, context)
    start, order = starting_map(rows, params, context), np.arange(len(rows))
    squared = distances.between_all(table, rows, params.metric, context)
    conditional = affinities.conditional(squared, params.perplexity, context)
    objective = forces.DenseGaussian(conditional, params.symmetric)
    return Fit(optimiser.descend(objective, start, order, params, _damped, context))


METHOD = Method(
    name="sne",
    title="Stochastic neighbour embedding",
    description="t-SNE's predecessor, whose Gaussian map crowds the clusters together.",
    inputs=("features", "distances"),
    output=COORDINATES,
    params=SneParams,
    resolved=ResolvedSneParams,
    example={"perplexity": 3},
    fields=FIELDS,
    resolve=_resolve,
    lengths=map_lengths,
    estimate=partial(estimate_all_pairs, seconds_a_pair=6e-10),
    fit=_fit,
    kernels=KERNELS,
    criterion=NEIGHBORHOOD,
)
