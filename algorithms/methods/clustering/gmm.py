"""Gaussian mixtures, fitted by EM from k-means starts.

Dempster, Laird and Rubin, "Maximum likelihood from incomplete data via the EM algorithm" (1977).
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import LABELS, Axis, Field, iteration_fields
from algorithms.core.threads import map_blocks, split
from algorithms.core.validation import Strict
from algorithms.data.matrix import BLOCK_CELLS, Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.clustering import kmeans
from algorithms.methods.clustering.gmm_start import GmmStart, check_start
from algorithms.methods.clustering.mixture_starts import distinct_starts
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
    numbering,
)
from algorithms.methods.criteria import BIC
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import CLUSTERS

if TYPE_CHECKING:
    from algorithms.methods.clustering.mixture import Mixture

# From this size, the starts race, and not every one is fitted to the end.
_LARGE_CELLS = 1 << 20
# A column's unit is at most this many times its central range, but keeps this share of its
# variance, so that the squares of far rows stay finite.
_MOST_RANGES, _LEAST_VARIANCE_SHARE = 10, 1e-250
_COVARIANCE_AXES: dict[str, tuple[Axis, ...]] = {
    "full": ("cluster", "column", "column"),
    "tied": ("column", "column"),
    "diag": ("cluster", "column"),
    "spherical": ("cluster",),
}
_WHITENER_AXES: dict[str, tuple[Axis, ...]] = {
    "full": ("cluster", "column", "column"),
    "tied": ("one", "column", "column"),
    "diag": ("cluster", "one", "column"),
    "spherical": ("cluster", "one", "column"),
}
_RESPONSIBILITIES = Field(
    "responsibilities",
    ("row", "cluster"),
    "The probability that each row came from each component.",
    up_to="renaming",
)


class GmmParams(Strict):
    n_clusters: int = pydantic.Field(ge=1, le=10_000)
    """How many Gaussian components to fit."""
    covariance: Literal["full", "tied", "diag", "spherical"] = "full"
    """A matrix per component, one matrix for all, a variance per column, or a single variance."""
    init: GmmStart | None = None
    """The mixture to start from, in place of k-means; its components keep their order."""
    restarts: int = pydantic.Field(10, ge=1, le=1000)
    """How many k-means starts to try, keeping the best fit; always 1 with `init`."""
    max_iterations: int = pydantic.Field(300, ge=1, le=100_000)
    """The most EM iterations of one start."""
    tol: float = pydantic.Field(1e-6, ge=0, le=1e6)
    """Stop when the mean log-likelihood changes by less than this; 0 never stops early."""


def resolve(params: GmmParams, summary: Summary) -> GmmParams:
    check_cluster_count(params.n_clusters, summary)
    if params.init is None:
        return params
    count, lengths = params.n_clusters, {"cluster": params.n_clusters, "column": summary.n_columns}
    shapes = {
        "means": (count, summary.n_columns),
        "covariances": tuple(lengths[axis] for axis in _COVARIANCE_AXES[params.covariance]),
        "weights": (count,),
    }
    check_start(params.init, shapes, are_matrices=params.covariance in ("full", "tied"))
    return params.as_type(GmmParams, restarts=1)


def estimate(params: GmmParams, summary: Summary) -> Estimate:
    n_rows, width, count = summary.n_rows, summary.n_columns, params.n_clusters
    matrices = {"full": count, "tied": 1}.get(params.covariance, 0)
    iteration = 3e-5 + n_rows * count * (2e-8 + 3e-10 * width)
    iteration += matrices * width**2 * (4e-11 * n_rows + 2e-10 * width)
    # With few rows for each variance, responsibilities are all but 0 or 1, and EM settles at once.
    usual = min(150, 3 + 3 * n_rows // (1 if params.covariance == "spherical" else width))
    iterations = min(params.max_iterations, usual) if params.tol else params.max_iterations
    starts = kmeans.estimate(kmeans.ResolvedKMeansParams(n_clusters=count, restarts=1), summary)
    seconds = params.restarts * (starts.seconds + iterations * iteration)
    model_bytes = 8 * width * (matrices * width + count)
    return Estimate(
        seconds, starts.bytes + n_rows * (params.restarts + 8 * count) + 12 * model_bytes
    )


def fit(table: Table, params: GmmParams, context: Context) -> Fit:
    from algorithms.methods.clustering.mixture import Mixture, weigh
    from algorithms.methods.clustering.mixture_search import Search

    matrix, count = table.matrix, params.n_clusters
    units, common_unit = _units(matrix)
    is_large = bool(params.tol) and matrix.shape[0] * (len(units) + count) >= _LARGE_CELLS
    starts: list[Integers] = []
    if not params.init:
        starts = distinct_starts(matrix, units, count, params.restarts, context, is_rough=is_large)
    # In these units the floor is one number. A sphere needs the same unit in every column.
    if params.covariance == "spherical":
        units = np.full_like(units, common_unit)
    points = Points.of(matrix.rescaled(None, units))
    rows = points.rows[0]
    unit_cost = len(rows) * float(np.log(units).sum())
    search = Search(
        rows, params.covariance, count, params.max_iterations, params.tol, unit_cost, context
    )
    if start := params.init:
        best = Mixture(params.covariance, np.array(start.means) / units - points.offset)
        covariances = _in_units(np.array(start.covariances), params.covariance, units)
        best.start_from_parameters(covariances, np.array(start.weights), len(rows))
        search.finish(best, "iterations")
    else:
        best = search.race(starts) if is_large else search.try_all(starts)
    _warn(best, params, context)
    shares = weigh(rows, best.means, best.whiteners, best.peaks)
    labels = shares.argmax(axis=1)
    numbers = np.arange(count) if params.init else numbering(labels, count)
    order, costs = numbers.argsort(), np.array(best.costs) + unit_cost

    def spread(block: slice) -> float:
        gaps = (rows[block] - best.means[labels[block]]) * units
        return float(np.vdot(gaps, gaps))

    fields: dict[str, Any] = {
        "labels": numbers[labels],
        "means": (best.means[order] + points.offset) * units,
        "covariances": _covariances(best, order, units),
        "weights": best.counts[order] / best.counts.sum(),
        "log_likelihood": -float(costs[-1]),
        "bic": float(2 * costs[-1] + _free_parameters(params, len(units)) * np.log(len(rows))),
        "objective": sum(map_blocks(spread, points.blocks)),
        "costs": costs,
        "cost_iterations": np.arange(1, len(costs) + 1),
        "converged": best.converged,
    }
    if "responsibilities" in context.extras:
        fields["responsibilities"] = shares.take(order, axis=1)
    state = {"origin": points.origin, "units": units, "numbers": numbers}
    return Fit(
        fields,
        state | {"moved_means": best.means, "whiteners": best.whiteners, "peaks": best.peaks},
    )


def transform(fitted: FittedMethod[GmmParams], table: Table, context: Context) -> dict[str, Any]:
    shares, remoteness = _weigh_rows(fitted, table.matrix, context)
    return {
        "labels": fitted["numbers"][shares.argmax(axis=1)],
        "responsibilities": shares.take(fitted["numbers"].argsort(), axis=1),
        "novelty": novelty(fitted, remoteness),
    }


def describe_training(fitted: FittedMethod[GmmParams]) -> dict[str, Any]:
    return remoteness_state(_weigh_rows(fitted, fitted.training.matrix, Context())[1])


def _weigh_rows(
    fitted: FittedMethod[GmmParams], matrix: Matrix, context: Context
) -> tuple[Floats, Floats]:
    """The responsibilities, in the fit's own order, and each row's negative log density."""
    from algorithms.methods.clustering.mixture import log_densities, weigh

    moved = Matrix(matrix.values, fitted["origin"], matrix.rescaled(None, fitted["units"]).scale)
    # Copies, since a stored model may be read-only.
    mixture = [np.array(fitted[name]) for name in ("moved_means", "whiteners", "peaks")]

    def weigh_block(rows: slice) -> tuple[Floats, Floats]:
        context.report("transform", rows.start, matrix.shape[0])
        block = moved.block(rows)
        shares = weigh(block, *mixture)
        if len(lost := np.flatnonzero(np.isnan(shares[:, 0]))):
            raise InputError(
                f"Row {rows.start + lost[0] + 1:,} is too far from every component to compare "
                "them; check that the new rows are in the training data's units."
            )
        return shares, -log_densities(block, shares, *mixture)

    shares, remoteness = zip(*map_blocks(weigh_block, moved.blocks()), strict=True)
    return np.concatenate(shares), np.concatenate(remoteness)


def _beats_one_gaussian(fitted: FittedMethod[Any], score: float, context: Context) -> bool:
    if fitted.params.n_clusters == 1:
        return False
    single = GmmParams(n_clusters=1, covariance=fitted.params.covariance, restarts=1)
    return bool(score < fit(fitted.training, single, Context(context.seed)).fields["bic"])


def _units(matrix: Matrix) -> tuple[Floats, float]:
    """The columns' standard deviations, and their root mean square, which constant columns get.

    Both are capped where a few far rows would lift the floor above the others' spread.
    """
    n_rows, n_columns = matrix.shape

    def central_range(columns: slice) -> Floats:
        """Without 1% at each end, beyond the copies of the last value: it may be a sentinel."""
        ordered = Matrix(matrix.values[:, columns]).block(slice(None)).T.copy()
        ordered.sort()
        copies = np.array([np.sum(ordered == ordered[:, [end]], axis=1) for end in (0, -1)])
        low, high = np.minimum(copies + n_rows // 100, n_rows // 4)
        each = np.arange(len(ordered))
        ranges: Floats = ordered[each, -1 - high] - ordered[each, low]
        return ranges

    def capped(variances: Floats, ranges: Floats) -> Floats:
        most = np.maximum((_MOST_RANGES * ranges) ** 2, _LEAST_VARIANCE_SHARE * variances)
        return np.where(ranges > 0, np.minimum(variances, most), variances)

    ranges = np.concatenate(map_blocks(central_range, split(n_columns, BLOCK_CELLS // n_rows)))
    ranges /= 1 if matrix.scale is None else matrix.scale
    variances = capped(matrix.moments.squares / n_rows, ranges)
    common = capped(variances.mean(keepdims=True), ranges.max(keepdims=True)).item() or 1.0
    return np.sqrt(np.where(variances == 0, common, variances)), common**0.5


def _in_units(covariances: Floats, kind: str, units: Floats) -> Floats:
    """Covariances shaped as in a result, in the form and units that a `Mixture` holds."""
    if kind in ("diag", "spherical"):
        variances: Floats = covariances.reshape(len(covariances), 1, -1) / units**2
        return variances
    matrices: Floats = covariances / np.outer(units, units)
    return matrices


def _covariances(mixture: Mixture, order: Integers, units: Floats) -> Floats:
    if mixture.kind in ("diag", "spherical"):
        variances: Floats = mixture.covariances[order, 0] * units**2
        return variances if mixture.kind == "diag" else variances[:, 0].copy()
    matrices = mixture.covariances[order if mixture.kind == "full" else 0] * np.outer(units, units)
    symmetric: Floats = (matrices + matrices.mT) / 2
    return symmetric


def _free_parameters(params: GmmParams, width: int) -> int:
    count, triangle = params.n_clusters, width * (width + 1) // 2
    spread = {"full": count * triangle, "tied": triangle, "diag": count * width, "spherical": count}
    return count - 1 + count * width + spread[params.covariance]


def _warn(best: Mixture, params: GmmParams, context: Context) -> None:
    if collapsed := best.n_collapsed():
        context.warn(
            f"In every restart, {collapsed:,} or more component(s) collapsed onto a few rows, "
            "which inflates the likelihood. Remove outliers, or ask for fewer clusters."
        )
    elif best.floored.any():
        context.warn(
            "The rows of some component hardly vary in some direction (constant, dependent or "
            "discrete columns, or too few rows), so its variance there was raised to the floor, "
            "1e-6 of the columns' own. The likelihood depends on that floor."
        )
    if params.tol and not best.converged:
        context.warn("The likelihood was still rising at the end; raise max_iterations.")


METHOD = Method(
    name="gmm",
    title="Gaussian mixture",
    description="Models the rows as drawn from several Gaussians, each of which is a cluster.",
    output=CLUSTERS,
    params=GmmParams,
    resolved=GmmParams,
    example={"n_clusters": 3, "covariance": "diag"},
    fields=(
        LABELS,
        Field("means", ("cluster", "column"), "Each component's mean.", up_to="renaming"),
        Field(
            "covariances",
            _COVARIANCE_AXES["full"],
            "k × D × D if full, D × D if tied, k × D if diag, and k if spherical.",
            up_to="renaming",
            axes_by=lambda params: _COVARIANCE_AXES[params.covariance],
        ),
        Field("weights", ("cluster",), "Each component's share of the rows.", up_to="renaming"),
        Field("log_likelihood", (), "The total over the rows."),
        Field("bic", (), "−2 log L + (free parameters) ln n; lower is better."),
        Field("objective", (), "The k-means objective of these labels and means."),
        replace(_RESPONSIBILITIES, extra="responsibilities"),
        *iteration_fields("Negative log-likelihood", "−log L of all rows, after each iteration."),
    ),
    state=(
        ORIGIN,
        Field("units", ("column",), "What each column is divided by."),
        NUMBERS,
        Field("moved_means", ("cluster", "column"), "From the origin, in those units."),
        Field(
            "whiteners",
            _WHITENER_AXES["full"],
            "W for which WᵀW is the inverse of a covariance.",
            axes_by=lambda params: _WHITENER_AXES[params.covariance],
        ),
        Field("peaks", ("cluster",), "The log of each weighted density at its mean."),
        *NOVELTY_STATE,
    ),
    describe_training=describe_training,
    transform_fields=(_RESPONSIBILITIES, novelty_field("at a higher density")),
    resolve=resolve,
    lengths=lambda params, _: {"cluster": params.n_clusters, "one": 1},
    estimate=estimate,
    fit=fit,
    transform=transform,
    kernels=(*kmeans.METHOD.kernels, "algorithms.methods.clustering.gmm_kernels"),
    is_scale_free=lambda params: params.covariance != "spherical",
    criterion=replace(BIC, shows_structure=_beats_one_gaussian),
)
