"""Rank sums by group, for a block of columns at a time.

A value and its row's group share one integer key, which sorts as the value does, so that a plain
vectorised sort does the work of an argsort. The group takes the value's last few bits.
"""

import numpy as np
from numba import types

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.numerics.jit import kernel, prefetch

_MAGNITUDE = 2**63 - 1
_ROWS_AHEAD = 6


def _read(dtype: types.Type) -> types.Array:
    return types.Array(dtype, 1, "C", readonly=True)


_COLUMNS, _PLACES = _read(types.int32), _read(types.int64)
_LINE, _COUNTS, _TABLE = types.int64[::1], types.int64[:, ::1], types.float64[:, ::1]


@kernel(types.void(_COLUMNS, _LINE))
def count_columns(columns: Integers, counts: Integers) -> None:
    for column in columns:
        counts[np.uint32(column)] += 1


@kernel(types.void(_COLUMNS, _PLACES, _PLACES, types.int64[:, :]))
def cut_rows(columns: Integers, row_starts: Integers, edges: Integers, cuts: Integers) -> None:
    """`cuts[e, row]` is the place of that CSR row's first cell at or after column `edges[e]`."""
    for row in range(len(row_starts) - 1):
        at, end = row_starts[row], row_starts[row + 1]
        for e in range(len(edges)):
            while at + 8 < end and columns[at + 8] < edges[e]:
                at += 8
            while at < end and columns[at] < edges[e]:
                at += 1
            cuts[e, row] = at


@kernel(
    [
        types.void(
            *(_read(cell), _COLUMNS, _PLACES, _PLACES, _read(types.float64), _PLACES),
            *(types.int64, types.int64, _LINE, _LINE, _TABLE, _COUNTS),
        )
        for cell in (types.uint8, types.float32, types.float64)
    ]
)
def gather_keys(
    cells: Array,
    columns: Integers,
    begins: Integers,
    ends: Integers,
    divisors: Floats,
    groups: Integers,
    first_column: int,
    group_mask: int,
    keys: Integers,
    cursors: Integers,
    sums: Floats,
    known: Integers,
) -> None:
    """Write the key of each non-zero value at its column's cursor, and add the value to `sums`.

    A row's cells of this block are `cells[begins[row] : ends[row]]`; `columns` is empty if they
    are dense. A missing value is taken from `known`. Both tables are groups × columns.
    """
    is_sparse, last_row = len(columns) > 0, len(groups) - 1
    for row in range(len(groups)):
        ahead = begins[min(row + _ROWS_AHEAD, last_row)]
        prefetch(cells, (ahead,))
        prefetch(cells, (ahead + 16,))
        prefetch(columns, (ahead,))
        prefetch(columns, (ahead + 16,))
        group, divisor, begin = groups[row], divisors[row], begins[row]
        group_sums = sums[group]
        for at in range(begin, ends[row]):
            column = np.uint64(columns[np.uint64(at)] - first_column if is_sparse else at - begin)
            value = np.float64(cells[np.uint64(at)])
            if value != value:
                known[group, column] -= 1
            elif value != 0:
                group_sums[column] += value
                bits = np.float64(value / divisor).view(np.int64)
                ordered = bits ^ ((bits >> 63) & _MAGNITUDE)
                keys[np.uint64(cursors[column])] = (ordered & ~group_mask) | group
                cursors[column] += 1


@kernel(types.void(_PLACES, _PLACES, _PLACES, types.int64, _COUNTS, _TABLE))
def mann_whitney(
    keys: Integers,
    starts: Integers,
    ends: Integers,
    group_mask: int,
    known: Integers,
    areas: Floats,
) -> None:
    """U / (n₁ n₂) of each group against the rest, where U = Σ ranks − n₁(n₁ + 1)/2.

    Column c has the sorted `keys[starts[c] : ends[c]]`, and its other known values are zeros.
    A midrank is half of 1 + the values below + the values not above.
    """
    n_groups = len(known)
    twice_ranks, stored = np.empty(n_groups, np.int64), np.empty(n_groups, np.int64)
    for column in range(len(starts)):
        line = keys[starts[column] : ends[column]]
        n_known = known[:, column].sum()
        n_zeros, n_negative = n_known - len(line), np.searchsorted(line, 0)
        twice_ranks[:], stored[:] = 0, 0
        below, previous = 0, 0
        for at in range(len(line)):
            key = line[np.uint64(at)]
            below = below if key | group_mask == previous else at
            previous = key | group_mask
            twice_ranks[np.uint64(key & group_mask)] += below + 2 * n_zeros * (key >= 0)
            stored[np.uint64(key & group_mask)] += 1
        not_above, previous = 0, 0
        for at in range(len(line) - 1, -1, -1):
            key = line[np.uint64(at)]
            not_above = not_above if key | group_mask == previous else at + 1
            previous = key | group_mask
            twice_ranks[np.uint64(key & group_mask)] += not_above
        for group in range(n_groups):
            size = known[group, column]
            of_zeros = (size - stored[group]) * (2 * n_negative + n_zeros)
            twice_u = twice_ranks[group] + of_zeros - size * size
            areas[group, column] = twice_u / (2.0 * size * (n_known - size))
