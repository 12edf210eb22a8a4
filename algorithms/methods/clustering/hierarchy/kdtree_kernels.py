"""Building a k-d tree, and searching it for sixteen queries at once.

The queries of such a packet take one lane each and go down the tree together, as rays do in Wald et
al. (2001), "Interactive rendering with coherent ray tracing". Where there are too many columns for
the tree to rule anything out, this is still a vectorised scan of all rows.
"""

from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.numerics.jit import WIDE_SIMD, kernel
from algorithms.numerics.simd_kernels import (
    LANES,
    bits_at_most,
    in_both_precisions,
    load,
    load_minus,
    maximum,
    minimum,
    splat,
    store,
    zero_unless_below,
)

START, STOP, LEFT, COLUMN = range(4)
"""A node's range of rows, its first child (0 for a leaf) and the column that divides it."""
FLOOR, WEIGHT, GROUP = range(3)
"""A row's traits, which `kdtree.KDTree` explains."""
SQUARES, TRAITS, PARTNERS, CHEAPEST = 0, 8, 11, 12
"""Where these start among the rows of a search's lanes. The k cheapest costs rise in turn."""
# As many rows are measured together as there are registers for their sums.
STRIDE = 8 if WIDE_SIMD else 4
_SAMPLE_ROWS = 32
_COLUMNS_PER_CHECK = 16
_EVERY_LANE = (1 << LANES) - 1


@kernel(in_both_precisions("i8(T[:, ::1], i8, i8[::1], i8[:, ::1], f8[::1], f8[:, ::1])"))
def divide(
    rows: Array, leaf_rows: int, order: Array, nodes: Array, cuts: Floats, moments: Floats
) -> int:
    """Cut each node at the mean of the column that varies most in a sample. Counts the nodes."""
    nodes[0, START], nodes[0, STOP], node, n_nodes = 0, len(rows), 0, 1
    while node < n_nodes:
        start, stop = nodes[node, START], nodes[node, STOP]
        nodes[node, LEFT] = 0
        if stop - start > leaf_rows:
            origin, sampled = order[start], 0
            for column in range(rows.shape[1]):
                moments[0, column] = moments[1, column] = 0
            for at in range(start, stop, 1 + (stop - start) // _SAMPLE_ROWS):
                row, sampled = np.uint64(order[at]), sampled + 1
                for column in range(rows.shape[1]):
                    offset = np.float64(rows[row, column] - rows[origin, column])
                    moments[0, column] += offset
                    moments[1, column] += offset * offset
            widest, most = 0, 0.0
            for column in range(rows.shape[1]):
                spread = moments[1, column] * sampled - moments[0, column] * moments[0, column]
                if spread > most:
                    widest, most = column, spread
            cut, middle = rows[origin, widest] + moments[0, widest] / sampled, start
            for at in range(start, stop):
                moved = order[at]
                order[at], order[np.uint64(middle)] = order[np.uint64(middle)], moved
                middle += rows[np.uint64(moved), np.uint64(widest)] < cut
            if not start < middle < stop:  # copies of one row
                middle = (start + stop) // 2
            nodes[node, LEFT], nodes[node, COLUMN], cuts[node] = n_nodes, widest, cut
            nodes[n_nodes, START], nodes[n_nodes, STOP] = start, middle
            nodes[n_nodes + 1, START], nodes[n_nodes + 1, STOP] = middle, stop
            n_nodes += 2
        node += 1
    return n_nodes


@kernel(in_both_precisions("void(T[:, ::1], i8[:, ::1], T[:, :, ::1])"))
def enclose(rows: Array, nodes: Array, boxes: Array) -> None:
    """boxes[node] holds the least and the greatest value of each column in the node's rows."""
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node, LEFT]
        for column in range(rows.shape[1]):
            if left:
                low = min(boxes[left, 0, column], boxes[left + 1, 0, column])
                high = max(boxes[left, 1, column], boxes[left + 1, 1, column])
            else:
                low = high = rows[nodes[node, START], column]
                for row in range(nodes[node, START] + 1, nodes[node, STOP]):
                    value = rows[np.uint64(row), column]
                    low, high = min(low, value), max(high, value)
            boxes[node, 0, column], boxes[node, 1, column] = low, high


@kernel(forceinline=True)
def _add_squares(sums: Any, packet: Array, rows: Array, row: int, column: int) -> Any:
    """The sums for four rows from `row` on, with one more column's squared differences."""
    a = load_minus(packet, (column, 0), rows[np.uint64(row), np.uint64(column)])
    b = load_minus(packet, (column, 0), rows[np.uint64(row + 1), np.uint64(column)])
    c = load_minus(packet, (column, 0), rows[np.uint64(row + 2), np.uint64(column)])
    d = load_minus(packet, (column, 0), rows[np.uint64(row + 3), np.uint64(column)])
    return sums[0] + a * a, sums[1] + b * b, sums[2] + c * c, sums[3] + d * d


