"""The second half of a k-means iteration: each centre moves to the mean of its rows."""

import numpy as np
from numba import uint64

from algorithms.core.arrays import Floats, Integers
from algorithms.methods.clustering.distance_kernels import FAST, PointRows, signatures
from algorithms.numerics.jit import kernel


@kernel(forceinline=True, _nrt=False, fastmath=False)
def _add(sums: Floats, j: int, column: int, term: float) -> None:
    """Knuth's two-sum: a far row that passes through a cluster leaves no rounding behind."""
    old = sums[0, j, column]
    new = old + term
    taken = new - old
    sums[0, j, column] = new
    sums[1, j, column] += (old - (new - taken)) + (term - taken)


@kernel(signatures("void", "i8, i8, i4[::1], i4[::1], f8[:, :, ::1], i8[::1]"), _nrt=False)
def transfer(
    rows: PointRows,
    first: int,
    last: int,
    labels: Integers,
    counted: Integers,
    sums: Floats,
    counts: Integers,
) -> None:
    """Update the sums of clusters `first` to `last` from the rows that left or joined them."""
    values, starts, columns = rows
    for i in range(len(labels)):
        if labels[i] == counted[i]:
            continue
        for j, sign in ((counted[i], -1.0), (labels[i], 1.0)):
            if not first <= j < last:
                continue
            counts[j] += int(sign)
            if len(starts):
                for at in range(uint64(starts[i]), uint64(starts[i + 1])):
                    _add(sums, uint64(j), columns[at], sign * values[0, at])
            else:
                for column in range(values.shape[1]):
                    _add(sums, uint64(j), column, sign * values[i, column])


@kernel("f8(f8[:, ::1], f8[:, :, ::1], i8[::1], f8, f8[::1])", **FAST)
def move_centres(
    centres: Floats, sums: Floats, counts: Integers, unit: float, steps: Floats
) -> float:
    """Move each centre that has rows to their mean. Returns what that took off the cost."""
    gain = 0.0
    for j in range(len(centres)):
        squared = 0.0
        for column in range(centres.shape[1] if counts[j] else 0):
            mean = (sums[0, j, column] + sums[1, j, column]) / counts[j]
            squared += (mean - centres[j, column]) ** 2
            centres[j, column] = mean
        gain += counts[j] * squared
        steps[j] = np.sqrt(squared) * unit
    return gain
