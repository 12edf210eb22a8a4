"""An epoch of the layout, for sixteen points at a time: a point in each lane.

Points are rows of an even width; an unused column is zero. Two points at squared distance s are
similar by 1 / (1 + a sᵇ).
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
    rough_power,
    splat,
    square_root,
    store,
    total,
)

# umap-learn's guards: on the squared distance in a push, and on each coordinate of a push.
_SOFTENING, _STRONGEST_PUSH = 1e-3, 4.0
_TINY = 1e-12
_MOMENTUM, _MEMORY = 0.5, 0.9  # Adam's β₁ and β₂
_AHEAD = 512  # edges to prefetch by


@kernel(forceinline=True)
def _clipped(push: Any) -> Any:
    return minimum(maximum(push, -_STRONGEST_PUSH), _STRONGEST_PUSH)


@kernel(
    "f8(f4[:, ::1], i8[::1], u4[::1], f4[::1], u4[::1], i8, i8, i8, i8, "
    "f4, f4, f4, f4, b1, f4[:, :, ::1], f4[:, ::1])"
)
def advance(
    points: Singles,
    starts: Array,
    others: Array,
    weights: Singles,
    negatives: Array,
    n_negatives: int,
    stride: int,
    first_group: int,
    last_group: int,
    a: float,
    b: float,
    repulsion: float,
    rate: float,
    with_cost: bool,
    state: Singles,
    moved: Singles,
) -> float:
    """One step of Adam for each point of some groups. Returns their cost before the step.

    A point is drawn to its `others` among `points`. It is pushed from `n_negatives` of those, which
    are listed in `negatives` from `stride` × its group on, and which together weigh `repulsion`
    times what its edges do. `state[group]` holds the group's coordinates, Adam's mean gradient for
    each of them, and its mean square. The new coordinates are also written to `moved`.
    """
    width, cost = points.shape[1], 0.0
    # The first two coordinates stay in registers, so a flat map never touches these.
    gaps, forces = np.empty((width, LANES), np.float32), np.empty((width, LANES), np.float32)
    for group in range(first_group, last_group):
        x, y = load(state, (group, 0, 0)), load(state, (group, 1, 0))
        force_x = force_y = degree = costs = splat(0)
        for axis in range(2, width):
            store(forces, (axis, 0), splat(0))
        # A large map is not in the cache, so the pushing points are fetched while the edges pull.
        for at in range(group * stride, group * stride + n_negatives):
            prefetch(points, (negatives[np.uint64(at)], 0))

        for at in range(starts[group], starts[group + 1], LANES):
            prefetch(others, (at + _AHEAD,))
            prefetch(weights, (at + _AHEAD,))
            other_x, other_y = gather_pairs(points, width, 0, others, at)
            dx, dy = other_x - x, other_y - y
            squared = _TINY + dx * dx + dy * dy
            for axis in range(2, width, 2):
                other_x, other_y = gather_pairs(points, width, axis, others, at)
                first = other_x - load(state, (group, axis, 0))
                second = other_y - load(state, (group, axis + 1, 0))
                squared += first * first + second * second
                store(gaps, (axis, 0), first)
                store(gaps, (axis + 1, 0), second)
            weight, odds = load(weights, (at,)), a * rough_power(squared, b)
            pull = weight * odds / (squared + squared * odds)
            force_x, force_y, degree = force_x + pull * dx, force_y + pull * dy, degree + weight
            for axis in range(2, width):
                store(forces, (axis, 0), load(forces, (axis, 0)) + pull * load(gaps, (axis, 0)))
            if with_cost:
                costs += weight * log(1 + odds)

        share = degree * (repulsion / n_negatives)
        for at in range(group * stride, group * stride + n_negatives):
            other = negatives[np.uint64(at)]
            dx, dy = x - points[other, 0], y - points[other, 1]
            squared = _SOFTENING + dx * dx + dy * dy
            for axis in range(2, width):
                gap = load(state, (group, axis, 0)) - points[other, axis]
                squared += gap * gap
                store(gaps, (axis, 0), gap)
            odds = a * rough_power(squared, b)
            push = 2 * b / (squared + squared * odds)
            scale = share * (0.5 / b)
            force_x += scale * _clipped(push * dx)
            force_y += scale * _clipped(push * dy)
            for axis in range(2, width):
                force = scale * _clipped(push * load(gaps, (axis, 0)))
                store(forces, (axis, 0), load(forces, (axis, 0)) + force)
            if with_cost:
                costs += share * log(1 + 1 / odds)
        cost += total(costs)

        store(forces, (0, 0), force_x)
        store(forces, (1, 0), force_y)
        squares = splat(_TINY)
        for axis in range(width):
            squares += load(forces, (axis, 0)) * load(forces, (axis, 0))
        squares = _MEMORY * load(state, (group, 2 * width, 0)) + (1 - _MEMORY) * squares
        store(state, (group, 2 * width, 0), squares)
        step = rate / square_root(squares)
        for axis in range(width):
            mean = _MOMENTUM * load(state, (group, width + axis, 0))
            mean += (1 - _MOMENTUM) * load(forces, (axis, 0))
            store(state, (group, width + axis, 0), mean)
            store(state, (group, axis, 0), load(state, (group, axis, 0)) + step * mean)
            for lane in range(LANES):
                moved[np.uint64(group * LANES + lane), axis] = state[group, axis, lane]
    return cost


@kernel("void(i8[::1], u4[::1], f4[::1], i8[::1], u4[::1], i8[::1], i8, i8, u4[::1], f4[::1])")
def interleave(
    starts: Array,
    others: Array,
    weights: Singles,
    order: Array,
    places: Array,
    group_starts: Array,
    first_group: int,
    last_group: int,
    lane_others: Array,
    lane_weights: Singles,
) -> None:
    """Copy the edges of node `order[i]` to lane i % 16 of group i // 16, renumbered by `places`."""
    for point in range(first_group * LANES, min(last_group * LANES, len(order))):
        node, to = order[point], group_starts[point // LANES] + point % LANES
        for at in range(starts[node], starts[node + 1]):
            lane_others[to], lane_weights[to] = places[others[at]], weights[at]
            to += LANES