@kernel(forceinline=True)
def _measure(packet: Array, rows: Array, row: int, reach: Any, lanes: Singles) -> bool:
    """Squared distances to `STRIDE` rows. False as soon as all are known to be out of reach."""
    front = back = (splat(0), splat(0), splat(0), splat(0))
    for first in range(0, rows.shape[1], _COLUMNS_PER_CHECK):
        for column in range(first, min(first + _COLUMNS_PER_CHECK, rows.shape[1])):
            front = _add_squares(front, packet, rows, row, column)
            back = _add_squares(back, packet, rows, row + 4, column) if STRIDE > 4 else front
        least = minimum(
            minimum(minimum(front[0], front[1]), minimum(front[2], front[3])),
            minimum(minimum(back[0], back[1]), minimum(back[2], back[3])),
        )
        if bits_at_most(reach, least) == _EVERY_LANE:
            return False
    for at in range(4):
        store(lanes, (SQUARES + at, 0), front[at])
        store(lanes, (SQUARES + at + 4, 0), back[at])
    return True


@kernel(
    in_both_precisions(
        "void(T[:, ::1], f4[:, ::1], i8[:, ::1], f8[::1], T[:, :, ::1], f4[:, :, ::1], "
        "T[:, ::1], f4[:, ::1], f4[::1], i8[::1], T[:, ::1], f4[:, ::1], i8[::1])"
    )
)
def search(
    rows: Array,
    traits: Singles,
    nodes: Array,
    cuts: Floats,
    boxes: Array,
    trait_boxes: Singles,
    queries: Array,
    query_traits: Singles,
    costs: Singles,
    partners: Array,
    packet: Array,
    lanes: Singles,
    stack: Array,
) -> None:
    """Lower each query's cost to that of its k-th cheapest link, and for k = 1 name the partner.

    The last three are room to work in. `lanes` has `LANES` columns and `CHEAPEST` + k rows.
    """
    kth = len(lanes) - 1
    for first in range(0, len(queries), LANES):
        for lane in range(LANES):
            query = min(first + lane, len(queries) - 1)
            for column in range(rows.shape[1]):
                packet[column, lane] = queries[query, column]
            for trait in range(3):
                lanes[TRAITS + trait, lane] = query_traits[query, trait]
            lanes[CHEAPEST, lane] = costs[query]
        floor, weight = load(lanes, (TRAITS + FLOOR, 0)), load(lanes, (TRAITS + WEIGHT, 0))
        group, limit, partner = (
            load(lanes, (TRAITS + GROUP, 0)),
            load(lanes, (CHEAPEST, 0)),
            splat(-1),
        )
        for rank in range(CHEAPEST, len(lanes)):
            store(lanes, (rank, 0), limit)

        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = np.uint64(stack[np.uint64(depth)])
            # The squared distance within which a row of this node could lower a lane's cost.
            reach = limit * (weight + trait_boxes[node, 1, WEIGHT])
            reach = zero_unless_below(reach, maximum(floor, trait_boxes[node, 0, FLOOR]), reach)
            # Positive unless all the node's rows are in the lane's own group.
            other = maximum(
                group - trait_boxes[node, 0, GROUP], trait_boxes[node, 1, GROUP] - group
            )
            gap = splat(0)
            for column in range(rows.shape[1]):
                below = 0 - load_minus(packet, (column, 0), boxes[node, 0, column])
                above = load_minus(packet, (column, 0), boxes[node, 1, column])
                outside = maximum(maximum(below, above), 0)
                gap += outside * outside
            reach = zero_unless_below(zero_unless_below(reach, 0, other), gap, reach)
            if bits_at_most(reach, 0) == _EVERY_LANE:
                continue
            left = nodes[node, LEFT]
            if left:
                is_right = packet[np.uint64(nodes[node, COLUMN]), LANES // 2] >= cuts[node]
                stack[np.uint64(depth)] = left + 1 - is_right
                stack[np.uint64(depth + 1)] = left + is_right
                depth += 2
                continue

            for start in range(nodes[node, START], nodes[node, STOP], STRIDE):
                if not _measure(packet, rows, start, reach, lanes):
                    continue
                for row in range(start, min(start + STRIDE, nodes[node, STOP])):
                    at = np.uint64(row)
                    square = load(lanes, (SQUARES + row - start, 0))
                    cost = maximum(square, maximum(floor, traits[at, FLOOR]))
                    cost = cost / (weight + traits[at, WEIGHT])
                    apart = group - traits[at, GROUP]
                    cost = maximum(cost, zero_unless_below(np.inf, apart * apart, 1))
                    if kth == CHEAPEST:
                        partner += zero_unless_below(row - partner, cost, limit)
                        limit = minimum(cost, limit)
                    elif bits_at_most(limit, cost) != _EVERY_LANE:
                        rank, here = kth, limit
                        while rank > CHEAPEST:  # each lane's dearer costs move up a place
                            under = load(lanes, (rank - 1, 0))
                            store(lanes, (rank, 0), maximum(under, minimum(here, cost)))
                            rank, here = rank - 1, under
                            if rank % 16 == 0 and bits_at_most(here, cost) == _EVERY_LANE:
                                break
                        store(lanes, (rank, 0), minimum(here, cost))
                        limit = load(lanes, (kth, 0))

        store(lanes, (PARTNERS, 0), partner)
        store(lanes, (kth, 0), limit)
        for lane in range(min(LANES, len(queries) - first)):
            costs[first + lane], partners[first + lane] = lanes[kth, lane], lanes[PARTNERS, lane]
