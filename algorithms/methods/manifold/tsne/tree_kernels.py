"""Repulsion by a Barnes–Hut tree, walked once for a whole group of near points.

A walk lists sources (single points, and far boxes as their centres of mass) in the rows x, y, z and
mass. Nodes are in depth-first order, so a node's first child follows it and a walk needs no stack.
"""

from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.numerics.jit import kernel
from algorithms.numerics.simd_kernels import LANES, load, splat, store, total

# The columns of `links`: a node's range of points, and the node after its last descendant.
START, STOP, NEXT = range(3)
# The columns of `nodes` and of `sources` after x, y and z.
MASS, SQUARED_RADIUS = 3, 4
_LEAF_POINTS = 12
_GROUP_POINTS = 64
# The kernel is flat near zero, so a small enough box is one source even at no distance.
_SOFTENING = np.float32(0.25)
_TREE = "f4[:, ::1], f4[:, ::1], u4[:, ::1]"


@kernel(forceinline=True)
def _box(points: Singles, start: int, stop: int) -> Any:
    x0 = y0 = z0 = np.float32(np.inf)
    x1 = y1 = z1 = np.float32(-np.inf)
    for at in range(np.uint64(start), np.uint64(stop)):
        x, y, z = points[at, 0], points[at, 1], points[at, 2]
        x0, y0, z0 = min(x0, x), min(y0, y), min(z0, z)
        x1, y1, z1 = max(x1, x), max(y1, y), max(z1, z)
    return (x0, y0, z0), (x1, y1, z1)


@kernel(forceinline=True)
def _partition(points: Singles, start: int, stop: int, axis: int, middle: float) -> int:
    """Without a branch: every point is swapped, and the boundary moves only past the low ones."""
    halves = points.view(np.uint64)
    boundary = np.uint64(start)
    for at in range(np.uint64(start), np.uint64(stop)):
        low = points[at, np.uint64(axis)] < middle
        halves[at, 0], halves[boundary, 0] = halves[boundary, 0], halves[at, 0]
        halves[at, 1], halves[boundary, 1] = halves[boundary, 1], halves[at, 1]
        boundary += np.uint64(low)
    return np.int64(boundary)  # type: ignore[return-value]


@kernel(f"Tuple(({_TREE}, i8[::1]))(f4[:, ::1])", fastmath={"nnan", "nsz"})
def build(given: Singles) -> tuple[Singles, Singles, Array, Array]:
    """Halve boxes across their longest side. Returns points, nodes, links and the groups' nodes.

    The points come back in the tree's order, with their row numbers' bits as a fourth column.
    """
    points = np.zeros((len(given), 4), np.float32)
    numbers = points.view(np.uint32)
    for row in range(len(given)):
        for axis in range(min(given.shape[1], 3)):
            points[row, axis] = given[row, axis]
        numbers[row, 3] = row
    nodes = np.empty((2 * len(points), 5), np.float32)
    links = np.empty((2 * len(points), 3), np.uint32)
    groups = np.empty(len(points), np.int64)
    waiting = np.empty((len(points) + 1, 2), np.int64)
    waiting[0, 0], waiting[0, 1] = 0, len(points)
    n_waiting, n_nodes, n_groups, grouped = 1, 0, 0, 0
    while n_waiting:
        n_waiting -= 1
        start, stop = waiting[n_waiting, 0], waiting[n_waiting, 1]
        low, high = _box(points, start, stop)
        sides = high[0] - low[0], high[1] - low[1], high[2] - low[2]
        nodes[n_nodes, SQUARED_RADIUS] = (sides[0] ** 2 + sides[1] ** 2 + sides[2] ** 2) / 4
        links[n_nodes, START], links[n_nodes, STOP] = start, stop
        if start >= grouped and stop - start <= _GROUP_POINTS:
            groups[n_groups], n_groups, grouped = n_nodes, n_groups + 1, stop
        n_nodes += 1
        if stop - start > _LEAF_POINTS:
            axis = 0 if sides[0] >= max(sides[1], sides[2]) else 1 if sides[1] >= sides[2] else 2
            middle = _partition(
                points, start, stop, axis, low[axis] + sides[axis] * np.float32(0.5)
            )
            if not start < middle < stop:  # the points coincide
                middle = (start + stop) // 2
            waiting[n_waiting, 0], waiting[n_waiting + 1, 0] = middle, start
            waiting[n_waiting, 1], waiting[n_waiting + 1, 1] = stop, middle
            n_waiting += 2

    for node in range(n_nodes - 1, -1, -1):
        start, stop = links[node, START], links[node, STOP]
        nodes[node, MASS] = mass = np.float32(stop - start)
        if mass <= _LEAF_POINTS:
            links[node, NEXT] = node + 1
            x = y = z = np.float32(0)
            for at in range(start, stop):
                x, y, z = x + points[at, 0], y + points[at, 1], z + points[at, 2]
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = x / mass, y / mass, z / mass
        else:
            second = links[node + 1, NEXT]
            links[node, NEXT], share = links[second, NEXT], nodes[second, MASS] / mass
            for axis in range(3):
                first = nodes[node + 1, axis]
                nodes[node, axis] = first + share * (nodes[second, axis] - first)
    return points, nodes[:n_nodes], links[:n_nodes], groups[:n_groups]


@kernel(forceinline=True)
def _list_source(table: Singles, row: Any, mass: float, sources: Singles, length: int) -> int:
    at = np.uint64(length)
    sources[0, at], sources[1, at], sources[2, at] = table[row, 0], table[row, 1], table[row, 2]
    sources[MASS, at] = mass
    return length + 1


