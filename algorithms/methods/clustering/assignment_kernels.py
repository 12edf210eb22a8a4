"""The first half of a k-means iteration: each row finds its nearest centre."""

import numpy as np
from numba import int64, uint64

from algorithms.core.arrays import Array, Floats, Integers, Singles
from algorithms.methods.clustering.distance_kernels import (
    CENTRES,
    FAST,
    INNER,
    PointRows,
    distance,
    signatures,
)
from algorithms.numerics.jit import kernel, prefetch

# Squared distances this close are a tie, which goes to the first centre however they round.
TIE = 1e-11
# Screening works in float32. Coordinates are clipped to _EDGE so that their squares cannot
# overflow, and _TINY covers what underflows.
_EDGE, _TINY, _ROUNDING = 1e15, 1e-30, 2.0**-24
_NO_CENTRE = 0x7F000000  # the bits of a float32 beyond any squared distance
_TILE, _TILE_CELLS = 128, 1 << 17
# BLAS first copies the rows into its own layout, which so few centres do not repay.
_FEW_CENTRES, _LONG_ROW = 24, 32
_ROWS_AHEAD, _BYTES_AHEAD, _CACHE_LINE = 8, 1024, 64


@kernel(forceinline=True, **INNER)
def _single(value: float, unit: float) -> np.float32:
    return np.float32(min(max(value * unit, -_EDGE), _EDGE))


