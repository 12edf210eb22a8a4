"""The squared distances that affinities are made from, under any metric.

Affinities do not depend on the distances' unit, so they are scaled to suit float32. For cosine and
correlation, the distance itself is a square already: half that of the distance between unit rows.
"""

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.core.context import Context
from algorithms.data.neighbors import NeighborGraph
from algorithms.data.table import Table
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.frame import Frame
from algorithms.neighbors.index import Matches, all_squared_distances
from algorithms.neighbors.metrics import ANGULAR, GEOMETRIC, metric_in_use
from algorithms.numerics.simd_kernels import padded

_LANDMARKS = 256
_FURTHEST = 1e24  # in typical squared distances; as good as infinitely far


def as_points(table: Table, metric: str, context: Context) -> Array:
    """The rows as the index and the starting map take them. For a distance matrix, a row's
    distances to a few others stand in for its features."""
    matrix = table.matrix
    if table.kind == "distances":
        matrix = matrix.take_columns(slice(None, None, 1 + matrix.shape[1] // _LANDMARKS))
    return Frame.of(matrix, metric).rows(matrix, context)


def between_all(table: Table, points: Array, metric: str, context: Context) -> Singles:
    """Infinite from a row to itself, and in the columns that pad the lanes."""
    if (metric := metric_in_use(metric, table)) in GEOMETRIC:
        return all_squared_distances(points, context)
    squared = np.full((len(points), padded(len(points))), np.inf, np.float32)

    def fill(block: slice, lines: Floats) -> None:
        squared[block, : len(points)] = _scaled_squares(lines, metric)

    Distances.of(table.matrix, metric).map_lines(fill, table.matrix, context)
    np.fill_diagonal(squared, np.inf)
    return squared


def as_matches(graph: NeighborGraph) -> Matches:
    """A graph in the form of the index's answer."""
    shape = len(graph.indices), padded(graph.count)
    rows, squared = np.zeros(shape, np.uint32), np.full(shape, np.inf, np.float32)
    rows[:, : graph.count] = graph.indices
    squared[:, : graph.count] = _scaled_squares(graph.distances, graph.metric)
    return Matches(rows, squared, graph.count)


def _scaled_squares(lines: Floats, metric: str) -> Floats:
    """Each line in a unit of its own: its median or, where that is 0, its longest distance."""
    medians = np.median(lines, axis=1, keepdims=True)
    units = np.where(medians > 0, medians, lines.max(axis=1, keepdims=True))
    ratios = lines / np.where(units > 0, units, 1)
    power = 1 if metric in ANGULAR else 2
    squares: Floats = np.minimum(ratios, _FURTHEST ** (1 / power), out=ratios) ** power
    return squares
