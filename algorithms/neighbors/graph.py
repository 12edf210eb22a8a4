"""The neighbour graph that all methods share, under any metric.

The index serves the metrics that Euclidean distance can stand in for. The others, distance
matrices, and sparse rows that are mostly zeros are searched exactly, over every pair.
"""

from typing import TYPE_CHECKING

import numpy as np

from algorithms.core.arrays import Floats, Integers, Mask
from algorithms.core.context import Context
from algorithms.core.estimate import CELLS_PER_SECOND, Estimate
from algorithms.core.threads import map_blocks, split
from algorithms.data.neighbors import NeighborGraph
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.frame import Frame
from algorithms.neighbors.metrics import (
    ALL_PAIRS_ROWS,
    ANGULAR,
    GEOMETRIC,
    all_pairs_seconds,
    keeps_zeros,
    metric_in_use,
)

if TYPE_CHECKING:
    from algorithms.neighbors.index import Matches

SEARCH_KERNELS = (f"{__package__}.search_kernels",)
"""For the `kernels` of a method that searches dense rows."""
GRAPH_KERNELS = (*SEARCH_KERNELS, f"{__package__}.posting_kernels")
"""For one that takes sparse rows too."""
FUZZY_KERNELS = (*GRAPH_KERNELS, f"{__package__}.fuzzy_kernels", f"{__package__}.weighted_kernels")
"""For one that also weighs the neighbours as UMAP does."""

# With a smaller share of its cells stored, a sparse matrix is quicker to search as it is.
_THIN = 0.05
# With more rows than this for each column, the index is quicker even on the rows made dense.
_THIN_ROWS_PER_COLUMN = 100
_SORTED_CELLS = 1 << 16


def neighbor_graph(table: Table, count: int, metric: str, context: Context) -> NeighborGraph:
    """Each row's nearest other rows. A table that comes with a graph is not searched again.

    Args:
        table: Prepared features, dense or sparse, or a square matrix of distances.
        count: How many neighbours each row gets; fewer than there are rows.
        metric: A `Metric`. It is ignored for distances.
        context: Hears of progress, and seeds the index.
    """
    if table.neighbors is not None:
        return table.neighbors.nearest(count)
    return _search(table, None, count, metric, context)


def neighbors_among(
    training: Table, new: Table, count: int, metric: str, context: Context
) -> NeighborGraph:
    """Each new row's nearest training rows, whichever other new rows come with it.

    Args:
        training: The prepared rows to search among.
        new: Rows in the same columns; for distances, a column for each training row.
        count: How many neighbours each new row gets; at most as many as there are training rows.
        metric: A `Metric`. It is ignored for distances.
        context: Hears of progress, and seeds the index.
    """
    return _search(training, new, count, metric, context)


def linked_groups(indices: Integers, links: Mask | None = None) -> Integers:
    """Each row's connected component, numbered by first appearance.

    Args:
        indices: Each row's neighbours.
        links: Which of them to follow; all by default.
    """
    from scipy.sparse import coo_array, csgraph  # slow to import

    rows, places = np.nonzero(np.ones(indices.shape, bool) if links is None else links)
    edges = coo_array((np.ones(len(rows)), (rows, indices[rows, places])), (len(indices),) * 2)
    groups: Integers = csgraph.connected_components(edges, directed=False)[1]
    return groups


def estimate_search(summary: Summary, count: int, metric: str) -> Estimate:
    """Of `neighbor_graph` on such a table."""
    n_rows, edges = summary.n_rows, summary.n_rows * count
    if summary.neighbors is not None:
        return Estimate(edges / CELLS_PER_SECOND, 12 * edges)
    if _stays_sparse(summary) and keeps_zeros(metric, summary.is_centred):
        seconds = n_rows * (n_rows * 1e-9 + summary.n_cells * 4e-11) + edges * 8e-8
        return Estimate(seconds, 60 * summary.n_cells + 24 * edges)
    if not uses_index(summary, metric):
        selecting = n_rows * (2e-5 + 3 * n_rows / CELLS_PER_SECOND)
        return Estimate(all_pairs_seconds(metric, summary) + selecting, 24 * edges + 8000 * n_rows)
    cells = n_rows * summary.n_columns
    seconds = cells * (2e-8 + min(n_rows, 10_000) * 2e-11) + edges * 8e-8
    return Estimate(seconds, 12 * cells + 20 * edges)


