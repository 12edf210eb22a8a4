"""UMAP's weighted graph (McInnes, Healy and Melville, 2018), which Leiden clusters too."""

import numpy as np

from algorithms.core.arrays import Floats, Singles
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.data.neighbors import NeighborGraph
from algorithms.neighbors import fuzzy_kernels as kernels
from algorithms.neighbors.weighted import WeightedGraph

_BLOCK_CELLS = 1 << 17


def fuzzy_graph(neighbors: NeighborGraph, context: Context) -> WeightedGraph:
    """The symmetric graph whose weights are a + b − ab, for the memberships each way."""
    weights = memberships(neighbors.distances, context, counts_itself=True)
    indices = np.ascontiguousarray(neighbors.indices, np.uint32)
    return WeightedGraph(*kernels.unite(indices, weights))


def memberships(distances: Floats, context: Context, *, counts_itself: bool) -> Singles:
    """exp(−(d − ρ) / σ), with each row's σ such that they sum to log₂ of its neighbourhood's size.

    Args:
        distances: To each row's neighbours, nearest first.
        context: Hears of progress.
        counts_itself: True for a training row, which is part of its own neighbourhood, and whose ρ
            is its least distance above zero. For a new row ρ is 0.
    """
    weights = np.empty(distances.shape, np.float32)

    def calibrate(block: slice) -> None:
        context.report("affinities", block.start, len(distances))
        kernels.calibrate(np.array(distances[block], order="C"), counts_itself, weights[block])

    map_blocks(calibrate, split(len(distances), _BLOCK_CELLS // distances.shape[1]))
    return weights
