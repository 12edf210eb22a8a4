"""HDBSCAN: clusters of any shape where rows are dense, and noise between them.

Campello, Moulavi and Sander (2013), "Density-based clustering based on hierarchical density
estimates".
"""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.data.labels import NOISE
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.clustering.hierarchy.planning import (
    TREE_KERNELS,
    check_tree_rows,
    estimate_searches,
)
from algorithms.methods.criteria import DENSITY_SILHOUETTE
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import CLUSTERS
from algorithms.neighbors.graph import GRAPH_KERNELS, estimate_search
from algorithms.neighbors.metrics import Metric, check_metric

if TYPE_CHECKING:
    from algorithms.methods.clustering.hierarchy.reachability import Reachability

type _Links = tuple[Array, Integers]
"""For each new row, a cost and the training row that the link leads to."""

_MOSTLY_NOISE = 0.5
_MANY_COLUMNS = 50
# With no more rows or columns than these, the exact search is about as quick as listing neighbours.
_EXACT_ROWS, _EXACT_COLUMNS = 10_000, 16
# Lists of more neighbours would take too much memory.
_MOST_LISTED = 256
# Listed beyond a row's core distance. The more there are, the fewer links need a search.
_SPARE_NEIGHBORS = 15


class HdbscanParams(Strict):
    min_cluster_size: int = pydantic.Field(5, ge=2, le=10**9)
    """The fewest rows that count as a cluster."""
    min_samples: int | None = pydantic.Field(None, ge=1, le=10**9)
    """A row's density is measured over this many rows, itself included; min_cluster_size by
    default. More makes the clusters smoother, and more rows noise."""
    metric: Metric = "euclidean"
    algorithm: Literal["auto", "exact"] = "auto"
    """On over 10,000 rows of over 16 columns, auto starts from lists of at least 99.5% of each
    row's neighbours, which is far quicker. Elsewhere it is exact, and is reported as that."""


class ResolvedHdbscanParams(HdbscanParams):
    min_samples: int
    algorithm: Literal["auto", "exact"] = "exact"


def resolve(params: HdbscanParams, summary: Summary) -> ResolvedHdbscanParams:
    if summary.n_rows < 2:
        raise InputError("hdbscan compares rows with each other, so it needs at least 2.")
    check_metric(params.metric, summary)
    check_tree_rows(summary)
    min_samples = bounded(
        "min_samples",
        params.min_samples,
        default=params.min_cluster_size,
        most=summary.n_rows,
        because=f"as there are {summary.n_rows:,} rows",
    )
    is_large = summary.n_rows > _EXACT_ROWS and summary.n_columns > _EXACT_COLUMNS
    algorithm = params.algorithm if is_large and min_samples <= _MOST_LISTED else "exact"
    return params.as_type(ResolvedHdbscanParams, min_samples=min_samples, algorithm=algorithm)


def estimate(params: ResolvedHdbscanParams, summary: Summary) -> Estimate:
    if params.algorithm == "auto":
        graph = estimate_search(summary, params.min_samples + _SPARE_NEIGHBORS, params.metric)
        beyond = estimate_searches(summary, params.metric, 0.2)
        return Estimate(2 * graph.seconds + beyond.seconds, graph.bytes + beyond.bytes)
    searches = estimate_searches(summary, params.metric, 2)
    sorting = 1e-8 * summary.n_rows * params.min_samples**1.3
    return Estimate(searches.seconds + sorting, searches.bytes)


def fit(table: Table, params: ResolvedHdbscanParams, context: Context) -> Fit:
    from algorithms.methods.clustering.hierarchy.density import stable_clusters
    from algorithms.methods.clustering.hierarchy.reachability import Reachability
    from algorithms.methods.clustering.hierarchy.spanning_tree import spanning_tree

    search, rank = Reachability.of(table, params.metric, context), params.min_samples
    lists = search.list_neighbors(rank + _SPARE_NEIGHBORS) if params.algorithm == "auto" else None
    cores = lists.costs_at(rank) if lists else search.neighbor_costs(rank)
    merges = spanning_tree(search, cores, lists).as_merges()
    labels, exits, births, deaths = stable_clusters(merges, params.min_cluster_size)
    _warn_of_noise(labels, table, context)
    fields = {
        "labels": labels,
        "n_clusters": int(labels.max()) + 1,
        "probabilities": _probabilities(labels, exits, deaths),
    }
    core_distances = _in_data_order(search.to_distances(cores), search.order)
    return Fit(
        fields, {"cores": core_distances, "exits": exits, "births": births, "deaths": deaths}
    )


