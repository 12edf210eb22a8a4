"""Forces summed pair by pair, and the step that they drive.

Points and forces have two columns, or four for a 3-D map; unused columns are zero. `planes` are
the same points transposed to three rows and padded to whole lanes. Below, w = 1 / (1 + ‖yᵢ − yⱼ‖²).
"""

import math
from typing import Any

import numpy as np

from algorithms.arrays import Array, Floats, Singles
from algorithms.jit import kernel
from algorithms.nonlinear.tsne.lane_kernels import (
    LANES,
    decay,
    gather_pairs,
    least,
    load,
    log,
    minimum,
    splat,
    store,
    total,
    zero_unless_below,
)

_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


@kernel(forceinline=True)
def _write(forces: Singles, row: int, x: Any, y: Any, z: Any) -> None:
    forces[row, 0], forces[row, 1] = total(x), total(y)
    if forces.shape[1] > 2:
        forces[row, 2] = total(z)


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
    """pullᵢ = Σⱼ pᵢⱼ w (yᵢ − yⱼ) over a graph's edges. Returns −Σ pᵢⱼ ln w."""
    cost, solid = 0.0, points.shape[1] > 2
    for row in range(start, stop):
        sum_x = sum_y = sum_z = costs = dz = splat(0)
        for at in range(starts[row], starts[row + 1], LANES):
            x, y = gather_pairs(points, 0, others, at)
            dx, dy = points[row, 0] - x, points[row, 1] - y
            if solid:
                dz = points[row, 2] - gather_pairs(points, 2, others, at)[0]
            spread, p = 1 + dx * dx + dy * dy + dz * dz, load(weights, (at,))
            strength = p / spread
            sum_x, sum_y, sum_z = (
                sum_x + strength * dx,
                sum_y + strength * dy,
                sum_z + strength * dz,
            )
            if with_cost:
                costs += p * log(spread)
        _write(pull, row, sum_x, sum_y, sum_z)
        if with_cost:
            cost += total(costs)
    return cost


@kernel(forceinline=True)
def _offsets(planes: Singles, row: int, at: int) -> Any:
    """yᵢ − yⱼ for sixteen j, and its squared length."""
    dx = planes[0, row] - load(planes, (0, at))
    dy = planes[1, row] - load(planes, (1, at))
    dz = planes[2, row] - load(planes, (2, at))
    return dx, dy, dz, dx * dx + dy * dy + dz * dz


@kernel(forceinline=True)
def _only_others(values: Any, row: int, at: int, n_rows: int) -> Any:
    """Zero for the row itself and for the padding."""
    if at <= row < at + LANES or at + LANES > n_rows:
        numbers = load(_LANE_NUMBERS, (0,))
        apart = numbers - (row - at)
        return zero_unless_below(zero_unless_below(values, numbers, n_rows - at), 0, apart * apart)
    return values


@kernel("UniTuple(f8, 2)(f4[:, ::1], f4[:, ::1], i8, i8, b1, f4[:, ::1], f4[:, ::1])")
def student_pairs(
    planes: Singles,
    affinities: Singles,
    start: int,
    stop: int,
    with_cost: bool,
    pull: Singles,
    push: Singles,
) -> tuple[float, float]:
    """As `attract` over all pairs, and pushᵢ = Σⱼ w² (yᵢ − yⱼ). Returns −Σ pᵢⱼ ln w and Σ w."""
    cost = mass = 0.0
    for row in range(start, stop):
        pull_x = pull_y = pull_z = push_x = push_y = push_z = costs = masses = splat(0)
        for at in range(0, len(affinities), LANES):
            dx, dy, dz, squared = _offsets(planes, row, at)
            w = _only_others(1 / (1 + squared), row, at, len(affinities))
            p = load(affinities, (row, at))
            near, far = p * w, w * w
            pull_x, pull_y, pull_z = pull_x + near * dx, pull_y + near * dy, pull_z + near * dz
            push_x, push_y, push_z = push_x + far * dx, push_y + far * dy, push_z + far * dz
            masses += w
            if with_cost:
                costs += p * log(1 + squared)
        _write(pull, row, pull_x, pull_y, pull_z)
        _write(push, row, push_x, push_y, push_z)
        cost, mass = cost + total(costs), mass + total(masses)
    return cost, mass


@kernel("void(f4[:, ::1], i8, i8, f8[::1])")
def gaussian_normalisers(planes: Singles, start: int, stop: int, logs: Floats) -> None:
    """ln Σⱼ exp(−‖yᵢ − yⱼ‖²), measured from the nearest point so that it cannot underflow."""
    for row in range(start, stop):
        smallest, masses = splat(np.inf), splat(0)
        for at in range(0, len(logs), LANES):
            barred = (1 - _only_others(splat(1), row, at, len(logs))) * 1e37
            smallest = minimum(smallest, _offsets(planes, row, at)[3] + barred)
        nearest = least(smallest)
        for at in range(0, len(logs), LANES):
            gaps = _offsets(planes, row, at)[3] - nearest
            masses += _only_others(decay(gaps), row, at, len(logs))
        logs[row] = math.log(max(total(masses), 1)) - nearest


@kernel("f8(f4[:, ::1], f4[:, ::1], f4[::1], i8, i8, f4[:, ::1], f4[:, ::1])")
def gaussian_pairs(
    planes: Singles,
    affinities: Singles,
    logs: Singles,
    start: int,
    stop: int,
    pull: Singles,
    push: Singles,
) -> float:
    """pullᵢ = Σⱼ pᵢⱼ (yᵢ − yⱼ) and pushᵢ = Σⱼ (q(j|i) + q(i|j)) (yᵢ − yⱼ).

    Here ln q(j|i) = −‖yᵢ − yⱼ‖² − logsᵢ. Returns Σ pᵢⱼ ‖yᵢ − yⱼ‖².
    """
    cost = 0.0
    ceiling = math.log(len(affinities))  # no q exceeds n, but rounding in a vast map could
    for row in range(start, stop):
        pull_x = pull_y = pull_z = push_x = push_y = push_z = costs = splat(0)
        for at in range(0, len(affinities), LANES):
            dx, dy, dz, squared = _offsets(planes, row, at)
            q = decay(0 - minimum(0 - squared - logs[row], ceiling))
            q += decay(0 - minimum(0 - squared - load(logs, (at,)), ceiling))
            p, q = load(affinities, (row, at)), _only_others(q, row, at, len(affinities))
            pull_x, pull_y, pull_z = pull_x + p * dx, pull_y + p * dy, pull_z + p * dz
            push_x, push_y, push_z = push_x + q * dx, push_y + q * dy, push_z + q * dz
            costs += p * squared
        _write(pull, row, pull_x, pull_y, pull_z)
        _write(push, row, push_x, push_y, push_z)
        cost += total(costs)
    return cost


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
    lows = negated_highs = splat(np.inf)
    for at in range(0, whole, LANES):
        lanes = load(cells, (at,))
        lows, negated_highs = minimum(lows, lanes), minimum(negated_highs, 0 - lanes)
    result = np.empty((2, LANES), np.float32)
    store(result, (0, 0), lows)
    store(result, (1, 0), 0 - negated_highs)
    for at in range(whole, len(cells)):
        result[0, at - whole] = min(result[0, at - whole], cells[at])
        result[1, at - whole] = max(result[1, at - whole], cells[at])
    for lane in range(width, LANES):
        result[0, lane % width] = min(result[0, lane % width], result[0, lane])
        result[1, lane % width] = max(result[1, lane % width], result[1, lane])
    return result[:, :width].copy()
