"""Nearest neighbours as a job of their own, and the rules for the methods that build on one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pydantic

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.method import AnyMethod, Criterion, Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import NEIGHBORS
from algorithms.neighbors.graph import (
    GRAPH_KERNELS,
    estimate_search,
    linked_groups,
    neighbor_graph,
    neighbors_among,
)
from algorithms.neighbors.metrics import Metric, check_metric
from algorithms.preparation.steps import Prepare

MOST_NEIGHBORS = 30_000
"""What t-SNE needs at its highest perplexity."""
_USUAL_NEIGHBORS = 15


class NeighborsParams(Strict):
    n_neighbors: int | None = pydantic.Field(None, ge=1, le=MOST_NEIGHBORS)
    """How many other rows to list for each row: 15, or all the others if they are fewer."""
    metric: Metric = "euclidean"


class ResolvedNeighborsParams(NeighborsParams):
    n_neighbors: int


def resolve_metric(params: Any, summary: Summary) -> str:
    """The `metric` of some parameters. On a `neighbors` job, that job's is the default."""
    metric: str = params.metric
    if summary.neighbors is None or summary.kind == "distances":
        check_metric(metric, summary)
        return metric
    if "metric" in params.model_fields_set and metric != summary.neighbors.metric:
        raise InputError(
            f"metric is {metric!r}, but the neighbors job searched by "
            f"{summary.neighbors.metric!r}. Leave metric out, or run on that job's data.",
            "/params/metric",
        )
    return summary.neighbors.metric


def neighborhood_size(asked: int | None, summary: Summary) -> int:
    """`n_neighbors` where it counts the row itself, as in umap-learn."""
    if summary.n_rows < 2:
        raise InputError("There is only one row, so it has no neighbours.")
    if asked is not None and asked > summary.n_rows:
        raise InputError(
            f"n_neighbors is {asked:,}, but must be from 2 to {summary.n_rows:,}, the number of "
            "rows. Left out, it shrinks to fit.",
            "/params/n_neighbors",
        )
    return asked or min(_USUAL_NEIGHBORS, summary.n_rows)


def check_use_of_graph(method: AnyMethod, steps: Prepare, given: Summary) -> None:
    """Refuse a fit on a `neighbors` job that could not use its graph."""
    if given.neighbors is None:
        return
    if method.neighbors_needed is None:
        raise InputError(
            f"{method.name} does not build on a neighbors job; run it on that job's data.",
            "/dataset",
        )
    if taken := list(steps.model_dump(exclude_defaults=True)):
        raise InputError(
            f"prepare.{taken[0]} would change the rows whose neighbours were found. Give it to "
            "the neighbors job, whose preparation then holds for this one too.",
            f"/prepare/{taken[0]}",
        )


def check_graph_size(method: AnyMethod, params: Any, prepared: Summary) -> None:
    """Refuse a `neighbors` job that found too few for these resolved parameters."""
    if prepared.neighbors is None or method.neighbors_needed is None:
        return
    if (needed := method.neighbors_needed(params, prepared)) > prepared.neighbors.count:
        raise InputError(
            f"With these parameters, {method.name} needs {needed:,} neighbours of each row, but "
            f"the neighbors job found {prepared.neighbors.count:,}. Run that job again with "
            f"n_neighbors {needed} or more.",
            "/dataset",
        )


def _resolve(params: NeighborsParams, summary: Summary) -> ResolvedNeighborsParams:
    check_metric(params.metric, summary)
    count = bounded(
        "n_neighbors",
        params.n_neighbors,
        default=_USUAL_NEIGHBORS,
        most=summary.n_rows - 1,
        because=f"since each row has {summary.n_rows - 1:,} other(s)",
    )
    return params.as_type(ResolvedNeighborsParams, n_neighbors=count)


def _fit(table: Table, params: ResolvedNeighborsParams, context: Context) -> Fit:
    return Fit(dict(vars(neighbor_graph(table, params.n_neighbors, params.metric, context))))


def _transform(
    fitted: FittedMethod[ResolvedNeighborsParams], table: Table, context: Context
) -> dict[str, Any]:
    params = fitted.params
    found = neighbors_among(fitted.training, table, params.n_neighbors, params.metric, context)
    return {"indices": found.indices, "distances": found.distances}


def _connectivity(fitted: FittedMethod[Any], _: Context) -> float:
    groups = linked_groups(fitted["indices"])
    return float(np.bincount(groups).max() / len(groups))


def _least_of_the_best(values: Sequence[Any], scores: Sequence[float]) -> int:
    return min(range(len(values)), key=lambda at: (-scores[at], values[at] or _USUAL_NEIGHBORS))


_DISTANCES = Field("distances", ("row", "neighbor"), "To those rows, in the prepared data's units.")

METHOD = Method(
    name="neighbors",
    title="Nearest neighbours",
    description="Each row's nearest rows. One such job can feed many maps and clusterings.",
    inputs=("features", "distances"),
    output=NEIGHBORS,
    params=NeighborsParams,
    resolved=ResolvedNeighborsParams,
    example={"n_neighbors": 3},
    fields=(
        Field(
            "indices",
            ("row", "neighbor"),
            "Each row's nearest other rows, nearest first, counted from 0 among the rows fitted.",
            "integer",
        ),
        _DISTANCES,
        Field("metric", (), "What was searched by; `precomputed` for distances.", "string", None),
        Field("recall", (), "The estimated share of the true neighbours found.", up_to=None),
    ),
    transform_fields=(_DISTANCES,),
    resolve=_resolve,
    lengths=lambda params, _: {"neighbor": params.n_neighbors},
    estimate=lambda params, summary: estimate_search(summary, params.n_neighbors, params.metric),
    fit=_fit,
    transform=_transform,
    takes_sparse=True,
    needs_training=True,
    kernels=GRAPH_KERNELS,
    criterion=Criterion("connectivity", _connectivity, _least_of_the_best),
)
