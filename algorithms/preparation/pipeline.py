"""The steps before a method: chosen from the training rows, then repeated on new ones."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.data.table import Summary, Table, name_key
from algorithms.numerics.outliers import refuse_blurred
from algorithms.numerics.principal import principal_axes
from algorithms.preparation.steps import Prepare

_STATE_PREFIX = "prepare."


@dataclass(frozen=True)
class Preparation:
    """What the steps learnt from the training rows."""

    steps: Prepare
    fill: Floats | None = None
    row_total: float | None = None
    mean: Floats | None = None
    deviation: Floats | None = None
    axes: Floats | None = None

    @classmethod
    def from_state(cls, steps: Prepare, state: Mapping[str, Any]) -> "Preparation":
        return cls(steps, **{name: state.get(_STATE_PREFIX + name) for name in cls._learnt()})

    def state(self) -> dict[str, Any]:
        return {_STATE_PREFIX + name: getattr(self, name) for name in self._learnt()}

    @classmethod
    def _learnt(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "steps"]

    def apply(self, table: Table) -> Table:
        return self.project(self.in_units(table))

    def in_units(self, table: Table) -> Table:
        """The steps that reconstructions leave in place: filling, normalising and log1p."""
        table = _filled(table, self.fill)
        if self.steps.normalize:
            sizes = _row_sizes(table, self.steps.normalize)
            factors = (self.row_total or 1) / np.where(sizes == 0, 1, sizes)
            table = _with_cells(table, _cells(table) * _per_cell(table, factors))
        if self.steps.log1p:
            if _cells(table).min(initial=0) <= -1:
                raise InputError("log1p needs every value to be above −1.", "/prepare/log1p")
            table = _with_cells(table, np.log1p(_cells(table), dtype=np.float64))
        return table

    def project(self, table: Table) -> Table:
        """The steps that reconstructions undo: standardising and PCA."""
        matrix = table.matrix.rescaled(self.mean, self.deviation)
        if self.axes is None:
            return table if self.mean is None else replace(table, matrix=matrix)
        return replace(
            table, matrix=Matrix(matrix.times(self.axes.T)), columns=None, image_shape=None
        )

    def undo(self, rows: Floats) -> Floats:
        if self.axes is not None:
            rows = rows @ self.axes
        if self.deviation is not None:
            rows = rows * self.deviation
        return rows if self.mean is None else rows + self.mean


@dataclass(frozen=True)
class Prepared:
    table: Table
    in_units: Table
    """The rows that a reconstruction is compared with."""
    rows: Integers | None
    """Which rows were used; None if all."""
    preparation: Preparation


def prepare(table: Table, steps: Prepare, context: Context) -> Prepared:
    n_rows = table.matrix.shape[0]
    start, stop = steps.rows or (0, n_rows)
    rows: Integers = np.arange(start, stop)
    if steps.rows:
        table = table.take(slice(start, stop))
    table, rows = without_missing(table, rows, steps)
    learnt = Preparation(steps, fill=_column_means(table) if steps.missing == "mean" else None)
    if steps.sample and steps.sample < len(rows):
        chosen = np.sort(context.random("sample").choice(len(rows), steps.sample, replace=False))
        table, rows = table.take(chosen), rows[chosen]
    if steps.normalize == "total":
        totals = _row_sizes(_filled(table, learnt.fill), "total")
        learnt = replace(learnt, row_total=float(np.median(totals)))
        if not learnt.row_total:
            raise InputError(
                "Most rows sum to zero, so the median sum is zero too; drop the empty rows.",
                "/prepare/normalize",
            )
    in_units = learnt.in_units(table)
    divisor = len(rows) - 1 if steps.standardize else None
    if steps.pca:
        _check_pca(steps.pca, *in_units.matrix.shape)
        context.report("prepare")
        axes = principal_axes(in_units.matrix, steps.pca, context, centre=True, divisor=divisor)
        refuse_blurred(axes, in_units)
        learnt = replace(
            learnt,
            mean=axes.mean,
            deviation=axes.scale if steps.standardize else None,
            # Directions beyond the rank would pass rounding noise on as if it were data.
            axes=axes.components * (axes.kept > 0)[:, None],
        )
    elif divisor is not None:
        moments = in_units.matrix.moments
        learnt = replace(learnt, mean=moments.mean, deviation=moments.scale(divisor))
    return Prepared(
        learnt.project(in_units), in_units, rows if len(rows) < n_rows else None, learnt
    )


def without_missing(table: Table, rows: Integers, steps: Prepare) -> tuple[Table, Integers]:
    """Drop or refuse incomplete rows, as the steps ask. `rows` are the table's original indices."""
    at_rows, at_columns = table.missing_cells()
    if steps.missing == "mean" or not len(at_rows):
        return table, rows
    if steps.missing == "error":
        first = f"row {rows[at_rows[0]] + 1}, {table.name_column(at_columns[0])}"
        raise _missing_error(len(at_rows), (first,))
    complete = np.setdiff1d(np.arange(len(rows)), at_rows)
    if not len(complete):
        raise _NO_COMPLETE_ROW
    return table.take(complete), rows[complete]


def check_missing(summary: Summary, steps: Prepare) -> None:
    """Refuse from the summary what `without_missing` would refuse of the whole table."""
    if steps.missing == "error" and summary.n_missing:
        raise _missing_error(summary.n_missing, summary.first_missing)
    if steps.missing == "drop" and summary.n_incomplete_rows == summary.n_rows:
        raise _NO_COMPLETE_ROW


