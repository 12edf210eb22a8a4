"""A start for very many rows, by graph coarsening (Walshaw, "A multilevel algorithm for
force-directed graph drawing", 2003).

The rows are merged into cells, and the cells are mapped first. That does most of the gathering of
large clusters, which would otherwise take the rows themselves many more exaggerated iterations.
"""

from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.methods.manifold.tsne.affinities import Graph
from algorithms.methods.manifold.tsne.forces import SparseStudent
from algorithms.methods.manifold.tsne.optimiser import descend
from algorithms.methods.manifold.tsne.params import ResolvedMapParams
from algorithms.methods.manifold.tsne.schedule import setting
from algorithms.neighbors.weighted import WeightedGraph
from algorithms.numerics.simd_kernels import LANES

_CELLS = 2000
_CELL_SCHEDULE = {
    "iterations": 150,
    "exaggeration_iterations": 150,
    "early_exaggeration": 12.0,
    "learning_rate": "auto",
    "snapshots": [],
}
# The side of the start. In a wider one, rows can no longer cross the cells' rough borders.
_SIDE = 0.01
# Parts the rows of a cell, as a share of that side.
_JITTER = 0.003


def coarse_start(
    graph: Graph, start: Floats, order: Integers, params: ResolvedMapParams, context: Context
) -> Floats:
    """Improve on `start`, of which the graph's node i is row `order[i]`."""
    context.report("starting map")
    random, strong = context.random("coarse start"), _strong_edges(graph)
    cells, seeds = strong.cells_around(random.choice(len(order), _CELLS, replace=False))
    centres = np.column_stack([np.bincount(cells, axis) for axis in start[order].T])
    centres /= np.bincount(cells)[:, None]
    places = descend(
        SparseStudent(_padded(strong.merged(cells, len(seeds)))),
        centres,
        np.arange(len(seeds)),
        params.model_copy(update=_CELL_SCHEDULE),
        setting,
        replace(context, callback=None),
    )["embedding"]
    improved = _JITTER * random.standard_normal(start.shape)
    improved[order] += places[cells] / np.ptp(places)
    return _SIDE * improved


def _strong_edges(graph: Graph) -> WeightedGraph:
    """Without the padding."""
    starts = graph.strong_starts
    others, weights = graph.others[: starts[-1]], graph.weights[: starts[-1]]
    is_edge = weights > 0
    padding_before = np.searchsorted(np.flatnonzero(~is_edge), starts)
    return WeightedGraph(starts - padding_before, others[is_edge], weights[is_edge])


def _padded(graph: WeightedGraph) -> Graph:
    """With every edge as a strong one."""
    padding = -np.diff(graph.starts) % LANES
    starts = graph.starts + np.append(0, np.cumsum(padding))
    ends = np.repeat(graph.starts[1:], padding)
    others, weights = np.insert(graph.others, ends, 0), np.insert(graph.weights, ends, 0)
    return Graph(starts, np.full_like(starts, starts[-1]), others, weights)
