"""Placing new rows in a finished map. The map stays fixed, and each row is placed on its own."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.data.table import Table
from algorithms.methods.manifold.maps import most_central
from algorithms.methods.manifold.tsne import affinity_kernels, tree_kernels
from algorithms.methods.manifold.tsne.distances import as_matches
from algorithms.methods.manifold.tsne.params import ResolvedMapParams
from algorithms.methods.manifold.tsne.tree import Tree
from algorithms.neighbors.graph import neighbors_among, search_index, uses_index

# A lone row has no neighbours that pull back, so it does best by trusting its nearest few.
PERPLEXITY = 5.0
NEIGHBOURS = 16
# Keeps a row among its neighbours, where repulsion alone would push it into the gaps.
EXAGGERATION = 1.5
_ITERATIONS = 50
_BLOCK_ROWS = 256


def place(
    new: Table, training: Table, embedding: Floats, params: ResolvedMapParams, context: Context
) -> Floats:
    count, width = min(NEIGHBOURS, len(embedding)), embedding.shape[1]
    if uses_index(training.summary(), params.metric):
        found, order, _ = search_index(training, new, count, params.metric, context)
        embedding = embedding[order]
    else:
        found = as_matches(neighbors_among(training, new, count, params.metric, context))
    known = np.zeros((len(embedding), 3))
    known[:, :width] = embedding
    tree = Tree(np.pad(known, ((0, 0), (0, 1))).astype(np.float32))
    places = np.empty((len(found.rows), 3))

    def settle(block: slice) -> None:
        context.report("placing", block.start, len(found.rows))
        # Sorted, since the order in which they were found depends on the other rows.
        ranks = np.lexsort((found.rows[block], found.squared_distances[block]))
        distances = np.take_along_axis(found.squared_distances[block], ranks, axis=1)
        anchors = known[np.take_along_axis(found.rows[block], ranks[:, :count], axis=1)]
        seen = distances[:, 0] == 0
        affinity_kernels.calibrate(distances, min(params.perplexity, PERPLEXITY))
        weights = distances * np.float32(EXAGGERATION)
        moving = most_central(anchors, weights[:, :count])
        tree_kernels.settle(*tree.arrays, tree.angle, anchors, weights, _ITERATIONS, moving)
        places[block] = np.where(seen[:, None], anchors[:, 0], moving)

    map_blocks(settle, split(len(found.rows), _BLOCK_ROWS))
    return places[:, :width].copy()
