"""Between points and a grid, by cubic B-splines. The lanes are a point's 4 × 4 patch of nodes."""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polymul

from algorithms.arrays import Floats, Singles
from algorithms.jit import kernel
from algorithms.nonlinear.tsne.lane_kernels import add_to_patch, load, load_patch, splat, total

# The weights of four nodes as polynomials in a point's place within its cell, constant term first.
_SPLINES = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


def _overlap(lag: int) -> Floats:
    """The sum of products of the weights that are `lag` nodes apart."""
    pairs = [(a, b) for a in range(4) for b in range(4) if abs(a - b) == lag]
    return np.array(sum(polymul(_SPLINES[a], _SPLINES[b]) for a, b in pairs))


def _by_lane(polynomials: Floats) -> Singles:
    """Indexed by axis, power (the highest first) and lane."""
    powers = polynomials.T[::-1]
    return np.ascontiguousarray([np.repeat(powers, 4, axis=1), np.tile(powers, 4)], np.float32)


_WEIGHTS = _by_lane(_SPLINES)
_OVERLAPS = _by_lane(np.array([_overlap(lag) for lag in range(4)]))


@kernel(forceinline=True)
def _evaluate(polynomials: Singles, axis: int, t: float) -> Any:
    """Values and slopes, by Horner's rule."""
    values, slopes = load(polynomials, (axis, 0, 0)), splat(0)
    for power in range(1, polynomials.shape[1]):
        values, slopes = values * t + load(polynomials, (axis, power, 0)), slopes * t + values
    return values, slopes


@kernel(forceinline=True)
def _locate(points: Singles, row: int, corner: Singles, density: float) -> Any:
    x, y = (points[row, 0] - corner[0]) * density, (points[row, 1] - corner[1]) * density
    i, j = np.int32(x), np.int32(y)
    return (i, j), x - np.float32(i), y - np.float32(j)


@kernel("void(f4[:, ::1], f4[::1], f4, f4[:, ::1])")
def spread(points: Singles, corner: Singles, density: float, grid: Singles) -> None:
    """Add a unit charge for each point to a grid of `density` nodes per unit length."""
    for row in range(len(points)):
        cell, s, t = _locate(points, row, corner, density)
        add_to_patch(grid, cell, _evaluate(_WEIGHTS, 0, s)[0] * _evaluate(_WEIGHTS, 1, t)[0])


@kernel("f8(f4[:, ::1], f4[::1], f4, f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def interpolate(
    points: Singles,
    corner: Singles,
    density: float,
    potential: Singles,
    near_field: Singles,
    push: Singles,
) -> float:
    """push = −½ ∇φ at each point. Returns Σ φ.

    Both leave out the point's own charge, whose potential between nodes up to three apart is
    `near_field`.
    """
    result, own = 0.0, load(near_field, (0, 0))
    for row in range(len(points)):
        cell, s, t = _locate(points, row, corner, density)
        patch = load_patch(potential, cell)
        x, slope_x = _evaluate(_WEIGHTS, 0, s)
        y, slope_y = _evaluate(_WEIGHTS, 1, t)
        own_x, own_slope_x = _evaluate(_OVERLAPS, 0, s)
        own_y, own_slope_y = _evaluate(_OVERLAPS, 1, t)
        result += total(patch * x * y - own * own_x * own_y)
        push[row, 0] = total(own * own_slope_x * own_y * 0.5 - patch * slope_x * y) * density / 2
        push[row, 1] = total(own * own_x * own_slope_y * 0.5 - patch * x * slope_y) * density / 2
    return result
