"""Repulsion in a flat map from one convolution, as in smooth particle-mesh Ewald.

With φ(y) = Σⱼ 1 / (1 + ‖y − yⱼ‖²), the repulsion is −½ ∇φ and the normaliser is Σᵢ φ(yᵢ) − n.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from algorithms.arrays import Floats, Singles
from algorithms.nonlinear.tsne import mesh_kernels as kernels
from algorithms.threads import map_blocks, split

SPACING = 0.5
_FEWEST_NODES = 48
# Three for the splines. The rest keep the kernel's fold, where it wraps around, off the points.
_SPARE_NODES = 8
_BLOCK_ROWS = 1 << 14


@dataclass(frozen=True)
class Grid:
    spacing: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, sides: Floats) -> "Grid":
        """Finer while the map is small, and in few sizes, since each needs its own kernel."""
        doublings = math.floor(math.log2(max(sides.max(), 1e-9) / (_FEWEST_NODES * SPACING)))
        spacing = SPACING * 2.0 ** min(doublings, 0)
        rows, columns = (
            8 * fft.next_fast_len(math.ceil((side / spacing + _SPARE_NODES) / 8), real=True)
            for side in sides
        )
        return cls(spacing, (rows, columns))


class Mesh:
    def __init__(self, points: Singles, corner: Singles, grid: Grid) -> None:
        self._points, self._corner, self._density = points, corner, 1 / grid.spacing
        self._kernel = _kernel(grid)
        rows, columns = grid.shape
        charges = np.zeros(grid.shape, np.float32)
        kernels.spread(points, corner, self._density, charges)
        # An axis at a time, so that the rows that are all padding are never transformed.
        spectrum = fft.fft(fft.rfft(charges, 2 * columns), 2 * rows, axis=0, overwrite_x=True)
        parts = spectrum.view(np.float32)
        parts *= self._kernel.spectrum
        self._potential = fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[:rows])

    def repel(self, push: Singles) -> float:
        """Write Σⱼ w² (yᵢ − yⱼ) for every point, and return Σ w over all pairs."""
        field = self._corner, self._density, self._potential, self._kernel.near_field

        def interpolate(rows: slice) -> float:
            return kernels.interpolate(self._points[rows], *field, push[rows])

        floor = self._kernel.floor * len(push) * (len(push) - 1)
        return floor + sum(map_blocks(interpolate, split(len(push), _BLOCK_ROWS)))


class _Kernel(NamedTuple):
    spectrum: Singles
    """Each value twice, for a real and an imaginary part."""
    near_field: Singles
    floor: float
    """Taken off the kernel: in a tiny map it is nearly 1, and float32 would lose the rest."""


@lru_cache(maxsize=2)
def _kernel(grid: Grid) -> _Kernel:
    """The kernel is even, so a quarter of it and a cosine transform give its spectrum."""
    x, y = (np.arange(length + 1) for length in grid.shape)
    values = 1 / (1 + np.add.outer(x**2, y**2) * grid.spacing**2)
    floor = float(values[-1, -1])
    quarter = fft.dctn(values - floor, type=1)
    waves = []
    for axis, steps in enumerate((x, y)):
        angles = np.pi * steps / steps[-1]
        # Spreading and interpolating each blur by the splines' own spectrum.
        quarter /= np.expand_dims(((2 + np.cos(angles)) / 3) ** 2, 1 - axis)
        shares = np.where(steps % steps[-1] == 0, 0.5, 1) / steps[-1]
        waves.append(np.cos(np.outer(np.arange(4), angles)) * shares)
    near_field = (waves[0] @ quarter @ waves[1].T).astype(np.float32)
    half = np.repeat(quarter.astype(np.float32), 2, axis=1)
    return _Kernel(np.vstack([half, half[-2:0:-1]]), near_field, floor)
