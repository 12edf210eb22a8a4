"""The steps before a method: chosen from the training rows, then repeated on new ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import Field
from algorithms.data.matrix import Matrix
from algorithms.data.summary import SideRole
from algorithms.data.table import Table
from algorithms.numerics.outliers import checked_axes
from algorithms.preparation import encoding
from algorithms.preparation.distances import check_distances
from algorithms.preparation.matching import arrange, columns_of, joined, outline
from algorithms.preparation.missing import column_means, filled, without_missing
from algorithms.preparation.planning import check_pca, check_top_variable
from algorithms.preparation.scaling import row_sizes, scaled
from algorithms.preparation.selection import Selection, select
from algorithms.preparation.steps import Prepare
from algorithms.preparation.variable import most_variable

_STATE_PREFIX = "prepare."
_ARRAYS = ("fill", "row_total", "mean", "deviation", "axes")
SELECTION_STATE = _STATE_PREFIX + "selection"


@dataclass(frozen=True)
class Preparation:
    """What the steps learnt from the training rows."""

    steps: Prepare
    selection: Selection
    fill: Floats | None = None
    row_total: float | None = None
    mean: Floats | None = None
    deviation: Floats | None = None
    axes: Floats | None = None

    @classmethod
    def from_state(
        cls, steps: Prepare, selection: Selection, state: Mapping[str, Any]
    ) -> Preparation:
        return cls(steps, selection, **{name: state.get(_STATE_PREFIX + name) for name in _ARRAYS})

    def state(self) -> dict[str, Any]:
        state = {_STATE_PREFIX + name: getattr(self, name) for name in _ARRAYS}
        if self.steps.chooses_columns or not self.selection.is_plain:
            state[SELECTION_STATE] = self.selection.model_dump()
        return state

    @staticmethod
    def state_fields(steps: Prepare) -> list[Field]:
        """What `state` holds after these steps.

        The axis `read` is of the numeric columns and dates that the selection reads, and `given`
        is of the columns that it gives.
        """
        held: dict[str, tuple[object, tuple[str, ...]]] = {
            "fill": (steps.missing == "mean", ("read",)),
            "row_total": (steps.normalize == "total", ()),
            "mean": (steps.standardize or steps.pca, ("given",)),
            "deviation": (steps.standardize, ("given",)),
            "axes": (steps.pca, ("column", "given")),
        }
        arrays = [Field(_STATE_PREFIX + name, axes, "") for name, (on, axes) in held.items() if on]
        # The columns of a distance matrix are chosen along with its rows.
        return [*arrays, Field(SELECTION_STATE, (), "", "any", optional=not steps.chooses_columns)]

    def apply(self, table: Table) -> Table:
        return self.project(self.in_units(table))

    def in_units(self, table: Table) -> Table:
        """The steps that reconstructions leave in place: all but standardising and PCA."""
        table = filled(arrange(table, self.selection), self.fill)
        return self._selected(table, self._factors(self._sizes(table)))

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

    def row_sizes(self, table: Table) -> Floats | None:
        """What `normalize` divides each of these rows by; None without that step."""
        if not self.steps.normalize:
            return None
        return self._sizes(filled(arrange(table, self.selection), self.fill))

    def on_scale(self, values: Floats, table: Table) -> Floats:
        """A value for each of these rows, normalised and logged as their columns are."""
        factors = self._factors(self.row_sizes(table))
        return scaled(Matrix(values[:, None]), factors, self.steps.log1p).dense()[:, 0]

    def _sizes(self, table: Table) -> Floats | None:
        if not self.steps.normalize:
            return None
        sizes = row_sizes(_numeric(table, self.selection), self.steps.normalize)
        return np.where(sizes == 0, 1, sizes)

    def _factors(self, sizes: Floats | None) -> Floats | None:
        return None if sizes is None else (self.row_total or 1) / sizes

    def _selected(self, table: Table, factors: Floats | None) -> Table:
        """Dates and indicators are not amounts, so they are neither normalised nor logged."""
        selection = self.selection
        matrix = _numeric(table, selection)
        if selection.variable is not None:
            matrix = Matrix(columns_of(matrix.values, selection.variable))
        matrix = scaled(matrix, factors, self.steps.log1p)
        if selection.is_plain:
            return table if matrix is table.matrix else replace(table, matrix=matrix)
        more = []
        if selection.dates:
            more.append(table.matrix.take_columns(slice(selection.n_numeric, None)).dense())
        if selection.categories:
            more.append(encoding.indicators(table, selection))
        matrix = Matrix(joined(matrix.values, more))
        return replace(table, matrix=matrix, columns=selection.column_names(), image_shape=None)


@dataclass(frozen=True)
class Prepared:
    table: Table
    in_units: Table
    """The rows that a reconstruction is compared with."""
    preparation: Preparation


def prepare(
    table: Table, steps: Prepare, context: Context, roles: Mapping[str, SideRole] | None = None
) -> Prepared:
    """Learn the steps from these rows, and take them.

    Args:
        table: The training rows.
        steps: The steps to take.
        context: Draws the sample, and takes the warnings.
        roles: Those of the side columns that `columns` and `encode` may use.
    """
    selection, given_rows = select(outline(table), roles or {}, steps), table.source_indices
    if roles and steps.encode and steps.columns is None:
        encoding.warn_of_left_out(roles, context)
    table = without_missing(arrange(_chosen_rows(table, steps), selection), steps, context)
    n_rows = table.matrix.shape[0]
    fill = column_means(table) if steps.missing == "mean" else None
    if steps.sample and steps.sample < n_rows:
        chosen = np.sort(context.random("sample").choice(n_rows, steps.sample, replace=False))
        table = table.take(chosen)
    if table.kind == "distances":
        if len(kept := np.searchsorted(given_rows, table.source_indices)) < len(given_rows):
            selection = selection.narrowed(kept.tolist())
            table = arrange(table, selection)
        check_distances(table)
    if selection.categories:
        selection = encoding.learn_categories(table, selection, steps.standardize, context)
    learnt, table, factors = Preparation(steps, selection, fill), filled(table, fill), None
    if steps.normalize:
        sizes = row_sizes(_numeric(table, selection), steps.normalize)
        if steps.normalize == "total":
            learnt = replace(learnt, row_total=_median_total(sizes))
        factors = learnt._factors(np.where(sizes == 0, 1, sizes))
    if steps.top_variable:
        learnt, table = _with_most_variable(learnt, table, factors, steps.top_variable)
    in_units = learnt._selected(table, factors)
    learnt = _with_projection(learnt, in_units, context)
    return Prepared(learnt.project(in_units), in_units, learnt)


def _chosen_rows(table: Table, steps: Prepare) -> Table:
    if steps.rows:
        table = table.take(slice(*steps.rows))
    if steps.subset is None:
        return table
    chosen = np.flatnonzero(np.isin(table.source_indices, steps.subset))
    if not len(chosen):
        raise InputError(
            "None of the rows in prepare.subset is among this job's. It holds indices in the "
            "chain's source, from 0.",
            "/prepare/subset",
        )
    return table.take(chosen)


def _numeric(arranged: Table, selection: Selection) -> Matrix:
    if not selection.dates:
        return arranged.matrix
    return Matrix(columns_of(arranged.matrix.values, slice(selection.n_numeric)))


def _median_total(totals: Floats) -> float:
    if not (median := float(np.median(totals))):
        raise InputError(
            "Most rows sum to zero, so the median sum is zero too; drop the empty rows.",
            "/prepare/normalize",
        )
    return median


def _with_most_variable(
    learnt: Preparation, table: Table, factors: Floats | None, count: int
) -> tuple[Preparation, Table]:
    """Only a row's size needs the columns that are not kept; otherwise the model forgets them."""
    selection = learnt.selection
    check_top_variable(count, selection.n_numeric)
    kept = most_variable(_numeric(table, selection), factors, count).tolist()
    if factors is not None:
        return replace(learnt, selection=selection.model_copy(update={"variable": kept})), table
    read = [*kept, *range(selection.n_numeric, table.matrix.shape[1])]
    fill = None if learnt.fill is None else learnt.fill[read]
    table = replace(table, matrix=Matrix(columns_of(table.matrix.values, read)))
    return replace(learnt, selection=selection.narrowed(kept), fill=fill), table