def uses_index(summary: Summary, metric: str) -> bool:
    """Whether such a table is searched by the index, rather than by measuring every pair."""
    if metric_in_use(metric, summary) not in GEOMETRIC:
        return False
    is_affordable = keeps_zeros(metric, summary.is_centred) or summary.n_rows <= ALL_PAIRS_ROWS
    return not (_stays_sparse(summary) and is_affordable)


def _stays_sparse(summary: Summary) -> bool:
    is_thin = summary.n_cells < _THIN * summary.n_rows * summary.n_columns
    most_rows = max(ALL_PAIRS_ROWS, _THIN_ROWS_PER_COLUMN * summary.n_columns)
    return is_thin and summary.n_rows <= most_rows


def search_index(
    training: Table, new: Table | None, count: int, metric: str, context: Context
) -> tuple[Matches, Integers, Frame]:
    """The index's own answer, the training rows in the order that it numbers them, and its frame.

    The queries are the `new` rows or, without any, the training rows in that order.
    """
    from algorithms.neighbors.index import Index
    from algorithms.neighbors.sketch import own_neighbors

    frame = Frame.of(training.matrix, metric)
    if new is None:
        return *own_neighbors(frame.rows(training.matrix, context), count, context), frame
    # No sketch: its matrix products would round a row differently beside other rows.
    index = Index.of(frame.rows(training.matrix, context), context)
    return index.neighbors(count, context, frame.rows(new.matrix, context)), index.order, frame


def _search(
    training: Table, new: Table | None, count: int, metric: str, context: Context
) -> NeighborGraph:
    if not uses_index(training.summary(), metric):
        return _measure_all_pairs(training, new, count, metric, context)
    found, order, frame = search_index(training, new, count, metric, context)
    places = order if new is None else np.arange(len(found.rows))
    return NeighborGraph(*_in_order(found, order, places, frame), metric, found.recall)


def _in_order(
    found: Matches, order: Integers, places: Integers, frame: Frame
) -> tuple[Integers, Floats]:
    """The index's answer with the data's own row numbers and units, each line at its place."""
    shape = len(places), found.wanted
    indices, distances = np.empty(shape, np.int32), np.empty(shape)

    def sort(block: slice) -> None:
        # Floats that are not negative are ordered as their bits are, so pairs sort as integers.
        pairs = np.empty((block.stop - block.start, found.wanted), "<u8")
        halves = pairs.view([("row", "<u4"), ("squared", "<f4")])
        halves["row"] = order[found.rows[block, : found.wanted]]
        halves["squared"] = found.squared_distances[block, : found.wanted]
        pairs.sort()
        indices[places[block]] = halves["row"]
        distances[places[block]] = frame.distances(halves["squared"])

    map_blocks(sort, split(len(places), _SORTED_CELLS // found.wanted))
    return indices, distances


def _measure_all_pairs(
    training: Table, new: Table | None, count: int, metric: str, context: Context
) -> NeighborGraph:
    metric = metric_in_use(metric, training)
    measured = Distances.of(training.matrix, metric)
    if (points := measured.as_sparse_points(training.matrix)) is not None:
        from algorithms.neighbors.postings import nearest_sparse

        asking = measured.as_sparse_points(new.matrix) if new else None
        indices, squared = nearest_sparse(points, asking, count, context)
        return NeighborGraph(indices, squared / 2 if metric in ANGULAR else squared**0.5, metric)
    queries = (new or training).matrix
    indices = np.empty((queries.shape[0], count), np.int32)
    distances = np.empty(indices.shape)
    shuffled = context.random("ties").permutation(training.matrix.shape[0])

    def select(block: slice, lines: Floats) -> None:
        for query, line in enumerate(lines, block.start):
            if new is None:
                line[query] = np.inf
            near = np.flatnonzero(line <= np.partition(line, count - 1)[count - 1])
            # Each row breaks ties in its own way, or a few of many equal rows would become hubs.
            ties = shuffled[near - query] if new is None else near
            indices[query] = near[np.lexsort((ties, line[near]))[:count]]
            distances[query] = line[indices[query]]

    measured.map_lines(select, queries, context)
    return NeighborGraph(indices, distances, metric)
