"""Repulsion from a tree, whose cost follows the number of points and not the map's size."""

import numpy as np

from algorithms.core.arrays import Singles
from algorithms.core.threads import map_blocks, split
from algorithms.methods.manifold.tsne import tree_kernels as kernels
from algorithms.methods.manifold.tsne.force_kernels import bounds

ANGLES = 0.3, 0.15, 0.3, 0.35
"""By the map's dimensions. A box acts as one point if its radius is under this × its distance."""
ALL_PAIRS_ROWS = 500
_BLOCK_GROUPS = 40


class Tree:
    def __init__(self, points: Singles) -> None:
        ordered, nodes, links, self._groups = kernels.build(points)
        self.arrays = ordered, nodes, links
        dimensions = np.count_nonzero(np.ptp(bounds(points), axis=0))
        self.angle = ANGLES[dimensions] if len(points) > ALL_PAIRS_ROWS else 0.0

    def repel(self, push: Singles) -> float:
        """Write Σⱼ w² (yᵢ − yⱼ) for every point, and return Σ w over all pairs."""

        def walk(block: slice) -> float:
            return kernels.repel_groups(*self.arrays, self._groups[block], self.angle, push)

        return sum(map_blocks(walk, split(len(self._groups), _BLOCK_GROUPS)))
