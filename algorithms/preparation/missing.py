"""Rows with missing values: refusing them, leaving them out, or filling them in."""

from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.preparation.scaling import with_cells
from algorithms.preparation.steps import Prepare

_MOST_COLUMNS_BLAMED = 3


def without_missing(table: Table, steps: Prepare, context: Context) -> Table:
    """Drop or refuse incomplete rows, as the steps ask."""
    at_rows, at_columns = table.missing_cells()
    if steps.missing == "mean" or not len(at_rows):
        return table
    if steps.missing == "error":
        first = f"row {table.source_indices[at_rows[0]] + 1}, {table.name_column(at_columns[0])}"
        raise _missing_error(len(at_rows), (first,))
    n_rows = table.matrix.shape[0]
    complete = np.setdiff1d(np.arange(n_rows), at_rows)
    if not len(complete):
        raise _no_complete_row_error()
    columns, counts = np.unique(at_columns, return_counts=True)
    worst = np.argsort(-counts, kind="stable")[:_MOST_COLUMNS_BLAMED]
    blamed = ", ".join(f"{table.name_column(columns[i])} ({counts[i]:,})" for i in worst)
    context.warn(
        f"{n_rows - len(complete):,} of {n_rows:,} rows were left out for missing values, "
        f"{'most of them ' if len(columns) > len(worst) else ''}in {blamed}."
    )
    return table.take(complete)


def check_missing(summary: Summary, steps: Prepare) -> None:
    """Refuse from the summary what `without_missing` would refuse of the whole table."""
    if steps.missing == "error" and summary.n_missing:
        raise _missing_error(summary.n_missing, summary.first_missing)
    if steps.missing == "drop" and summary.n_incomplete_rows == summary.n_rows:
        raise _no_complete_row_error()


def column_means(table: Table) -> Floats:
    """Of the values that are there."""
    n_rows, n_columns = table.matrix.shape
    known = n_rows - np.bincount(table.missing_cells()[1], minlength=n_columns)
    if not known.all():
        raise InputError(
            f"There is no value in {table.name_column(int(known.argmin()))}; drop that column.",
            "/prepare/missing",
        )
    # Twice: the second mean is of values near each other, and so corrects the first's rounding.
    means = np.zeros(n_columns)
    for _ in range(2 if n_columns else 0):
        means = means + (filled(table, means).matrix.moments.mean - means) * n_rows / known
    return means


def filled(table: Table, fill: Floats | None) -> Table:
    """The table with each column's missing values replaced by its entry of `fill`."""
    if fill is None or not len(columns := table.missing_cells()[1]):
        return table
    cells = table.matrix.cells.astype(np.float64)
    cells[np.isnan(cells)] = fill[columns]
    return replace(table, matrix=with_cells(table.matrix, cells))


def _no_complete_row_error() -> InputError:
    return InputError(
        'Every row has a missing value, so dropping them leaves none; use "mean", or drop the '
        "column.",
        "/prepare/missing",
    )


def _missing_error(count: int, places: tuple[str, ...]) -> InputError:
    return InputError(
        f"The data has {count:,} missing value(s), first at {'; '.join(places)}. Set "
        'prepare.missing to "drop" (those rows) or "mean" (fill in the column\'s mean).',
        "/prepare/missing",
    )