@kernel(fastmath={"nnan", "nsz", "contract"})
def _walk(tree: Any, low: Any, high: Any, own: int, angle: float, sources: Singles) -> Any:
    """List the sources for targets in a box: how many, and where those of node `own` start."""
    points, nodes, links = tree
    node, length, own_start, zero = np.uint64(0), 0, 0, np.float32(0)
    while node < len(nodes):
        gap = _SOFTENING
        for axis in range(3):
            outside = max(low[axis] - nodes[node, axis], nodes[node, axis] - high[axis], zero)
            gap += outside * outside
        holds_targets = node <= own < links[node, NEXT]
        if nodes[node, SQUARED_RADIUS] < angle * angle * gap and not holds_targets:
            length = _list_source(nodes, node, nodes[node, MASS], sources, length)
        elif node == own or nodes[node, MASS] <= _LEAF_POINTS:
            own_start = length if node == own else own_start
            for at in range(links[node, START], links[node, STOP]):
                length = _list_source(points, at, 1, sources, length)
        else:
            node += np.uint64(1)
            continue
        node = np.uint64(links[node, NEXT])
    for row in range(4):
        store(sources, (row, length), splat(0))
    return length, own_start


@kernel(forceinline=True)
def _repel(sources: Singles, length: int, x: float, y: float, z: float, solid: bool) -> Any:
    """Σ m w² (y − source) by axis, and Σ m w, where w = 1 / (1 + ‖y − source‖²)."""
    sum_x = sum_y = sum_z = masses = splat(0)
    for at in range(0, length, LANES):
        dx, dy = x - load(sources, (0, at)), y - load(sources, (1, at))
        dz, spread = z - load(sources, (2, at)), 1 + dx * dx + dy * dy
        w = 1 / (spread + dz * dz if solid else spread)
        mass = w * load(sources, (MASS, at))
        strength = mass * w
        sum_x, sum_y, masses = sum_x + strength * dx, sum_y + strength * dy, masses + mass
        if solid:
            sum_z += strength * dz
    return total(sum_x), total(sum_y), total(sum_z), total(masses)


@kernel(f"f8({_TREE}, i8[::1], f4, f4[:, ::1])")
def repel_groups(
    points: Singles, nodes: Singles, links: Array, groups: Array, angle: float, push: Singles
) -> float:
    """pushᵢ = Σⱼ w² (yᵢ − yⱼ) for the points of those groups. Returns their Σ w."""
    sources = np.empty((4, len(points) + LANES), np.float32)
    numbers, result = points.view(np.uint32), 0.0
    for group in groups:
        start, stop = np.int64(links[group, START]), np.int64(links[group, STOP])
        low, high = _box(points, start, stop)  # type: ignore[arg-type]
        length, own_start = _walk((points, nodes, links), low, high, group, angle, sources)
        for at in range(start, stop):
            sources[MASS, own_start + at - start] = 0
            row, x, y, z = numbers[at, 3], points[at, 0], points[at, 1], points[at, 2]
            if push.shape[1] > 2:
                x, y, push[row, 2], mass = _repel(sources, length, x, y, z, True)
            else:
                x, y, _, mass = _repel(sources, length, x, y, z, False)
            push[row, 0], push[row, 1] = x, y
            sources[MASS, own_start + at - start] = 1
            result += mass
    return result


@kernel(f"void({_TREE}, f4, f8[:, :, ::1], f4[:, ::1], i8, f8[:, ::1])")
def settle(
    points: Singles,
    nodes: Singles,
    links: Array,
    angle: float,
    anchors: Floats,
    weights: Singles,
    iterations: int,
    places: Floats,
) -> None:
    """Move each place, alone, down −Σ weight ln w(anchor) + ln Σ w(point of the tree).

    A step divides the gradient by Σ weight w, which bounds the attraction's curvature.
    """
    sources, one = np.empty((4, len(points) + LANES), np.float32), np.float32(1)
    for row in range(len(places)):
        x, y, z = places[row, 0], places[row, 1], places[row, 2]
        listed_x, listed_y, listed_z, length = np.inf, np.inf, np.inf, 0
        for _ in range(iterations):
            if max(abs(x - listed_x), abs(y - listed_y), abs(z - listed_z)) > 1:
                listed_x, listed_y, listed_z = x, y, z
                centre = np.float32(x), np.float32(y), np.float32(z)
                low = centre[0] - one, centre[1] - one, centre[2] - one
                high = centre[0] + one, centre[1] + one, centre[2] + one
                length, _ = _walk((points, nodes, links), low, high, -1, angle, sources)
            push_x, push_y, push_z, mass = _repel(sources, length, x, y, z, True)
            move_x, move_y, move_z, stiffness = push_x / mass, push_y / mass, push_z / mass, 0.0
            for slot in range(anchors.shape[1]):
                dx, dy = anchors[row, slot, 0] - x, anchors[row, slot, 1] - y
                dz = anchors[row, slot, 2] - z
                pull = weights[row, slot] / (1 + dx * dx + dy * dy + dz * dz)
                move_x, move_y, move_z = move_x + pull * dx, move_y + pull * dy, move_z + pull * dz
                stiffness += pull
            x, y, z = x + move_x / stiffness, y + move_y / stiffness, z + move_z / stiffness
        places[row, 0], places[row, 1], places[row, 2] = x, y, z
