"""Placing new rows in a finished map. The map stays fixed, and each row is placed on its own."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.data.neighbors import NeighborGraph
from algorithms.methods.manifold.maps import most_central
from algorithms.methods.manifold.umap.layout import (
    NEGATIVE_RATE,
    NEGATIVES,
    MovingMap,
    as_points,
    similarity_curve,
)
from algorithms.methods.manifold.umap.params import ResolvedUmapParams
from algorithms.neighbors.fuzzy import memberships
from algorithms.neighbors.weighted import WeightedGraph

_EPOCHS = 60
_RATE = 0.25
_REPULSION = NEGATIVE_RATE / 2
_ANCHORS = 16
_BLOCK_ROWS = 1024


def place(
    neighbors: NeighborGraph, embedding: Floats, params: ResolvedUmapParams, context: Context
) -> Floats:
    """The places of the rows that have these neighbours among the rows of the map."""
    (n_rows, count), known = neighbors.indices.shape, embedding / params.spread
    weights = memberships(neighbors.distances, context, counts_itself=False)

    def central(block: slice) -> Floats:
        return most_central(known[neighbors.indices[block, :_ANCHORS]], weights[block, :_ANCHORS])

    moved = as_points(np.vstack(map_blocks(central, split(n_rows, _BLOCK_ROWS))))
    others = neighbors.indices.astype(np.uint32).ravel()
    graph = WeightedGraph(count * np.arange(n_rows + 1), others, weights.ravel())
    places = np.arange(len(known), dtype=np.uint32)
    curve = similarity_curve(params.min_dist / params.spread)
    layout, points = MovingMap.of(graph, np.arange(n_rows), places, moved, curve), as_points(known)
    draws = context.random("placing").integers(
        len(known), size=(_EPOCHS, NEGATIVES), dtype=np.uint32
    )
    for done, negatives in enumerate(draws):
        context.report("placing", done, _EPOCHS)
        layout.advance(points, negatives, _REPULSION, _RATE * (1 - done / _EPOCHS) ** 2, moved)
    placed = params.spread * moved[:n_rows, : params.n_components].astype(np.float64)
    is_known = neighbors.distances[:, :1] == 0
    return np.where(is_known, embedding[neighbors.indices[:, 0]], placed)
