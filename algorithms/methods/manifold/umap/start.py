"""Where a map starts: Isomap (Tenenbaum, de Silva and Langford, 2000) of a coarsened graph.

The graph is cut into cells around random seeds. The cells are placed by their shortest paths to a
few pivots (Brandes and Pich, "Eigensolver methods for progressive multidimensional scaling of large
data", 2006), and each row starts at its cell. Like a spectral start this unrolls a curved sheet,
but it takes milliseconds, and parts that no path joins are placed by their distances. On large
data, the cells are then laid out by UMAP itself.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.data.table import Table
from algorithms.methods.manifold.umap.layout import lay_out
from algorithms.methods.manifold.umap.params import MOST_CELLS, PIVOTS, ResolvedUmapParams
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.metrics import ANGULAR, PRECOMPUTED, metric_in_use
from algorithms.neighbors.weighted import WeightedGraph

_FEWEST_CELLS, _ROWS_PER_CELL = 256, 16
_UNTANGLED_ROWS, _UNTANGLING_EPOCHS = 10_000, 150
_ORDERING_AXES = 8  # along which cells are sorted, so that joined rows are near in memory
# A link with under this share of a cell's outer weight is more likely a short cut than a path,
# and so counts as several times longer.
_WEAK_LINK, _DETOUR = 0.02, 3
# The first axis' standard deviation, and the noise that parts the rows of a cell, in spreads.
_SIZE, _JITTER = 8.0, 0.05
# In typical distances. Longer ones are cut, so that a stray row cannot take an axis.
_LONGEST = 5


def starting_map(
    table: Table, graph: WeightedGraph, params: ResolvedUmapParams, context: Context
) -> tuple[Floats, Integers]:
    """The start, and an order of the rows in which those that are joined are mostly close."""
    context.report("starting map")
    n_rows, random = graph.n_nodes, context.random("start")
    n_drawn = min(max(n_rows // _ROWS_PER_CELL, _FEWEST_CELLS), MOST_CELLS, n_rows)
    drawn = random.choice(n_rows, n_drawn, replace=False)
    cells, seeds = graph.cells_around(drawn)
    links = graph.merged(cells, len(seeds))
    among_drawn, direct = _seed_distances(table, seeds, n_drawn, params, context)
    to_pivots = direct if params.init == "pca" else _path_lengths(links, among_drawn, direct)
    scores = _principal_coordinates(to_pivots, n_drawn)
    ranks = np.argsort(KDTree(scores[:, :_ORDERING_AXES], leafsize=1).indices)
    nearby = np.argsort(ranks.astype(np.min_scalar_type(len(seeds)))[cells], kind="stable")

    if isinstance(params.init, list):
        return np.array(params.init, np.float64), nearby
    noise = random.standard_normal((n_rows, params.n_components))
    if params.init == "random":
        return params.spread * _SIZE * noise, nearby
    places = _JITTER * random.standard_normal((len(seeds), params.n_components))
    places[:, : scores.shape[1]] += _SIZE * scores[:, : params.n_components]
    if params.init == "isomap" and n_rows > _UNTANGLED_ROWS and len(links.others):
        places = _untangled(links, places, params, context)
    return params.spread * (places[cells] + _JITTER * noise), nearby


def _untangled(
    links: WeightedGraph, places: Floats, params: ResolvedUmapParams, context: Context
) -> Floats:
    """UMAP of the cells. Groups that overlap can pass through each other here, whereas groups of
    very many rows would tear."""
    coarse = params.model_copy(
        update={
            "iterations": _UNTANGLING_EPOCHS,
            "spread": 1,
            "min_dist": params.min_dist / params.spread,
        }
    )
    # Begun small, since a loosely linked group would be left behind as the others draw together.
    start, quiet = places / 3, replace(context, callback=None)
    moved: Floats = lay_out(links, start, np.arange(len(places)), coarse, quiet)["embedding"]
    moved *= _SIZE / np.linalg.norm(moved.std(axis=0))
    return moved


def _seed_distances(
    table: Table, seeds: Integers, n_drawn: int, params: ResolvedUmapParams, context: Context
) -> tuple[Floats, Floats]:
    """Among the drawn seeds, and from all seeds to the pivots, in a unit of their own.

    The seeds after the drawn ones each stand for a whole component of the graph. They may be very
    many, but have no links to measure.
    """
    drawn, metric = seeds[:n_drawn], metric_in_use(params.metric, table)
    pivots = drawn[: params.most_pivots]
    among_drawn = _distances(table, drawn, drawn, metric, context)
    direct = among_drawn[:, : len(pivots)]
    if len(seeds) > n_drawn:
        direct = np.vstack([direct, _distances(table, seeds[n_drawn:], pivots, metric, context)])
    typical = np.quantile(among_drawn[:PIVOTS], 0.9) or direct.max() or 1
    return np.minimum(among_drawn / typical, _LONGEST), np.minimum(direct / typical, _LONGEST)


def _distances(table: Table, rows: Integers, to: Integers, metric: str, context: Context) -> Floats:
    """Angular ones become those between unit rows, which are Euclidean."""
    if metric == PRECOMPUTED:
        lines = table.matrix.take(rows).take_columns(to).dense()
    else:
        measured = Distances.of(table.matrix.take(to), metric)
        lines = np.vstack(measured.map_lines(lambda _, b: b, table.matrix.take(rows), context))
    return np.sqrt(lines) if metric in ANGULAR else lines


def _path_lengths(links: WeightedGraph, among_drawn: Floats, direct: Floats) -> Floats:
    """From each cell to the pivots, which are the first cells."""
    n_cells, n_pivots = direct.shape
    cells: Array = np.repeat(np.arange(n_cells), np.diff(links.starts))
    outer = np.bincount(cells, links.weights)
    is_weak = links.weights < _WEAK_LINK * np.minimum(outer[cells], outer[links.others])
    ends = cells, links.others
    steps = coo_array((among_drawn[ends] * np.where(is_weak, _DETOUR, 1), ends), (n_cells, n_cells))
    paths = csgraph.dijkstra(steps, indices=np.arange(n_pivots)).T
    is_joined = np.isfinite(paths)
    lengths: Floats = np.where(is_joined, paths, direct + paths[is_joined].max())
    return lengths


def _principal_coordinates(to_pivots: Floats, n_drawn: int) -> Floats:
    """On the axes of the first `n_drawn` cells, a fair sample. The first has variance 1."""
    products = to_pivots**2
    products -= products[:n_drawn].mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    _, values, axes = np.linalg.svd(products[:n_drawn], full_matrices=False)
    scores = products @ axes.T / np.sqrt(np.maximum(values, 1e-6 * values[0] or 1))
    coordinates: Floats = scores / (scores[:, 0].std() or 1)
    return coordinates
