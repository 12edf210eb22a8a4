"""Gaussian bandwidths, and the symmetric graph of affinities."""

import math

import numpy as np

from algorithms.arrays import Array, Singles
from algorithms.jit import kernel
from algorithms.nonlinear.tsne.lane_kernels import (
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
    """p(j|i) + p(i|j) for i's sorted neighbours j; negated where i is not among those of j."""
    for row in range(start, stop):
        for slot in range(count):
            other, place, length = neighbours[row, slot], np.uint64(0), np.uint64(count)
            while length > 1:  # a binary search whose branches do not depend on the data
                half = length >> np.uint64(1)
                place += half * np.uint64(neighbours[other, place + half] <= row)
                length -= half
            own, reverse = weights[row, slot], weights[other, place]
            sums[row, slot] = own + reverse if neighbours[other, place] == row else -own


@kernel("i8[::1](u4[:, ::1], f4[:, ::1], i8)")
def degrees(neighbours: Array, sums: Singles, count: int) -> Array:
    result = np.full(len(neighbours), count, np.int64)
    for row in range(len(neighbours)):
        for slot in range(count):
            result[neighbours[row, slot]] += sums[row, slot] < 0
    return result


@kernel("void(u4[:, ::1], f4[:, ::1], i8, i8[::1], u4[::1], f4[::1])")
def fill_graph(
    neighbours: Array, sums: Singles, count: int, starts: Array, others: Array, weights: Singles
) -> None:
    """Each row's own neighbours, then the rows that chose it unrequited."""
    ends = starts[:-1] + count
    scale = np.float32(0.5 / len(neighbours))
    for row in range(len(neighbours)):
        for slot in range(count):
            other, weight = neighbours[row, slot], abs(sums[row, slot]) * scale
            others[starts[row] + slot], weights[starts[row] + slot] = other, weight
            if sums[row, slot] < 0:
                others[ends[other]], weights[ends[other]] = row, weight
                ends[other] += 1
