"""Rows so far from the others, as a sentinel left in a file is, that they drown their digits.

They are refused only where a solver has lost digits, since most results beside them are exact. What
is far depends on the solver: principal axes compare columns in their own units, and the scatter
within classes scales each column first.
"""

from dataclasses import dataclass, field

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks
from algorithms.data.matrix import Matrix
from algorithms.data.origin import central_origin, moved_sparse
from algorithms.data.table import Table
from algorithms.numerics.principal import Axes, Wanted, principal_axes

# Distances from the other rows, in units of their spread.
_BEYOND_LONG_TAILS = 1e4
_ROUNDING_HIDES_OTHERS = 1e8
_ALWAYS_REFUSED = 1e12  # such a row's own coordinates are rounded by 1e-4 of the others' spread
# Shrinking by more than this share of the other rows' scatter would show in their directions.
_UNNOTICED = 1e-3
_SAMPLE_ROWS, _MOST_ROWS_NAMED = 32, 5


def checked_axes(
    table: Table, count: Wanted, context: Context, centre: bool = True, divisor: int | None = None
) -> Axes:
    """The table's `principal_axes`, unless far rows have left them to rounding."""
    axes = principal_axes(table.matrix, count, context, centre=centre, divisor=divisor)
    if axes.blurred:
        refuse_far_rows(table)
    return axes


def refuse_far_rows(table: Table) -> None:
    """For a table in which too few directions were found: name any rows that hide the others."""
    stored, origin = Matrix(table.matrix.values), central_origin(table.matrix)
    if stored.is_sparse:
        squares = moved_sparse(stored, origin).power(2).sum(axis=1)
    else:
        moved = stored.rescaled(origin)
        parts = map_blocks(lambda rows: np.square(moved.block(rows)).sum(axis=1), moved.blocks())
        squares = np.concatenate(parts)
    apart = np.sort(squares[squares > 0])
    typical = apart[(len(apart) - 1) // 2] if len(apart) else 0
    if len(rows := np.flatnonzero(squares > _ROUNDING_HIDES_OTHERS**2 * typical)):
        raise _far_rows_error(table, rows, "rounding hides how the others vary")


@dataclass(frozen=True)
class FarRows:
    """Rows that are far in two or more columns. Scaling the column takes care of a single one."""

    rows: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    reach: float = 0.0
    """How far the farthest is, in the others' spreads."""
    share: float = 1.0
    """How much of those columns' scatter within classes is left to the others."""

    @property
    def drown_others(self) -> bool:
        return self.reach > _ALWAYS_REFUSED

    def refuse_if_harmful(self, table: Table, unasked_shrinkage: float) -> None:
        if self.drown_others:
            raise _far_rows_error(table, self.rows, "rounding hides how the others' classes differ")
        if self.share < _UNNOTICED and unasked_shrinkage > _UNNOTICED * self.share:
            raise _far_rows_error(
                table, self.rows, "the singular within-class scatter cannot be shrunk soundly"
            )

    @classmethod
    def among(cls, matrix: Matrix, rows: Integers, within: Floats, total: Floats) -> FarRows:
        """Given each column's sum of squares over those rows, within their classes and in all."""
        stored = Matrix(matrix.values, scale=matrix.scale)
        sample = stored.block(rows[:: 1 + len(rows) // _SAMPLE_ROWS])
        middle = np.sort(sample, axis=0)[len(sample) // 2]
        gaps = np.sort(np.abs(sample - middle), axis=0)
        # The median of the gaps that are not zero, since many columns mostly hold one value.
        typical = gaps[-1 - np.count_nonzero(gaps, axis=0) // 2, np.arange(len(middle))]
        columns = np.flatnonzero((typical > 0) & (np.sqrt(total) > _BEYOND_LONG_TAILS * typical))
        if len(columns) < 2:
            return cls()
        gaps = np.abs(stored.take_columns(columns).block(rows) - middle[columns])
        suspect = np.count_nonzero(gaps > _BEYOND_LONG_TAILS * typical[columns], axis=1) > 1
        if 2 * suspect.sum() > len(rows):
            return cls()
        # A long tail is far from the median too, but not from the spread of all other rows.
        spreads = np.sqrt(np.mean(gaps[~suspect] ** 2, axis=0))
        spreads[spreads == 0] = np.inf
        reaches = np.sort(gaps[suspect] / spreads, axis=1)[:, -2]
        if not np.any(reaches > _BEYOND_LONG_TAILS):
            return cls()
        inflation = np.sort(np.sqrt(within[columns] / len(rows)) / spreads)[-2]
        return cls(
            np.sort(rows[suspect][reaches > _BEYOND_LONG_TAILS]),
            reaches.max(),
            max(inflation, 1) ** -2,
        )


def _far_rows_error(table: Table, rows: Integers, harm: str) -> InputError:
    """Names the rows as their source numbers them, and the first one's most extreme value."""
    first = Matrix(table.matrix.values).block(rows[:1])[0]
    column = int(np.abs(first - central_origin(table.matrix)).argmax())
    names = [f"{row + 1:,}" for row in table.source_indices[rows[:_MOST_ROWS_NAMED]]]
    names[0] += f" (with {first[column]:g} in {table.name_column(column)})"
    more = f" and {len(rows) - _MOST_ROWS_NAMED:,} more" if len(rows) > _MOST_ROWS_NAMED else ""
    subject, verb = ("Rows", "lie") if len(rows) > 1 else ("Row", "lies")
    return InputError(
        f"{subject} {', '.join(names)}{more} {verb} so far from the others that {harm}. Remove "
        "such rows, or leave such values empty to mark them as missing."
    )
