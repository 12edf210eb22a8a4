"""Each row's neighbours among the others, by filter and refine where the rows are wide.

The index searches a sketch of the rows: their leading principal components, and the length of what
those leave out. Sketches are never further apart than their rows (Faloutsos et al., 1994), so the
true neighbours are near there too. A few more than are wanted are then measured in full.
"""

from functools import partial

import numpy as np

from algorithms.core.arrays import Array, Integers, Singles
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split
from algorithms.neighbors import search_kernels as kernels
from algorithms.neighbors.index import Index, Matches, room_for
from algorithms.neighbors.metrics import squared_lengths

_COMPONENTS = 64
# With fewer, the search costs less than making and testing a sketch.
_LEAST_ROWS, _LEAST_COLUMNS = 10_000, 4 * _COMPONENTS
_TRAINING_ROWS, _POWER_ITERATIONS = 2000, 2
_TEST_ROWS = 128
# What a sketch must keep: of the variance, which is quick to see, and then of true neighbours.
_LEAST_VARIANCE_SHARE, _LEAST_RECALL = 0.7, 0.98
_BLOCK_ROWS = 2048


def own_neighbors(rows: Array, count: int, context: Context) -> tuple[Matches, Integers]:
    """Each row's nearest others, and the order in which the rows are listed and numbered."""
    n_candidates = 2 * count + 16
    if (sketch := _sketch(rows, n_candidates, context)) is not None:
        tested = context.random("sketch test").choice(len(rows), _TEST_ROWS, replace=False)
        test = _RecallTest(rows, tested, count)
        if test.recall(_nearest(sketch, tested, n_candidates)) >= _LEAST_RECALL:
            index = Index.of(sketch, context)
            candidates = index.neighbors(n_candidates, context)
            found = _refine(rows, index.order, candidates, count, context)
            places = np.argsort(index.order)[tested]
            recall = test.recall(index.order[found.rows[places, :count]])
            return found._replace(recall=recall), index.order
    index = Index.of(rows, context)
    del rows  # the index has its own copy
    return index.neighbors(count, context), index.order


def _sketch(rows: Array, n_candidates: int, context: Context) -> Singles | None:
    """None where it would save little, or lose much."""
    n_rows, width = rows.shape
    is_large = n_rows >= max(_LEAST_ROWS, 20 * n_candidates) and width >= _LEAST_COLUMNS
    if not is_large or rows.dtype != np.float32:
        return None
    random = context.random("sketch")
    sample = rows[random.choice(n_rows, _TRAINING_ROWS, replace=False)]
    centre = sample.mean(axis=0)
    sample -= centre
    sample /= np.abs(sample).max() or 1  # or far rows would overflow
    axes = sample[:_COMPONENTS].T
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    if squared_lengths(sample @ axes).sum() < _LEAST_VARIANCE_SHARE * np.vdot(sample, sample):
        return None
    sketch = np.empty((n_rows, _COMPONENTS + 1), np.float32)

    def project(block: slice) -> None:
        context.report("indexing", block.start, n_rows)
        centred = rows[block] - centre
        sketch[block, :-1] = scores = centred @ axes
        left_out = squared_lengths(centred) - squared_lengths(scores)
        sketch[block, -1] = np.sqrt(np.maximum(left_out, 0))

    map_blocks(project, split(n_rows, _BLOCK_ROWS))
    return sketch


def _nearest(rows: Singles, chosen: Integers, count: int) -> Integers:
    """The nearest other rows to each of a few, by matrix products."""
    queries = -2 * rows[chosen]

    def nearest_in(block: slice) -> tuple[Integers, Singles]:
        # Less the query's squared length, which changes no order.
        squared = queries @ rows[block].T + squared_lengths(rows[block])
        squared[chosen[:, None] == np.arange(block.start, block.stop)] = np.inf
        nearest = np.argpartition(squared, count)[:, :count]
        return block.start + nearest, np.take_along_axis(squared, nearest, axis=1)

    parts = map_blocks(nearest_in, split(len(rows), max(_BLOCK_ROWS, 10 * count)))
    others, squared = map(np.hstack, zip(*parts, strict=True))
    found: Integers = np.take_along_axis(others, np.argsort(squared)[:, :count], axis=1)
    return found


def _refine(
    rows: Singles, order: Integers, candidates: Matches, count: int, context: Context
) -> Matches:
    found = room_for(len(rows), count)
    found.rows[:, count:], found.squared_distances[:, count:] = 0, np.inf

    def refine(block: slice) -> None:
        context.report("measuring neighbours", block.start, len(rows))
        others = candidates.rows[block, : candidates.wanted]
        distances = kernels.measure_pairs(rows, order[block], order[others])
        nearest = np.argpartition(distances, count)[:, :count]
        found.rows[block, :count] = np.take_along_axis(others, nearest, axis=1)
        found.squared_distances[block, :count] = np.take_along_axis(distances, nearest, axis=1)

    map_blocks(refine, split(len(rows), _BLOCK_ROWS // 4))
    return found


class _RecallTest:
    """Knows how far the last true neighbour is from each of a few rows."""

    def __init__(self, rows: Singles, tested: Integers, count: int) -> None:
        self._measure, self._count = partial(kernels.measure_pairs, rows, tested), count
        self._radii = self._measure(_nearest(rows, tested, count)).max(axis=1, keepdims=True)

    def recall(self, found: Integers) -> float:
        """The share of the true neighbours that were found. Rows that tie stand in for them."""
        hits = np.sum(self._measure(found) <= self._radii, axis=1)
        return float(np.minimum(hits / self._count, 1).mean())
