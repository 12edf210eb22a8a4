"""Where a map starts: landmark MDS (de Silva and Tenenbaum, 2004), spread along the graph."""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.methods.manifold.umap import layout_kernels as kernels
from algorithms.methods.manifold.umap.params import ResolvedUmapParams
from algorithms.neighbors.fuzzy import WeightedGraph
from algorithms.neighbors.metrics import ANGULAR, PRECOMPUTED, Distances, metric_in_use
from algorithms.numerics.principal import principal_axes

_FEWEST_LANDMARKS, _MOST_LANDMARKS, _ROWS_PER_LANDMARK = 256, 1000, 16
# The first axis' standard deviation, and the noise that parts the rows of a cell, in spreads.
_SIZE, _JITTER = 4.0, 0.05
# In typical distances. Longer ones are cut, so that a stray row cannot take an axis.
_LONGEST = 5


def starting_map(
    table: Table, graph: WeightedGraph, params: ResolvedUmapParams, context: Context
) -> tuple[Floats, Integers]:
    """The start, and an order of the rows in which those that are joined are mostly close."""
    context.report("starting map")
    n_rows, random = graph.n_nodes, context.random("start")
    count = min(max(n_rows // _ROWS_PER_LANDMARK, _FEWEST_LANDMARKS), _MOST_LANDMARKS, n_rows)
    cells = np.empty(n_rows, np.uint32)
    landmarks = np.sort(random.choice(n_rows, count, replace=False))
    seeds = kernels.grow_cells(graph.starts, graph.others, landmarks, cells)
    if isinstance(params.init, list):
        return np.array(params.init, np.float64), np.argsort(cells, kind="stable")
    noise = params.spread * random.standard_normal((n_rows, params.n_components))
    if params.init == "random":
        return _SIZE * noise, np.argsort(cells, kind="stable")
    scores = _principal_coordinates(table, seeds, count, params, context)
    start = _JITTER * noise
    start[:, : scores.shape[1]] += (scores * (_SIZE * params.spread / (scores[:, 0].std() or 1)))[
        cells
    ]
    return start, np.argsort(
        scores[:, 0]
        .argsort()
        .argsort()
        .astype(np.uint16 if len(seeds) < 65536 else np.uint32)[cells],
        kind="stable",
    )


def _principal_coordinates(
    table: Table, seeds: Integers, n_landmarks: int, params: ResolvedUmapParams, context: Context
) -> Floats:
    """Of the seeds, on the axes of the first `n_landmarks` of them."""
    metric, landmarks = metric_in_use(params.metric, table), seeds[:n_landmarks]
    queries = table.matrix.take(seeds)
    if metric == PRECOMPUTED:
        lines = queries.take_columns(landmarks).dense()
    else:
        measured = Distances.of(table.matrix.take(landmarks), metric)
        lines = np.vstack(measured.map_lines(lambda _, block: block, queries, context))
    typical = np.quantile(lines[:32], 0.9) or lines.max() or 1
    squared = np.minimum(lines / typical, _LONGEST) ** (1 if metric in ANGULAR else 2)
    squared -= squared[:n_landmarks].mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    width = min(params.n_components, n_landmarks)
    axes = principal_axes(Matrix(squared[:n_landmarks]), width, context).components
    scores = squared @ axes.T
    sizes = np.sqrt(np.linalg.norm(scores[:n_landmarks], axis=0))
    coordinates: Floats = scores / np.maximum(sizes, 1e-3 * sizes.max() or 1)
    return coordinates
