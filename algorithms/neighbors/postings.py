"""Exact neighbours of sparse rows, by an inverted index (Zobel and Moffat, 2006).

A query's products with all rows come from its own few columns, so zeros cost nothing.
"""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.neighbors import posting_kernels as kernels
from algorithms.neighbors.distances import CANCELLED
from algorithms.neighbors.metrics import squared_lengths

_QUERY_ROWS = 128


def nearest_sparse(rows: Any, new: Any, count: int, context: Context) -> tuple[Integers, Floats]:
    """The nearest rows, from the nearest on, and their squared Euclidean distances.

    Args:
        rows: A CSR array to search among.
        new: The queries, or None for each row among the others.
        count: How many neighbours each query gets.
        context: Hears of progress.
    """
    own = _compressed(rows)
    searched = own, _compressed(rows.tocsc()), squared_lengths(rows)
    queries = own if new is None else _compressed(new)
    keys = np.empty((len(queries[0]) - 1, count), np.int64)

    def search(block: slice) -> None:
        context.report("neighbours", block.start, len(keys))
        kernels.search(*searched, queries, block.start, block.stop, new is None, CANCELLED, keys)
        keys[block].sort()

    map_blocks(search, split(len(keys), _QUERY_ROWS))
    indices = (keys % (1 << kernels.ROW_BITS)).astype(np.int32)
    keys -= indices
    return indices, keys.view(np.float64)


def _compressed(matrix: Any) -> kernels.Compressed:
    """Copies, since the data may be read-only."""
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.copy()
