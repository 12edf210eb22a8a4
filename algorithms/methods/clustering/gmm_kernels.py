"""The inner loops of EM for a Gaussian mixture.

A covariance Σ is held with a lower triangular whitener W, for which WᵀW = Σ⁻¹. Both have the shape
(k, D, D) if full, (1, D, D) if tied, and (k, 1, D) if diagonal or spherical.
"""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.methods.clustering.distance_kernels import INNER
from algorithms.numerics.jit import kernel

# A row this unlikely to belong to a component is left out of its sums; most pairs are.
LOG_NEGLIGIBLE = -30.0
_TILE = 128
_LEAST_PANEL, _MOST_PANELS, _STACKED_ROWS = 8, 8, 128
# A whitened mean of this squared length is far, and rows within this share of that are beside it.
_REMEASURED_FROM, _BESIDE = 1e12, 1e-6

_ROWS = "Array(float64, 2, 'C', readonly=True)"


@kernel(**INNER)
def _whiten_means(whiteners: Floats, means: Floats, out: Floats) -> None:
    for j in range(len(means)):
        whitener = whiteners[j % len(whiteners)]
        for a in range(len(whitener)):
            total = 0.0
            for b in range(a + 1):
                total += whitener[a, b] * means[j, b]
            out[j, a] = total


@kernel(forceinline=True)
def _stack(panels: Floats, count: int, width: int, first: int, stop: int) -> Floats:
    """The panels of rows `first` to `stop` of all the whiteners, one above the other."""
    height = count * (stop - first)
    return panels[count * first * width :][: height * stop].reshape(height, stop)


@kernel()
def _pack(whiteners: Floats, height: int, panels: Floats) -> None:
    """Cut each triangle into panels of `height` rows, from the last, without the zeros to their
    right: that nearly halves the products. Like panels are stacked, to share one product."""
    count, _, width = whiteners.shape
    for stop in range(width, 0, -height):
        first = max(stop - height, 0)
        stack = _stack(panels, count, width, first, stop)
        for j in range(count):
            for a in range(first, stop):
                for b in range(stop):
                    stack[j * (stop - first) + a - first, b] = whiteners[j, a, b]


@kernel(**INNER)
def _add_squares(tile: Floats, centre: Floats, weights: Floats, out: Floats) -> None:
    """out[t] += Σ ((tile[c, t] − centre[c]) · weights[c])²."""
    in_fours = len(tile) - len(tile) % 4
    for c in range(0, in_fours, 4):  # or storing the sums would cost more than making them
        a, b, d, e = tile[c], tile[c + 1], tile[c + 2], tile[c + 3]
        ma, mb, md, me = centre[c], centre[c + 1], centre[c + 2], centre[c + 3]
        wa, wb, wd, we = weights[c], weights[c + 1], weights[c + 2], weights[c + 3]
        for t in range(tile.shape[1]):
            pair = ((a[t] - ma) * wa) ** 2 + ((b[t] - mb) * wb) ** 2
            out[t] += pair + ((d[t] - md) * wd) ** 2 + ((e[t] - me) * we) ** 2
    for column in range(in_fours, len(tile)):
        middle, weight = centre[column], weights[column]
        for t in range(tile.shape[1]):
            out[t] += ((tile[column, t] - middle) * weight) ** 2


@kernel(fastmath=False)
def _remeasure(tile: Floats, mean: Floats, whitener: Floats, limit: float, out: Floats) -> None:
    """The distances under the limit again, subtracting first. Fast math might undo that order."""
    for t in range(len(out)):
        if out[t] < limit:
            out[t] = 0.0
            for a in range(len(mean)):
                total = 0.0
                for b in range(a + 1):
                    total += whitener[a, b] * (tile[b, t] - mean[b])
                out[t] += total**2


