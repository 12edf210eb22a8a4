"""Repulsion in a flat map by convolution, as in smooth particle-mesh Ewald.

With φ(y) = Σⱼ 1 / (1 + ‖y − yⱼ‖²), the repulsion is −½ ∇φ and the normaliser is Σᵢ φ(yᵢ) − n.

An FFT wraps around, so a kernel that reaches across the map needs a grid padded to four times the
area. On a large map it is therefore split: a short part needs only a margin, and the smooth rest
only a coarse grid.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import fft, sparse

from algorithms.core.arrays import Floats, Singles
from algorithms.core.threads import even_split, map_blocks
from algorithms.methods.manifold.tsne import mesh_kernels as kernels

SPACING = 0.5
_FEWEST_NODES = 48
# Three for the splines. The rest keep the kernel's fold, where it wraps around, off the points.
_SPARE_NODES = 8
_SPLIT_FROM_NODES = 128**2
_COARSENING = 8
# The short part fades like a Gaussian of this width, and is gone within the margin.
_FADE = 1.5 * _COARSENING * SPACING
_MARGIN_NODES = 32
_BLOCK_ROWS = 1 << 14


@dataclass(frozen=True)
class MeshGrid:
    spacing: float
    shape: tuple[int, int]
    part: Literal["whole", "short", "rest"] = "whole"
    """Which part of the kernel it is for."""

    @classmethod
    def covering(cls, sides: Floats) -> MeshGrid:
        """Finer while the map is small, and in few sizes, since each needs its own kernel."""
        doublings = math.floor(math.log2(max(sides.max(), 1e-9) / (_FEWEST_NODES * SPACING)))
        spacing = SPACING * 2.0 ** min(doublings, 0)
        nodes = sides / spacing + _SPARE_NODES
        if nodes.prod() < _SPLIT_FROM_NODES:
            return cls(spacing, _quick_shape(nodes))
        return cls(spacing, _quick_shape(nodes + np.minimum(nodes, _MARGIN_NODES)), "short")

    @property
    def periods(self) -> tuple[int, int]:
        rows, columns = self.shape
        return self.shape if self.part == "short" else (2 * rows, 2 * columns)

    def coarsened(self) -> MeshGrid:
        nodes = np.array(self.shape) / _COARSENING + _SPARE_NODES
        return MeshGrid(self.spacing * _COARSENING, _quick_shape(nodes), "rest")


class Mesh:
    def __init__(self, points: Singles, corner: Singles, grid: MeshGrid) -> None:
        self._points, self._corner, self._density = points, corner, 1 / grid.spacing
        charges = np.zeros(grid.shape, np.float32)
        kernels.spread(points, corner, self._density, charges)
        self._potential = _convolve(charges, grid)
        _, self._own, self._floor = _kernel(grid)
        if grid.part == "short":
            coarse = grid.coarsened()
            down, across = map(_refinement, grid.shape, coarse.shape, strict=True)
            rest = _convolve((across.T @ (down.T @ charges).T).T, coarse)
            self._potential += down @ (across @ rest.T).T
            # The rest is so smooth that a point feels its own as a constant.
            self._own = self._own.copy()
            self._own[0, 0] += _values(0, "rest") - _kernel(coarse).floor
            self._floor += _kernel(coarse).floor

    def repel(self, push: Singles) -> float:
        """Write Σⱼ w² (yᵢ − yⱼ) for every point, and return Σ w over all pairs."""

        def interpolate(rows: slice) -> float:
            places = self._points[rows], self._corner, self._density
            potential = kernels.interpolate(*places, self._potential, push[rows])
            return potential - kernels.discount(*places, self._own, push[rows])

        floor = self._floor * len(push) * (len(push) - 1)
        return floor + sum(map_blocks(interpolate, even_split(len(push), _BLOCK_ROWS)))


def _quick_shape(nodes: Floats) -> tuple[int, int]:
    rows, columns = (8 * fft.next_fast_len(math.ceil(each / 8), real=True) for each in nodes)
    return rows, columns


def _convolve(charges: Singles, grid: MeshGrid) -> Singles:
    """An axis at a time, so that the rows that are all padding are never transformed."""
    height, width = grid.periods
    spectrum = fft.fft(fft.rfft(charges, width), height, axis=0, overwrite_x=True)
    spectrum *= _kernel(grid).spectrum
    potential = fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[: grid.shape[0]])
    return np.ascontiguousarray(potential[:, : grid.shape[1]])


@lru_cache(maxsize=4)
def _refinement(n_fine: int, n_coarse: int) -> Any:
    """Column j writes the coarse grid's j-th spline as a sum of fine ones, which is exact."""
    taps = np.polynomial.Polynomial(np.ones(_COARSENING)) ** 4 / _COARSENING**3
    coarse, tap = np.indices((n_coarse, len(taps))).reshape(2, -1)
    fine = 1 + _COARSENING * (coarse - 1) + tap - len(taps) // 2  # node 1 lies on the corner
    inside = (fine >= 0) & (fine < n_fine)
    entries = taps.coef[tap[inside]], (fine[inside], coarse[inside])
    return sparse.csr_array(entries, (n_fine, n_coarse), np.float32)


class _Kernel(NamedTuple):
    spectrum: Singles
    own: Singles
    """The potential that a point feels from itself, as `kernels.discount` takes it."""
    floor: float
    """Taken off the kernel: in a tiny map it is nearly 1, and float32 would lose the rest."""


@lru_cache(maxsize=4)
def _kernel(grid: MeshGrid) -> _Kernel:
    """The kernel is even, so a quarter of it and a cosine transform give its spectrum."""
    x, y = (np.arange(period // 2 + 1) for period in grid.periods)
    values = _values(np.add.outer(x**2, y**2) * grid.spacing**2, grid.part)
    floor = float(values[-1, -1])
    quarter = fft.dctn(values - floor, type=1)
    waves = []
    for axis, steps in enumerate((x, y)):
        angles = np.pi * steps / steps[-1]
        # Spreading and interpolating each blur by the splines' own spectrum.
        quarter /= np.expand_dims(((2 + np.cos(angles)) / 3) ** 2, 1 - axis)
        shares = np.where(steps % steps[-1] == 0, 0.5, 1) / steps[-1]
        waves.append(kernels.OVERLAPS.T @ np.cos(np.outer(np.arange(4), angles)) * shares)
    own = (waves[0] @ quarter @ waves[1].T).astype(np.float32)
    half = quarter.astype(np.complex64)
    return _Kernel(np.vstack([half, half[-2:0:-1]]), own, floor)


def _values(squared_distances: Any, part: str) -> Any:
    spread = 1 + squared_distances
    if part == "whole":
        return 1 / spread
    short = np.exp(-np.minimum(spread / _FADE**2, 50))
    return (short if part == "short" else 1 - short) / spread
