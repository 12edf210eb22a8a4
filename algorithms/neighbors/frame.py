"""The data as the neighbour search wants it: near the origin, and of about unit size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks
from algorithms.data.matrix import Matrix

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

    cosine: bool
    origin: Floats
    unit: float
    dtype: type[np.floating[Any]]

    @classmethod
    def of(cls, matrix: Matrix, metric: str) -> "Frame":
        cosine = metric == "cosine"
        sample = _read(matrix, slice(None, None, -(-matrix.shape[0] // _SAMPLE_ROWS)), cosine)
        origin = np.sort(sample, axis=0)[len(sample) // 2]
        reaches = np.concatenate(
            map_blocks(lambda rows: _reach(_read(matrix, rows, cosine), origin), matrix.blocks())
        )
        ranked = np.argsort(reaches)[np.sum(reaches <= (_SAME_DIRECTION if cosine else 0)) :]
        if not len(ranked):
            fault = "point in the same direction" if cosine else "are equal"
            raise InputError(
                f"All {matrix.shape[0]:,} rows {fault}, so none is nearer than another and there "
                "is nothing to map. Check that the right columns were read."
            )
        # Rows of like reach are in the same group, if there are groups, so their gaps show detail.
        step = -(-len(ranked) // _SAMPLE_ROWS)
        gaps = _reach(*(_read(matrix, rows[::step], cosine) for rows in (ranked[1:], ranked[:-1])))
        fine = gaps.any() and reaches.max() > _SINGLE_RANGE * np.median(gaps[gaps > 0])
        unit = float(reaches[ranked[(len(ranked) - 1) // 2]])
        return cls(cosine, origin, unit, np.float64 if fine else np.float32)

    def rows(self, matrix: Matrix, context: Context) -> Array:
        whole = np.empty((matrix.shape[0], len(self.origin)), self.dtype)

        def convert(rows: slice) -> None:
            context.report("reading rows")
            block = _read(matrix, rows, self.cosine)
            if self.cosine and block[:, -1].any():
                context.warn("Rows of zeros have no direction; they count as unlike all others.")
            block -= self.origin
            np.clip(block, -_FURTHEST * self.unit, _FURTHEST * self.unit, out=block)
            np.divide(block, self.unit, out=whole[rows], casting="same_kind")

        map_blocks(convert, matrix.blocks())
        return whole


def _reach(rows: Floats, origin: Floats) -> Floats:
    """The largest difference in any column. Overwrites the rows."""
    rows -= origin
    reaches: Floats = np.abs(rows, out=rows).max(axis=1)
    return reaches


def _read(matrix: Matrix, rows: slice | Integers, cosine: bool) -> Floats:
    """For cosines, unit rows: their squared distance is twice the cosine distance."""
    block = matrix.block(rows)
    if not cosine:
        return block
    # One more column sets the rows of zeros at right angles to the rest.
    block = np.column_stack([block, ~block.any(axis=1)])
    block /= np.abs(block).max(axis=1, keepdims=True)
    block /= np.linalg.norm(block, axis=1, keepdims=True)
    return block
