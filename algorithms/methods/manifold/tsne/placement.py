"""Placing new rows in a finished map. The map stays fixed, and each row is placed on its own."""

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.methods.manifold.tsne import affinity_kernels, tree_kernels
from algorithms.methods.manifold.tsne.tree import Tree
from algorithms.neighbors.index import Index

# A lone row has no neighbours that pull back, so it does best by trusting its nearest few.
PERPLEXITY = 5.0
NEIGHBOURS = 16
# Keeps a row among its neighbours, where repulsion alone would push it into the gaps.
EXAGGERATION = 1.5
_ITERATIONS = 50
_BLOCK_ROWS = 256


def place(
    rows: Array, training: Array, embedding: Floats, perplexity: float, context: Context
) -> Floats:
    index, width = Index.of(training, context), embedding.shape[1]
    known = np.zeros((len(training), 3))
    known[:, :width] = embedding[index.order]
    tree = Tree(np.pad(known, ((0, 0), (0, 1))).astype(np.float32))
    count = min(NEIGHBOURS, len(training))
    found = index.neighbours(count, context, rows)
    places = np.empty((len(rows), 3))

    def settle(block: slice) -> None:
        context.report("placing", block.start, len(rows))
        # Sorted, since the order in which they were found depends on the other rows.
        ranks = np.lexsort((found.rows[block], found.squared_distances[block]))
        distances = np.take_along_axis(found.squared_distances[block], ranks, axis=1)
        anchors = known[np.take_along_axis(found.rows[block], ranks[:, :count], axis=1)]
        seen = distances[:, 0] == 0
        affinity_kernels.calibrate(distances, min(perplexity, PERPLEXITY))
        weights = distances * np.float32(EXAGGERATION)
        moving = _most_central(anchors, weights[:, :count])
        tree_kernels.settle(*tree.arrays, tree.angle, anchors, weights, _ITERATIONS, moving)
        places[block] = np.where(seen[:, None], anchors[:, 0], moving)

    map_blocks(settle, split(len(rows), _BLOCK_ROWS))
    return places[:, :width].copy()


def _most_central(anchors: Floats, weights: Singles) -> Floats:
    """The neighbour's place that costs the least attraction; a mean can fall between clusters."""
    squared = sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in anchors.transpose(2, 0, 1))
    best = (np.log1p(squared) * weights[:, None]).sum(axis=2).argmin(axis=1)
    places: Floats = anchors[np.arange(len(anchors)), best]
    return places
