"""t-SNE's declaration, and its stages put together.

Van der Maaten and Hinton, "Visualizing data using t-SNE" (2008); van der Maaten, "Accelerating
t-SNE using tree-based algorithms" (2014); Linderman and others, "Fast interpolation-based t-SNE for
improved visualization of single-cell RNA-seq data" (2019).
"""

from functools import partial
from typing import Any

import numpy as np

from algorithms.core.context import Context
from algorithms.core.estimate import Estimate
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD
from algorithms.methods.manifold.tsne.params import (
    FIELDS,
    MapParams,
    ResolvedMapParams,
    map_lengths,
    neighbour_count,
    with_defaults,
)
from algorithms.methods.manifold.tsne.schedule import setting, weak_edge_patience
from algorithms.methods.manifold.tsne.start import starting_map
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import COORDINATES
from algorithms.neighbors.frame import Frame

KERNELS = (
    "algorithms.neighbors.search_kernels",
    *(f"{__package__}.{stage}_kernels" for stage in ("affinity", "force", "pair", "tree", "mesh")),
)


def estimate_all_pairs(
    params: ResolvedMapParams, summary: Summary, seconds_a_pair: float
) -> Estimate:
    pairs = summary.n_rows**2
    iteration = 1e-4 + pairs * seconds_a_pair
    seconds = pairs * (5e-9 + summary.n_columns * 3e-11) + params.iterations * iteration
    return Estimate(seconds + summary.n_cells * 2e-8, 4 * pairs + 16 * summary.n_cells)


def _estimate(params: ResolvedMapParams, summary: Summary) -> Estimate:
    if params.algorithm == "exact":
        return estimate_all_pairs(params, summary, 2e-10)
    n_rows = summary.n_rows
    edges = n_rows * neighbour_count(params.perplexity, n_rows)
    search = summary.n_cells * (2e-8 + min(n_rows, 10_000) * 2e-11) + edges * 8e-8
    iteration = 1e-4 + edges * 7e-10 + n_rows * (3e-7 if params.n_components == 3 else 7e-8)
    memory = 26 * edges + 12 * summary.n_cells + 200 * n_rows
    return Estimate(search + params.iterations * iteration, memory)


def _fit(table: Table, params: ResolvedMapParams, context: Context) -> Fit:
    from algorithms.methods.manifold.tsne import affinities, forces, optimiser
    from algorithms.neighbors import index as neighbours

    rows = Frame.of(table.matrix, params.metric).rows(table.matrix, context)
    start = starting_map(rows, params, context)
    if params.algorithm == "exact":
        distances = neighbours.all_squared_distances(rows, context)
        exact = forces.DenseStudent(affinities.conditional(distances, params.perplexity, context))
        return Fit(optimiser.descend(exact, start, np.arange(len(rows)), params, setting, context))
    # Each stage's input is let go as soon as it has served: together they would double the peak.
    index = neighbours.Index.of(rows, context)
    del rows
    order = index.order
    found = index.neighbours(neighbour_count(params.perplexity, len(order)), context)
    del index
    graph = affinities.joint_graph(found, params.perplexity, context)
    del found
    objective = forces.SparseStudent(graph, weak_edge_patience(params, len(order)))
    return Fit(optimiser.descend(objective, start, order, params, setting, context))


def _transform(
    fitted: FittedMethod[ResolvedMapParams], table: Table, context: Context
) -> dict[str, Any]:
    from algorithms.methods.manifold.tsne.placement import place

    training = fitted.training.matrix
    frame = Frame.of(training, fitted.params.metric)
    rows, known = frame.rows(table.matrix, context), frame.rows(training, context)
    return {"embedding": place(rows, known, fitted["embedding"], fitted.params.perplexity, context)}


METHOD = Method(
    name="tsne",
    title="t-SNE",
    description="A map in one to three dimensions that keeps each row near its neighbours.",
    output=COORDINATES,
    params=MapParams,
    resolved=ResolvedMapParams,
    example={"perplexity": 3},
    fields=FIELDS,
    resolve=partial(with_defaults, resolved=ResolvedMapParams),
    lengths=map_lengths,
    estimate=_estimate,
    fit=_fit,
    transform=_transform,
    needs_training=True,
    kernels=KERNELS,
    criterion=NEIGHBORHOOD,
)
