"""Exact distances between blocks of rows, under any metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks, split
from algorithms.data.matrix import Matrix
from algorithms.data.origin import central_origin, moved_sparse
from algorithms.neighbors.metrics import (
    ANGULAR,
    GEOMETRIC,
    PRECOMPUTED,
    QUERY_ROWS,
    keeps_zeros,
    squared_lengths,
    unit_rows,
)

CANCELLED = 1e-5
"""‖a‖² + ‖b‖² − 2a·b has lost too many digits once it is under this share of ‖a‖²."""

type RowChoice = slice | Integers

_TILE_ROWS, _TILE_CELLS = 2048, 1 << 21
# Up to here SciPy measures all pairs itself, so that distances tie exactly where they do there.
_DIRECT_CELLS = 1 << 28


class Distances(ABC):
    """Exact distances to the rows of a dense or sparse matrix, a tile at a time.

    Queries are rows in the same columns: some of the matrix's own, or new ones.
    """

    def __init__(self, matrix: Matrix, metric: str, *, sparse: bool = False) -> None:
        self.matrix, self.metric, self.n_rows = matrix, metric, matrix.shape[0]
        self._row_cells = 1 + (matrix.values.nnz // self.n_rows if sparse else matrix.shape[1])
        self.tile_rows = min(_TILE_ROWS, 1 + _TILE_CELLS // self._row_cells)
        self.tiles = split(self.n_rows, self.tile_rows)

    @staticmethod
    def of(matrix: Matrix, metric: str) -> Distances:
        """`metric` is a `Metric` or `PRECOMPUTED`, as `metric_in_use` gives it."""
        if metric == PRECOMPUTED:
            return _Precomputed(matrix, metric)
        if metric in GEOMETRIC:
            return _Geometric(matrix, metric)
        return _Jaccard(matrix, metric) if metric == "jaccard" else _Absolute(matrix, metric)

    @abstractmethod
    def seen_from(self, queries: Matrix) -> Callable[[RowChoice], Floats]:
        """A function from some of the rows to a new array of distances, queries × those rows."""

    def as_sparse_points(self, rows: Matrix) -> Any:
        """CSR rows between which Euclidean distance stands in for the metric, or else None."""
        return None

    def lines(self, queries: Matrix, context: Context, stage: str = "distances") -> Floats:
        """The distances from a block of queries to every row."""
        distances_to, lines = self.seen_from(queries), np.empty((queries.shape[0], self.n_rows))
        for tile in self.tiles:
            context.report(stage)
            lines[:, tile] = distances_to(tile)
        return lines

    def map_lines(
        self, work: Callable[[slice, Floats], Any], queries: Matrix, context: Context
    ) -> list[Any]:
        """`work(block, lines)` for each block of the queries, in parallel."""

        def measure(block: slice) -> Any:
            context.report("distances", block.start, queries.shape[0])
            distances_to = self.seen_from(queries.take(block))
            return work(block, np.hstack([distances_to(tile) for tile in self.tiles]))

        return map_blocks(measure, split(queries.shape[0], QUERY_ROWS))

    def condensed(self, context: Context) -> Floats:
        """From each row to each later row, in one line, as SciPy's `pdist` gives them."""
        n_rows = self.n_rows
        if self.matrix.shape[1] * n_rows**2 <= _DIRECT_CELLS and self.metric == "euclidean":
            from scipy.spatial.distance import pdist

            direct: Floats = pdist(self.matrix.dense())
            return direct
        pairs = np.empty(n_rows * (n_rows - 1) // 2)

        def measure(block: slice) -> None:
            context.report("distances", block.start, n_rows)
            distances_to = self.seen_from(self.matrix.take(block))
            starts = range(block.start, n_rows, self.tile_rows)
            lines = np.hstack([distances_to(slice(at, at + self.tile_rows)) for at in starts])
            for row, line in enumerate(lines, block.start):
                start = row * (2 * n_rows - row - 1) // 2
                pairs[start : start + n_rows - row - 1] = line[row + 1 - block.start :]

        map_blocks(measure, split(n_rows, QUERY_ROWS))
        return pairs


class _Precomputed(Distances):
    def seen_from(self, queries: Matrix) -> Callable[[RowChoice], Floats]:
        return lambda rows: queries.take_columns(rows).block(slice(None))


class _Geometric(Distances):
    """By matrix products of points near the origin. Close pairs are measured again, directly."""

    def __init__(self, matrix: Matrix, metric: str) -> None:
        self._sparse = matrix.is_sparse and keeps_zeros(metric, matrix.shift is not None)
        super().__init__(matrix, metric, sparse=self._sparse)
        if metric == "euclidean":
            self._origin = central_origin(matrix)
        elif not self._sparse:
            sample = matrix.block(slice(None, None, 1 + self.n_rows // QUERY_ROWS))
            self._origin = np.median(unit_rows(sample, metric), axis=0)
        self._sparse_points = self._points(matrix) if self._sparse else None

    def seen_from(self, queries: Matrix) -> Callable[[RowChoice], Floats]:
        near = self._points(queries)
        norms = squared_lengths(near)[:, None]
        if not self._sparse:
            extended = np.hstack([-2 * near, norms, np.ones_like(norms)])

        def distances_to(rows: RowChoice) -> Floats:
            if self._sparse_points is None:
                far = self._points(self.matrix.take(rows))
                lengths = squared_lengths(far)
                squared = extended @ np.column_stack([far, np.ones_like(lengths), lengths]).T
            else:
                far = self._sparse_points[rows]
                squared = norms + squared_lengths(far) - 2 * (near @ far.T).toarray()
            close = np.flatnonzero(squared < CANCELLED * norms)
            for part in split(len(close), (1 << 16) // self._row_cells) if len(close) else ():
                firsts, seconds = np.divmod(close[part], squared.shape[1])
                squared[firsts, seconds] = squared_lengths(near[firsts] - far[seconds])
            distances: Floats = squared
            if self.metric in ANGULAR:
                distances *= 0.5
            else:
                np.sqrt(distances, out=distances)
            return distances

        return distances_to

    def as_sparse_points(self, rows: Matrix) -> Any:
        if not self._sparse:
            return None
        return self._sparse_points if rows is self.matrix else self._points(rows)

    def _points(self, rows: Matrix) -> Any:
        if self.metric in ANGULAR:
            if self._sparse:
                return _sparse_unit_rows(_as_sparse(rows))
            return unit_rows(rows.block(slice(None)), self.metric) - self._origin
        if self._sparse:
            return moved_sparse(Matrix(_csr(rows.values), scale=rows.scale), self._origin)
        return Matrix(rows.values, self._origin, rows.scale).block(slice(None))


class _Jaccard(Distances):
    """Of the columns in which either row is not zero, the share in which the other is."""

    def __init__(self, matrix: Matrix, metric: str) -> None:
        self._sparse = matrix.is_sparse and matrix.shift is None
        super().__init__(matrix, metric, sparse=self._sparse)

    def seen_from(self, queries: Matrix) -> Callable[[RowChoice], Floats]:
        near = self._presences(queries)
        counts = near.sum(axis=1)[:, None]

        def distances_to(rows: RowChoice) -> Floats:
            far = self._presences(self.matrix.take(rows))
            both = (near @ far.T).toarray() if self._sparse else near @ far.T
            either = counts + far.sum(axis=1) - both
            distances: Floats = (either - both) / np.maximum(either, 1)
            return distances

        return distances_to

    def _presences(self, rows: Matrix) -> Any:
        values = _as_sparse(rows) if self._sparse else rows.block(slice(None))
        return (values != 0).astype(np.float64)


class _Absolute(Distances):
    """Manhattan, Σ|u − v|, and Bray–Curtis, which divides that by Σ(u + v)."""

    def seen_from(self, queries: Matrix) -> Callable[[RowChoice], Floats]:
        from scipy.spatial.distance import cdist

        near = self._amounts(queries)
        # In a table of counts, most columns are empty in all the queries of a block.
        is_used = near.any(axis=0)
        near = near.compress(is_used, axis=1)

        def distances_to(rows: RowChoice) -> Floats:
            far = self._amounts(self.matrix.take(rows))
            sums: Floats = cdist(near, far.compress(is_used, axis=1), "cityblock")
            sums += np.abs(far) @ ~is_used
            if self.metric == "braycurtis":
                totals = near.sum(axis=1)[:, None] + far.sum(axis=1)
                np.divide(sums, totals, out=sums, where=totals > 0)
            return sums

        return distances_to

    def _amounts(self, rows: Matrix) -> Floats:
        block = rows.block(slice(None))
        if self.metric == "braycurtis" and block.min() < 0:
            raise InputError(
                "The metric braycurtis compares amounts, such as counts, but some prepared values "
                "are negative. Leave out prepare.standardize and prepare.pca, or use manhattan.",
                "/params/metric",
            )
        return block


def _csr(values: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array(values)


def _as_sparse(rows: Matrix) -> Any:
    """Rows that have no shift, as a float64 CSR array."""
    return moved_sparse(Matrix(_csr(rows.values), scale=rows.scale), np.zeros(1))


def _sparse_unit_rows(rows: Any) -> Any:
    from scipy.sparse import diags_array, hstack

    lengths = np.sqrt(squared_lengths(rows))
    scaled = diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows
    return hstack([scaled, _csr((lengths == 0)[:, None])], format="csr")
