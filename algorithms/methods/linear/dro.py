"""Dimensionality reduction by optimisation: the best affine decoder of white codes."""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.fields import Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.table import Summary, Table
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.linear.components import (
    SPECTRUM_FIELDS,
    Components,
    check_components,
    estimate_components,
    reciprocal,
    resolve_components,
    spectrum_fields,
)
from algorithms.methods.method import Fit, Method, Model
from algorithms.numerics.principal import principal_axes


class DroParams(Strict):
    n_components: Components = None
    """How many components to keep (2), a share of the variance below 1, or "knee"."""


def resolve(params: DroParams, summary: Summary) -> DroParams:
    return DroParams(n_components=resolve_components(params.n_components, summary))


def fit(table: Table, params: DroParams, context: Context) -> Fit:
    assert params.n_components is not None
    n_rows = table.matrix.shape[0]
    axes = principal_axes(table.matrix, params.n_components, context, centre=True)
    check_components(axes, table, context)
    deviations = axes.kept / np.sqrt(n_rows)
    encoder = axes.components.T * reciprocal(deviations)
    fields = {
        "embedding": axes.matrix.times(encoder),
        "A": axes.components.T * deviations,
        "b": axes.mean,
        **spectrum_fields(axes, max(n_rows - 1, 1)),
    }
    return Fit(fields, {"encoder": encoder}, axes.column_residuals(context))


def encode(model: Model[Any], matrix: Matrix, context: Context) -> Floats:
    return matrix.rescaled(model["b"]).times(model["encoder"])


def decode(model: Model[Any], codes: Floats) -> Floats:
    rows: Floats = codes @ model["A"].T + model["b"]
    return rows


METHOD = Method(
    name="dro",
    title="Dimensionality reduction by optimisation",
    description="Minimises the mean of ‖x − Az − b‖² over codes z of zero mean, unit covariance.",
    kind="reducer",
    params=DroParams,
    example={"n_components": 2},
    fields=(
        embedding("rotation"),
        Field("A", ("column", "component"), "The decoder: x̂ = Az + b.", up_to="rotation"),
        Field("b", ("column",), "The mean row."),
        *SPECTRUM_FIELDS,
    ),
    resolve=resolve,
    estimate=lambda params, summary: estimate_components(params.n_components, summary),
    fit=fit,
    transform=encode,
    reconstruct=decode,
    takes_sparse=True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
    grader="subspace",
)
