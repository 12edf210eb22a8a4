"""Gaussian bandwidths, and the symmetric graph of affinities."""

import math

import numpy as np

from algorithms.core.arrays import Array, Singles
from algorithms.numerics.jit import kernel
from algorithms.numerics.simd_kernels import (
    LANES,
    decay,
    least,
    load,
    log,
    minimum,
    splat,
    store,
    total,
    zero_unless_below,
)

_TOLERANCE = 1e-5
_MOST_STEPS = 100
_LARGEST_PRECISION = 1e37
_CHOICES = "u4[:, ::1], f4[:, ::1], i8, f4"


@kernel("void(f4[:, ::1], f8)")
def calibrate(rows: Singles, perplexity: float) -> None:
    """Turn squared distances d into probabilities ∝ exp(−βd) of entropy H = ln(perplexity).

    Newton's method on ln β, where the slope of H is −Var(βd), with bisection as a guard.
    """
    width = rows.shape[1]
    for row in range(len(rows)):
        smallest = splat(np.inf)
        for at in range(0, width, LANES):
            smallest = minimum(smallest, load(rows, (row, at)))
        nearest, sums, counts = least(smallest), splat(0), splat(0)
        for at in range(0, width, LANES):
            gaps = load(rows, (row, at)) - nearest  # or a far row's weights would all underflow
            store(rows, (row, at), gaps)
            sums += zero_unless_below(gaps, gaps, np.inf)
            counts += zero_unless_below(1, gaps, np.inf)
        beta = min(3 * total(counts) / max(total(sums), 1e-30), _LARGEST_PRECISION)
        low, high, mass = 0.0, np.inf, 1.0
        for step in range(_MOST_STEPS):
            masses = firsts = seconds = splat(0)
            for at in range(0, width, LANES):
                scaled = minimum(load(rows, (row, at)) * beta, 100)
                weights = decay(scaled)
                masses += weights
                firsts += weights * scaled
                seconds += weights * scaled * scaled
            mass = total(masses)
            mean = total(firsts) / mass
            excess = math.log(mass / perplexity) + mean
            only_ties_left = excess > 0 and mean == 0 and beta == _LARGEST_PRECISION
            if abs(excess) < _TOLERANCE or only_ties_left or step == _MOST_STEPS - 1:
                break
            low, high = (beta, high) if excess > 0 else (low, beta)
            variance = max(total(seconds) / mass - mean * mean, 1e-30)
            reach = 2.0 + step
            beta *= math.exp(max(-reach, min(excess / variance, reach)))
            if not low < beta < high:
                beta = math.sqrt(low * high)
            beta = min(max(beta, 1e-37), _LARGEST_PRECISION)
        for at in range(0, width, LANES):
            store(rows, (row, at), decay(load(rows, (row, at)) * beta) * (1 / mass))


@kernel("f8(f4[::1])")
def negative_entropy(values: Singles) -> float:
    """Σ p ln p."""
    result = 0.0
    for at in range(0, len(values), LANES):
        lanes = load(values, (at,))
        result += total(lanes * log(lanes + 1e-37))
    return result


@kernel("void(u4[:, ::1], f4[:, ::1], i8, i8, i8, f4[:, ::1])")
def add_reverse(
    neighbours: Array, weights: Singles, count: int, start: int, stop: int, sums: Singles
) -> None:
    """Both weights between i and each of its sorted neighbours; negated if only i chose."""
    places = np.empty(count, np.uint64)
    for row in range(start, stop):
        # Binary searches in step with each other, so that their cache misses overlap.
        places[:], length = 0, count
        while length > 1:
            half = np.uint64(length // 2)
            for slot in range(count):
                below = neighbours[neighbours[row, slot], places[slot] + half] <= row
                places[slot] += half * np.uint64(below)
            length -= length // 2
        for slot in range(count):
            other, place = neighbours[row, slot], places[slot]
            mutual = np.float32(neighbours[other, place] == row)
            sums[row, slot] = weights[row, slot] * (2 * mutual - 1) + mutual * weights[other, place]


@kernel(forceinline=True)
def _line(row: int, weight: float, weak_below: float, n_rows: int) -> np.uint64:
    """The graph has a line of strong edges for each row, and then one of weak edges for each."""
    return np.uint64(row + n_rows * (abs(weight) < weak_below))


@kernel(f"void({_CHOICES}, i8, i8, i8[::1])")
def count_edges(
    neighbours: Array,
    sums: Singles,
    count: int,
    weak_below: float,
    start: int,
    stop: int,
    lengths: Array,
) -> None:
    """Add to each line's length what those rows' choices bring it."""
    for row in range(start, stop):
        n_weak = 0
        for slot in range(count):
            weight = sums[row, slot]
            n_weak += abs(weight) < weak_below
            lengths[_line(neighbours[row, slot], weight, weak_below, len(sums))] += weight < 0
        lengths[row] += count - n_weak
        lengths[row + len(sums)] += n_weak


@kernel(f"void({_CHOICES}, i8, i8, u8[::1], u4[::1], f4[::1])")
def fill_edges(
    neighbours: Array,
    sums: Singles,
    count: int,
    weak_below: float,
    start: int,
    stop: int,
    ends: Array,
    others: Array,
    weights: Singles,
) -> None:
    """Append those rows' choices to their own lines, and to those of rows that did not choose
    them back. `ends` says where each line has got to."""
    one, unrequited = np.uint64(1), np.empty(count + 1, np.uint64)
    for row in range(start, stop):
        strong, weak, found = ends[row], ends[row + len(sums)], np.uint64(0)
        for slot in range(count):
            weight = sums[row, slot]
            is_weak = np.uint64(abs(weight) < weak_below)
            at = weak if is_weak else strong
            others[at], weights[at] = neighbours[row, slot], abs(weight)
            strong, weak = strong + one - is_weak, weak + is_weak
            unrequited[found] = slot
            found += np.uint64(weight < 0)
        ends[row], ends[row + len(sums)] = strong, weak
        for slot in unrequited[:found]:
            line = _line(neighbours[row, slot], sums[row, slot], weak_below, len(sums))
            others[ends[line]], weights[ends[line]] = row, -sums[row, slot]
            ends[line] += one
