"""Classical multidimensional scaling, or principal coordinates analysis (PCoA).

Gower (1966), "Some distance properties of latent root and vector methods used in multivariate
analysis". New rows follow Gower (1968), "Adding a point to vector diagrams in multivariate
analysis".
"""

from typing import Any

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import FLOPS, Estimate
from algorithms.core.fields import AtMost, Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD, NEIGHBORHOOD_KNEE
from algorithms.methods.linear.components import estimate_components
from algorithms.methods.method import Fit, FittedMethod, Method, bounded, job_metric
from algorithms.methods.outputs import COORDINATES
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.metrics import Metric, all_pairs_seconds, check_metric
from algorithms.numerics import linalg
from algorithms.numerics.outliers import checked_axes
from algorithms.numerics.principal import DEFAULT_COUNT

MOST_ROWS = 10_000
"""Unless the rows are Euclidean features, every eigenvalue of an n × n matrix is needed."""


class MdsParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """How many components to keep (2); fewer come back if fewer eigenvalues are positive."""
    metric: Metric = "euclidean"


class ResolvedMdsParams(MdsParams):
    n_components: int


def resolve(params: MdsParams, summary: Summary) -> ResolvedMdsParams:
    if summary.n_rows < 2:
        raise InputError("mds compares rows with each other, so it needs at least 2.")
    if job_metric(params, summary) != "euclidean" and summary.n_rows > MOST_ROWS:
        raise InputError(
            f"mds takes up to {MOST_ROWS:,} rows, unless they are features under the metric "
            f"euclidean, and there are {summary.n_rows:,}. Fit it on a prepare.sample, and "
            "transform the rest."
        )
    check_metric(params.metric, summary)
    count = bounded(
        "n_components",
        params.n_components,
        default=DEFAULT_COUNT,
        most=summary.n_rows - 1,
        because=f"as there are {summary.n_rows:,} rows",
    )
    return params.as_type(ResolvedMdsParams, n_components=count)


def estimate(params: ResolvedMdsParams, summary: Summary) -> Estimate:
    if job_metric(params, summary) == "euclidean":
        return estimate_components(min(params.n_components, summary.n_columns), summary)
    n_rows = summary.n_rows
    solving = n_rows**2 * (2 * n_rows + 100 * params.n_components + 2000) / FLOPS
    return Estimate(all_pairs_seconds(params.metric, summary) / 2 + solving, 20 * n_rows**2)


def fit(table: Table, params: ResolvedMdsParams, context: Context) -> Fit:
    metric = job_metric(params, table)
    if metric == "euclidean":
        fitted = _fit_principal_components(table, params.n_components, context)
    else:
        fitted = _fit_distances(table, metric, params.n_components, context)
    if (kept := len(fitted.fields["eigenvalues"])) < params.n_components:
        context.warn(
            f"Only {kept:,} eigenvalue(s) are positive, so that many components were kept, not "
            f"{params.n_components:,}."
        )
    return fitted


def transform(
    fitted: FittedMethod[ResolvedMdsParams], table: Table, context: Context
) -> dict[str, Any]:
    metric = job_metric(fitted.params, fitted.training)
    if metric == "euclidean":
        return {"embedding": table.matrix.rescaled(fitted["mean"]).times(fitted["components"].T)}
    weights = fitted["embedding"] / fitted["eigenvalues"] / 2

    def place(_: slice, lines: Floats) -> Floats:
        differences = fitted["mean_squares"] - np.square(lines, out=lines)
        differences -= differences.mean(axis=1, keepdims=True)
        placed: Floats = differences @ weights
        return placed

    distances = Distances.of(fitted.training.matrix, metric)
    return {"embedding": np.vstack(distances.map_lines(place, table.matrix, context))}


def _fit_principal_components(table: Table, count: int, context: Context) -> Fit:
    """The scaling of Euclidean distances is PCA, which needs no matrix of them."""
    axes = checked_axes(table, min(count, table.matrix.shape[1]), context)
    _refuse_unless(axes.kept.any())
    values, components = axes.kept[axes.kept > 0] ** 2, axes.components[axes.kept > 0]
    coordinates = axes.matrix.times(components.T)
    signs = linalg.signs(coordinates.T)
    state = {"mean": axes.mean, "components": components * signs[:, None]}
    return Fit(_fields(coordinates * signs, values, axes.squares.sum(), 0.0), state)


def _fit_distances(table: Table, metric: str, count: int, context: Context) -> Fit:
    from scipy.spatial.distance import squareform

    n_rows = table.matrix.shape[0]
    products = squareform(Distances.of(table.matrix, metric).condensed(context) ** 2)
    mean_squares = products.mean(axis=1)
    noise = 16 * linalg.EPSILON * n_rows * mean_squares.max()
    _refuse_unless(noise > 0)
    products -= mean_squares
    products -= (mean_squares - mean_squares.mean())[:, None]
    products /= -2
    values, vectors = linalg.leading_eigenpairs(
        lambda rows: rows @ products, n_rows, count, context, noise=noise / 16, whole=products.copy
    )
    values, vectors = values[values > noise], vectors[values > noise]
    context.report("eigenvalues")
    spectrum = np.linalg.eigvalsh(products)
    positive, negative = spectrum[spectrum > noise].sum(), -spectrum[spectrum < -noise].sum()
    if -spectrum[0] > max(values[-1], noise):
        context.warn(
            "No map can hold these distances: a negative eigenvalue is larger than that of "
            f"component {np.argmax(values < -spectrum[0]) + 1}, so from there on the components "
            "mean little. Square roots of distances often fit better."
        )
    coordinates = linalg.signed(vectors).T * np.sqrt(values)
    return Fit(_fields(coordinates, values, positive, negative), {"mean_squares": mean_squares})


def _refuse_unless(rows_differ: object) -> None:
    if not rows_differ:
        raise InputError("All rows are equal under this metric, so there is nothing to map.")


def _fields(
    coordinates: Floats, values: Floats, positive: float, negative: float
) -> dict[str, Any]:
    return {
        "embedding": np.ascontiguousarray(coordinates),
        "eigenvalues": values,
        "explained_variance_ratio": values / positive,
        "negative_ratio": float(abs(negative) / positive),
    }


METHOD = Method(
    name="mds",
    title="Classical scaling (PCoA)",
    description="Places the rows so that their distances, under any metric, are kept best.",
    inputs=("features", "distances"),
    output=COORDINATES,
    params=MdsParams,
    resolved=ResolvedMdsParams,
    example={"n_components": 2},
    fields=(
        embedding("sign"),
        Field("eigenvalues", ("component",), "The kept ones of −JD²J/2."),
        Field(
            "explained_variance_ratio",
            ("component",),
            "Each one's share of the sum of all positive eigenvalues.",
        ),
        Field(
            "negative_ratio",
            (),
            "The sum of the negative eigenvalues, as a share of that; 0 for Euclidean distances.",
            up_to=None,
        ),
    ),
    state=(
        Field("mean", ("column",), "For Euclidean features: the mean row.", optional=True),
        Field("components", ("component", "column"), "And their directions.", optional=True),
        Field("mean_squares", ("row",), "Otherwise: each row's mean of D².", optional=True),
    ),
    resolve=resolve,
    lengths=lambda params, _: {"component": AtMost(params.n_components)},
    estimate=estimate,
    fit=fit,
    transform=transform,
    takes_sparse=True,
    needs_training=True,
    reads_training=lambda params: params.metric != "euclidean",
    criterion=NEIGHBORHOOD,
    criteria={"n_components": NEIGHBORHOOD_KNEE},
)
