"""Principal component analysis in the feature space of a kernel.

Schölkopf, Smola and Müller, "Nonlinear component analysis as a kernel eigenvalue problem" (1998);
for many rows, Williams and Seeger, "Using the Nyström method to speed up kernel machines" (2001).
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.fields import AtMost, Axis, Field, embedding
from algorithms.core.threads import split, sum_blocks
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD, NEIGHBORHOOD_KNEE
from algorithms.methods.linear.kernel_matrix import KernelMatrix, KernelName, Similarity
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics import linalg
from algorithms.numerics.outliers import refuse_far_rows
from algorithms.numerics.principal import DEFAULT_COUNT

EXACT_ROWS = 10_000
LANDMARKS = 2000
_MOST_COMPONENTS = 2000
_PASS_ROWS, _USUAL_PASSES = 256, 6
# Nyström divides by the landmarks' eigenvalues, so the least of them would only magnify rounding.
_LANDMARK_CUTOFF = 1e-9


class KernelPcaParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """How many components to keep (2); fewer come back if fewer eigenvalues are positive."""
    kernel: KernelName = "rbf"
    """exp(−γ‖x − y‖²), (γ x·y + c)^degree, tanh(γ x·y + c), the angle's cosine, or x·y."""
    gamma: Annotated[float, pydantic.Field(ge=1e-250, le=1e250)] | None = None
    """γ; by default 1 / (the sum of the columns' variances)."""
    degree: Annotated[int, pydantic.Field(ge=1, le=20)] = 3
    """The power of the polynomial kernel."""
    coef0: Annotated[float, pydantic.Field(ge=-1e100, le=1e100)] = 1.0
    """c, in the polynomial and sigmoid kernels."""


class ResolvedKernelPcaParams(KernelPcaParams):
    n_components: int


def resolve(params: KernelPcaParams, summary: Summary) -> ResolvedKernelPcaParams:
    if summary.n_rows < 2:
        raise InputError("kernel_pca compares rows with each other, so it needs at least 2.")
    count = bounded(
        "n_components",
        params.n_components,
        default=min(DEFAULT_COUNT, summary.n_rows - 1),
        most=min(summary.n_rows, _MOST_COMPONENTS),
        because=f"the lesser of the number of rows and {_MOST_COMPONENTS:,}",
    )
    return params.as_type(ResolvedKernelPcaParams, n_components=count)


def lengths(params: ResolvedKernelPcaParams, summary: Summary) -> dict[Axis, int]:
    n_landmarks = min(summary.n_rows, EXACT_ROWS)
    return {"component": AtMost(params.n_components), "landmark": AtMost(n_landmarks)}


