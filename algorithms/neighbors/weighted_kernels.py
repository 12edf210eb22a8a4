"""Walking and coarsening a graph in compressed rows with positive weights."""

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.numerics.jit import kernel, prefetch

GRAPH = "i8[::1], u4[::1], f4[::1]"
"""The types of a `WeightedGraph`'s members."""
AHEAD = 4
"""How many nodes to prefetch by, where they are visited out of order."""


@kernel(forceinline=True)
def tally(
    edges: tuple[Array, Array, Singles],
    node: int,
    groups: Array,
    links: Floats,
    linked: Array,
    count: int,
) -> int:
    """Add a node's weight to each group to `links`, and list the new groups after the first
    `count` of `linked`. Returns how many are listed. The caller puts `links` back to zero."""
    starts, others, weights = edges
    for at in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
        group = groups[others[at]]
        linked[np.uint64(count)] = group
        count += links[group] == 0
        links[group] += weights[at]
    return count


@kernel(forceinline=True)
def fetch_edges(edges: tuple[Array, Array, Singles], node: int) -> None:
    starts, others, weights = edges
    for at in (starts[node], starts[node] + 16):
        prefetch(others, (at,))
        prefetch(weights, (at,))


@kernel(f"Tuple(({GRAPH}))({GRAPH}, u4[::1], i8)")
def aggregate(
    starts: Array, others: Array, weights: Singles, groups: Array, n_groups: int
) -> tuple[Array, Array, Singles]:
    """The graph between groups of nodes."""
    edges, ends = (starts, others, weights), np.zeros(n_groups + 1, np.int64)
    for group in groups:
        ends[group + 1] += 1
    for group in range(n_groups):
        ends[group + 1] += ends[group]
    members = np.empty(len(groups), np.uint32)
    for node, group in enumerate(groups):
        members[ends[group]] = node
        ends[group] += 1

    new_starts = np.zeros(n_groups + 1, np.int64)
    new_others, new_weights = np.empty(len(others), np.uint32), np.empty(len(others), np.float32)
    links, linked = np.zeros(n_groups, np.float64), np.empty(n_groups + 1, np.uint32)
    length = 0
    for group in range(n_groups):
        count = 0
        for at in range(ends[group - 1] if group else 0, ends[group]):
            fetch_edges(edges, members[min(at + AHEAD, len(members) - 1)])
            count = tally(edges, members[at], groups, links, linked, count)
        for at in range(count):
            if linked[at] != group:
                new_others[length], new_weights[length] = linked[at], links[linked[at]]
                length += 1
            links[linked[at]] = 0
        new_starts[group + 1] = length
    return new_starts, new_others[:length], new_weights[:length]


@kernel("i8[::1](i8[::1], u4[::1], i8[::1], u4[::1])")
def grow_cells(starts: Array, others: Array, seeds: Array, cells: Array) -> Array:
    """Give each node the cell of the seed that is fewest edges away, by breadth-first search.

    A component without a seed gets one. Returns all the seeds, in the order of their cells.
    """
    n_nodes = len(cells)
    queue, all_seeds = np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        cells[node] = n_nodes
    for cell, seed in enumerate(seeds):
        queue[cell], all_seeds[cell], cells[seed] = seed, seed, cell
    n_cells = length = len(seeds)
    unreached = 0
    for head in range(n_nodes):
        if head == length:
            while cells[unreached] < n_nodes:
                unreached += 1
            queue[length], all_seeds[n_cells], cells[unreached] = unreached, unreached, n_cells
            n_cells, length = n_cells + 1, length + 1
        if length == n_nodes:
            break
        node = queue[head]
        for at in range(starts[node], starts[node + 1]):
            if cells[others[at]] == n_nodes:
                cells[others[at]], queue[length] = cells[node], others[at]
                length += 1
    return all_seeds[:n_cells]
