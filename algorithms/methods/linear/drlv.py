"""Dimensionality reduction with latent variables: probabilistic PCA, fitted by EM.

Tipping and Bishop, "Probabilistic principal component analysis" (1999).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.fields import AtMost, Field, embedding, iteration_fields
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import LARGEST_VALUE, Table
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD
from algorithms.methods.linear.components import (
    ENCODER,
    estimate_components,
    shape_of,
    warn_of_empty_components,
)
from algorithms.methods.linear.dro import decode, encode
from algorithms.methods.method import Fit, Method, bounded
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics import linalg
from algorithms.numerics.outliers import checked_axes
from algorithms.numerics.principal import DEFAULT_COUNT

_SETTLED = 1e-6
# η² stays above this share of the least positive variance kept, or the likelihood is unbounded.
_NOISE_FLOOR = 1e-14
_SECONDS_PER_ITERATION = 4e-5


_Number = Annotated[float, pydantic.Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]


class DrlvStart(Strict):
    A: list[list[_Number]] | None = None
    """The decoder, columns × components; by default, that of `dro`."""
    eta: Annotated[_Number, pydantic.Field(gt=0)] | None = None
    """The noise's standard deviation; by default, the root of `dro`'s squared error per cell."""


class DrlvParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """The dimension of the latent space (2), below the number of columns."""
    init: DrlvStart | None = None
    """Where EM starts."""
    iterations: Annotated[int, pydantic.Field(ge=1, le=100_000)] = 10
    """How many EM iterations to run."""
    tol: Annotated[float, pydantic.Field(ge=0)] | None = None
    """Stop early once the log-likelihood per row gains less than this."""


class ResolvedDrlvParams(DrlvParams):
    n_components: int


@dataclass(frozen=True)
class _Estimates:
    """A = V diag(lengths) for the principal directions V, and η² = `noise`.

    EM starts from DRO's A, which has this form, and its steps keep the form. So every matrix in
    them is diagonal, and they need the data's spectrum alone.
    """

    lengths: Floats
    noise: float
    variances: Floats
    """The data's, along V."""
    leftover: float
    """The data's variance outside V."""
    n_columns: int

    @property
    def m(self) -> Floats:
        """M = AᵀA + η²I."""
        return self.lengths**2 + self.noise

    def stepped(self, floor: float) -> _Estimates:
        gains, uncertainty = self.lengths / self.m, self.noise / self.m
        second_moments = uncertainty + gains**2 * self.variances
        unexplained = self.leftover + np.sum(self.variances * uncertainty / second_moments)
        return replace(
            self,
            lengths=self.variances * gains / second_moments,
            noise=max(float(unexplained) / self.n_columns, floor),
        )

    def cost(self) -> float:
        """The negative log-likelihood per row."""
        inside = np.sum(np.log(self.m) + self.variances / self.m)
        outside = (self.n_columns - len(self.m)) * np.log(self.noise) + self.leftover / self.noise
        return float(self.n_columns * np.log(2 * np.pi) + inside + outside) / 2


@dataclass(frozen=True)
class _GeneralEstimates:
    """Any decoder A, and η² = `noise`. Each step costs a pass over the rows."""

    decoder: Floats
    noise: float
    centred: Matrix
    total_variance: float

    @cached_property
    def encoder(self) -> Floats:
        """A M⁻¹, for M = AᵀA + η²I."""
        return linalg.solve(self._m, self.decoder.T).T

    @property
    def _m(self) -> Floats:
        return self.decoder.T @ self.decoder + self.noise * np.eye(self.decoder.shape[1])

    @cached_property
    def _cross_moments(self) -> Floats:
        """The mean of (x − b) E[z]ᵀ."""
        codes = self.centred.times(self.encoder)
        return self.centred.transposed_times(codes) / len(codes)

    def stepped(self, floor: float) -> _GeneralEstimates:
        second_moments = self.noise * np.linalg.inv(self._m) + self.encoder.T @ self._cross_moments
        decoder = linalg.solve(second_moments, self._cross_moments.T).T
        unexplained = self.total_variance - float(np.vdot(decoder, self._cross_moments))
        return replace(self, decoder=decoder, noise=max(unexplained / len(decoder), floor))

    def cost(self) -> float:
        """The negative log-likelihood per row."""
        n_columns, count = self.decoder.shape
        volume = np.linalg.slogdet(self._m)[1] + (n_columns - count) * np.log(self.noise)
        distance = (self.total_variance - np.vdot(self.decoder, self._cross_moments)) / self.noise
        return float(n_columns * np.log(2 * np.pi) + volume + distance) / 2