def transform(
    fitted: FittedMethod[ResolvedHdbscanParams], table: Table, context: Context
) -> dict[str, Any]:
    """A new row joins the cluster that it can reach soonest, if it does so while that is apart."""
    from algorithms.methods.clustering.hierarchy.reachability import Reachability

    search = Reachability.of(fitted.training, fitted.params.metric, context, table)
    labels, births, deaths, cores, exits = (
        fitted[name][search.order] for name in ("labels", "births", "deaths", "cores", "exits")
    )
    floors = np.where(labels == NOISE, np.inf, search.to_costs(cores))
    find_links = _listed_links if fitted.params.algorithm == "auto" else _exact_links
    (costs, hosts), (gaps, twins) = find_links(search, floors, fitted.params.min_samples)
    heights = search.to_distances(costs)
    joins = heights < births[hosts]
    # A copy of a training row is that row, and no further neighbour of it.
    is_copy = gaps == 0
    hosts, heights = np.where(is_copy, twins, hosts), np.where(is_copy, exits[twins], heights)
    found = np.where(joins | is_copy, labels[hosts], NOISE)
    fields = {"labels": found, "probabilities": _probabilities(found, heights, deaths[hosts])}
    return {name: _in_data_order(each, search.query_order) for name, each in fields.items()}


def _exact_links(search: Reachability, floors: Array, min_samples: int) -> tuple[_Links, _Links]:
    """Each new row's cheapest link, and one to a row that it equals, which alone costs 0."""
    every, others = np.arange(len(search.query_order)), min_samples - 1
    search.arrange(floors)
    cheapest = search.cheapest(every, search.neighbor_costs(others) if others else 0)
    search.arrange(0)
    return cheapest, search.cheapest(every, limits=np.finfo(np.float32).tiny)


def _listed_links(search: Reachability, floors: Array, min_samples: int) -> tuple[_Links, _Links]:
    """The same among its nearest rows alone."""
    lists = search.list_neighbors(min_samples + _SPARE_NEIGHBORS)
    costs, hosts = lists.cheapest(floors)
    cheapest = np.maximum(costs, lists.costs_at(min_samples)), hosts
    return cheapest, lists.cheapest(np.zeros_like(floors))


def _probabilities(labels: Integers, exits: Floats, deaths: Floats) -> Floats:
    """The density at which a row leaves its cluster, as a share of that at which the last do."""
    shares = np.divide(deaths, exits, out=np.ones(len(labels)), where=exits > deaths)
    return np.where(labels == NOISE, 0.0, shares)


def _in_data_order(values: Array, order: Integers) -> Array:
    arranged = np.empty_like(values)
    arranged[order] = values
    return arranged


def _warn_of_noise(labels: Integers, table: Table, context: Context) -> None:
    share = np.mean(labels == NOISE)
    is_wide = table.kind == "features" and table.matrix.shape[1] >= _MANY_COLUMNS
    remedy = "Lower min_samples or min_cluster_size" + (
        ", or cluster a umap of about 5 components: density says little in so many columns."
        if is_wide
        else "."
    )
    if share == 1:
        context.warn(f"No two dense groups stand apart, so every row is noise. {remedy}")
    elif share > _MOSTLY_NOISE:
        context.warn(f"{share:.0%} of the rows are noise. {remedy}")


PROBABILITIES = Field(
    "probabilities",
    ("row",),
    "How firmly each row belongs to its cluster, up to 1; 0 for noise.",
    up_to=None,
)

METHOD = Method(
    name="hdbscan",
    title="HDBSCAN",
    description="Finds dense clusters of any shape and their number, and calls other rows noise.",
    inputs=("features", "distances"),
    output=CLUSTERS,
    params=HdbscanParams,
    resolved=ResolvedHdbscanParams,
    example={"min_cluster_size": 3},
    fields=(
        Field(
            "labels", ("row",), "Each row's cluster, from 0; −1 for noise.", "integer", "renaming"
        ),
        Field("n_clusters", (), "How many clusters were found.", "integer"),
        PROBABILITIES,
    ),
    state=(
        Field("cores", ("row",), "Each row's distance to the last of its min_samples."),
        Field("exits", ("row",), "The reachability below which the row is in no cluster."),
        Field("births", ("row",), "That at which its cluster parts from the others."),
        Field("deaths", ("row",), "That at which its cluster splits or dissolves."),
    ),
    transform_fields=(PROBABILITIES,),
    resolve=resolve,
    lengths=lambda params, summary: {},
    estimate=estimate,
    fit=fit,
    transform=transform,
    takes_sparse=True,
    needs_training=True,
    kernels=(*TREE_KERNELS, *GRAPH_KERNELS),
    criterion=DENSITY_SILHOUETTE,
)
