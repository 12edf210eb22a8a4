"""HDBSCAN: clusters of any shape where rows are dense, and noise between them.

Campello, Moulavi and Sander (2013), "Density-based clustering based on hierarchical density
estimates".
"""

from typing import Any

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
from algorithms.neighbors.metrics import Metric, check_metric

_MOSTLY_NOISE = 0.5
_MANY_COLUMNS = 50


class HdbscanParams(Strict):
    min_cluster_size: int = pydantic.Field(5, ge=2, le=10**9)
    """The fewest rows that count as a cluster."""
    min_samples: int | None = pydantic.Field(None, ge=1, le=10**9)
    """A row's density is measured over this many rows, itself included; min_cluster_size by
    default. More makes the clusters smoother, and more rows noise."""
    metric: Metric = "euclidean"


class ResolvedHdbscanParams(HdbscanParams):
    min_samples: int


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
    return params.as_type(ResolvedHdbscanParams, min_samples=min_samples)


def estimate(params: ResolvedHdbscanParams, summary: Summary) -> Estimate:
    searches = estimate_searches(summary, params.metric, 2)
    sorting = 1e-8 * summary.n_rows * params.min_samples**1.3
    return Estimate(searches.seconds + sorting, searches.bytes)


def fit(table: Table, params: ResolvedHdbscanParams, context: Context) -> Fit:
    from algorithms.methods.clustering.hierarchy.density import stable_clusters
    from algorithms.methods.clustering.hierarchy.reachability import Reachability
    from algorithms.methods.clustering.hierarchy.spanning_tree import spanning_tree

    search = Reachability.of(table, params.metric, context)
    cores = search.neighbor_costs(params.min_samples)
    merges = spanning_tree(search, cores).as_merges()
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
    every, others = np.arange(table.matrix.shape[0]), fitted.params.min_samples - 1
    search.arrange(np.where(labels == NOISE, np.inf, search.to_costs(cores)))
    costs, hosts = search.cheapest(every, search.neighbor_costs(others) if others else 0)
    heights = search.to_distances(costs)
    joins = heights < births[hosts]
    # A copy of a training row is that row, and no further neighbour of it.
    search.arrange(0)
    costs, twins = search.cheapest(every, limits=np.finfo(np.float32).tiny)
    is_copy = costs == 0
    hosts, heights = np.where(is_copy, twins, hosts), np.where(is_copy, exits[twins], heights)
    found = np.where(joins | is_copy, labels[hosts], NOISE)
    fields = {"labels": found, "probabilities": _probabilities(found, heights, deaths[hosts])}
    return {name: _in_data_order(each, search.query_order) for name, each in fields.items()}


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
    kernels=TREE_KERNELS,
    criterion=DENSITY_SILHOUETTE,
)
