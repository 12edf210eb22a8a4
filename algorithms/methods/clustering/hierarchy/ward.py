"""Ward's merges from the clusters' centres, with no matrix of distances.

Two clusters that are each other's cheapest merge stay so whatever else merges (Murtagh, 1983, "A
survey of recent advances in hierarchical clustering algorithms"), so each round merges all such.
"""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.methods.clustering.hierarchy import merge_kernels as kernels
from algorithms.methods.clustering.hierarchy.kdtree import KDTree, traits_of
from algorithms.methods.clustering.hierarchy.spanning_tree import Edges


def ward_tree(rows: Floats, context: Context) -> Edges:
    """An edge for each merge, from a row of one cluster to a row of the other."""
    n_rows = len(rows)
    # A cluster goes by the number of one of its rows. Copies would merge a pair a round.
    alive, originals = _distinct(rows)
    copies = np.flatnonzero(originals != np.arange(n_rows))
    edges = [(copies, originals[copies], np.zeros(len(copies)))]
    centres, sizes = rows.copy(), np.bincount(originals, minlength=n_rows).astype(np.float64)
    costs, partners = np.empty(n_rows, np.float32), np.full(n_rows, -1)
    heights = np.zeros(n_rows)
    while len(alive) > 1:
        tree = KDTree.of(centres[alive])
        alive = alive[tree.order]
        tree = tree.with_traits(traits_of(len(alive), 0, 1 / sizes[alive], alive))
        asking = np.flatnonzero(partners[alive] < 0)
        within = _reporting(context, n_rows - len(alive), n_rows - 1)
        found = tree.search(tree.rows[asking], tree.traits[asking], within, "merges")
        costs[alive[asking]], partners[alive[asking]] = found[0], alive[found[1]]

        # Where merges tie, a partner may have named another at the same cost.
        ready = alive[costs[alive] <= costs[partners[alive]]]
        merged, matched = np.zeros(n_rows, bool), np.empty(len(ready), bool)
        kernels.match(ready, partners[ready], merged, matched)
        kept, gone = ready[matched], partners[ready[matched]]
        gaps, shares = centres[gone] - centres[kept], sizes[gone] / (sizes[kept] + sizes[gone])
        rises = np.sqrt(2 * sizes[kept] * shares * np.vecdot(gaps, gaps))
        # Rounding must not put a merge below those that it builds on.
        heights[kept] = np.maximum(rises, np.maximum(heights[kept], heights[gone]))
        edges.append((kept, gone, heights[kept]))
        centres[kept] += shares[:, None] * gaps
        sizes[kept] += sizes[gone]
        sizes[gone] = 0
        alive = alive[sizes[alive] > 0]
        partners[alive[merged[alive] | merged[partners[alive]]]] = -1
    return Edges(*map(np.concatenate, zip(*edges, strict=True)))


def _distinct(rows: Floats) -> tuple[Integers, Integers]:
    """The rows that copy no earlier one, and for each row the first that it equals."""
    as_bytes = rows.view((np.void, rows.strides[0]))[:, 0]
    _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, firsts[kinds]


def _reporting(context: Context, step: int, total: int) -> Context:
    """A context in which a round's search reports the progress of the whole."""
    return Context(callback=lambda progress: context.report(progress.stage, step, total))