def resolve(params: DrlvParams, summary: Summary) -> ResolvedDrlvParams:
    decoder = params.init.A if params.init else None
    count = bounded(
        "n_components",
        params.n_components,
        default=len(decoder[0]) if decoder and decoder[0] else DEFAULT_COUNT,
        most=min(summary.n_rows, summary.n_columns) - 1,
        because=f"{shape_of(summary)} and the noise needs a direction of its own",
    )
    if decoder is not None and (
        np.array(decoder, object).shape != (summary.n_columns, count)
        or np.linalg.matrix_rank(decoder) < count
    ):
        raise InputError(
            f"init.A must have {summary.n_columns:,} rows, one for each prepared column, and "
            f"{count:,} independent column(s), one for each component.",
            "/params/init/A",
        )
    return params.as_type(ResolvedDrlvParams, n_components=count)


def estimate(params: ResolvedDrlvParams, summary: Summary) -> Estimate:
    axes = estimate_components(params.n_components, summary)
    iteration = _SECONDS_PER_ITERATION
    if params.init and params.init.A:
        iteration += summary.n_cells * (2 / CELLS_PER_SECOND + 4 * params.n_components / FLOPS)
    return Estimate(axes.seconds + params.iterations * iteration, axes.bytes)


def fit(table: Table, params: ResolvedDrlvParams, context: Context) -> Fit:
    n_rows, n_columns = table.matrix.shape
    axes = checked_axes(table, params.n_components, context)
    if not axes.kept[0]:
        raise InputError("All rows are equal, so there is no variance to model.")
    warn_of_empty_components(axes, context)
    residuals, variances = axes.column_residuals(context), axes.kept**2 / n_rows
    leftover = float(residuals.sum()) / n_rows
    floor = _NOISE_FLOOR * float(variances[variances > 0][-1])
    start = params.init or DrlvStart()
    noise = max(start.eta**2 if start.eta else leftover / n_columns, floor)
    current: _Estimates | _GeneralEstimates
    if start.A is None:
        current = _Estimates(np.sqrt(variances), noise, variances, leftover, n_columns)
    else:
        total = leftover + float(variances.sum())
        current = _GeneralEstimates(np.array(start.A), noise, axes.matrix, total)
    costs = [current.cost()]
    for iteration in range(1, params.iterations + 1):
        current = current.stepped(floor)
        costs.append(current.cost())
        context.report("em", iteration, params.iterations, n_rows * costs[-1])
        if params.tol and costs[-2] - costs[-1] < params.tol:
            break
    if current.noise <= floor:
        context.warn(
            "The components fit the rows exactly, so eta was held just above zero and the "
            "likelihood says little; use fewer components."
        )
    if isinstance(current, _GeneralEstimates):
        decoder, encoder, errors = current.decoder, current.encoder, None
    else:
        decoder = axes.components.T * current.lengths
        encoder = axes.components.T * (current.lengths / current.m)
        # The posterior mean falls short of the projection by η² / M along each direction.
        errors = residuals + (axes.kept * (current.noise / current.m)) ** 2 @ axes.components**2
    fields = {
        "embedding": axes.matrix.times(encoder),
        "A": decoder,
        "b": axes.mean,
        "eta": float(np.sqrt(current.noise)),
        "log_likelihood": -n_rows * costs[-1],
        "costs": n_rows * np.array(costs[1:]),
        "cost_iterations": np.arange(1, len(costs)),
        "converged": costs[-2] - costs[-1] < (params.tol or _SETTLED),
    }
    return Fit(fields, {"encoder": encoder}, errors)


METHOD = Method(
    name="drlv",
    title="Dimensionality reduction with latent variables",
    description="Probabilistic PCA by EM: z ~ N(0, I) and x | z ~ N(Az + b, η²I).",
    output=COORDINATES,
    params=DrlvParams,
    resolved=ResolvedDrlvParams,
    example={"n_components": 2},
    fields=(
        embedding("rotation"),
        Field("A", ("column", "component"), "The decoder: x̂ = A E[z] + b.", up_to="rotation"),
        Field("b", ("column",), "The mean row."),
        Field("eta", (), "The standard deviation of the noise."),
        Field("log_likelihood", (), "The total over the rows."),
        *iteration_fields("Negative log-likelihood", "−log L of all rows, after each iteration."),
    ),
    state=(ENCODER,),
    resolve=resolve,
    lengths=lambda params, _: {
        "component": params.n_components,
        "iteration": AtMost(params.iterations),
    },
    estimate=estimate,
    fit=fit,
    transform=encode,
    reconstruct=decode,
    takes_sparse=True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": ERROR_KNEE},
)
