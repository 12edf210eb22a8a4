"""Marking a reconstruction and its errors."""

from collections.abc import Callable, Iterator

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.fields import RECONSTRUCTION_FIELDS
from algorithms.core.threads import map_blocks
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.grading.bases import Basis
from algorithms.grading.case import Case, spread_of
from algorithms.grading.marks import Given, Mark, Marks
from algorithms.grading.mistakes import (
    DDOF,
    MEAN_NOT_RESTORED,
    MEAN_NOT_SUM,
    MEAN_OVER_CELLS,
    SCALED_ERROR,
    SUM_NOT_MEAN,
)
from algorithms.numerics.principal import principal_axes

NAMES = tuple(field.name for field in RECONSTRUCTION_FIELDS)
_ERRORS = ("reconstruction_error", "reconstruction_error_sum")
# An error under this share of the variance is as good as none, and is not measured on its own size.
_NEGLIGIBLE = 1e-6


def mark_projection(case: Case, basis: Basis, given: Given, directions: Floats | None) -> Marks:
    """For rows projected on the directions that another field has settled, or else the basis's."""
    axes, preparation = basis.axes, basis.factorisation.space.preparation
    if directions is None:
        directions = basis.directions[basis.chosen]
        if "reconstruction" in given and basis.straddles:
            # Only the reconstruction itself shows which of the tied directions were kept.
            rows = preparation.project(Table(Matrix(given["reconstruction"]))).matrix
            kept = principal_axes(
                rows.rescaled(axes.mean, axes.scale), len(directions), case.context
            )
            directions = basis.near_directions(kept.components)

    def rebuild(rows: slice) -> Floats:
        projected = basis.matrix.block(rows) @ directions.T @ directions
        return preparation.undo(projected * axes.scale + axes.mean)

    def in_scaled_units(name: str) -> Iterator[Mark]:
        total = axes.squares.sum() - np.square(basis.matrix.times(directions.T)).sum()
        yield mark_errors(case, given, total)[name].given_that(SCALED_ERROR)

    marks = mark_reconstruction(case, given, rebuild)
    if preparation.deviation is not None or np.any(axes.scale != 1):
        marks |= {
            name: marks[name].or_else(in_scaled_units(name)) for name in marks.keys() & _ERRORS
        }
    return marks


def mark_reconstruction(
    case: Case, given: Given, rebuild: Callable[[slice], Floats], slack: float = 0
) -> Marks:
    """`rebuild` gives the expected reconstruction of some rows, in the data's units."""
    marks: Marks = {}
    if "reconstruction" in given:
        value, expected = given["reconstruction"], rebuild(slice(None))
        original = case.in_units.matrix

        def against(rows: Floats) -> Mark:
            spread = spread_of(original)
            mark = case.compare_place("reconstruction", value, rows, spread)
            near = np.abs(value - rows).max() <= 5 * slack * spread
            return mark.or_else([Mark(bool(near), mark.error)])

        marks["reconstruction"] = against(expected).or_else(
            [against(expected - original.moments.mean).given_that(MEAN_NOT_RESTORED)]
        )
    if given.keys() & _ERRORS:
        marks |= mark_errors(case, given, squared_error(case, rebuild), slack)
    return marks


def squared_error(case: Case, rebuild: Callable[[slice], Floats]) -> float:
    original = case.in_units.matrix

    def measure(rows: slice) -> float:
        case.context.report("grading", rows.start, case.n_rows)
        difference = original.block(rows) - rebuild(rows)
        return float(np.vdot(difference, difference))

    return sum(map_blocks(measure, original.blocks()))


def mark_errors(case: Case, given: Given, total: float, slack: float = 0) -> Marks:
    """The mean and the summed error, against the `total` that they should come from."""
    n_rows, n_columns = case.in_units.matrix.shape
    floor = _NEGLIGIBLE * n_rows * spread_of(case.in_units.matrix) ** 2
    divisors = {
        "reconstruction_error": (
            n_rows,
            {1: SUM_NOT_MEAN, n_rows - 1: DDOF, n_rows * n_columns: MEAN_OVER_CELLS},
        ),
        "reconstruction_error_sum": (1, {n_rows: MEAN_NOT_SUM}),
    }

    def against(name: str, divisor: int) -> Mark:
        error = np.abs(given[name] * divisor - total) / max(total, floor, 1e-300)
        return case.within(name, float(error), slack)

    return {
        name: against(name, right).or_else(
            against(name, divisor).given_that(mistake) for divisor, mistake in wrong.items()
        )
        for name, (right, wrong) in divisors.items()
        if name in given
    }
