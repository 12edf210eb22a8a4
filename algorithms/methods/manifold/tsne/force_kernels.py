"""The attraction between neighbours, and the step that forces drive.

Points and forces have two columns, or four for a 3-D map; unused columns are zero.
"""

from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Singles
from algorithms.numerics.jit import kernel, prefetch
from algorithms.numerics.simd_kernels import (
    LANES,
    gather_pairs,
    load,
    log,
    maximum,
    minimum,
    splat,
    store,
    total,
)

_AHEAD = 512  # edges to prefetch by: the gathers keep the processor from running ahead itself


@kernel(forceinline=True)
def _attract(
    points: Singles, edges: Any, rows: Any, pull: Singles, width: int, with_cost: bool
) -> float:
    starts, others, weights = edges
    cost = 0.0
    for row in range(np.uint64(rows[0]), np.uint64(rows[1])):
        sum_x = sum_y = sum_z = costs = splat(0)
        for at in range(starts[row], starts[row + np.uint64(1)], LANES):
            prefetch(others, (at + _AHEAD,))
            prefetch(weights, (at + _AHEAD,))
            x, y = gather_pairs(points, width, 0, others, at)
            dx, dy = points[row, 0] - x, points[row, 1] - y
            spread, p = 1 + dx * dx + dy * dy, load(weights, (at,))
            if width > 2:
                dz = points[row, 2] - gather_pairs(points, width, 2, others, at)[0]
                spread += dz * dz
                sum_z += p / spread * dz
            sum_x, sum_y = sum_x + p / spread * dx, sum_y + p / spread * dy
            if with_cost:
                costs += p * log(spread)
        pull[row, 0], pull[row, 1] = total(sum_x), total(sum_y)
        if width > 2:
            pull[row, 2] = total(sum_z)
        if with_cost:
            cost += total(costs)
    return cost


@kernel("f8(f4[:, ::1], i8[::1], u4[::1], f4[::1], i8, i8, b1, f4[:, ::1])")
def attract(
    points: Singles,
    starts: Array,
    others: Array,
    weights: Singles,
    start: int,
    stop: int,
    with_cost: bool,
    pull: Singles,
) -> float:
    """pullᵢ = Σⱼ pᵢⱼ w (yᵢ − yⱼ) over the edges, w = 1 / (1 + ‖yᵢ − yⱼ‖²). Returns −Σ pᵢⱼ ln w."""
    edges, rows = (starts, others, weights), (start, stop)
    # Constant arguments give each case a loop of its own, small enough to stay in registers.
    if points.shape[1] > 2:
        return _attract(points, edges, rows, pull, 4, with_cost)
    if with_cost:
        return _attract(points, edges, rows, pull, 2, True)
    return _attract(points, edges, rows, pull, 2, False)


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4, f4, f4, f4)")
def step(
    points: Singles,
    velocity: Singles,
    gains: Singles,
    pull: Singles,
    push: Singles,
    pull_rate: float,
    push_rate: float,
    momentum: float,
    longest: float,
) -> None:
    """Gradient descent with momentum, and a gain per coordinate that grows while its sign holds."""
    points, velocity, gains = points.reshape(-1), velocity.reshape(-1), gains.reshape(-1)
    pull, push = pull.reshape(-1), push.reshape(-1)
    for at in range(len(points)):
        slope = pull_rate * pull[at] - push_rate * push[at]
        steady = np.sign(slope) != np.sign(velocity[at])
        gain = gains[at] + np.float32(0.2) if steady else gains[at] * np.float32(0.8)
        gains[at] = gain = max(gain, np.float32(0.01))
        velocity[at] = max(-longest, min(momentum * velocity[at] - gain * slope, longest))
        points[at] += velocity[at]


@kernel("f4[:, ::1](f4[:, ::1])")
def bounds(points: Singles) -> Singles:
    """The lowest and the highest value in each column."""
    width, cells = points.shape[1], points.reshape(-1)
    whole = len(cells) // LANES * LANES
    lows, highs = splat(np.inf), splat(-np.inf)
    for at in range(0, whole, LANES):
        lanes = load(cells, (at,))
        lows, highs = minimum(lows, lanes), maximum(highs, lanes)
    result = np.empty((2, LANES), np.float32)
    store(result, (0, 0), lows)
    store(result, (1, 0), highs)
    for at in range(whole, len(cells)):
        result[0, at - whole] = min(result[0, at - whole], cells[at])
        result[1, at - whole] = max(result[1, at - whole], cells[at])
    for lane in range(width, LANES):
        result[0, lane % width] = min(result[0, lane % width], result[0, lane])
        result[1, lane % width] = max(result[1, lane % width], result[1, lane])
    return result[:, :width].copy()
