"""Leiden's declaration: the communities of UMAP's graph, and a vote for new rows."""

from typing import Any

import numpy as np
import pydantic

from algorithms.core.arrays import Integers, Singles
from algorithms.core.context import Context
from algorithms.core.estimate import Estimate
from algorithms.core.fields import LABELS, Field
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.clustering.restarts import numbered_by_appearance
from algorithms.methods.criteria import SILHOUETTE
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.neighbors import MOST_NEIGHBORS, neighborhood_size, resolve_metric
from algorithms.methods.outputs import CLUSTERS
from algorithms.neighbors.graph import (
    FUZZY_KERNELS,
    estimate_search,
    linked_groups,
    neighbor_graph,
    neighbors_among,
)
from algorithms.neighbors.metrics import Metric


class LeidenParams(Strict):
    resolution: float = pydantic.Field(1.0, ge=0, le=1e6)
    """Higher values give more and smaller clusters."""
    n_neighbors: int | None = pydantic.Field(None, ge=2, le=MOST_NEIGHBORS)
    """The size of each row's neighbourhood, counting the row: 15, or all rows if they are fewer."""
    metric: Metric = "euclidean"


class ResolvedLeidenParams(LeidenParams):
    n_neighbors: int


def _resolve(params: LeidenParams, summary: Summary) -> ResolvedLeidenParams:
    return params.as_type(
        ResolvedLeidenParams,
        n_neighbors=neighborhood_size(params.n_neighbors, summary),
        metric=resolve_metric(params, summary),
    )


def _estimate(params: ResolvedLeidenParams, summary: Summary) -> Estimate:
    search = estimate_search(summary, params.n_neighbors - 1, params.metric)
    edges = summary.n_rows * params.n_neighbors
    return Estimate(search.seconds + 3e-7 * edges, search.bytes + 52 * edges + 100 * summary.n_rows)


def _fit(table: Table, params: ResolvedLeidenParams, context: Context) -> Fit:
    from algorithms.methods.clustering.leiden.communities import find_communities
    from algorithms.neighbors.fuzzy import fuzzy_graph

    neighbors = neighbor_graph(table, params.n_neighbors - 1, params.metric, context)
    # Modularity would split a crowd of equal rows, by the chance of which ones are neighbours.
    are_equal = neighbors.distances == 0
    copies = linked_groups(neighbors.indices, are_equal) if are_equal.any() else None
    graph = fuzzy_graph(neighbors, context)
    labels, modularity = find_communities(graph, params.resolution, context, copies)
    labels, n_clusters = numbered_by_appearance(labels), int(labels.max()) + 1
    return Fit({"labels": labels, "n_clusters": n_clusters, "modularity": modularity})


def _transform(
    fitted: FittedMethod[ResolvedLeidenParams], table: Table, context: Context
) -> dict[str, Any]:
    from algorithms.neighbors.fuzzy import memberships

    params = fitted.params
    neighbors = neighbors_among(fitted.training, table, params.n_neighbors, params.metric, context)
    labels = fitted["labels"][neighbors.indices]
    voted = _vote(labels, memberships(neighbors.distances, context, counts_itself=False))
    return {"labels": np.where(neighbors.distances[:, 0] == 0, labels[:, 0], voted)}


def _vote(labels: Integers, weights: Singles) -> Integers:
    """In each line, the label with the most weight; of equals, the first."""
    lines = np.arange(len(labels))
    ballots = (labels + lines[:, None] * (int(labels.max()) + 1)).ravel()
    candidates = np.unique(ballots, return_inverse=True)[1]
    support = np.bincount(candidates, weights.ravel())[candidates].reshape(labels.shape)
    winners: Integers = labels[lines, support.argmax(axis=1)]
    return winners


METHOD = Method(
    name="leiden",
    title="Leiden",
    description="Clusters as communities of the neighbour graph, with no number given in advance.",
    inputs=("features", "distances"),
    output=CLUSTERS,
    params=LeidenParams,
    resolved=ResolvedLeidenParams,
    example={"n_neighbors": 4},
    fields=(
        LABELS,
        Field("n_clusters", (), "How many clusters were found.", "integer"),
        Field("modularity", (), "Of the clusters on UMAP's graph, at this resolution."),
    ),
    resolve=_resolve,
    lengths=lambda *_: {},
    estimate=_estimate,
    fit=_fit,
    transform=_transform,
    takes_sparse=True,
    needs_training=True,
    neighbors_needed=lambda params, _: params.n_neighbors - 1,
    kernels=(*FUZZY_KERNELS, f"{__package__}.community_kernels"),
    criterion=SILHOUETTE,
)