@kernel(f"f8({_ROWS}, f8[:, ::1], f8[:, :, ::1], f8[::1], f8[:, ::1])", fastmath=True)
def expect(rows: Floats, means: Floats, whiteners: Floats, peaks: Floats, out: Floats) -> float:
    """Fill `out` (rows × k) with responsibilities, and return the rows' log-likelihood.

    `peaks` is the log of each component's weighted density at its mean. Tiles of rows are
    transposed, so that the loops vectorise however few the columns.
    """
    (count, width), total = means.shape, 0.0
    diagonal = whiteners.shape[1] == 1 and len(whiteners) == count
    size = -(-len(rows) // -(-len(rows) // _TILE))
    height = max(_LEAST_PANEL, -(-width // _MOST_PANELS))
    batch = max(1, _STACKED_ROWS // height)
    tile, white = np.zeros((width, size)), np.empty((batch * height, size))
    distances, ones = np.empty((count, size)), np.ones(height)
    # The matrices multiply the rows as they are: most are near the origin, so few digits cancel.
    centres, panels = np.zeros((count, width)), np.empty(whiteners.size)
    if not diagonal:
        _whiten_means(whiteners, means, centres)
        _pack(whiteners, height, panels)
    lengths = np.zeros(count)
    for j in range(count):
        for column in range(width):
            lengths[j] += centres[j, column] ** 2
    for start in range(0, len(rows), size):
        filled = min(size, len(rows) - start)
        for column in range(width):
            for t in range(filled):
                tile[column, t] = rows[np.uint64(start + t), column]
        distances.fill(0.0)
        for j in range(count if diagonal else 0):
            _add_squares(tile, means[j], whiteners[j, 0], distances[j])
        for stop in range(0 if diagonal else width, 0, -height):
            first = max(stop - height, 0)
            stack, tall = _stack(panels, len(whiteners), width, first, stop), stop - first
            for j in range(count):
                if j < len(whiteners) and j % batch == 0:
                    several = stack[j * tall : (j + batch) * tall]
                    np.dot(several, tile[:stop], white[: len(several)])
                part = white[j % len(whiteners) % batch * tall :][:tall]
                _add_squares(part, centres[j, first:stop], ones, distances[j])
        for j in range(count):
            if lengths[j] > _REMEASURED_FROM:
                whitener = whiteners[j % len(whiteners)]
                _remeasure(tile, means[j], whitener, _BESIDE * lengths[j], distances[j])
        for t in range(filled):
            i, highest, mass = start + t, peaks[0] - 0.5 * distances[0, t], 0.0
            for j in range(count):
                out[i, j] = peaks[j] - 0.5 * distances[j, t]
                highest = max(highest, out[i, j])
            for j in range(count):
                behind = out[i, j] - highest
                out[i, j] = np.exp(behind) if behind > LOG_NEGLIGIBLE else 0.0
                mass += out[i, j]
            for j in range(count):
                out[i, j] /= mass
            total += highest + np.log(mass)
    return total


@kernel(f"void({_ROWS}, f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, :, ::1])", fastmath=True)
def accumulate(
    rows: Floats, shares: Floats, means: Floats, counts: Floats, sums: Floats, squares: Floats
) -> None:
    """Add up each component's Σ r, Σ r (x − μ) and Σ r (x − μ)(x − μ)ᵀ, or that one's diagonal."""
    width, diagonal = means.shape[1], squares.shape[1] == 1
    gathered = np.empty((0 if diagonal else 2 * _TILE, width))
    product = np.empty(squares.shape[1:])
    for j in range(len(means)):
        filled, own = 0, j % len(squares)
        for i in range(len(rows)):
            share = shares[i, j]
            counts[j] += share
            if share and diagonal:
                for column in range(width):
                    gap = rows[i, column] - means[j, column]
                    sums[j, column] += share * gap
                    squares[own, 0, column] += share * gap * gap
            elif share:
                root = np.sqrt(share)
                for column in range(width):
                    gap = rows[i, column] - means[j, column]
                    sums[j, column] += share * gap
                    gathered[np.uint64(filled), column] = root * gap
                filled += 1
            if filled and (filled == len(gathered) or i == len(rows) - 1):
                np.dot(gathered[:filled].T, gathered[:filled], product)
                for a in range(width):
                    for b in range(width):
                        squares[own, a, b] += product[a, b]
                filled = 0


@kernel("void(f8[::1], f8[:, ::1], f8[:, :, ::1], f8[:, ::1])")
def maximise(counts: Floats, sums: Floats, squares: Floats, means: Floats) -> None:
    """Move the means, and turn `squares` into the covariances about the new ones."""
    width, totals = means.shape[1], np.zeros(len(squares))
    for j in range(len(means)):
        own = j % len(squares)
        totals[own] += counts[j]
        for a in range(width if counts[j] else 0):
            step = sums[j, a] / counts[j]
            means[j, a] += step
            if squares.shape[1] == 1:
                squares[own, 0, a] -= step * sums[j, a]
            else:
                for b in range(width):
                    squares[own, a, b] -= sums[j, a] * sums[j, b] / counts[j]
    for own in range(len(squares)):
        for a in range(squares.shape[1] if totals[own] else 0):
            for b in range(width):
                squares[own, a, b] /= totals[own]


@kernel("i8(f8[:, :, ::1], f8, f8[:, :, ::1], f8[::1], i8[::1])", fastmath=True)
def whiten(
    covariances: Floats, floor: float, whiteners: Floats, log_scales: Floats, doubtful: Integers
) -> int:
    """Find each W = L⁻¹, where Σ = LLᵀ, and log det W, by elimination on [Σ | I].

    Lists in `doubtful` the matrices that may have a variance under the floor in some direction,
    whose results are void, and returns how many those are.
    """
    width, n_doubtful = covariances.shape[1], 0
    upper = np.empty((width, width))
    for j in range(len(covariances)):
        inverse, trace = whiteners[j], 0.0  # of Σ⁻¹, and so at least 1 / the least variance
        log_scales[j] = 0.0
        for a in range(width):
            for b in range(width):
                upper[a, b], inverse[a, b] = covariances[j, a, b], a == b
            for earlier in range(a):
                factor = upper[earlier, a]
                for b in range(np.uint64(a), np.uint64(width)):
                    upper[a, b] -= factor * upper[earlier, b]
                for b in range(earlier + 1):
                    inverse[a, b] -= factor * inverse[earlier, b]
            scale = 1 / np.sqrt(max(upper[a, a], floor / 2))
            log_scales[j] += np.log(scale)
            for b in range(width):
                upper[a, b] *= scale
                inverse[a, b] *= scale
                trace += inverse[a, b] ** 2
            if trace * floor > 1:
                doubtful[n_doubtful] = j
                n_doubtful += 1
                break
    return n_doubtful
