"""Forces between all pairs of points.

`planes` holds the points' x, y and z as rows, padded to whole lanes. Below, d = ‖yᵢ − yⱼ‖².
"""

import math
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Singles
from algorithms.numerics.jit import kernel, prefetch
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

_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
# Points whose coordinates and sums fit the fastest cache together.
_STRETCH = 1024
_OUT_OF_REACH = 1e37


@kernel(forceinline=True)
def _offsets(planes: Singles, point: Any, at: int) -> Any:
    """yᵢ − yⱼ for sixteen j, and d."""
    dx, dy = point[0] - load(planes, (0, at)), point[1] - load(planes, (1, at))
    dz = point[2] - load(planes, (2, at))
    return dx, dy, dz, dx * dx + dy * dy + dz * dz


@kernel(forceinline=True)
def _exchange(sums: Singles, axis: int, at: int, own: Any, pull: Any, push: Any) -> Any:
    """Add forces to a point's own sums, and their opposites to those of the sixteen others."""
    store(sums, (axis, at), load(sums, (axis, at)) - pull)
    store(sums, (3 + axis, at), load(sums, (3 + axis, at)) - push)
    return own[0] + pull, own[1] + push


@kernel(forceinline=True)
def _sum_pairs(work: Any, gaussian: bool, solid: bool, with_cost: bool) -> tuple[float, float]:
    planes, affinities, logs, start, stop, sums = work
    cost = mass = 0.0
    numbers = load(_LANE_NUMBERS, (0,))
    for first in range(0, stop, _STRETCH):
        for row in range(max(start, first), stop):
            point = planes[0, row], planes[1, row], planes[2, row]
            x = y = z = (splat(0), splat(0))
            costs = masses = splat(0)
            for at in range(first, min(row, first + _STRETCH), LANES):
                dx, dy, dz, squared = _offsets(planes, point, at)
                p = load(affinities, (row, at))
                prefetch(affinities, (row + 1, at))
                if gaussian:
                    w = decay(squared + logs[row]) + decay(squared + load(logs, (at,)))
                else:
                    w = 1 / (1 + squared)
                if at + LANES > row:
                    p = zero_unless_below(p, numbers, row - at)
                    w = zero_unless_below(w, numbers, row - at)
                near, far = (p, w) if gaussian else (p * w, w * w)
                x = _exchange(sums, 0, at, x, near * dx, far * dx)
                y = _exchange(sums, 1, at, y, near * dy, far * dy)
                if solid:
                    z = _exchange(sums, 2, at, z, near * dz, far * dz)
                masses += w
                if with_cost:
                    costs += p * (squared if gaussian else log(1 + squared))
            for axis, (pull, push) in ((0, x), (1, y), (2, z)):
                sums[axis, row] += total(pull)
                sums[3 + axis, row] += total(push)
            cost, mass = cost + total(costs), mass + total(masses)
    return 2 * cost, 2 * mass


@kernel("UniTuple(f8, 2)(f4[:, ::1], f4[:, ::1], f4[::1], i8, i8, b1, b1, f4[:, ::1])")
def sum_pairs(
    planes: Singles,
    affinities: Singles,
    logs: Singles,
    start: int,
    stop: int,
    solid: bool,
    with_cost: bool,
    sums: Singles,
) -> tuple[float, float]:
    """Add the pairs j < i, for i in a range, to `sums`: three rows of pull and three of push.

    Without `logs` the kernel is w = 1 / (1 + d), and yᵢ − yⱼ pulls by pw and pushes by w². With
    them it is w = exp(−d), which pulls by p and pushes by w / exp(logsᵢ) + w / exp(logsⱼ).
    Returns −Σ p ln w and, for the first kernel, Σ w.
    """
    work, gaussian = (planes, affinities, logs, start, stop, sums), len(logs) > 0
    if gaussian or solid or with_cost:
        return _sum_pairs(work, gaussian, solid, with_cost)
    return _sum_pairs(work, False, False, False)  # the common case, compiled without its branches


@kernel(forceinline=True)
def _to_others(planes: Singles, row: int, at: int, n_rows: int) -> Any:
    """d for sixteen j, with the point itself and the padding far away."""
    squared = _offsets(planes, (planes[0, row], planes[1, row], planes[2, row]), at)[3]
    if at <= row < at + LANES or at + LANES > n_rows:
        numbers = load(_LANE_NUMBERS, (0,))
        apart = numbers - (row - at)
        itself = zero_unless_below(_OUT_OF_REACH, apart * apart, 1)
        return squared + itself + zero_unless_below(_OUT_OF_REACH, n_rows - at - 1, numbers)
    return squared


@kernel("void(f4[:, ::1], i8, i8, f8[::1])")
def gaussian_normalisers(planes: Singles, start: int, stop: int, logs: Floats) -> None:
    """ln Σⱼ exp(−d). Where that underflows, d is measured again from the nearest point's."""
    for row in range(start, stop):
        nearest = np.float32(0)
        for _ in range(2):
            smallest, masses = splat(_OUT_OF_REACH), splat(0)
            for at in range(0, len(logs), LANES):
                squared = _to_others(planes, row, at, len(logs))
                masses += decay(squared - nearest)
                smallest = minimum(smallest, squared)
            mass = total(masses)
            logs[row], nearest = math.log(mass) - nearest, least(smallest)
            if nearest < 20:
                break
