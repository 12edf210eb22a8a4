"""The data as the neighbour search wants it: float32, near the origin, and of about unit size."""

from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats, Singles
from algorithms.context import Context
from algorithms.errors import InputError
from algorithms.matrix import Matrix
from algorithms.threads import map_blocks

_SAMPLE_ROWS = 101
# In typical distances. Further is as good as infinitely far, and its square would overflow.
_FURTHEST = 1e12
# Unit rows that differ by less than this differ by rounding alone.
_SAME_DIRECTION = 1e-14


@dataclass(frozen=True)
class Frame:
    """An origin and a unit. Both are medians, so that a far row costs the others no digits."""

    cosine: bool
    origin: Floats
    unit: float

    @classmethod
    def of(cls, matrix: Matrix, metric: str) -> "Frame":
        cosine = metric == "cosine"
        noise = _SAME_DIRECTION if cosine else 0.0
        sample = _read(matrix, slice(None, None, -(-matrix.shape[0] // _SAMPLE_ROWS)), cosine)
        origin = np.sort(sample, axis=0)[len(sample) // 2]

        def reach(block: Floats) -> Floats:
            reaches: Floats = np.abs(block - origin).max(axis=1)
            return reaches[reaches > noise]

        reaches = reach(sample)
        if len(reaches) < len(sample) / 2:  # mostly copies of one row, so look at all the others
            parts = map_blocks(lambda rows: reach(_read(matrix, rows, cosine)), matrix.blocks())
            reaches = np.concatenate(parts)
        if not len(reaches):
            fault = "point in the same direction" if cosine else "are equal"
            raise InputError(
                f"All {matrix.shape[0]:,} rows {fault}, so none is nearer than another and there "
                "is nothing to map. Check that the right columns were read."
            )
        return cls(cosine, origin, float(np.quantile(reaches, 0.5, method="lower")))

    def rows(self, matrix: Matrix, context: Context) -> Singles:
        whole = np.empty((matrix.shape[0], len(self.origin)), np.float32)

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


def _read(matrix: Matrix, rows: slice, cosine: bool) -> Floats:
    """For cosines, unit rows: their squared distance is twice the cosine distance."""
    block = matrix.block(rows)
    if not cosine:
        return block
    # One more column sets the rows of zeros at right angles to the rest.
    block = np.column_stack([block, ~block.any(axis=1)])
    block /= np.abs(block).max(axis=1, keepdims=True)
    block /= np.linalg.norm(block, axis=1, keepdims=True)
    return block
