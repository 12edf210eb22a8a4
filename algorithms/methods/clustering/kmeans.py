"""k-means: Lloyd's algorithm from several starts.

Lloyd, "Least squares quantization in PCM" (1982); Arthur and Vassilvitskii, "k-means++: the
advantages of careful seeding" (2007).
"""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import LABELS, AtMost, Field, iteration_fields
from algorithms.core.threads import split
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import LARGEST_VALUE, Table
from algorithms.methods.clustering.novelty import (
    NOVELTY_STATE,
    novelty,
    novelty_field,
    remoteness_state,
)
from algorithms.methods.clustering.points import Points
from algorithms.methods.clustering.restarts import (
    NUMBERS,
    ORIGIN,
    check_cluster_count,
    first_unbeaten,
    numbering,
    restart_stage,
    restarts_in_waves,
)
from algorithms.methods.criteria import SILHOUETTE
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import CLUSTERS
from algorithms.numerics.centroids import squared_distances_to
from algorithms.quality.partitions import silhouette
from algorithms.quality.reference import unclustered_like

_Coordinate = Annotated[float, pydantic.Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_FILL_IN_COST = 16  # such a cell is held with its index, several times over
_TRANSFORM_CELLS = 1 << 24
_WIDE = 512
# Multiplying all rows by this many costs about what a restart spends on each of its centres.
_ROWS_PER_PASS = 16
# How far a silhouette must exceed that of noise, beyond the sampling error of both.
_CLEARLY = 0.02


class KMeansParams(Strict):
    n_clusters: int = pydantic.Field(ge=1, le=100_000)
    """How many clusters to find."""
    init: Literal["k-means++", "random"] | list[list[_Coordinate]] = "k-means++"
    """How to choose the starting centres, or the centres themselves, one a row."""
    restarts: int | None = pydantic.Field(None, ge=1, le=1000)
    """How many starts to try, keeping the best: 10, or 1 from given centres."""
    max_iterations: int = pydantic.Field(300, ge=1, le=100_000)
    """The most iterations of one start."""


class ResolvedKMeansParams(KMeansParams):
    restarts: int


def resolve(params: KMeansParams, summary: Summary) -> ResolvedKMeansParams:
    check_cluster_count(params.n_clusters, summary)
    if isinstance(params.init, str):
        return params.as_type(ResolvedKMeansParams, restarts=params.restarts or 10)
    widths = {len(centre) for centre in params.init}
    if len(params.init) != params.n_clusters or widths != {summary.n_columns}:
        raise InputError(
            f"init must hold {params.n_clusters:,} centres (n_clusters) of {summary.n_columns:,} "
            "numbers each (the columns of the prepared data).",
            "/params/init",
        )
    return params.as_type(ResolvedKMeansParams, restarts=1)


def estimate(params: ResolvedKMeansParams, summary: Summary) -> Estimate:
    n_rows, count = summary.n_rows, params.n_clusters
    centre_cells = count * summary.n_columns
    one_pass = count * (summary.n_cells * (1e-10 if summary.n_stored is None else 4e-10))
    one_pass += 2e-9 * (count * n_rows + 2 * centre_cells) + 2e-8 * n_rows + 4e-10 * summary.n_cells
    # Seeding costs about five passes. Larger clusters take longer to settle, though margins make
    # most iterations nearly free.
    passes = 5 + min(params.max_iterations, (n_rows / count) ** 0.5 / 4, 30)
    seconds = params.restarts * (passes * one_pass + 3e-5 * count + 3e-4)
    return Estimate(seconds, 12 * summary.n_cells + 160 * n_rows + 64 * centre_cells)


def fit(table: Table, params: ResolvedKMeansParams, context: Context) -> Fit:
    from algorithms.methods.clustering.lloyd import Partition, lloyd, starting_centres

    points, count, restarts = Points.of(table.matrix), params.n_clusters, params.restarts
    drawn = isinstance(params.init, str)

    def run(points: Points, restart: int) -> Partition:
        stage, total = restart_stage(restart, restarts), params.max_iterations
        if drawn:
            random, spread = context.random("kmeans", restart), params.init == "k-means++"
            start = starting_centres(
                points, count, random, spread, lambda: context.report(stage, 0, total)
            )
        else:
            start = np.array(params.init, np.float64) - points.offset
        return lloyd(
            points, start, total, lambda step, cost: context.report(stage, step, total, cost), drawn
        )

    def best_on(points: Points) -> tuple[int, Partition]:
        cells = points.rows[0].size + count * len(points)
        return first_unbeaten(
            enumerate(restarts_in_waves(partial(run, points), restarts, cells)),
            lambda one, other: bool(one[1].costs[-1] < other[1].costs[-1] * (1 - 1e-11)),
        )

    best = None
    if _rehearsal_pays(table.matrix, count, restarts):
        stand_ins, resolution = points.in_own_span(context)
        restart, rehearsed = best_on(stand_ins)
        if rehearsed.costs[-1] > resolution:
            best = run(points, restart)
    best = best or best_on(points)[1]
    numbers = numbering(best.labels, count) if drawn else np.arange(count)
    if len(best.centres) < count:
        context.warn(
            f"The data has only {len(best.centres):,} distinct row(s), so the last "
            f"{count - len(best.centres):,} cluster(s) are empty and repeat other centres."
        )
    elif empty := np.count_nonzero(np.bincount(best.labels, minlength=count) == 0):
        context.warn(f"{empty:,} cluster(s) ended with no rows; their centres stayed put.")
    if not best.converged:
        context.warn("Labels were still changing at the end; raise max_iterations.")
    fields = {
        "labels": numbers[best.labels],
        "centers": best.centres[numbers.argsort() % len(best.centres)] + points.offset,
        "objective": float(best.costs[-1]),
        "costs": best.costs,
        "cost_iterations": np.arange(1, len(best.costs) + 1),
        "converged": best.converged,
    }
    # As the fit saw them, so that new rows round and break ties as the training rows did.
    return Fit(fields, {"origin": points.origin, "moved_centers": best.centres, "numbers": numbers})


def _rehearsal_pays(matrix: Matrix, count: int, restarts: int) -> bool:
    """Whether to compare the restarts on n coordinates of wide rows, and repeat only the best."""
    n_rows, n_columns = matrix.shape
    wide = not matrix.is_sparse and n_columns >= max(4 * n_rows, _WIDE)
    return wide and n_rows <= _ROWS_PER_PASS * count * (restarts - 2)


def transform(
    fitted: FittedMethod[ResolvedKMeansParams], table: Table, context: Context
) -> dict[str, Any]:
    from algorithms.methods.clustering.lloyd import nearest_centres

    matrix = table.matrix
    # In parts, since moving sparse rows to a dense model's origin fills them in.
    n_rows, origin = matrix.shape[0], fitted["origin"]
    filled_in = int(np.count_nonzero(origin)) * (_FILL_IN_COST if matrix.is_sparse else 1)
    row_cells = 1 + matrix.values.size // n_rows + filled_in
    labels = np.empty(n_rows, np.int64)
    for rows in split(n_rows, _TRANSFORM_CELLS // row_cells):
        context.report("transform", rows.start, n_rows)
        nearest = nearest_centres(Points.of(matrix.take(rows), origin), fitted["moved_centers"])
        labels[rows] = fitted["numbers"][nearest]
    remoteness = squared_distances_to(matrix, fitted["centers"], labels)
    return {"labels": labels, "novelty": novelty(fitted, remoteness)}


def describe_training(fitted: FittedMethod[ResolvedKMeansParams]) -> dict[str, Any]:
    matrix = fitted.training.matrix
    return remoteness_state(squared_distances_to(matrix, fitted["centers"], fitted["labels"]))


def _beats_unclustered(fitted: FittedMethod[Any], score: float, context: Context) -> bool:
    """Even noise has a silhouette of 0.4 in two dimensions, so no fixed level would do."""
    noise = Table(unclustered_like(fitted.training.matrix, context))
    n_rows, quiet = noise.matrix.shape[0], Context(context.seed)
    params = ResolvedKMeansParams(n_clusters=min(fitted.params.n_clusters, n_rows), restarts=3)
    by_chance = silhouette(noise.matrix, fit(noise, params, quiet).fields["labels"], quiet)
    return bool(score > by_chance + _CLEARLY + 0.3 / n_rows**0.5)


METHOD = Method(
    name="kmeans",
    title="k-means",
    description="Splits the rows into clusters, each row belonging to the nearest cluster mean.",
    output=CLUSTERS,
    params=KMeansParams,
    resolved=ResolvedKMeansParams,
    example={"n_clusters": 3},
    fields=(
        LABELS,
        Field("centers", ("cluster", "column"), "Each cluster's mean.", up_to="renaming"),
        Field("objective", (), "Sum over rows of the squared distance to the row's centre."),
        *iteration_fields("Objective", "The objective after each iteration of the best restart."),
    ),
    state=(
        ORIGIN,
        Field("moved_centers", ("centre", "column"), "The distinct centres, from the origin."),
        NUMBERS,
        *NOVELTY_STATE,
    ),
    describe_training=describe_training,
    transform_fields=(novelty_field("nearer their centre"),),
    resolve=resolve,
    lengths=lambda params, _: {"cluster": params.n_clusters, "centre": AtMost(params.n_clusters)},
    estimate=estimate,
    fit=fit,
    transform=transform,
    takes_sparse=True,
    kernels=(
        "algorithms.methods.clustering.assignment_kernels",
        "algorithms.methods.clustering.centre_kernels",
    ),
    criterion=replace(SILHOUETTE, shows_structure=_beats_unclustered),
)
