"""Nearest neighbours by an inverted-file (IVF) index (Sivic and Zisserman, 2003).

k-means divides the rows into cells, and a query probes the nearest of them. The number of probes is
tuned on a sample, usually to 97% recall, since data differs widely in this.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Singles
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.neighbors import search_kernels as kernels
from algorithms.neighbors.frame import EXACT_SEARCH_ROWS
from algorithms.numerics.simd_kernels import padded

_CELL_ROWS = 128
_QUERY_BLOCK = 256
_SAMPLE_ROWS = 256
_TRAINING_ROWS_PER_CELL = 32
_ROUNDS = 4
_MOST_SCANNED_CENTRES, _FEWEST_GROUP_PROBES = 1000, 6
# Within this multiple of the misses that are allowed, the probes rise in small steps.
_CLOSE_MISSES = 8 / 3
_POOR_RECALL = 0.8
_NOBODY = -1


class Effort(NamedTuple):
    """How hard to search."""

    recall: float
    fewest_probes: int
    """For the rare rows that the sample does not speak for."""
    most_candidates: int
    """Rows with no structure would need every cell, and so time that grows with their square."""


USUAL_EFFORT = Effort(recall=0.97, fewest_probes=2, most_candidates=30_000)


class Matches(NamedTuple):
    """A row per query, in no order, padded to whole lanes with infinite distances."""

    rows: Array
    squared_distances: Singles
    wanted: int
    recall: float = 1.0
    """The estimated share of the true neighbours that are among them."""


@dataclass(frozen=True)
class Cells:
    """Rows in consecutive groups, laid out for the kernels."""

    panels: Array
    first_panels: Array
    first_rows: Array

    @classmethod
    def of(cls, rows: Array, first_rows: Array | None = None) -> Cells:
        if first_rows is None:
            first_rows = np.append(np.arange(0, len(rows), 2 * _CELL_ROWS), len(rows))
        first_panels = np.append(0, np.cumsum(-(-np.diff(first_rows) // kernels.PANEL)))
        panels = np.full((first_panels[-1], rows.shape[1], kernels.PANEL), np.inf, rows.dtype)
        kernels.pack(rows, first_rows, first_panels, panels)
        return cls(panels, first_panels, first_rows)

    def __len__(self) -> int:
        return len(self.first_rows) - 1

    def search(
        self, queries: Array, count: int, selves: Array | None = None, probes: Array | None = None
    ) -> Matches:
        """Among the cells in each query's `probes`, or among all."""
        if probes is None:
            probes = np.tile(np.arange(len(self), dtype=np.uint32), (len(queries), 1))
        if selves is None:
            selves = np.full(len(queries), _NOBODY)
        found = room_for(len(queries), count)
        layout = self.panels, self.first_panels, self.first_rows
        kernels.search(queries, selves, probes, *layout, count, *found[:2])
        return found