@kernel(**INNER)
def _gather(values: Array, chosen: Integers, unit: float, tile: Singles, lengths: Singles) -> None:
    line = _CACHE_LINE // values.itemsize
    span = min(values.shape[1], _BYTES_AHEAD // values.itemsize) + line - 1
    for t in range(len(chosen)):
        # The chosen rows are scattered, so the processor cannot foresee them.
        ahead = chosen[min(t + _ROWS_AHEAD, len(chosen) - 1)]
        for column in range(0, span, line):
            prefetch(values, (ahead, column))
        i, length = chosen[t], np.float32(0)
        for column in range(values.shape[1]):
            # Bytes have a unit of 1, and skip the slow way round through float64.
            cell = values[i, column]
            single = np.float32(cell) if values.itemsize == 1 else _single(cell, unit)
            tile[t, column] = single
            length += single * single
        lengths[t] = length


@kernel(**INNER)
def _long_products(singles: Singles, tile: Singles, out: Singles) -> None:
    """`singles @ tile.T`, four rows by two centres at a time."""
    last = len(tile) - 1
    for p in range(0, len(tile), 4):
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        for i in range(0, len(singles), 2):
            j = min(i + 1, len(singles) - 1)
            ip = iq = ir = is_ = jp = jq = jr = js = np.float32(0)
            for column in range(tile.shape[1]):
                x, y = singles[uint64(i), column], singles[uint64(j), column]
                a, b = tile[uint64(p), column], tile[uint64(q), column]
                c, d = tile[uint64(r), column], tile[uint64(s), column]
                ip, iq, ir, is_ = ip + x * a, iq + x * b, ir + x * c, is_ + x * d
                jp, jq, jr, js = jp + y * a, jq + y * b, jr + y * c, js + y * d
            out[i, p], out[i, q], out[i, r], out[i, s] = ip, iq, ir, is_
            out[j, p], out[j, q], out[j, r], out[j, s] = jp, jq, jr, js


@kernel(**INNER)
def _sparse_products(
    rows: PointRows,
    chosen: Integers,
    unit: float,
    by_column: Singles,
    out: Singles,
    lengths: Singles,
) -> None:
    """Like `_gather` and a matrix product, but with a row of `out` for each chosen row."""
    values, starts, columns = rows
    for t in range(len(chosen)):
        at, stop, length = starts[chosen[t]], starts[chosen[t] + 1], np.float32(0)
        while at < stop:
            # Four non-zeros at a time, or each would wait for the last one's sums to be stored.
            a, b, c, d = at, min(at + 1, stop - 1), min(at + 2, stop - 1), min(at + 3, stop - 1)
            w = _single(values[0, uint64(a)], unit)
            x = _single(values[0, uint64(b)], unit * (b > a))
            y = _single(values[0, uint64(c)], unit * (c > b))
            z = _single(values[0, uint64(d)], unit * (d > c))
            p, q, r, s = columns[a], columns[b], columns[c], columns[d]
            for j in range(by_column.shape[1]):
                pair = w * by_column[p, j] + x * by_column[q, j]
                out[t, j] += pair + y * by_column[r, j] + z * by_column[s, j]
            length += w * w + x * x + y * y + z * z
            at += 4
        lengths[t] = length


@kernel(**INNER)
def _rank(
    products: Singles, lengths: Singles, norms: Singles, error: float, mask: int, keys: Integers
) -> None:
    """Turn the products x·c into lower bounds on ‖x − c‖², and keep each row's least four.

    A key is a bound's bits, which sort as it does, with the centre's number in the lowest ones.
    """
    shrink, two, tiny = np.float32(1 - error), np.float32(2), np.float32(_TINY)
    for j in range(len(products)):
        for t in range(products.shape[1]):
            bound = shrink * (lengths[t] + norms[j]) - two * products[j, t] - tiny
            products[j, t] = max(bound, np.float32(0))
        for t in range(products.shape[1]):
            key = np.int32(np.float32(products[j, t]).view(np.int32) & ~mask | j)
            keys[0, t], key = min(keys[0, t], key), max(keys[0, t], key)
            keys[1, t], key = min(keys[1, t], key), max(keys[1, t], key)
            keys[2, t], key = min(keys[2, t], key), max(keys[2, t], key)
            keys[3, t] = min(keys[3, t], key)


@kernel(forceinline=True, **INNER)
def _bound(key: int, mask: int) -> float:
    return float(np.int32(key & ~mask).view(np.float32))


@kernel(**INNER)
def _shrink_margins(
    start: int,
    stop: int,
    labels: Integers,
    rivals: Integers,
    margins: Floats,
    steps: Floats,
    out: Integers,
) -> int:
    """Lists in `out` the rows that have no margin left, and returns how many they are."""
    count, longest = 0, 0.0
    for step in steps:
        longest = max(longest, step)
    for i in range(uint64(start), uint64(stop)):
        own = steps[labels[i]]  # a row with no label yet has no margin either
        margins[i, 0] -= own + steps[rivals[i, 0]]
        margins[i, 1] -= own + steps[rivals[i, 1]]
        margins[i, 2] -= own + longest
        out[uint64(count)] = i
        count += min(margins[i, 0], margins[i, 1], margins[i, 2]) <= 0
    return count


@kernel(**INNER)
def _nearest(
    rows: PointRows, i: int, centres: Floats, norms: Floats, bounds: Singles, t: int, reach: float
) -> int:
    """The nearest of the centres that are within reach, by their exact distances."""
    best, least = 0, 1e300
    for j in range(len(centres)):
        if bounds[j, t] <= reach:
            squared = distance(rows, i, centres, norms, j)
            if squared < least * (1 - TIE):
                best, least = j, squared
    return best


@kernel(
    signatures(
        "Tuple((i8, f8))",
        f"i8, i8, {CENTRES}, f4[:, ::1], f4[::1], f8, f8[::1], i4[::1], u4[:, ::1], f8[:, ::1]",
    ),
    fastmath=True,
)
def assign(
    rows: PointRows,
    start: int,
    stop: int,
    centres: Floats,
    norms: Floats,
    singles: Singles,
    single_norms: Singles,
    unit: float,
    steps: Floats,
    labels: Integers,
    rivals: Integers,
    margins: Floats,
) -> tuple[int, float]:
    """Give rows their nearest centres. Returns how many moved, and what that took off the cost.

    A row's margins say how much farther than its own centre its two nearest rivals are at least,
    and all the rest. A distance changes by no more than its centre's step, so most rows keep their
    labels unseen. The others are screened against all centres in float32, and whatever that
    rounding leaves in doubt is settled in float64.
    """
    (count, width), dense = centres.shape, len(rows[1]) == 0
    waiting = np.empty(stop - start, np.uint32)
    n_waiting = _shrink_margins(start, stop, labels, rivals, margins, steps, waiting)
    size = min(max(_TILE_CELLS // width, 16), _TILE) if dense else _TILE
    tile, lengths = np.empty((size, width * dense), np.float32), np.empty(size, np.float32)
    keys, mask = np.empty((4, size), np.int32), 1
    while mask < count:
        mask = 2 * mask + 1
    error, moved, gain = (2 * width + 16) * _ROUNDING, 0, 0.0
    for first in range(0, n_waiting, size):
        chosen = waiting[first : min(first + size, n_waiting)]
        bounds = np.empty((count, len(chosen)), np.float32)
        if dense:
            _gather(rows[0], chosen, unit, tile, lengths)
            if count <= _FEW_CENTRES and width >= _LONG_ROW:
                _long_products(singles, tile[: len(chosen)], bounds)
            else:
                np.dot(singles, tile[: len(chosen)].T, bounds)
        else:
            by_row = np.zeros((len(chosen), singles.shape[1]), np.float32)
            _sparse_products(rows, chosen, unit, singles, by_row, lengths)
            for j in range(count):
                for t in range(len(chosen)):
                    bounds[j, t] = by_row[t, j]
        keys.fill(_NO_CENTRE)
        _rank(bounds, lengths, single_norms, error, mask, keys)
        for t in range(len(chosen)):
            i, best = int64(chosen[t]), keys[0, t] & mask
            extent = lengths[t] + single_norms[best]
            reach = bounds[best, t] + 2 * (error * extent + _TINY)
            if extent > _EDGE**2 / 2:
                reach = 1e300  # clipping leaves lower bounds true, but not this upper one
            for place in range(3):
                margins[i, place] = np.sqrt(_bound(keys[place + 1, t], mask)) - np.sqrt(reach)
            rivals[i, 0], rivals[i, 1] = keys[1, t] & mask, keys[2, t] & mask
            if margins[i, 0] <= 0:
                best = _nearest(rows, i, centres, norms, bounds, t, reach)
            if labels[i] not in (best, -1):
                before = distance(rows, i, centres, norms, int64(labels[i]))
                gain += max(before - distance(rows, i, centres, norms, best), 0.0)
                moved += 1
            labels[i] = best
    return moved, gain


@kernel("void(f8[:, ::1], f8, f4[:, :], f4[::1], f8[::1])", **FAST)
def narrow(
    centres: Floats, unit: float, singles: Singles, single_norms: Singles, norms: Floats
) -> None:
    """Write the centres in float32, and their squared lengths in both types."""
    for j in range(len(centres)):
        norm, single_norm = 0.0, 0.0
        for column in range(centres.shape[1]):
            singles[j, column] = single = _single(centres[j, column], unit)
            norm += centres[j, column] ** 2
            single_norm += float(single) ** 2
        norms[j], single_norms[j] = norm, single_norm