def _with_projection(learnt: Preparation, in_units: Table, context: Context) -> Preparation:
    steps, matrix, n_indicators = learnt.steps, in_units.matrix, learnt.selection.n_indicators
    n_rows = matrix.shape[0]
    # PCA finds plain standard deviations in its own pass over the rows.
    is_left_to_pca = bool(steps.pca and not n_indicators)
    if steps.standardize and not is_left_to_pca:
        mean, deviation = matrix.moments.mean, matrix.moments.scale(n_rows - 1)
        if n_indicators:
            deviation[-n_indicators:] = encoding.famd_deviations(mean[-n_indicators:], n_rows)
        learnt = replace(learnt, mean=mean, deviation=deviation)
    if not steps.pca:
        return learnt
    check_pca(steps.pca, *matrix.shape)
    context.report("prepare")
    divisor = n_rows - 1 if steps.standardize and is_left_to_pca else None
    weighted = matrix if learnt.deviation is None else matrix.rescaled(None, learnt.deviation)
    axes = checked_axes(replace(in_units, matrix=weighted), steps.pca, context, divisor=divisor)
    if learnt.mean is None:
        learnt = replace(
            learnt, mean=axes.mean, deviation=axes.scale if steps.standardize else None
        )
    # Directions beyond the rank would pass rounding noise on as if it were data.
    return replace(learnt, axes=axes.components * (axes.kept > 0)[:, None])
