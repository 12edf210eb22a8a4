"""A graph with weighted edges."""

from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Integers, Singles
from algorithms.neighbors import weighted_kernels as kernels


class WeightedGraph(NamedTuple):
    """In compressed rows: node i's edges are those from `starts[i]` up to `starts[i + 1]`."""

    starts: Array
    others: Array
    weights: Singles

    @property
    def n_nodes(self) -> int:
        return len(self.starts) - 1

    def merged(self, groups: Array, n_groups: int) -> WeightedGraph:
        """The graph between groups of nodes, without the edges within a group."""
        return WeightedGraph(*kernels.aggregate(*self, groups, n_groups))

    def cells_around(self, seeds: Integers) -> tuple[Array, Integers]:
        """Each node's nearest seed, by its place among the seeds, and those seeds. They are the
        given ones, followed by one for each component that had none."""
        cells = np.empty(self.n_nodes, np.uint32)
        return cells, kernels.grow_cells(self.starts, self.others, seeds, cells)
