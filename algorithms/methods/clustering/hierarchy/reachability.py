"""Exact searches under mutual reachability: the largest of two rows' distance and their floors.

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
from algorithms.neighbors.frame import Frame
from algorithms.neighbors.graph import uses_index
from algorithms.neighbors.metrics import ANGULAR, Distances, metric_in_use

_NO_GROUP = -1


class Reachability(ABC):
    """Numbers its rows and queries in an order of its own, and has its own scale of costs."""

    order: Integers
    """The rows' positions in the data."""
    query_order: Integers

    @staticmethod
    def of(rows: Table, metric: str, context: Context, new: Table | None = None) -> Reachability:
        if uses_index(rows.summary(), metric):
            return _ByTree(rows.matrix, metric, context, new.matrix if new else None)
        distances = Distances.of(rows.matrix, metric_in_use(metric, rows))
        return _ByAllPairs(distances, (new or rows).matrix, context)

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


class _ByTree(Reachability):
    """Costs are squared distances in the rows' frame, in single precision."""

    def __init__(self, rows: Matrix, metric: str, context: Context, new: Matrix | None) -> None:
        self._frame, self._context = Frame.of(rows, metric), context
        self._tree = KDTree.of(self._frame.rows(rows, context))
        asking = self._tree if new is None else KDTree.of(self._frame.rows(new, context))
        self.order, self.query_order, self._queries = self._tree.order, asking.order, asking.rows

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


class _ByAllPairs(Reachability):
    """Costs are the distances themselves. No link is too dear to find, so limits are ignored."""

    def __init__(self, distances: Distances, queries: Matrix, context: Context) -> None:
        self._distances, self._queries, self._context = distances, queries, context
        self.order, self.query_order = np.arange(distances.n_rows), np.arange(queries.shape[0])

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
