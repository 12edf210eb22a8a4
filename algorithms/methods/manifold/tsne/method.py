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
    neighbor_count,
    with_defaults,
)
from algorithms.methods.manifold.tsne.schedule import setting, weak_edge_patience
from algorithms.methods.manifold.tsne.start import starting_map
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import COORDINATES
from algorithms.neighbors.graph import SEARCH_KERNELS, estimate_search, neighbor_graph, uses_index
from algorithms.neighbors.metrics import GEOMETRIC, all_pairs_seconds

KERNELS = (
    *SEARCH_KERNELS,
    *(f"{__package__}.{stage}_kernels" for stage in ("affinity", "force", "pair", "tree", "mesh")),
)


def estimate_all_pairs(
    params: ResolvedMapParams, summary: Summary, seconds_a_pair: float
) -> Estimate:
    pairs = summary.n_rows**2
    iteration = 1e-4 + pairs * seconds_a_pair
    seconds = pairs * (5e-9 + summary.n_columns * 3e-11) + params.iterations * iteration
    if params.metric not in GEOMETRIC:
        seconds += all_pairs_seconds(params.metric, summary)
    return Estimate(seconds + summary.n_cells * 2e-8, 4 * pairs + 16 * summary.n_cells)


def _estimate(params: ResolvedMapParams, summary: Summary) -> Estimate:
    if params.algorithm == "exact":
        return estimate_all_pairs(params, summary, 2e-10)
    n_rows = summary.n_rows
    count = neighbor_count(params.perplexity, n_rows)
    edges, search = n_rows * count, estimate_search(summary, count, params.metric)
    iteration = 1e-4 + edges * 7e-10 + n_rows * (3e-7 if params.n_components == 3 else 7e-8)
    # However few its neighbours, a row's edges are padded to whole lanes.
    memory = max(26 * edges, 450 * n_rows) + 12 * summary.n_cells + 200 * n_rows
    return Estimate(search.seconds + params.iterations * iteration, max(memory, search.bytes))


def _neighbors_needed(params: ResolvedMapParams, summary: Summary) -> int:
    return 0 if params.algorithm == "exact" else neighbor_count(params.perplexity, summary.n_rows)


def _fit(table: Table, params: ResolvedMapParams, context: Context) -> Fit:
    from algorithms.methods.manifold.tsne import affinities, distances, forces, optimiser
    from algorithms.neighbors.sketch import own_neighbors

    rows = distances.as_points(table, params.metric, context)
    start = starting_map(rows, params, context)
    if params.algorithm == "exact":
        squared = distances.between_all(table, rows, params.metric, context)
        exact = forces.DenseStudent(affinities.conditional(squared, params.perplexity, context))
        return Fit(optimiser.descend(exact, start, np.arange(len(rows)), params, setting, context))
    # Each stage's input is let go as soon as it has served: together they would double the peak.
    count = neighbor_count(params.perplexity, len(rows))
    if table.neighbors is None and uses_index(table.summary(), params.metric):
        # Straight from the index, whose order keeps a row's neighbours near it in memory.
        found, order = own_neighbors(rows, count, context)
        del rows
    else:
        order = np.arange(len(rows))
        del rows
        found = distances.as_matches(neighbor_graph(table, count, params.metric, context))
    graph = affinities.joint_graph(found, params.perplexity, context)
    del found
    objective = forces.SparseStudent(graph, weak_edge_patience(params, len(order)))
    return Fit(optimiser.descend(objective, start, order, params, setting, context))


def _transform(
    fitted: FittedMethod[ResolvedMapParams], table: Table, context: Context
) -> dict[str, Any]:
    from algorithms.methods.manifold.tsne.placement import place

    return {"embedding": place(table, fitted.training, fitted["embedding"], fitted.params, context)}


METHOD = Method(
    name="tsne",
    title="t-SNE",
    description="A map in one to three dimensions that keeps each row near its neighbours.",
    inputs=("features", "distances"),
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
    neighbors_needed=_neighbors_needed,
    kernels=KERNELS,
    criterion=NEIGHBORHOOD,
)
