"""The phases of the Leiden algorithm that move nodes.

A node of degree k gains in proportion to (its weight to a community) − penalty × k × (the
community's degree) by joining that community.
"""

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.neighbors.weighted_kernels import AHEAD, GRAPH, fetch_edges, tally
from algorithms.numerics.jit import kernel

# A move must gain this share of the node's degree, so that rounding cannot make moves go round.
_MARGIN = 1e-9


@kernel(f"void({GRAPH}, f8[::1], f8, u4[::1], u4[::1])")
def move_nodes(
    starts: Array,
    others: Array,
    weights: Singles,
    degrees: Floats,
    penalty: float,
    order: Array,
    communities: Array,
) -> None:
    """Move each node to its best community, and queue its neighbours again, until none moves."""
    edges, n_nodes = (starts, others, weights), len(order)
    totals, links = np.zeros(n_nodes, np.float64), np.zeros(n_nodes, np.float64)
    sizes, is_queued = np.zeros(n_nodes, np.int64), np.empty(n_nodes, np.bool_)
    queue, linked = np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes + 1, np.uint32)
    for node in range(n_nodes):
        totals[communities[node]] += degrees[node]
        sizes[communities[node]] += 1
        queue[node], is_queued[node] = order[node], True
    head, tail, vacant = 0, n_nodes, 0
    while head != tail:
        node = queue[head]
        if head + AHEAD < (tail if head < tail else n_nodes):
            fetch_edges(edges, queue[head + AHEAD])
        head = head + 1 if head < n_nodes else 0
        own, price, is_queued[node] = communities[node], penalty * degrees[node], False
        count = tally(edges, node, communities, links, linked, 0)
        totals[own] -= degrees[node]
        best, most = own, links[own] - price * totals[own] + _MARGIN * degrees[node]
        for at in range(count):
            gain = links[linked[at]] - price * totals[linked[at]]
            if gain > most:
                best, most = linked[at], gain
            links[linked[at]] = 0
        if most < 0 and sizes[own] > 1:  # the node is better off alone
            while sizes[vacant]:
                vacant = (vacant + 1) % n_nodes
            best = np.uint32(vacant)
        totals[best] += degrees[node]
        if best == own:
            continue
        communities[node] = best
        sizes[own], sizes[best] = sizes[own] - 1, sizes[best] + 1
        for at in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            other = others[at]
            is_due = (communities[other] != best) & ~is_queued[other]
            queue[np.uint64(tail)] = other
            is_queued[other] |= is_due
            tail += is_due
            tail = tail if tail <= n_nodes else 0


@kernel(f"u4[::1]({GRAPH}, f8[::1], f8, u4[::1], u4[::1])")
def refine(
    starts: Array,
    others: Array,
    weights: Singles,
    degrees: Floats,
    penalty: float,
    order: Array,
    communities: Array,
) -> Array:
    """Connected parts of the communities: each node that is still alone joins the part of its own
    community that gains most. A part has the number of the node that it began with."""
    edges, n_nodes = (starts, others, weights), len(order)
    totals, links = np.zeros(n_nodes, np.float64), np.zeros(n_nodes, np.float64)
    parts, linked = np.empty(n_nodes, np.uint32), np.empty(n_nodes + 1, np.uint32)
    for node in range(n_nodes):
        parts[node], totals[node] = node, degrees[node]
    for turn, node in enumerate(order):
        fetch_edges(edges, order[min(turn + AHEAD, n_nodes - 1)])
        if totals[node] != degrees[node]:
            continue
        best, most = node, 0.0
        for at in range(tally(edges, node, parts, links, linked, 0)):
            part = linked[at]
            gain = links[part] - penalty * degrees[node] * totals[part]
            if gain > most and communities[part] == communities[node]:
                best, most = part, gain
            links[part] = 0
        parts[node], totals[node] = best, 0
        totals[best] += degrees[node]
    return parts
