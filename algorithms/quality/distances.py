"""Distances from some rows, the anchors, to all rows, a tile at a time.

Every score here is a mean over rows of something that depends on all the other rows. Taking that
mean over a sample of anchors estimates the very same quantity, which thinning the data would not.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.data.matrix import Matrix
from algorithms.data.origin import central_origin, moved_sparse

Value = TypeVar("Value")

EXACT_ROWS = 5000
TIE = 1e-9
"""Squared distances this close, relatively, count as equal."""

GROUP = 125
_TILE_ROWS, _TILE_CELLS = 2048, 1 << 21
# ‖a‖² + ‖b‖² − 2a·b has lost too many digits once it is under this share of ‖a‖².
_CANCELLED = 1e-5


def choose_anchors(n_rows: int, context: Context, count: int | None = None) -> Integers:
    """`count` rows; by default all of a small table, and fewer the longer a large one is."""
    if count is None:
        count = n_rows if n_rows <= EXACT_ROWS else min(max(10**8 // n_rows, 500), 2000)
    if count >= n_rows:
        return np.arange(n_rows)
    return np.sort(context.random("anchors").choice(n_rows, count, replace=False))


def map_anchors(
    work: Callable[[Integers], Value], anchors: Integers, size: int = GROUP
) -> list[Value]:
    return map_blocks(work, [anchors[group] for group in split(len(anchors), size)])


class PointSet:
    """The rows of a dense or sparse matrix, as points."""

    def __init__(self, matrix: Matrix, context: Context) -> None:
        origin, self._context = central_origin(matrix), context
        self._sparse = moved_sparse(matrix, origin) if matrix.is_sparse else None
        self._dense = Matrix(matrix.values, origin, matrix.scale)
        self.n_rows = matrix.shape[0]
        self._row_cells = 1 + matrix.values.size // self.n_rows
        self.tiles = split(self.n_rows, min(_TILE_ROWS, _TILE_CELLS // self._row_cells))

    def seen_from(self, anchors: Integers) -> Callable[[slice | Integers], Floats]:
        """A function from rows to their squared distances from the anchors (anchors × rows)."""
        near = self._take(anchors)
        norms = _squared_lengths(near)[:, None]
        if self._sparse is None:
            extended = np.hstack([-2 * near, norms, np.ones_like(norms)])

        def squared_distances(rows: slice | Integers) -> Floats:
            self._context.report("quality")
            far = self._take(rows)
            lengths = _squared_lengths(far)
            squared: Floats
            if self._sparse is None:
                squared = extended @ np.column_stack([far, np.ones_like(lengths), lengths]).T
            else:
                squared = norms + lengths - 2 * (near @ far.T).toarray()
            doubtful = np.flatnonzero(squared < _CANCELLED * norms)
            squared.flat[doubtful] = self._gaps(near, far, *np.divmod(doubtful, len(lengths)))
            return squared

        return squared_distances

    def between(self, anchors: Integers, others: Integers) -> Floats:
        """The squared distance from each anchor to each row in its own line of `others`."""
        near, each = self._take(anchors), np.arange(len(anchors))
        return np.column_stack(
            [self._gaps(near, self._take(rows), each, each) for rows in others.T]
        )

    def _take(self, rows: slice | Integers) -> Any:
        return self._dense.block(rows) if self._sparse is None else self._sparse[rows]

    def _gaps(self, near: Any, far: Any, firsts: Integers, seconds: Integers) -> Floats:
        gaps = np.empty(len(firsts))
        for part in split(len(gaps), (1 << 16) // self._row_cells) if len(gaps) else ():
            gaps[part] = _squared_lengths(near[firsts[part]] - far[seconds[part]])
        return gaps


def _squared_lengths(rows: Any) -> Floats:
    dense = isinstance(rows, np.ndarray)
    lengths: Floats = np.einsum("ij,ij->i", rows, rows) if dense else (rows * rows).sum(axis=1)
    return lengths
