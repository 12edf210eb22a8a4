"""Between points and a grid, by cubic B-splines. The lanes are a point's 4 × 4 patch of nodes."""

from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.polynomial.polynomial import polyfit, polyval

from algorithms.core.arrays import Floats, Singles
from algorithms.numerics.jit import kernel
from algorithms.numerics.simd_kernels import add_to_patch, load, load_patch, total

# The weights of four nodes as polynomials in a point's place within its cell, constant term first.
_SPLINES = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
# Indexed by axis, power and lane.
_WEIGHTS = np.array(
    [np.repeat(_SPLINES.T, 4, axis=1), np.tile(_SPLINES.T, 4)], np.float32, order="C"
)


def _overlap(lag: int) -> Floats:
    """The sum of products of weights `lag` nodes apart. It is symmetric in the place t, and so a
    cubic in t (1 − t)."""
    places = np.linspace(0, 0.5, 4)
    weights = polyval(places, _SPLINES.T)
    sums = sum(weights[a] * weights[b] for a in range(4) for b in range(4) if abs(a - b) == lag)
    return np.asarray(polyfit(places * (1 - places), sums, 3))


OVERLAPS = np.array([_overlap(lag) for lag in range(4)])


@kernel(forceinline=True)
def _cubic(terms: Any, t: float) -> Any:
    """The value and slope of a + b t + c t² + d t³, by Horner's rule."""
    a, b, c, d = terms
    inner = d * t + c
    outer = inner * t + b
    return outer * t + a, (d * t + inner) * t + outer


@kernel(forceinline=True)
def _weights(axis: int, t: float) -> Any:
    a, b = load(_WEIGHTS, (axis, 0, 0)), load(_WEIGHTS, (axis, 1, 0))
    c, d = load(_WEIGHTS, (axis, 2, 0)), load(_WEIGHTS, (axis, 3, 0))
    return _cubic((a, b, c, d), t)


@kernel(forceinline=True)
def _locate(x: float, y: float, corner: Any, density: float) -> Any:
    x, y = (x - corner[0]) * density, (y - corner[1]) * density
    i, j = np.int32(x), np.int32(y)
    return (i, j), x - np.float32(i), y - np.float32(j)


@kernel("void(f4[:, ::1], f4[::1], f4, f4[:, ::1])")
def spread(points: Singles, corner: Singles, density: float, grid: Singles) -> None:
    """Add a unit charge for each point to a grid of `density` nodes per unit length."""
    for row in range(len(points)):
        cell, s, t = _locate(points[row, 0], points[row, 1], corner, density)
        add_to_patch(grid, cell, _weights(0, s)[0] * _weights(1, t)[0])


@kernel("f8(f4[:, ::1], f4[::1], f4, f4[:, ::1], f4[:, ::1])")
def interpolate(
    points: Singles, corner: Singles, density: float, potential: Singles, push: Singles
) -> float:
    """push = −½ ∇φ at each point. Returns Σ φ."""
    result, scale = 0.0, density * np.float32(-0.5)
    for row in range(len(points)):
        cell, s, t = _locate(points[row, 0], points[row, 1], corner, density)
        patch = load_patch(potential, cell)
        (x, slope_x), (y, slope_y) = _weights(0, s), _weights(1, t)
        result += total(patch * x * y)
        push[row, 0] = total(patch * slope_x * y) * scale
        push[row, 1] = total(patch * x * slope_y) * scale
    return result


@kernel("f8(f4[:, ::1], f4[::1], f4, f4[:, ::1], f4[:, ::1])", fastmath={"reassoc", "contract"})
def discount(
    points: Singles, corner: Singles, density: float, own: Singles, push: Singles
) -> float:
    """Take each point's force on itself out of `push`. Returns the sum of its potential.

    At place (s, t) in its cell, that is Σ own[a, b] uᵃ vᵇ with u = s (1 − s) and v = t (1 − t).
    """
    result, one, scale = 0.0, np.float32(1), density * np.float32(0.25)
    # Flat arrays and constants in tuples let the compiler take several points at a time.
    points, push = points.reshape(-1), push.reshape(-1)
    origin, terms = to_fixed_tuple(corner, 2), to_fixed_tuple(own.reshape(-1), 16)
    for row in range(len(points) // 2):
        _, s, t = _locate(points[2 * row], points[2 * row + 1], origin, density)
        u, v = s * (one - s), t * (one - t)
        (a, slope_a), (b, slope_b) = _cubic(terms[:4], v), _cubic(terms[4:8], v)
        (c, slope_c), (d, slope_d) = _cubic(terms[8:12], v), _cubic(terms[12:], v)
        value, slope_u = _cubic((a, b, c, d), u)
        slope_v, _ = _cubic((slope_a, slope_b, slope_c, slope_d), u)
        result += value
        push[2 * row] += slope_u * (one - s - s) * scale
        push[2 * row + 1] += slope_v * (one - t - t) * scale
    return result
