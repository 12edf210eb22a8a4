"""Dimensionality reduction by optimisation: the best affine decoder of white codes.

The optimum is a truncated singular value decomposition: Eckart and Young, "The approximation of one
matrix by another of lower rank" (1936).
"""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.fields import Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.linear.components import (
    ENCODER,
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


class DroParams(Strict):
    n_components: Components = None
    """How many components to keep (2), a share of the variance below 1, or "knee"."""


class ResolvedDroParams(DroParams):
    n_components: Wanted


def resolve(params: DroParams, summary: Summary) -> ResolvedDroParams:
    return ResolvedDroParams(n_components=resolve_components(params.n_components, summary))


def fit(table: Table, params: ResolvedDroParams, context: Context) -> Fit:
    n_rows = table.matrix.shape[0]
    axes = checked_axes(table, params.n_components, context)
    warn_of_empty_components(axes, context)
    deviations = axes.kept / np.sqrt(n_rows)
    encoder = axes.components.T * reciprocal(deviations)
    fields = {
        "embedding": axes.matrix.times(encoder),
        "A": axes.components.T * deviations,
        "b": axes.mean,
        **spectrum_fields(axes, max(n_rows - 1, 1)),
    }
    return Fit(fields, {"encoder": encoder}, axes.column_residuals(context))


def encode(fitted: FittedMethod[Any], table: Table, context: Context) -> dict[str, Any]:
    return {"embedding": table.matrix.rescaled(fitted["b"]).times(fitted["encoder"])}


def decode(fitted: FittedMethod[Any], codes: Floats) -> Floats:
    rows: Floats = codes @ fitted["A"].T + fitted["b"]
    return rows


METHOD = Method(
    name="dro",
    title="Dimensionality reduction by optimisation",
    description="Minimises the mean of ‖x − Az − b‖² over codes z of zero mean, unit covariance.",
    output=COORDINATES,
    params=DroParams,
    resolved=ResolvedDroParams,
    example={"n_components": 2},
    fields=(
        embedding("rotation"),
        Field("A", ("column", "component"), "The decoder: x̂ = Az + b.", up_to="rotation"),
        Field("b", ("column",), "The mean row."),
        *SPECTRUM_FIELDS,
    ),
    state=(ENCODER,),
    resolve=resolve,
    lengths=lambda params, summary: component_lengths(params.n_components, summary),
    estimate=lambda params, summary: estimate_components(params.n_components, summary),
    fit=fit,
    transform=encode,
    reconstruct=decode,
    takes_sparse=True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
)
