"""Squared distances to rows stored in panels, and the selection of the smallest.

A panel holds a few rows, transposed. Distances are sums of squared differences: unlike the usual
‖a‖² − 2ab + ‖b‖², they lose nothing to cancellation and do not depend on the other queries.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from algorithms.core.arrays import Array, Singles
from algorithms.numerics.jit import WIDE_SIMD, kernel
from algorithms.numerics.simd_kernels import (
    LANES,
    bits_at_most,
    in_both_precisions,
    load,
    load_minus,
    splat,
    store,
)

# Four queries' sums must stay in registers: with AVX2, twice the lanes spill and take 2.4× as long.
PANEL = 2 * LANES if WIDE_SIMD else LANES
_LOW_HALF = 0xFFFFFFFF
_LARGEST = np.finfo(np.float32).max
# Scrambling the row numbers breaks ties differently for each query, so that no copy of a much
# repeated row becomes the neighbour of all the others.
SALT, SCRAMBLE = 0x2C1B3C6D, 0x61C88647
_UNSCRAMBLE = pow(SCRAMBLE, -1, 1 << 32)


@kernel(forceinline=True)
def _add_squares(sums: Any, panels: Array, panel: int, column: int, value: float) -> Any:
    left = load_minus(panels, (panel, column, 0), value)
    right = load_minus(panels, (panel, column, LANES), value) if PANEL > LANES else splat(0)
    return sums[0] + left * left, sums[1] + right * right


@kernel(in_both_precisions("void(T[:, ::1], i8[::1], T[:, :, ::1], f4[:, ::1])"))
def measure(queries: Array, chosen: Array, panels: Array, out: Singles) -> None:
    """out[s, j] = ‖queries[chosen[s]] − row j of the panels‖², four queries at a time."""
    last = len(chosen) - 1
    for panel in range(len(panels)):
        for slot in range(0, len(chosen), 4):
            slots = slot, min(slot + 1, last), min(slot + 2, last), min(slot + 3, last)
            first, second = np.uint64(chosen[slots[0]]), np.uint64(chosen[slots[1]])
            third, fourth = np.uint64(chosen[slots[2]]), np.uint64(chosen[slots[3]])
            a = b = c = d = (splat(0), splat(0))
            for column in range(queries.shape[1]):
                a = _add_squares(a, panels, panel, column, queries[first, column])
                b = _add_squares(b, panels, panel, column, queries[second, column])
                c = _add_squares(c, panels, panel, column, queries[third, column])
                d = _add_squares(d, panels, panel, column, queries[fourth, column])
            for row, sums in ((slots[0], a), (slots[1], b), (slots[2], c), (slots[3], d)):
                store(out, (row, panel * PANEL), sums[0])
                if PANEL > LANES:
                    store(out, (row, panel * PANEL + LANES), sums[1])


@kernel("f4[:, ::1](f4[:, ::1], i8[::1], i8[:, ::1])", fastmath={"reassoc", "contract"})
def measure_pairs(rows: Singles, firsts: Array, seconds: Array) -> Singles:
    """out[i, j] = ‖rows[firsts[i]] − rows[seconds[i, j]]‖²."""
    out = np.empty(seconds.shape, np.float32)
    for i in range(len(firsts)):
        first = rows[firsts[i]]
        for j in range(seconds.shape[1]):
            second, total = rows[seconds[i, j]], np.float32(0)
            for column in range(len(first)):
                total += (first[column] - second[column]) ** 2
            out[i, j] = total
    return out


@kernel()
def keep_smallest(keys: Array, length: int, fewest: int, most: int) -> tuple[int, int]:
    """Move from `fewest` to `most` of the smallest keys to the front: how many, and their bound.

    Bisection on a count, which vectorises where a heap or a partition would mispredict.
    """
    low = high = keys[0]
    for at in range(length):
        low, high = min(low, keys[at]), max(high, keys[at])
    bound, count = low if fewest == 1 else high, 1 if fewest == 1 else length
    while not fewest <= count <= most:
        bound, count = low + (high - low) // 2, 0
        for at in range(length):
            count += keys[at] <= bound
        low, high = (bound + 1, high) if count < fewest else (low, bound)
    kept = 0
    for at in range(length):
        key = keys[at]
        keys[np.uint64(kept)] = key
        kept += key <= bound
    return kept, bound


@kernel()
def _askers(probes: Array, n_cells: int) -> tuple[Array, Array]:
    """For each cell, the queries that probe it, and how many they are."""
    askers = np.empty((n_cells, len(probes)), np.int64)
    counts = np.zeros(n_cells, np.int64)
    for query in range(len(probes)):
        for cell in probes[query]:
            askers[cell, counts[cell]] = query
            counts[cell] += 1
    return askers, counts


@kernel(
    in_both_precisions(
        "void(T[:, ::1], i8[::1], u4[:, ::1], T[:, :, ::1], i8[::1], i8[::1], "
        "i8, u4[:, ::1], f4[:, ::1])"
    )
)
def search(
    queries: Array,
    selves: Array,
    probes: Array,
    panels: Array,
    first_panels: Array,
    first_rows: Array,
    count: int,
    found: Array,
    distances: Singles,
) -> None:
    """Each query's `count` nearest rows in the cells it probes, but for row `selves[query]`.

    Candidates under a query's limit collect as keys, with the distance's bits above the row's
    number. Whenever they fill their buffer, the furthest go and the limit tightens.
    """
    n_cells, room = len(first_rows) - 1, 2 * count + LANES
    askers, demand = _askers(probes, n_cells)
    keys = np.empty((len(queries), room + LANES), np.int64)
    lengths = np.zeros(len(queries), np.int64)
    limits = np.full(len(queries), _LARGEST, np.float32)
    widest = 0
    for cell in range(n_cells):
        widest = max(widest, first_panels[cell + 1] - first_panels[cell])
    tile = np.empty((len(queries), widest * PANEL), np.float32)
    tile_bits, limit_bits = tile.view(np.uint32), limits.view(np.uint32)

    # The cells most in demand are the nearest, and taking them first tightens the limits soonest.
    for fewest, most in ((0.9, 1.0), (0.6, 0.9), (0.3, 0.6), (0.0, 0.3)):
        for cell in range(n_cells):
            if not fewest * len(queries) < demand[cell] <= most * len(queries):
                continue
            chosen = askers[cell, : demand[cell]]
            measure(queries, chosen, panels[first_panels[cell] : first_panels[cell + 1]], tile)
            for slot, query in enumerate(chosen):
                length, own = lengths[query], selves[query]
                salt = own * SALT
                for start in range(0, first_rows[cell + 1] - first_rows[cell], LANES):
                    near = bits_at_most(load(tile, (slot, start)), limits[query])
                    while near:
                        at = start + trailing_zeros(near)
                        near &= near - 1
                        row = first_rows[cell] + at
                        tie = (row ^ salt) * SCRAMBLE & _LOW_HALF
                        keys[query, length] = np.int64(tile_bits[slot, at]) << 32 | tie
                        length += row != own
                    if length >= room:
                        length, bound = keep_smallest(keys[query], length, count, count * 9 // 8)
                        limit_bits[query] = bound >> 32
                lengths[query] = length

    distance_bits = distances.view(np.uint32)
    for query in range(len(queries)):
        length, salt = lengths[query], selves[query] * SALT
        if length > count:
            length, _ = keep_smallest(keys[query], length, count, count)
        for at in range(length):
            found[query, at] = (keys[query, at] * _UNSCRAMBLE ^ salt) & _LOW_HALF
            distance_bits[query, at] = keys[query, at] >> 32
        for at in range(length, found.shape[1]):
            found[query, at], distances[query, at] = 0, np.inf


@kernel(in_both_precisions("void(T[:, ::1], i8[::1], i8[::1], T[:, :, ::1])"))
def pack(rows: Array, first_rows: Array, first_panels: Array, panels: Array) -> None:
    for cell in range(len(first_rows) - 1):
        for at in range(first_rows[cell + 1] - first_rows[cell]):
            panel, row = first_panels[cell] + at // PANEL, first_rows[cell] + at
            for column in range(rows.shape[1]):
                panels[panel, column, at % PANEL] = rows[row, column]


@kernel(in_both_precisions("void(T[:, ::1], u4[::1], T[:, ::1])"))
def add_rows(rows: Array, groups: Array, sums: Array) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[groups[row], column] += rows[row, column]
