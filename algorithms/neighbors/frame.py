"""The data as the neighbour search wants it: near the origin, and of about unit size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks
from algorithms.data.matrix import Matrix
from algorithms.neighbors.metrics import ANGULAR, unit_rows

EXACT_SEARCH_ROWS = 3000
"""Up to here, an index would save less than it costs."""
_SAMPLE_ROWS = 101
# In typical distances. Further is as good as infinitely far, and its square would overflow.
_FURTHEST = 1e12
# Unit rows that differ by less than this differ by rounding alone.
_SAME_DIRECTION = 1e-14
# Data that reaches further than this, in gaps between its rows, would blur in float32.
_SINGLE_RANGE = 1e4


@dataclass(frozen=True)
class Frame:
    """An origin and a unit. Both are medians, so that a far row costs the others no digits."""

    metric: str
    origin: Floats
    unit: float
    dtype: type[np.floating[Any]]

    @classmethod
    def of(cls, matrix: Matrix, metric: str) -> Frame:
        angular = metric in ANGULAR
        sample = _read(matrix, slice(None, None, -(-matrix.shape[0] // _SAMPLE_ROWS)), metric)
        origin = np.sort(sample, axis=0)[len(sample) // 2]
        reaches = np.concatenate(
            map_blocks(lambda rows: _reach(_read(matrix, rows, metric), origin), matrix.blocks())
        )
        ranked = np.argsort(reaches)[np.sum(reaches <= (_SAME_DIRECTION if angular else 0)) :]
        if not len(ranked):
            fault = "point in the same direction" if angular else "are equal"
            raise InputError(
                f"All {matrix.shape[0]:,} rows {fault}, so none is nearer than another and there "
                "is nothing to map. Check that the right columns were read."
            )
        # Rows of like reach are in the same group, if there are groups, so their gaps show detail.
        step = -(-len(ranked) // _SAMPLE_ROWS)
        gaps = _reach(*(_read(matrix, rows[::step], metric) for rows in (ranked[1:], ranked[:-1])))
        fine = gaps.any() and reaches.max() > _SINGLE_RANGE * np.median(gaps[gaps > 0])
        unit = float(reaches[ranked[(len(ranked) - 1) // 2]])
        return cls(metric, origin, unit, np.float64 if fine else np.float32)

    def rows(self, matrix: Matrix, context: Context) -> Array:
        whole = np.empty((matrix.shape[0], len(self.origin)), self.dtype)

        def convert(rows: slice) -> None:
            context.report("reading rows")
            block = _read(matrix, rows, self.metric)
            if self.metric in ANGULAR and block[:, -1].any():
                kind = "zeros" if self.metric == "cosine" else "one value throughout"
                context.warn(f"Rows of {kind} have no direction; they count as unlike all others.")
            block -= self.origin
            np.clip(block, -_FURTHEST * self.unit, _FURTHEST * self.unit, out=block)
            np.divide(block, self.unit, out=whole[rows], casting="same_kind")

        map_blocks(convert, matrix.blocks())
        return whole

    def distances(self, squared: Array) -> Floats:
        """Distances under the metric, from the squared ones between rows in this frame."""
        if self.metric in ANGULAR:
            return np.multiply(squared, self.unit**2 / 2, dtype=np.float64)
        return np.multiply(np.sqrt(squared, dtype=np.float64), self.unit)


def _reach(rows: Floats, origin: Floats) -> Floats:
    """The largest difference in any column. Overwrites the rows."""
    rows -= origin
    reaches: Floats = np.abs(rows, out=rows).max(axis=1)
    return reaches


def _read(matrix: Matrix, rows: slice | Integers, metric: str) -> Floats:
    block = matrix.block(rows)
    return unit_rows(block, metric) if metric in ANGULAR else block
