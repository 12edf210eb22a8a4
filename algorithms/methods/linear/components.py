"""What the methods built on principal axes share: their `n_components`, and some fields."""

from typing import Annotated, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.estimate import Estimate
from algorithms.core.fields import AtMost, Axis, Field
from algorithms.data.summary import Summary
from algorithms.methods.method import bounded
from algorithms.numerics.principal import DEFAULT_COUNT, Axes, Wanted, estimate_axes
from algorithms.numerics.solvers import WHOLE_SPECTRUM

Components = (
    Annotated[int, pydantic.Field(ge=1)]
    | Annotated[float, pydantic.Field(gt=0, lt=1)]
    | Literal["knee"]
    | None
)

ENCODER = Field("encoder", ("column", "component"), "Takes centred rows to their codes.")
SPECTRUM_FIELDS = (
    Field("singular_values", ("component",), "The singular values of the kept components."),
    Field("spectrum", ("spectrum",), "All eigenvalues, or the leading ones of a large matrix."),
    Field(
        "knee",
        (),
        "How many components stand before the spectrum's clear drop; null if it has none.",
        "integer",
        optional=True,
    ),
)


def resolve_components(asked: Wanted | None, summary: Summary) -> Wanted:
    if isinstance(asked, float | str):
        return asked
    return bounded(
        "n_components",
        asked,
        default=DEFAULT_COUNT,
        most=min(summary.n_rows, summary.n_columns),
        because=shape_of(summary),
    )


def shape_of(summary: Summary) -> str:
    return f"as the data is {summary.n_rows:,} × {summary.n_columns:,}"


def component_lengths(count: Wanted, summary: Summary) -> dict[Axis, int]:
    """How many components a share or the knee keeps is known only after the fit."""
    spectrum = {"spectrum": AtMost(min(summary.n_rows, summary.n_columns))}
    return {**spectrum, "component": count} if isinstance(count, int) else {**spectrum}


def estimate_components(count: Wanted, summary: Summary) -> Estimate:
    shape = summary.n_rows, summary.n_columns
    return estimate_axes(shape, summary.n_stored, count)


def spectrum_fields(axes: Axes, divisor: int) -> dict[str, Floats | int | None]:
    shown = axes.singular_values[: max(WHOLE_SPECTRUM, len(axes.kept))]
    return {"singular_values": axes.kept, "spectrum": shown**2 / divisor, "knee": axes.knee}


def warn_of_empty_components(axes: Axes, context: Context) -> None:
    if not (rank := np.count_nonzero(axes.kept)):
        context.warn("All rows are equal, so every coordinate is zero.")
    elif rank < len(axes.kept):
        context.warn(
            f"The data varies in only {rank:,} direction(s), so the other "
            f"{len(axes.kept) - rank:,} coordinate(s) are zero."
        )


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 for 0."""
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=values != 0)
    return inverse