def prepared_summary(summary: Summary, steps: Prepare) -> Summary:
    """The shape that the method will get. Dropping rows within a range may still lower it."""
    start, stop = steps.rows or (0, summary.n_rows)
    if not start < stop <= summary.n_rows:
        raise InputError(
            f"prepare.rows is [{start}, {stop}], but must be [start, stop] with "
            f"0 ≤ start < stop ≤ {summary.n_rows}.",
            "/prepare/rows",
        )
    n_rows = stop - start
    if n_rows == summary.n_rows:
        check_missing(summary, steps)
        n_rows -= summary.n_incomplete_rows if steps.missing == "drop" else 0
    if steps.sample and steps.sample > n_rows:
        raise InputError(
            f"prepare.sample is {steps.sample:,}, but must be from 1 to {n_rows:,}, the rows there "
            "are to draw from.",
            "/prepare/sample",
        )
    n_rows = steps.sample or n_rows
    if steps.pca:
        _check_pca(steps.pca, n_rows, summary.n_columns)
        return Summary(n_rows=n_rows, n_columns=steps.pca, n_classes=summary.n_classes)
    stored = summary.n_stored and summary.n_stored * n_rows // summary.n_rows
    return Summary(
        n_rows=n_rows, n_columns=summary.n_columns, n_stored=stored, n_classes=summary.n_classes
    )


def match_columns(trained: Summary, given: Summary) -> list[int] | None:
    """Where each training column stands among the given ones; None if they are in place."""
    if trained.columns is None or given.columns is None or trained.columns == given.columns:
        if given.n_columns != trained.n_columns:
            raise InputError(
                f"The new rows have {given.n_columns:,} columns, but the model was fitted on "
                f"{trained.n_columns:,}."
            )
        return None
    exact = {name: index for index, name in enumerate(given.columns)}
    loose = {name_key(name): index for index, name in enumerate(given.columns)}
    found = {name: exact.get(name, loose.get(name_key(name))) for name in trained.columns}
    if absent := [repr(name) for name, index in found.items() if index is None]:
        more = f" and {len(absent) - 10:,} more" if len(absent) > 10 else ""
        raise InputError(
            f"The new rows lack the column(s) {', '.join(absent[:10])}{more}, which the model was "
            "fitted on. Columns are matched by name."
        )
    positions = [index for index in found.values() if index is not None]
    if len(set(positions)) < trained.n_columns or len(exact) < given.n_columns:
        raise InputError("Column names repeat, so they cannot be matched; keep the training order.")
    return positions


_NO_COMPLETE_ROW = InputError(
    'Every row has a missing value, so dropping them leaves none; use "mean", or drop the column.',
    "/prepare/missing",
)


def _missing_error(count: int, places: tuple[str, ...]) -> InputError:
    return InputError(
        f"The data has {count:,} missing value(s), first at {'; '.join(places)}. Set "
        'prepare.missing to "drop" (those rows) or "mean" (fill in the column\'s mean).',
        "/prepare/missing",
    )


def _check_pca(count: int, n_rows: int, n_columns: int) -> None:
    if count > min(n_rows, n_columns):
        raise InputError(
            f"prepare.pca is {count:,}, but must be from 1 to {min(n_rows, n_columns):,}, as the "
            f"data is {n_rows:,} × {n_columns:,}.",
            "/prepare/pca",
        )


def _cells(table: Table) -> Array:
    """The stored numbers: all of a dense matrix, the non-zeros of a sparse one."""
    cells: Array = table.matrix.values.data if table.matrix.is_sparse else table.matrix.values
    return cells


def _with_cells(table: Table, cells: Array) -> Table:
    values = table.matrix.values
    if table.matrix.is_sparse:
        cells = type(values)((cells, values.indices, values.indptr), shape=values.shape)
    return replace(table, matrix=Matrix(cells))


def _per_cell(table: Table, per_row: Floats) -> Floats:
    if table.matrix.is_sparse:
        return np.repeat(per_row, np.diff(table.matrix.values.indptr))
    return per_row[:, None]


def _row_sizes(table: Table, kind: str) -> Floats:
    ones = np.ones((table.matrix.shape[1], 1))
    if kind == "l2":
        squares = _with_cells(table, np.square(_cells(table), dtype=np.float64))
        return np.sqrt(squares.matrix.times(ones)[:, 0])
    if _cells(table).min(initial=0) < 0:
        raise InputError(
            'normalize "total" is for counts, but some values are negative; use "l2".',
            "/prepare/normalize",
        )
    return table.matrix.times(ones)[:, 0]


def _column_means(table: Table) -> Floats:
    n_rows, n_columns = table.matrix.shape
    known = n_rows - np.bincount(table.missing_cells()[1], minlength=n_columns)
    if not known.all():
        raise InputError(
            f"There is no value in {table.name_column(int(known.argmin()))}; drop that column.",
            "/prepare/missing",
        )
    # Twice: the second mean is of values near each other, and so corrects the first's rounding.
    means = np.zeros(n_columns)
    for _ in range(2):
        means = means + (_filled(table, means).matrix.moments.mean - means) * n_rows / known
    return means


def _filled(table: Table, fill: Floats | None) -> Table:
    if fill is None or not len(columns := table.missing_cells()[1]):
        return table
    cells = _cells(table).astype(np.float64)
    cells[np.isnan(cells)] = fill[columns]
    return _with_cells(table, cells)
