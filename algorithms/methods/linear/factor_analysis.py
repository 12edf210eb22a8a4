"""Factor analysis by maximum likelihood, on correlations.

Jöreskog, "Some contributions to maximum likelihood factor analysis" (1967); Kaiser, "The varimax
criterion for analytic rotation in factor analysis" (1958).
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import FLOPS, Estimate
from algorithms.core.fields import Field, embedding, iteration_fields
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix, Moments
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.linear.components import ENCODER, shape_of
from algorithms.methods.linear.factors import (
    LEAST_UNIQUENESS,
    MAX_ITERATIONS,
    Eigenpairs,
    Factors,
    maximise_likelihood,
    varimax,
)
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics import linalg
from algorithms.numerics.principal import CANCELLATION, DEFAULT_COUNT, principal_axes
from algorithms.numerics.scatter import scatter
from algorithms.numerics.solvers import is_wide, whole_cost

# Few columns for the factors make local optima common, and further starts cheap.
_FEW_COLUMNS, _RANDOM_STARTS = 64, 6
_USUAL_EVALUATIONS = 40


class FactorAnalysisParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """How many factors to fit (2)."""
    rotation: Literal["none", "varimax"] = "none"
    """Varimax turns the factors so that each column loads on few of them."""


class ResolvedFactorAnalysisParams(FactorAnalysisParams):
    n_components: int


def resolve(params: FactorAnalysisParams, summary: Summary) -> ResolvedFactorAnalysisParams:
    count = bounded(
        "n_components",
        params.n_components,
        default=DEFAULT_COUNT,
        most=min(summary.n_rows - 1, summary.n_columns),
        because=shape_of(summary),
    )
    return params.as_type(ResolvedFactorAnalysisParams, n_components=count)


def estimate(params: ResolvedFactorAnalysisParams, summary: Summary) -> Estimate:
    n_rows, n_columns = summary.n_rows, summary.n_columns
    count, once = params.n_components, whole_cost((n_rows, n_columns), None)
    step = n_columns**2 * min(6 * n_columns, 50 * (count + 8)) / FLOPS
    step = once.seconds if n_rows < n_columns else step + 1e-4 + 1e-7 * min(n_columns, 150) ** 2
    # Factors beyond those that the data holds make the search long.
    evaluations = max(_USUAL_EVALUATIONS, 5 * count)
    seconds = once.seconds + evaluations * _start_count(n_columns) * step
    if params.rotation == "varimax":
        seconds += _USUAL_EVALUATIONS * count**2 * (1e-5 + 5e-9 * n_columns)
    return Estimate(seconds, once.bytes + 16 * n_columns * min(n_rows, n_columns))


def fit(table: Table, params: ResolvedFactorAnalysisParams, context: Context) -> Fit:
    matrix, (n_rows, n_columns) = table.matrix, table.matrix.shape
    moments, varying, eigenpairs = _correlations(matrix, params.n_components, context)
    scale = moments.scale(n_rows)
    # The likelihood is of the rows in their own units.
    units = float(np.log(scale).sum())

    def report(iteration: int, cost: float) -> None:
        context.report("likelihood", iteration, MAX_ITERATIONS, n_rows * (cost + units))

    best = _best_factors(eigenpairs, len(varying), report, context)
    _warn_of_doubts(table, best, varying, params.n_components, context)
    found = varimax(best.loadings, context) if params.rotation == "varimax" else best.loadings
    found = found[:, np.argsort(-np.sum(found**2, axis=0), kind="stable")]
    loadings, uniquenesses = np.zeros((n_columns, params.n_components)), np.ones(n_columns)
    loadings[varying, : found.shape[1]] = linalg.signed(found.T).T
    uniquenesses[varying] = best.uniquenesses
    weighted = loadings / uniquenesses[:, None]
    encoder = linalg.solve(np.eye(params.n_components) + loadings.T @ weighted, weighted.T).T
    costs = n_rows * (np.array(best.costs) + units)
    fields = {
        "embedding": matrix.rescaled(moments.mean, scale).times(encoder),
        "loadings": loadings,
        "uniquenesses": uniquenesses,
        "log_likelihood": -float(costs[-1]),
        "mean": moments.mean,
        "scale": scale,
        "costs": costs,
        "cost_iterations": np.arange(1, len(costs) + 1),
        "converged": best.converged,
    }
    # R W = L for the encoder W of any best loadings L, which gives the error without R.
    left = 1 - np.sum(loadings * (2 * loadings - loadings @ (encoder.T @ loadings)), axis=1)
    residuals = left * moments.squares if left.min() >= CANCELLATION else None
    return Fit(fields, {"encoder": encoder}, residuals)


def transform(
    fitted: FittedMethod[ResolvedFactorAnalysisParams], table: Table, context: Context
) -> dict[str, Any]:
    standardized = table.matrix.rescaled(fitted["mean"], fitted["scale"])
    return {"embedding": standardized.times(fitted["encoder"])}


def reconstruct(fitted: FittedMethod[ResolvedFactorAnalysisParams], codes: Floats) -> Floats:
    rows: Floats = codes @ (fitted["loadings"].T * fitted["scale"]) + fitted["mean"]
    return rows


def _correlations(
    matrix: Matrix, count: int, context: Context
) -> tuple[Moments, Integers, Eigenpairs]:
    """The moments, the columns that vary, and their correlations, which wide data never forms."""
    spread = None if is_wide(matrix) else scatter(matrix, context)
    moments = spread.moments if spread else matrix.moments
    varying = np.flatnonzero(~moments.constant)
    if not len(varying):
        raise InputError("All rows are equal, so there are no correlations to explain.")
    count, lengths = min(count, len(varying)), np.sqrt(moments.squares[varying])
    if spread is None:
        centred = matrix.rescaled(moments.mean).dense().take(varying, axis=1)

        def from_rows(roots: Floats) -> tuple[Floats, Floats]:
            axes = principal_axes(Matrix(centred, scale=lengths * roots), count, context)
            return axes.kept**2, axes.components

        return moments, varying, from_rows
    correlations = spread.products[np.ix_(varying, varying)] / np.outer(lengths, lengths)

    def from_correlations(roots: Floats) -> tuple[Floats, Floats]:
        return linalg.leading_eigenpairs(
            lambda rows: (rows / roots) @ correlations / roots, len(roots), count, context
        )

    return moments, varying, from_correlations


def _start_count(n_columns: int) -> int:
    return 2 + _RANDOM_STARTS if n_columns <= _FEW_COLUMNS else 1


def _best_factors(
    eigenpairs: Eigenpairs, width: int, report: Callable[[int, float], None], context: Context
) -> Factors:
    # The first start is what the principal components leave of each column's variance.
    values, vectors = eigenpairs(np.ones(width))
    starts = [1 - (values - 1).clip(0) @ vectors**2, np.ones(width)]
    starts += list(context.random("starts").uniform(0.05, 1, (_RANDOM_STARTS, width)))
    fits = [
        maximise_likelihood(eigenpairs, start, report) for start in starts[: _start_count(width)]
    ]
    # Of equally good fits the first wins, so that rounding does not choose.
    lowest = min(each.costs[-1] for each in fits)
    return next(each for each in fits if each.costs[-1] <= lowest + 1e-9)


def _warn_of_doubts(
    table: Table, factors: Factors, varying: Integers, count: int, context: Context
) -> None:
    width = len(varying)
    if constant := table.matrix.shape[1] - width:
        context.warn(f"{constant:,} constant column(s) were left out, and have zero loadings.")
    if count >= width or (width - count) ** 2 < width + count:
        context.warn(
            f"{width:,} column(s) are too few to determine {count:,} factor(s): other loadings "
            "may fit as well."
        )
    if len(held := varying[factors.uniquenesses <= LEAST_UNIQUENESS]):
        context.warn(
            f"The uniqueness of {len(held):,} column(s), first {table.name_column(held[0])}, was "
            f"held at {LEAST_UNIQUENESS}: the factors explain nearly all of their variance."
        )
    if not factors.converged:
        context.warn("The likelihood was still rising when the search ended; try fewer factors.")


METHOD = Method(
    name="factor_analysis",
    title="Factor analysis",
    description="Explains the columns' correlations by a few factors and each column's own noise.",
    output=COORDINATES,
    params=FactorAnalysisParams,
    resolved=ResolvedFactorAnalysisParams,
    example={"n_components": 1},
    fields=(
        embedding("rotation"),
        Field("loadings", ("column", "component"), "On the correlation scale.", up_to="rotation"),
        Field("uniquenesses", ("column",), "Each column's share of variance that is its own."),
        Field("log_likelihood", (), "The total over the rows, in their units."),
        Field("mean", ("column",), "The mean row."),
        Field("scale", ("column",), "Each column's standard deviation (over n).", up_to=None),
        *iteration_fields("Negative log-likelihood", "−log L of all rows, after each iteration."),
    ),
    state=(ENCODER,),
    resolve=resolve,
    lengths=lambda params, _: {"component": params.n_components},
    estimate=estimate,
    fit=fit,
    transform=transform,
    reconstruct=reconstruct,
    is_scale_free=lambda _: True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
)