@dataclass(frozen=True)
class Index:
    order: Array
    """The rows' positions in the data. Near rows are mostly near in this order too."""
    rows: Array
    """In that order, which is also how neighbours are numbered."""
    cells: Cells
    centres: Index | None
    """Of the cells. Where they are many, they have cells of their own."""

    @classmethod
    def of(cls, rows: Array, context: Context) -> Index:
        if len(rows) <= EXACT_SEARCH_ROWS:
            return cls._undivided(rows)
        return cls._divided(rows, max(_CELL_ROWS, math.isqrt(len(rows)) // 3), context)

    @classmethod
    def of_centres(cls, centres: Array, context: Context) -> Index:
        if len(centres) <= _MOST_SCANNED_CENTRES:
            return cls._undivided(centres)
        return cls._divided(centres, _TRAINING_ROWS_PER_CELL, context)

    @classmethod
    def _undivided(cls, rows: Array) -> Index:
        return cls(np.arange(len(rows)), rows, Cells.of(rows), None)

    @classmethod
    def _divided(cls, rows: Array, cell_rows: int, context: Context) -> Index:
        centres = _centres(rows, len(rows) // cell_rows, context)
        homes = _nearest_centre(rows, centres, context)
        order = np.argsort(homes, kind="stable")
        rows, homes = rows[order], homes[order]
        # Copies of one row can fill a cell without limit, so large cells are cut up.
        places = np.arange(len(rows)) - np.searchsorted(homes, homes)
        starts = np.flatnonzero(places % (4 * cell_rows) == 0)
        first_rows = np.append(starts, len(rows))
        cells = np.repeat(np.arange(len(starts), dtype=np.uint32), np.diff(first_rows))
        return cls(
            order, rows, Cells.of(rows, first_rows), cls.of_centres(_means(rows, cells), context)
        )

    def nearest_centres(self, queries: Array, count: int, ties: Array) -> Array:
        """For an index of centres: nearly each query's nearest, as they were numbered. `ties` are
        negative, so as to bar none, yet let each query break ties in its own way."""
        found = self._search(queries, count, ties, _FEWEST_GROUP_PROBES + count // 2)
        return self.order.take(found.rows[:, :count]).astype(np.uint32)

    def neighbors(
        self,
        count: int,
        context: Context,
        queries: Array | None = None,
        effort: Effort = USUAL_EFFORT,
    ) -> Matches:
        """Of the queries, or else of each row among the others."""
        n_probes, recall = self._probes_needed(count, effort, context)
        asking = self.rows if queries is None else queries
        selves = np.arange(len(asking)) if queries is None else np.full(len(asking), _NOBODY)
        whole = room_for(len(asking), count)

        def search(block: slice) -> None:
            context.report("neighbours", block.start, len(asking))
            found = self._search(asking[block], count, selves[block], n_probes)
            whole.rows[block], whole.squared_distances[block] = found[:2]

        map_blocks(search, split(len(asking), _QUERY_BLOCK))
        return whole._replace(recall=recall)

    def _search(self, queries: Array, count: int, selves: Array, n_probes: int) -> Matches:
        if self.centres is None or n_probes >= len(self.cells):
            return self.cells.search(queries, count, selves)
        probes = self.centres.nearest_centres(queries, n_probes, np.minimum(selves, -2 - selves))
        found = self.cells.search(queries, count, selves, probes)
        if (short := np.isinf(found.squared_distances[:, count - 1])).any():
            wider = self._search(queries[short], count, selves[short], 2 * n_probes)
            found.rows[short], found.squared_distances[short] = wider[:2]
        return found

    def _probes_needed(self, count: int, effort: Effort, context: Context) -> tuple[int, float]:
        """And the recall that they reach on a sample."""
        if self.centres is None:
            return len(self.cells), 1.0
        sample = context.random("recall").choice(len(self.rows), _SAMPLE_ROWS, replace=False)
        parts = np.array_split(np.sort(sample), 4)

        def distances(n_probes: int) -> Singles:
            context.report("neighbours", 0, len(self.rows))
            found = map_blocks(lambda at: self._search(self.rows[at], count, at, n_probes), parts)
            return np.vstack([each.squared_distances[:, :count] for each in found])

        radii = distances(len(self.cells)).max(axis=1, keepdims=True)
        most = len(self.cells) * max(effort.most_candidates, 20 * count) // len(self.rows)
        n_probes = effort.fewest_probes + len(self.cells) * count // len(self.rows)
        while (recall := np.mean(distances(n_probes) <= radii)) < effort.recall and n_probes < most:
            is_close = 1 - recall < _CLOSE_MISSES * (1 - effort.recall)
            n_probes = min(most, math.ceil(n_probes * (1.2 if is_close else 1.7)))
        if recall < _POOR_RECALL:
            context.warn(
                f"The rows have little structure to search by, so about {recall:.0%} of their "
                "nearest neighbours were found, and slightly further rows stand in for the rest. "
                "Fewer columns (prepare.pca) would help."
            )
        return n_probes, float(recall)


def all_squared_distances(rows: Array, context: Context) -> Singles:
    """Between all rows. Infinite from a row to itself, and in the columns that pad the lanes."""
    panels = Cells.of(rows).panels
    distances = np.empty((len(rows), len(panels) * kernels.PANEL), np.float32)

    def measure(block: slice) -> None:
        context.report("distances", block.start, len(rows))
        kernels.measure(rows, np.arange(block.start, block.stop), panels, distances[block])

    map_blocks(measure, split(len(rows), _QUERY_BLOCK))
    np.fill_diagonal(distances, np.inf)
    return distances


def room_for(n_queries: int, count: int) -> Matches:
    shape = n_queries, padded(count)
    return Matches(np.empty(shape, np.uint32), np.empty(shape, np.float32), count)


def _centres(rows: Array, count: int, context: Context) -> Array:
    """A few rounds of Lloyd's algorithm on a sample; near centres come out adjacent."""
    from scipy.spatial import KDTree

    chosen = context.random("cells").choice(len(rows), count * _TRAINING_ROWS_PER_CELL, False)
    sample = rows[chosen]
    centres = sample[:count]
    for _ in range(_ROUNDS):
        centres = _means(sample, _nearest_centre(sample, centres, context))
    ordered: Array = centres[KDTree(centres, leafsize=1).indices]
    return ordered


def _nearest_centre(rows: Array, centres: Array, context: Context) -> Array:
    index = Index.of_centres(centres, context)

    def assign(block: slice) -> Array:
        context.report("indexing", block.start, len(rows))
        ties = np.full(block.stop - block.start, _NOBODY)
        return index.nearest_centres(rows[block], 1, ties)[:, 0]

    return np.concatenate(map_blocks(assign, split(len(rows), 2 * _QUERY_BLOCK)))


def _means(rows: Array, groups: Array) -> Array:
    """Of the groups that have a row."""
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), rows.shape[1]), rows.dtype)
    kernels.add_rows(rows, groups, sums)
    return (sums[sizes > 0] / sizes[sizes > 0, None]).astype(rows.dtype)
