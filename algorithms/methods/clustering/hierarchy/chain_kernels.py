"""Merges from the distances of all pairs, by the nearest-neighbour chain (Müllner, 2011).

A chain follows each cluster to its nearest, until two are each other's. Those merge, and the rest
of the chain still holds. A cluster goes by the number of its last row.
"""

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.numerics.jit import kernel, prefetch

LINKAGES = ("average", "complete", "ward")
_AVERAGE, _COMPLETE = LINKAGES.index("average"), LINKAGES.index("complete")
_AHEAD = 48


@kernel(forceinline=True)
def _place(n_rows: int, earlier: int, later: int) -> np.uint64:
    """Of a pair, among distances that are laid out as SciPy's `pdist` gives them."""
    return np.uint64((earlier * (2 * n_rows - earlier - 3) >> 1) + later - 1)


@kernel()
def _read_line(pairs: Floats, n_rows: int, alive: Array, own: int, line: Floats) -> None:
    """The distances from `alive[own]` to each cluster that is alive; infinite to itself."""
    cluster = alive[own]
    for at in range(own):  # these lie far apart, so that each would miss the cache
        prefetch(pairs, (_place(n_rows, alive[np.uint64(min(at + _AHEAD, own))], cluster),))
        line[at] = pairs[_place(n_rows, alive[at], cluster)]
    line[own] = np.inf
    for at in range(np.uint64(own + 1), np.uint64(len(alive))):
        line[at] = pairs[_place(n_rows, cluster, alive[at])]


@kernel()
def _write_line(pairs: Floats, n_rows: int, alive: Array, own: int, line: Floats) -> None:
    cluster = alive[own]
    for at in range(own):
        prefetch(pairs, (_place(n_rows, alive[np.uint64(min(at + _AHEAD, own))], cluster),))
        pairs[_place(n_rows, alive[at], cluster)] = line[at]
    for at in range(np.uint64(own + 1), np.uint64(len(alive))):
        pairs[_place(n_rows, cluster, alive[at])] = line[at]


@kernel()
def _nearest(line: Floats, favourite: int) -> int:
    """Of places that tie, the favourite wins, and then the first."""
    nearest, least = favourite, line[favourite]
    for at in range(len(line)):
        if line[at] < least:
            nearest, least = at, line[at]
    return nearest


@kernel()
def _combine(to_a: Floats, to_b: Floats, sizes: Floats, gone: int, kept: int, linkage: int) -> None:
    """Write over `to_b` the distances of both clusters together (Lance and Williams, 1967)."""
    a, b, height = sizes[gone], sizes[kept], to_a[kept]
    for at in range(len(sizes)):
        if linkage == _AVERAGE:
            to_b[at] = (a * to_a[at] + b * to_b[at]) / (a + b)
        elif linkage == _COMPLETE:
            to_b[at] = max(to_a[at], to_b[at])
        else:
            c, share = sizes[at], 1 / (a + b + sizes[at])
            apart = (c + a) * share * to_a[at] * to_a[at] + (c + b) * share * to_b[at] * to_b[at]
            to_b[at] = np.sqrt(apart - c * share * height * height)


@kernel("void(f8[::1], i8, i8[::1], i8[::1], f8[::1])")
def merge_all(pairs: Floats, linkage: int, firsts: Array, seconds: Array, heights: Floats) -> None:
    """Fill in a row of either cluster, and the height, for each merge. Overwrites `pairs`.

    The chain holds places among the clusters that are alive, and `lines` its last two's distances.
    """
    n_rows, length = len(heights) + 1, 0
    alive, sizes = np.arange(n_rows), np.ones(n_rows)
    chain, lines = np.empty(n_rows, np.int64), np.empty((2, n_rows))
    for merge in range(len(heights)):
        if not length:
            chain[0], length = 0, 1
        has_both_lines = False
        while True:
            last, previous = chain[length - 1], chain[max(length - 2, 0)]
            to_last, to_previous = lines[length % 2, : len(alive)], lines[1 - length % 2]
            _read_line(pairs, n_rows, alive, last, to_last)
            nearest = _nearest(to_last, previous)
            if nearest == previous:
                break
            chain[length], length, has_both_lines = nearest, length + 1, True
        if not has_both_lines:
            _read_line(pairs, n_rows, alive, previous, to_previous)
        gone, kept, length = min(last, previous), max(last, previous), length - 2
        firsts[merge], seconds[merge], heights[merge] = alive[gone], alive[kept], to_last[previous]
        to_gone, to_kept = (to_last, to_previous) if gone == last else (to_previous, to_last)
        _combine(to_gone, to_kept, sizes, gone, kept, linkage)
        _write_line(pairs, n_rows, alive, kept, to_kept)
        sizes[kept] += sizes[gone]
        for at in range(np.uint64(gone + 1), np.uint64(len(alive))):
            alive[at - np.uint64(1)], sizes[at - np.uint64(1)] = alive[at], sizes[at]
        for link in range(length):
            chain[link] -= chain[link] > gone
        alive, sizes = alive[:-1], sizes[:-1]
