"""UMAP's declaration, and its stages put together.

McInnes, Healy and Melville, "UMAP: uniform manifold approximation and projection for dimension
reduction" (2018).
"""

from typing import Any

from algorithms.core.context import Context
from algorithms.core.estimate import Estimate
from algorithms.core.fields import Axis, embedding, iteration_fields
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD, NEIGHBORHOOD_KNEE
from algorithms.methods.manifold.umap.params import (
    COST_EVERY,
    ResolvedUmapParams,
    UmapParams,
    resolve,
)
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import COORDINATES
from algorithms.neighbors.graph import (
    FUZZY_KERNELS,
    estimate_search,
    neighbor_graph,
    neighbors_among,
)


def _lengths(params: ResolvedUmapParams, _: Summary) -> dict[Axis, int]:
    return {"component": params.n_components, "iteration": -(-params.iterations // COST_EVERY)}


def _estimate(params: ResolvedUmapParams, summary: Summary) -> Estimate:
    search = estimate_search(summary, params.n_neighbors - 1, params.metric)
    edges, width = summary.n_rows * params.n_neighbors, max(params.n_components, 2)
    epoch = 2e-5 + width * (5e-10 * edges + 3e-9 * summary.n_rows)
    seconds = search.seconds + 5e-8 * edges + params.iterations * epoch
    # The start measures from each component of the graph, which has at least `n_neighbors` rows.
    start = 24 * params.most_pivots * summary.n_rows // params.n_neighbors
    return Estimate(seconds, search.bytes + 36 * edges + 48 * width * summary.n_rows + start)


def _fit(table: Table, params: ResolvedUmapParams, context: Context) -> Fit:
    from algorithms.methods.manifold.umap.layout import lay_out
    from algorithms.methods.manifold.umap.start import starting_map
    from algorithms.neighbors.fuzzy import fuzzy_graph

    neighbors = neighbor_graph(table, params.n_neighbors - 1, params.metric, context)
    graph = fuzzy_graph(neighbors, context)
    del neighbors
    start, nearby = starting_map(table, graph, params, context)
    return Fit(lay_out(graph, start, nearby, params, context))


def _transform(
    fitted: FittedMethod[ResolvedUmapParams], table: Table, context: Context
) -> dict[str, Any]:
    from algorithms.methods.manifold.umap.placement import place

    params = fitted.params
    neighbors = neighbors_among(fitted.training, table, params.n_neighbors, params.metric, context)
    return {"embedding": place(neighbors, fitted["embedding"], params, context)}


METHOD = Method(
    name="umap",
    title="UMAP",
    description="A map that keeps each row near its neighbours, to look at or to cluster.",
    inputs=("features", "distances"),
    output=COORDINATES,
    params=UmapParams,
    resolved=ResolvedUmapParams,
    example={"n_neighbors": 4},
    fields=(
        embedding("quality"),
        *iteration_fields("Cross-entropy", "The cross-entropy for each unit of edge weight."),
    ),
    resolve=resolve,
    lengths=_lengths,
    estimate=_estimate,
    fit=_fit,
    transform=_transform,
    takes_sparse=True,
    needs_training=True,
    neighbors_needed=lambda params, _: params.n_neighbors - 1,
    kernels=(*FUZZY_KERNELS, f"{__package__}.layout_kernels"),
    criterion=NEIGHBORHOOD,
    criteria={"n_components": NEIGHBORHOOD_KNEE},
)
