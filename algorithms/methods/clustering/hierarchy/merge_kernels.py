"""The sequential steps on trees of merges. In such a tree, the n rows are nodes 0 to n − 1, and
merge i makes node n + i, as in SciPy's linkage matrix."""

import numpy as np

from algorithms.core.arrays import Array, Floats, Mask
from algorithms.numerics.jit import kernel


@kernel(forceinline=True)
def _root(parents: Array, node: int) -> int:
    """Union–find with path halving."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel("void(i8[::1], i8[::1], i8[::1], b1[::1])")
def join(firsts: Array, seconds: Array, roots: Array, joined: Mask) -> None:
    """Join the pairs in turn, and mark those that were still apart. Each node gets its root."""
    for edge in range(len(firsts)):
        one, other = _root(roots, firsts[edge]), _root(roots, seconds[edge])
        joined[edge] = one != other
        roots[max(one, other)] = min(one, other)
    for node in range(len(roots)):
        roots[node] = roots[roots[node]]


@kernel("void(i8[::1], i8[::1], b1[::1], b1[::1])")
def match(firsts: Array, seconds: Array, taken: Mask, matched: Mask) -> None:
    """Mark each pair in turn, unless one of the two is in an earlier marked pair."""
    for edge in range(len(firsts)):
        matched[edge] = not (taken[firsts[edge]] or taken[seconds[edge]])
        if matched[edge]:
            taken[firsts[edge]] = taken[seconds[edge]] = True


@kernel("void(i8[::1], i8[::1], i8[:, ::1], i8[::1])")
def order_from_root(firsts: Array, seconds: Array, nodes: Array, order: Array) -> None:
    """Order a tree's edges so that each follows those between it and node 0, by peeling leaves.

    `nodes` starts as zeros, for each node's count of edges and the XOR of their numbers.
    """
    for edge in range(len(firsts)):
        for node in (firsts[edge], seconds[edge]):
            nodes[node, 0] += 1
            nodes[node, 1] ^= edge
    place = len(firsts)
    for start in range(1, len(nodes)):
        node = start
        while node and nodes[node, 0] == 1:
            edge, place, nodes[node, 0] = nodes[node, 1], place - 1, 0
            order[place], node = edge, firsts[edge] + seconds[edge] - node
            nodes[node, 0] -= 1
            nodes[node, 1] ^= edge


@kernel("void(i8[::1], i8[::1], i8[::1], i8[::1], f8[:, ::1])")
def link(firsts: Array, seconds: Array, parents: Array, sizes: Array, merges: Floats) -> None:
    """The nodes and sizes of the merges that the edges of a spanning tree make in turn."""
    for edge in range(len(firsts)):
        one, other = _root(parents, firsts[edge]), _root(parents, seconds[edge])
        parents[one] = parents[other] = node = len(firsts) + 1 + edge
        merges[edge, 0], merges[edge, 1] = min(one, other), max(one, other)
        merges[edge, 3] = sizes[node] = sizes[one] + sizes[other]


@kernel("i8(f8[:, ::1], f8, i8[::1], f8[::1], i8[::1], f8[::1], f8[::1], f8[::1])")
def condense(
    merges: Floats,
    fewest: float,
    homes: Array,
    exits: Floats,
    parents: Array,
    births: Floats,
    deaths: Floats,
    stabilities: Floats,
) -> int:
    """From the root down, follow the clusters that keep `fewest` rows, and count them.

    Each node gets the last cluster that it was in, and the height at which it fell out of that
    (-1 until then). Each cluster gets its parent, the height of its birth, the least positive one
    at which it lost rows, and its stability: Σ over rows of 1 / exit − 1 / birth.
    """
    n_rows, n_clusters = len(merges) + 1, 1
    for merge in range(len(merges) - 1, -1, -1):
        home, exit, height = homes[n_rows + merge], exits[n_rows + merge], merges[merge, 2]
        one = np.int64(merges[merge, 0])
        sizes = merges[one - n_rows, 3] if one >= n_rows else 1.0
        both = sizes, merges[merge, 3] - sizes
        # Copies of a row never part.
        splits = height > 0 and min(both[0], both[1]) >= fewest
        for side in range(2):
            child = np.int64(merges[merge, side])
            homes[child], exits[child] = home, exit
            if exit >= 0 or (not splits and height > 0 and both[side] >= fewest):
                continue
            if height < births[home]:
                stabilities[home] += both[side] * (1 / height - 1 / births[home])
            if height > 0:
                deaths[home] = height
            if splits:
                homes[child], parents[n_clusters] = n_clusters, home
                births[n_clusters] = deaths[n_clusters] = height
                n_clusters += 1
            else:
                exits[child] = height
    return n_clusters


@kernel("void(i8[::1], f8[::1], f8[::1], i8[::1])")
def select(parents: Array, stabilities: Floats, inherited: Floats, chosen: Array) -> None:
    """Choose by excess of mass. Each cluster gets the chosen one that holds it, or else keeps -1.

    A cluster is chosen if it is as stable as the best choice under it. The root never is.
    """
    for cluster in range(len(parents) - 1, 0, -1):
        inherited[parents[cluster]] += max(stabilities[cluster], inherited[cluster])
    for cluster in range(1, len(parents)):
        chosen[cluster] = chosen[parents[cluster]]
        if chosen[cluster] < 0 and stabilities[cluster] >= inherited[cluster]:
            chosen[cluster] = cluster