def estimate(params: ResolvedKernelPcaParams, summary: Summary) -> Estimate:
    n_rows, n_columns, count = summary.n_rows, summary.n_columns, params.n_components
    if n_rows > EXACT_ROWS:
        cells, held = (
            _USUAL_PASSES * n_rows * LANDMARKS,
            12 * LANDMARKS**2 + 2 * LANDMARKS * n_columns,
        )
        solving = 4 * cells * min(count + 30, LANDMARKS // 2) + 20 * LANDMARKS**3
    else:
        basis = min(n_rows, linalg.lanczos_capacity(count, 8))
        cells, held = n_rows**2 // 2, n_rows * (3 * n_rows // 2 + 4 * basis + 2 * n_columns)
        solving = cells * 4 * min(n_rows, 200 + 10 * count) + 30 * basis**3
        # A narrow kernel can flatten the spectrum, and the whole matrix is then decomposed.
        solving += n_rows**3 * (params.gamma is not None)
    seconds = (2 * cells * n_columns + solving) / FLOPS + 3 * cells / CELLS_PER_SECOND
    return Estimate(seconds, 8 * (held + 2 * n_rows * count))


def fit(table: Table, params: ResolvedKernelPcaParams, context: Context) -> Fit:
    matrix, n_rows, moments = table.matrix, table.matrix.shape[0], table.matrix.moments
    if moments.constant.all():
        raise InputError("All rows are equal, so there are no components to find.")
    gamma = params.gamma or n_rows / float(moments.squares.sum())
    similarity = _similarity(params, gamma, moments.mean, n_rows)
    if n_rows <= EXACT_ROWS:
        landmarks = np.arange(n_rows)
        solution = _exact(matrix, similarity, params.n_components, context)
    else:
        context.warn(
            f"With more than {EXACT_ROWS:,} rows, the kernel matrix was approximated from "
            f"{LANDMARKS:,} of them (Nyström's method)."
        )
        landmarks = np.sort(context.random("landmarks").choice(n_rows, LANDMARKS, replace=False))
        solution = _nystroem(matrix, landmarks, similarity, params.n_components, context)
    values, coordinates, weights, offset = solution
    if len(values) < params.n_components:
        refuse_far_rows(table)
        context.warn(
            f"Only {len(values):,} eigenvalue(s) of the centred kernel matrix are positive, so "
            f"that many components were kept, not {params.n_components:,}."
        )
    signs = linalg.signs(coordinates.T)
    state = {"weights": weights * signs, "offset": offset * signs}
    return Fit(
        {"embedding": coordinates * signs, "eigenvalues": values, "gamma": gamma},
        {"mean": moments.mean, "landmarks": landmarks, **state},
    )


def transform(
    fitted: FittedMethod[ResolvedKernelPcaParams], table: Table, context: Context
) -> dict[str, Any]:
    training = fitted.training.matrix
    similarity = _similarity(fitted.params, fitted["gamma"], fitted["mean"], training.shape[0])
    anchors = similarity.features(training.take(fitted["landmarks"]))
    return {
        "embedding": similarity.times(table.matrix, anchors, fitted["weights"], context)
        - fitted["offset"]
    }


def _similarity(
    params: ResolvedKernelPcaParams, gamma: float, mean: Floats, n_rows: int
) -> Similarity:
    return Similarity(params.kernel, gamma, params.degree, params.coef0, mean, n_rows > EXACT_ROWS)


class _Solution(NamedTuple):
    """A row's coordinates are its kernel values with the landmarks @ `weights` − `offset`."""

    values: Floats
    coordinates: Floats
    weights: Floats
    offset: Floats


def _exact(matrix: Matrix, similarity: Similarity, count: int, context: Context) -> _Solution:
    kernel = KernelMatrix.of(similarity.features(matrix), similarity, context)
    values, vectors = _positive_pairs(kernel, count, context)
    weights = vectors.T / np.sqrt(values)
    return _Solution(values, weights * values, weights, kernel.means() @ weights)


def _nystroem(
    matrix: Matrix, landmarks: Integers, similarity: Similarity, count: int, context: Context
) -> _Solution:
    """PCA of all rows, within the part of the feature space that the landmarks span."""
    anchors, n_rows = similarity.features(matrix.take(landmarks)), matrix.shape[0]
    kernel = KernelMatrix.of(anchors, similarity, context)
    values, vectors = _positive_pairs(kernel, len(anchors), context)
    sound = values >= _LANDMARK_CUTOFF * values[0]
    basis = vectors[sound].T / np.sqrt(values[sound])
    origin = kernel.means()

    def scatter_times(directions: Floats) -> Floats:
        """One pass over the rows. Forming their scatter in the basis would cost twenty."""
        weights = basis @ directions.T

        def measure(rows: slice) -> Floats:
            context.report("kernel", rows.start, n_rows)
            block = similarity.between(similarity.features(matrix.take(rows)), anchors)
            block -= origin
            # The column of ones gives the rows' sum, to centre with.
            return np.column_stack([np.ones(len(block)), block @ weights]).T @ block

        sums = sum_blocks(measure, split(n_rows, _PASS_ROWS))
        products: Floats = (sums[1:] - np.outer(sums[0] @ weights, sums[0]) / n_rows) @ basis
        return products

    size = basis.shape[1]
    values, vectors = linalg.refine_eigenpairs(scatter_times, size, min(count, size), context)
    positive = values > len(values) * linalg.EPSILON * values[0]
    weights = basis @ vectors[positive].T
    coordinates = similarity.times(matrix, anchors, weights, context)
    offset = coordinates.mean(axis=0)
    return _Solution(values[positive], coordinates - offset, weights, offset)


def _positive_pairs(kernel: KernelMatrix, count: int, context: Context) -> tuple[Floats, Floats]:
    values, vectors = linalg.leading_eigenpairs(
        kernel.centred_times,
        kernel.size,
        count,
        context,
        noise=kernel.noise / 16,
        whole=kernel.centred,
    )
    positive = values > kernel.noise
    if not positive.any():
        raise InputError(
            "The centred kernel matrix has no positive eigenvalue, so this kernel cannot tell the "
            "rows apart. Use another kernel or gamma, or prepare.standardize.",
            "/params/kernel",
        )
    vectors = vectors[positive]
    return values[positive], vectors - vectors.mean(axis=1, keepdims=True)


METHOD = Method(
    name="kernel_pca",
    title="Kernel PCA",
    description="PCA in a kernel's feature space, which can unfold curved structure.",
    output=COORDINATES,
    params=KernelPcaParams,
    resolved=ResolvedKernelPcaParams,
    example={"n_components": 2},
    fields=(
        embedding("sign"),
        Field("eigenvalues", ("component",), "Those of the centred kernel matrix."),
        Field("gamma", (), "The γ that was used.", up_to=None),
    ),
    state=(
        Field("mean", ("column",), "The mean training row."),
        Field(
            "landmarks", ("landmark",), "The rows that span the space.", "integer", indexes="row"
        ),
        Field("weights", ("landmark", "component"), "On a row's kernel values with the landmarks."),
        Field("offset", ("component",), "What centres the coordinates."),
    ),
    resolve=resolve,
    lengths=lengths,
    estimate=estimate,
    fit=fit,
    transform=transform,
    needs_training=True,
    kernels=("algorithms.methods.linear.rbf_kernels",),
    criterion=NEIGHBORHOOD,
    criteria={"n_components": NEIGHBORHOOD_KNEE},
)
