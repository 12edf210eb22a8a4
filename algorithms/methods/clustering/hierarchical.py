"""Agglomerative clustering: merge the two nearest clusters until one is left.

Müllner (2011), "Modern hierarchical, agglomerative clustering algorithms".
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import LABELS, Field
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.clustering.hierarchy.planning import (
    CHAIN_KERNELS,
    TREE_KERNELS,
    check_tree_rows,
    estimate_searches,
)
from algorithms.methods.clustering.restarts import check_cluster_count, numbered_by_appearance
from algorithms.methods.criteria import SILHOUETTE
from algorithms.methods.method import Fit, Method
from algorithms.methods.outputs import CLUSTERS
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.frame import Frame
from algorithms.neighbors.graph import uses_index
from algorithms.neighbors.metrics import (
    ALL_PAIRS_ROWS,
    GEOMETRIC,
    Metric,
    all_pairs_seconds,
    check_metric,
    metric_in_use,
    paired_distances,
)

FEW_ROWS = 1000
"""Up to here SciPy is as quick as our kernels, and its choice among tied merges is worth having."""


class HierarchicalParams(Strict):
    n_clusters: int = pydantic.Field(ge=1, le=10**9)
    """How many clusters to cut the tree into."""
    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    """How far apart two clusters are: by the rise in the sum of squares if they merge, or by the
    mean, the greatest or the least distance between their rows."""
    metric: Metric = "euclidean"


def resolve(params: HierarchicalParams, summary: Summary) -> HierarchicalParams:
    if summary.n_rows < 2:
        raise InputError("hierarchical merges rows with each other, so it needs at least 2.")
    check_cluster_count(params.n_clusters, summary)
    check_metric(params.metric, summary)
    check_tree_rows(summary)
    if summary.n_rows > ALL_PAIRS_ROWS and not _searches(params, summary):
        raise InputError(
            f"This needs the distance of every pair of rows, so it takes up to {ALL_PAIRS_ROWS:,} "
            f"rows, and there are {summary.n_rows:,}. Use prepare.sample, or the linkage ward on "
            "Euclidean features, which has no such limit.",
            "/params/linkage",
        )
    return params


def _searches(params: HierarchicalParams, summary: Summary) -> bool:
    """Whether the merges are found by searching, with no matrix of distances."""
    has_centres = params.linkage == "ward" and params.metric == "euclidean"
    is_better = uses_index(summary, params.metric) or summary.n_rows > ALL_PAIRS_ROWS
    can_search = has_centres or (params.linkage == "single" and params.metric in GEOMETRIC)
    return can_search and is_better and summary.kind == "features" and summary.n_rows > FEW_ROWS


def _uses_chain(params: HierarchicalParams, n_rows: int) -> bool:
    """Whether our own kernel merges by the distances of all pairs, rather than SciPy."""
    return n_rows > FEW_ROWS and params.linkage != "single"


def estimate(params: HierarchicalParams, summary: Summary) -> Estimate:
    if _searches(params, summary):
        if params.linkage == "ward":  # its centres are dense
            summary = summary.model_copy(update={"n_stored": None})
        searches = estimate_searches(summary, params.metric, 5)
        return Estimate(searches.seconds, 2 * searches.bytes)
    pairs = summary.n_rows**2 / 2
    # SciPy works on a copy of the distances.
    seconds_a_pair, bytes_a_pair = (2e-8, 9) if _uses_chain(params, summary.n_rows) else (4e-8, 17)
    measuring = all_pairs_seconds(params.metric, summary) / 2
    return Estimate(measuring + seconds_a_pair * pairs, bytes_a_pair * pairs)


def fit(table: Table, params: HierarchicalParams, context: Context) -> Fit:
    if not _searches(params, table.summary()):
        merges = _from_all_pairs(table, params, context)
    elif params.linkage == "ward":
        merges = _ward(table, context)
    else:
        merges = _single(table, params.metric, context)
    n_merges = len(merges) + 1 - params.n_clusters
    if 0 < n_merges < len(merges) and merges[n_merges - 1, 2] == merges[n_merges, 2]:
        context.warn(
            f"The cut into {params.n_clusters:,} clusters falls between merges of equal height, so "
            "another cut into as many is just as good."
        )
    return Fit({"labels": cut_tree(merges, params.n_clusters), "merges": merges})


def cut_tree(merges: Floats, n_clusters: int) -> Integers:
    """The labels before the last `n_clusters` − 1 merges of a linkage matrix."""
    n_rows = len(merges) + 1
    children = merges[: n_rows - n_clusters, :2].astype(np.int64)
    ancestors = np.arange(n_rows + len(children))
    ancestors[children] = ancestors[n_rows:, None]
    while not np.array_equal(further := ancestors[ancestors], ancestors):
        ancestors = further
    return numbered_by_appearance(np.unique(ancestors[:n_rows], return_inverse=True)[1])


def _from_all_pairs(table: Table, params: HierarchicalParams, context: Context) -> Floats:
    distances = Distances.of(table.matrix, metric_in_use(params.metric, table)).condensed(context)
    context.report("merges")
    if _uses_chain(params, n_rows := table.matrix.shape[0]):
        return _by_chain(distances, n_rows, params.linkage)
    from scipy.cluster.hierarchy import linkage

    merges: Floats = linkage(distances, params.linkage)
    return merges


def _by_chain(distances: Floats, n_rows: int, linkage: str) -> Floats:
    from algorithms.methods.clustering.hierarchy.chain_kernels import LINKAGES, merge_all
    from algorithms.methods.clustering.hierarchy.spanning_tree import Edges

    firsts, seconds = np.empty((2, n_rows - 1), np.int64)
    edges = Edges(firsts, seconds, np.empty(n_rows - 1))
    merge_all(distances, LINKAGES.index(linkage), *edges)
    return edges.as_merges()


def _ward(table: Table, context: Context) -> Floats:
    from algorithms.methods.clustering.hierarchy.ward import ward_tree

    # Centres are sums of many rows, and a merge that rounding changes can change all after it.
    frame = replace(Frame.of(table.matrix, "euclidean"), dtype=np.float64)
    edges = ward_tree(frame.rows(table.matrix, context), context)
    return edges._replace(heights=edges.heights * frame.unit).as_merges()


def _single(table: Table, metric: str, context: Context) -> Floats:
    from algorithms.methods.clustering.hierarchy.reachability import Reachability
    from algorithms.methods.clustering.hierarchy.spanning_tree import spanning_tree

    search = Reachability.of(table, metric, context)
    edges = spanning_tree(search, search.to_costs(np.zeros(table.matrix.shape[0])))
    # The search measures in single precision.
    exact = paired_distances(table.matrix, edges.firsts, edges.seconds, metric)
    return edges._replace(heights=exact).as_merges()


METHOD = Method(
    name="hierarchical",
    title="Hierarchical clustering",
    description="Merges the nearest clusters in turn, and cuts the tree that this makes.",
    inputs=("features", "distances"),
    output=CLUSTERS,
    params=HierarchicalParams,
    resolved=HierarchicalParams,
    example={"n_clusters": 3},
    fields=(
        LABELS,
        Field(
            "merges",
            ("merge", "merge_column"),
            "SciPy's linkage matrix. Merge i joins two nodes, at a height, into node n + i of a "
            "size; the n rows are nodes 0 to n − 1.",
        ),
    ),
    resolve=resolve,
    lengths=lambda _, summary: {"merge": summary.n_rows - 1, "merge_column": 4},
    estimate=estimate,
    fit=fit,
    takes_sparse=True,
    kernels=(*TREE_KERNELS, *CHAIN_KERNELS),
    criterion=SILHOUETTE,
)
