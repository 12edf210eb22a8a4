"""Principal component analysis.

Pearson, "On lines and planes of closest fit to systems of points in space" (1901); Hotelling,
"Analysis of a complex of statistical variables into principal components" (1933).
"""

from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.linear.components import (
    SPECTRUM_FIELDS,
    Components,
    component_lengths,
    estimate_components,
    reciprocal,
    resolve_components,
    spectrum_fields,
    warn_of_empty_components,
)
from algorithms.methods.method import Fit, FittedMethod, Method
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics.outliers import checked_axes
from algorithms.numerics.principal import Wanted
from algorithms.numerics.scatter import column_products


class PcaParams(Strict):
    n_components: Components = None
    """How many components to keep (2), a share of the variance below 1, or "knee"."""
    variant: Literal["demeaned", "normalized", "buggy"] = "demeaned"
    """Centre the columns; also scale them to unit deviation; or do neither, the classic mistake."""
    ddof: Annotated[int, pydantic.Field(ge=0, le=1)] = 1
    """Variances divide by n − ddof, in the scale and the eigenvalues alike."""
    whiten: bool = False
    """Scale each coordinate of the embedding to unit variance."""


class ResolvedPcaParams(PcaParams):
    n_components: Wanted


def resolve(params: PcaParams, summary: Summary) -> ResolvedPcaParams:
    if summary.n_rows <= params.ddof:
        raise InputError(
            "One row has no variance with ddof 1; give more rows, or set ddof to 0.", "/params/ddof"
        )
    count = resolve_components(params.n_components, summary)
    return params.as_type(ResolvedPcaParams, n_components=count)


def fit(table: Table, params: ResolvedPcaParams, context: Context) -> Fit:
    divisor = table.matrix.shape[0] - params.ddof
    is_centred, is_scaled = params.variant != "buggy", params.variant == "normalized"
    axes = checked_axes(
        table, params.n_components, context, is_centred, divisor if is_scaled else None
    )
    warn_of_empty_components(axes, context)
    if is_scaled and (constant := np.count_nonzero(axes.squares == 0)):
        context.warn(f"{constant:,} constant column(s) cannot be scaled, and stay zero.")
    eigenvalues = axes.kept**2 / divisor
    fields = {
        "embedding": _project(axes.matrix, axes.components, eigenvalues, params.whiten),
        "components": axes.components,
        "eigenvalues": eigenvalues,
        "explained_variance_ratio": axes.kept**2 / (axes.squares.sum() or 1),
        **spectrum_fields(axes, divisor),
        "mean": axes.mean,
        "scale": axes.scale,
    }
    if "covariance" in context.extras:
        fields["covariance"] = column_products(axes.matrix, context) / divisor
    return Fit(fields, column_residuals=axes.column_residuals(context) * axes.scale**2)


def transform(
    fitted: FittedMethod[ResolvedPcaParams], table: Table, context: Context
) -> dict[str, Any]:
    centred = table.matrix.rescaled(fitted["mean"], fitted["scale"])
    components, eigenvalues = fitted["components"], fitted["eigenvalues"]
    return {"embedding": _project(centred, components, eigenvalues, fitted.params.whiten)}


def reconstruct(fitted: FittedMethod[ResolvedPcaParams], codes: Floats) -> Floats:
    if fitted.params.whiten:
        codes = codes * np.sqrt(fitted["eigenvalues"])
    rows: Floats = codes @ (fitted["components"] * fitted["scale"]) + fitted["mean"]
    return rows


def _project(centred: Matrix, components: Floats, eigenvalues: Floats, whiten: bool) -> Floats:
    gains = reciprocal(np.sqrt(eigenvalues)) if whiten else eigenvalues > 0
    return centred.times(components.T * gains)


METHOD = Method(
    name="pca",
    title="Principal component analysis",
    description="Projects the rows on the orthogonal directions of greatest variance.",
    output=COORDINATES,
    params=PcaParams,
    resolved=ResolvedPcaParams,
    example={"n_components": 2},
    fields=(
        embedding("sign"),
        Field("components", ("component", "column"), "The directions, as rows.", up_to="sign"),
        Field("eigenvalues", ("component",), "The variance along each: s² / (n − ddof)."),
        Field("explained_variance_ratio", ("component",), "Each one's share of all variance."),
        *SPECTRUM_FIELDS,
        Field("mean", ("column",), "What was subtracted from each column."),
        Field("scale", ("column",), "What each column was then divided by."),
        Field(
            "covariance",
            ("column", "column"),
            "The matrix whose eigenvectors the components are.",
            extra="covariance",
        ),
    ),
    resolve=resolve,
    lengths=lambda params, summary: component_lengths(params.n_components, summary),
    estimate=lambda params, summary: estimate_components(params.n_components, summary),
    fit=fit,
    transform=transform,
    reconstruct=reconstruct,
    takes_sparse=True,
    is_scale_free=lambda params: params.variant == "normalized",
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
)
