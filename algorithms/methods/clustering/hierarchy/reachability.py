"""Searches under mutual reachability: the largest of two rows' distance and their floors.

A row's floor is its core distance, or any lower bound on its links that is known. Queries are the
rows themselves, or new ones.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.methods.clustering.hierarchy.kdtree import KDTree, traits_of
from algorithms.methods.clustering.hierarchy.neighbor_lists import NeighborLists
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.frame import Frame
from algorithms.neighbors.graph import neighbor_graph, neighbors_among, uses_index
from algorithms.neighbors.index import Effort, Index
from algorithms.neighbors.metrics import ANGULAR, metric_in_use

_NO_GROUP = -1
_LISTED_RECALL, _FEWEST_PROBES = 0.995, 12


class Reachability(ABC):
    """Numbers its rows and queries in an order of its own, and has its own scale of costs."""

    order: Integers
    """The rows' positions in the data."""
    query_order: Integers

    @staticmethod
    def of(rows: Table, metric: str, context: Context, new: Table | None = None) -> Reachability:
        if uses_index(rows.summary(), metric):
            return _ByTree(rows.matrix, metric, context, new.matrix if new else None)
        return _ByAllPairs(rows, metric, context, new)

    @abstractmethod
    def to_distances(self, costs: Array) -> Floats: ...

    @abstractmethod
    def to_costs(self, distances: Floats) -> Array: ...

    @abstractmethod
    def neighbor_costs(self, rank: int) -> Array:
        """Of each query's `rank`-th nearest row, from 1, with no floors. A row counts itself."""

    @abstractmethod
    def arrange(self, floors: ArrayLike, groups: ArrayLike = 0) -> None:
        """Set the rows' floors and groups for `cheapest`."""

    @abstractmethod
    def cheapest(
        self,
        chosen: Integers,
        floors: ArrayLike = 0,
        groups: ArrayLike = _NO_GROUP,
        limits: ArrayLike = np.inf,
    ) -> tuple[Array, Integers]:
        """The cost of each chosen query's cheapest link out of its group, and the row it leads to;
        the query's limit and -1, if none costs less than that."""

    @abstractmethod
    def list_neighbors(self, count: int) -> NeighborLists:
        """Nearly all of each query's `count` nearest rows, but for itself."""


class _ByTree(Reachability):
    """Costs are squared distances in the rows' frame, in single precision."""

    def __init__(self, rows: Matrix, metric: str, context: Context, new: Matrix | None) -> None:
        self._frame, self._context = Frame.of(rows, metric), context
        self._tree = KDTree.of(self._frame.rows(rows, context))
        asking = self._tree if new is None else KDTree.of(self._frame.rows(new, context))
        self.order, self.query_order, self._queries = self._tree.order, asking.order, asking.rows
        self._new_rows = None if new is None else asking.rows

    def to_distances(self, costs: Array) -> Floats:
        return self._frame.distances(costs)

    def to_costs(self, distances: Floats) -> Array:
        relative = distances / self._frame.distances(np.ones(1))
        return (relative if self._frame.metric in ANGULAR else relative**2).astype(np.float32)

    def neighbor_costs(self, rank: int) -> Array:
        tree = self._tree.with_traits(traits_of(len(self.order), 0, 0.5, 0))
        traits = traits_of(len(self._queries), 0, 0.5, _NO_GROUP)
        return tree.search(self._queries, traits, self._context, "core distances", rank=rank)[0]

    def arrange(self, floors: ArrayLike, groups: ArrayLike = 0) -> None:
        self._tree = self._tree.with_traits(traits_of(len(self.order), floors, 0.5, groups))

    def cheapest(
        self,
        chosen: Integers,
        floors: ArrayLike = 0,
        groups: ArrayLike = _NO_GROUP,
        limits: ArrayLike = np.inf,
    ) -> tuple[Array, Integers]:
        queries, traits = self._queries.take(chosen, 0), traits_of(len(chosen), floors, 0.5, groups)
        return self._tree.search(queries, traits, self._context, "links", limits=limits)

    def list_neighbors(self, count: int) -> NeighborLists:
        index = Index.of(self._tree.rows, self._context)
        effort = Effort(_LISTED_RECALL, _FEWEST_PROBES, most_candidates=len(self.order))
        found = index.neighbors(count, self._context, self._new_rows, effort)
        places = index.order.argsort() if self._new_rows is None else slice(None)
        others = index.order.astype(np.int32)[found.rows[places, :count]]
        return NeighborLists(others, found.squared_distances[places, :count])


class _ByAllPairs(Reachability):
    """Costs are the distances themselves. No link is too dear to find, so limits are ignored."""

    def __init__(self, rows: Table, metric: str, context: Context, new: Table | None) -> None:
        self._rows, self._metric, self._new, self._context = rows, metric, new, context
        self._queries = queries = (new or rows).matrix
        self._distances = Distances.of(rows.matrix, metric_in_use(metric, rows))
        self.order, self.query_order = np.arange(rows.matrix.shape[0]), np.arange(queries.shape[0])

    def to_distances(self, costs: Array) -> Floats:
        return costs

    def to_costs(self, distances: Floats) -> Array:
        return distances

    def neighbor_costs(self, rank: int) -> Array:
        def select(_: slice, lines: Floats) -> Floats:
            lines.partition(rank - 1, axis=1)
            return lines[:, rank - 1].copy()

        return np.concatenate(self._distances.map_lines(select, self._queries, self._context))

    def arrange(self, floors: ArrayLike, groups: ArrayLike = 0) -> None:
        self._floors, self._groups = floors, groups

    def cheapest(
        self,
        chosen: Integers,
        floors: ArrayLike = 0,
        groups: ArrayLike = _NO_GROUP,
        limits: ArrayLike = np.inf,
    ) -> tuple[Array, Integers]:
        costs, partners = np.empty(len(chosen)), np.empty(len(chosen), np.int64)
        own_groups = np.broadcast_to(groups, len(chosen))

        def select(block: slice, lines: Floats) -> None:
            np.maximum(lines, self._floors, out=lines)
            np.copyto(lines, np.inf, where=own_groups[block, None] == self._groups)
            costs[block], partners[block] = lines.min(axis=1), lines.argmin(axis=1)

        if len(chosen):
            self._distances.map_lines(select, self._queries.take(chosen), self._context)
        return np.maximum(costs, floors), partners

    def list_neighbors(self, count: int) -> NeighborLists:
        search = count, self._metric, self._context
        rows, new = self._rows, self._new
        graph = neighbors_among(rows, new, *search) if new else neighbor_graph(rows, *search)
        return NeighborLists(graph.indices, graph.distances)
