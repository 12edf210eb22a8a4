"""How each group of rows differs from the rest, column by column.

The area under the ROC curve is Mann and Whitney's (1947) U, divided by the number of pairs.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split, sum_blocks
from algorithms.data.matrix import Matrix

KERNELS = ("algorithms.explanation.rank_kernels",)

_BLOCK_CELLS = 1 << 20
# Each block of a sparse matrix visits every row, and holds a place in it.
_MOST_SPARSE_BLOCKS = 64


class Contrasts(NamedTuple):
    """Groups × columns, with NaN where the group or the rest has no value."""

    means: Floats
    rest_means: Floats
    areas: Floats


class _Block(NamedTuple):
    first_column: int
    capacities: Integers
    """How many cells each of its columns stores."""
    cuts: Integers | None
    """Where each row's cells begin and end in a sparse matrix."""


def contrast(
    matrix: Matrix, groups: Integers, n_groups: int, divisors: Floats | None, context: Context
) -> Contrasts:
    """Compare each group with all other rows.

    Args:
        matrix: Stored values, with NaN for a missing one. Sparse ones stay sparse.
        groups: Each row's group, or -1 for a row that only counts among the rest.
        n_groups: How many groups there are.
        divisors: What each row is divided by before it is ranked. Means are of the values as given.
        context: Hears of progress.
    """
    from algorithms.explanation import rank_kernels as kernels

    n_rows, n_columns = matrix.shape
    codes = np.where(groups < 0, n_groups, groups).astype(np.int64)
    sizes, mask = np.bincount(codes, minlength=n_groups + 1), (1 << n_groups.bit_length()) - 1
    row_divisors = np.ones(n_rows) if divisors is None else divisors
    columns = matrix.values.indices if matrix.is_sparse else np.empty(0)
    columns, cells = columns.astype(np.int32, copy=False), matrix.cells

    found = Contrasts(*np.empty((3, n_groups, n_columns)))

    def compare(block: _Block) -> None:
        context.report("ranking", block.first_column, n_columns)
        width, first = len(block.capacities), block.first_column
        cuts = block.cuts
        if cuts is None:
            cuts = np.add.outer([first, first + width], np.arange(n_rows) * n_columns)
        starts = np.cumsum(block.capacities) - block.capacities
        keys, ends = np.empty(block.capacities.sum(), np.int64), starts.copy()
        known = np.repeat(sizes[:, None], width, axis=1)
        sums, areas = np.zeros(known.shape), np.empty(known.shape)
        kernels.gather_keys(
            cells,
            columns,
            cuts[0],
            cuts[1],
            row_divisors,
            codes,
            first,
            mask,
            keys,
            ends,
            sums,
            known,
        )
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            if end - start > 1:
                keys[start:end].sort()
        kernels.mann_whitney(keys, starts, ends, mask, known, areas)
        part = np.s_[:, first : first + width]
        found.areas[part] = areas[:-1]
        with np.errstate(invalid="ignore"):  # no value, and so a sum of 0, gives NaN
            found.means[part] = sums[:-1] / known[:-1]
            rest_sums, others = sums.sum(axis=0) - sums[:-1], known.sum(axis=0) - known[:-1]
            found.rest_means[part] = rest_sums / others

    if matrix.is_sparse:
        map_blocks(compare, _sparse_blocks(matrix, columns, widest=_BLOCK_CELLS // n_groups))
    else:
        map_blocks(compare, _dense_blocks(matrix))
    return found


def _dense_blocks(matrix: Matrix) -> list[_Block]:
    n_rows, n_columns = matrix.shape
    parts = split(n_columns, _BLOCK_CELLS // n_rows)
    return [_Block(each.start, np.full(each.stop - each.start, n_rows), None) for each in parts]


def _sparse_blocks(matrix: Matrix, columns: Integers, widest: int) -> list[_Block]:
    """Runs of columns that store about as many cells as each other."""
    from algorithms.explanation import rank_kernels as kernels

    (n_rows, n_columns), row_starts = matrix.shape, matrix.values.indptr.astype(np.int64)

    def count(run: slice) -> Integers:
        counts = np.zeros(n_columns, np.int64)
        kernels.count_columns(columns[run], counts)
        return counts

    counts = sum_blocks(count, split(len(columns), 4 * _BLOCK_CELLS))
    n_blocks = min(_MOST_SPARSE_BLOCKS, 1 + len(columns) // _BLOCK_CELLS)
    inner = np.searchsorted(np.cumsum(counts), np.arange(1, n_blocks) * len(columns) / n_blocks)
    edges = np.unique([*range(0, n_columns, widest + 1), *inner, n_columns])
    cuts = np.empty((len(edges), n_rows), np.int64)
    map_blocks(
        lambda rows: kernels.cut_rows(
            columns, row_starts[rows.start : rows.stop + 1], edges, cuts[:, rows]
        ),
        split(n_rows, 4096),
    )
    return [
        _Block(first, counts[first:stop], cuts[index : index + 2])
        for index, (first, stop) in enumerate(pairwise(edges.tolist()))
    ]
