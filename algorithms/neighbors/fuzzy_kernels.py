"""The memberships of each row's neighbours, and their union into a symmetric graph."""

import math

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.numerics.jit import kernel
from algorithms.numerics.simd_kernels import LANES, decay, load, splat, store, total

# As in umap-learn: σ is at least a thousandth of the row's mean distance.
_STEEPEST = 1000.0
_TOLERANCE = 1e-5
_MOST_STEPS = 64
_OUT_OF_REACH = 1e30


@kernel("void(f8[:, ::1], b1, f4[:, ::1])")
def calibrate(distances: Floats, counts_itself: bool, weights: Singles) -> None:
    """Newton's method on ln Σ exp(−β gap), which is convex, so that β = 1 / σ rises to its root."""
    count = distances.shape[1]
    size = count + counts_itself
    target = math.log2(max(size, 2))
    gaps = np.empty(-(-count // LANES) * LANES, np.float32)
    terms = np.empty(len(gaps), np.float32)
    for at in range(count, len(gaps)):
        gaps[at] = _OUT_OF_REACH
    for row in range(len(distances)):
        nearest = mean = 0.0
        for at in range(count):
            mean += distances[row, at] / size
            if counts_itself and nearest == 0:
                nearest = distances[row, at]
        per_mean = 1 / mean if mean > 0 else 0.0
        for at in range(count):
            gaps[at] = max(distances[row, at] - nearest, 0) * per_mean
        steepness = 1e-6
        for _ in range(_MOST_STEPS):
            sums = slopes = splat(0)
            for at in range(0, len(gaps), LANES):
                term = decay(load(gaps, (at,)) * steepness)
                sums, slopes = sums + term, slopes + term * load(gaps, (at,))
                store(terms, (at,), term)
            excess = math.log(total(sums) / target)
            if excess < _TOLERANCE or steepness == _STEEPEST:
                break
            steepness = min(steepness + excess * total(sums) / total(slopes), _STEEPEST)
        for at in range(count):
            weights[row, at] = terms[at]


@kernel("Tuple((i8[::1], u4[::1], f4[::1]))(u4[:, ::1], f4[:, ::1])")
def unite(indices: Array, memberships: Singles) -> tuple[Array, Array, Singles]:
    """Compressed rows of a + b − ab, without the edges of weight 0.

    Each row gets room for its own choices, followed by the rows that chose it. A second pass joins
    the mutual choices and closes the gaps.
    """
    n_rows, count = indices.shape
    ends = np.zeros(n_rows + 1, np.int64)
    for row in range(n_rows):
        for at in range(count):
            ends[indices[row, at] + 1] += 1
    ends[0] = count
    for row in range(n_rows):
        ends[row + 1] += ends[row] + count
    others = np.empty(2 * n_rows * count, np.uint32)
    weights = np.empty(len(others), np.float32)
    for row in range(n_rows):
        for at in range(count):
            other = indices[row, at]
            others[ends[other]], weights[ends[other]] = row, memberships[row, at]
            ends[other] += 1

    starts, chosen = np.zeros(n_rows + 1, np.int64), np.zeros(n_rows, np.float32)
    length = 0
    for row in range(n_rows):
        for at in range(count):
            chosen[indices[row, at]] = memberships[row, at]
        for at in range(count + (ends[row - 1] if row else 0), ends[row]):
            other, weight = others[at], weights[at]
            weight += chosen[other] * (np.float32(1) - weight)
            others[length], weights[length], chosen[other] = other, weight, 0
            length += weight > 0
        for at in range(count):
            other = indices[row, at]
            others[length], weights[length] = other, chosen[other]
            length += chosen[other] > 0
            chosen[other] = 0
        starts[row + 1] = length
    return starts, others[:length], weights[:length]
