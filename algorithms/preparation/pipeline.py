"""The steps before a method: chosen from the training rows, then repeated on new ones."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import Field
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.numerics.outliers import refuse_blurred
from algorithms.numerics.principal import principal_axes
from algorithms.preparation.missing import without_missing
from algorithms.preparation.planning import check_pca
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

    @staticmethod
    def state_fields(steps: Prepare) -> list[Field]:
        """What `state` holds after these steps. The axis `given` is of the columns before them."""
        held: dict[str, tuple[object, tuple[str, ...]]] = {
            "fill": (steps.missing == "mean", ("given",)),
            "row_total": (steps.normalize == "total", ()),
            "mean": (steps.standardize or steps.pca, ("given",)),
            "deviation": (steps.standardize, ("given",)),
            "axes": (steps.pca, ("column", "given")),
        }
        return [Field(_STATE_PREFIX + name, axes, "") for name, (on, axes) in held.items() if on]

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
    preparation: Preparation


def prepare(table: Table, steps: Prepare, context: Context) -> Prepared:
    """Learn the steps from these rows, and take them."""
    if steps.rows:
        table = table.take(slice(*steps.rows))
    table = without_missing(table, steps, context)
    n_rows = table.matrix.shape[0]
    learnt = Preparation(steps, fill=_column_means(table) if steps.missing == "mean" else None)
    if steps.sample and steps.sample < n_rows:
        chosen = np.sort(context.random("sample").choice(n_rows, steps.sample, replace=False))
        table, n_rows = table.take(chosen), steps.sample
    if steps.normalize == "total":
        totals = _row_sizes(_filled(table, learnt.fill), "total")
        learnt = replace(learnt, row_total=float(np.median(totals)))
        if not learnt.row_total:
            raise InputError(
                "Most rows sum to zero, so the median sum is zero too; drop the empty rows.",
                "/prepare/normalize",
            )
    in_units = learnt.in_units(table)
    divisor = n_rows - 1 if steps.standardize else None
    if steps.pca:
        check_pca(steps.pca, *in_units.matrix.shape)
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
    return Prepared(learnt.project(in_units), in_units, learnt)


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
