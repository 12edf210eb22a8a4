"""The minimum spanning tree by Borůvka's algorithm, and the merges that its edges make."""

from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.methods.clustering.hierarchy import merge_kernels as kernels
from algorithms.methods.clustering.hierarchy.neighbor_lists import NeighborLists
from algorithms.methods.clustering.hierarchy.reachability import Reachability

# One row in so many searches first, so that the others have a cost to beat.
_SCOUTS = 32


class Edges(NamedTuple):
    firsts: Integers
    seconds: Integers
    heights: Floats

    def as_merges(self) -> Floats:
        """SciPy's linkage matrix, given a spanning tree. Equal edges keep their order."""
        rising, n_nodes = self.heights.argsort(kind="stable"), 2 * len(self.heights) + 1
        merges = np.empty((len(rising), 4))
        merges[:, 2] = self.heights[rising]
        nodes = np.arange(n_nodes), np.ones(n_nodes, np.int64)
        kernels.link(self.firsts[rising], self.seconds[rising], *nodes, merges)
        return merges


def spanning_tree(search: Reachability, cores: Array, lists: NeighborLists | None = None) -> Edges:
    """In each round, every group of rows takes its cheapest link to another.

    Args:
        search: Among the rows themselves.
        cores: Each row's core distance, in the search's order and scale.
        lists: If given, only the links that may lie beyond them are searched for.
    """
    n_rows = n_groups = len(cores)
    # A row's cheapest link out of its group costs at least this, and just this if it has a partner.
    costs, partners, groups = cores.copy(), np.full(n_rows, -1), np.arange(n_rows)
    edges = [(groups[:0], groups[:0], costs[:0])]
    while n_groups > 1:
        search.arrange(cores, groups)
        linked = np.flatnonzero(partners >= 0)
        partners[linked[groups[partners[linked]] == groups[linked]]] = -1
        if lists:
            lists.settle(costs, partners, cores, groups)
        linked = np.flatnonzero(partners >= 0)
        best = np.full(n_groups, np.inf, costs.dtype)
        np.minimum.at(best, groups[linked], costs[linked])
        for step in (_SCOUTS, 1) if n_groups * _SCOUTS < n_rows else (1,):
            asking = np.flatnonzero((costs < best[groups]) & (partners < 0))[::step]
            own = groups[asking]
            costs[asking], partners[asking] = search.cheapest(asking, costs[asking], own, best[own])
            np.minimum.at(best, own, costs[asking])
        # With one link a group, a cycle has equal costs, and any link of it may be left out.
        tied = np.flatnonzero((costs == best[groups]) & (partners >= 0))
        winners = np.zeros(n_groups, np.int64)
        np.maximum.at(winners, groups[tied], tied)
        roots, joined = np.arange(n_groups), np.empty(n_groups, bool)
        kernels.join(groups[winners], groups[partners[winners]], roots, joined)
        winners = winners[joined]
        edges.append((winners, partners[winners], costs[winners]))
        numbers = np.cumsum(roots == np.arange(n_groups)) - 1
        groups, n_groups = numbers[roots][groups], n_groups - len(winners)
    firsts, seconds, heights = map(np.concatenate, zip(*edges, strict=True))
    firsts, seconds = search.order[firsts], search.order[seconds]
    # A row's core distance is often the height of all its edges. It then merges first with the side
    # of row 0, as it does under Prim's algorithm, which other programs use.
    order = np.empty(len(firsts), np.int64)
    kernels.order_from_root(firsts, seconds, np.zeros((n_rows, 2), np.int64), order)
    return Edges(firsts[order], seconds[order], search.to_distances(heights[order]))
