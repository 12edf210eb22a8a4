"""Lloyd's algorithm and its starts. Importing this module loads Numba."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.threads import map_blocks, split, thread_count
from algorithms.methods.clustering.assignment_kernels import TIE, assign, narrow
from algorithms.methods.clustering.centre_kernels import move_centres, transfer
from algorithms.methods.clustering.distance_kernels import capped_distances, own_distances
from algorithms.methods.clustering.points import Points

_LANES = 16


@dataclass(frozen=True)
class Partition:
    centres: Floats
    labels: Integers
    costs: Floats
    """After each iteration; the last is that of these centres and labels."""
    converged: bool


def starting_centres(
    points: Points, count: int, random: np.random.Generator, spread: bool, tick: Callable[[], None]
) -> Floats:
    """`count` distinct rows, or all that there are: by greedy k-means++ if `spread`, else evenly.

    k-means++ draws a few rows in proportion to their squared distance from the centres so far,
    and keeps the one that lowers the cost most.
    """
    trials = 2 + int(np.log(count)) if spread else 1
    chosen: list[int] = []
    nearest = np.full(len(points), np.finfo(np.float64).max)
    candidates = random.integers(len(points), size=1)
    while True:
        tick()
        outcomes = _capped_distances(points, points.take(candidates), nearest)
        costs = outcomes.sum(axis=1)
        best = (costs <= costs.min() * (1 + TIE)).argmax()
        chosen.append(candidates[best])
        if len(chosen) == count or not costs[best]:
            return points.take(np.array(chosen))
        nearest = outcomes[best]
        shares = (nearest if spread else nearest > 0).cumsum()
        candidates = shares.searchsorted((1 - random.random(trials)) * shares[-1])


def lloyd(
    points: Points,
    centres: Floats,
    max_iterations: int,
    report: Callable[[int, float], None],
    refill: bool = True,
) -> Partition:
    """Iterate until no label changes. With `refill`, an emptied cluster takes the farthest row."""
    state = _State(points, centres)
    state.assign()
    cost = float(state.distances().sum())
    gains: list[float] = []
    converged = False
    while len(gains) < max_iterations and not converged:
        gain = state.update(refill)
        moved, more = state.assign()
        gains.append(gain + more)
        cost, converged = max(cost - gains[-1], 0), not moved
        report(len(gains), cost)
    # Added back from the exact final cost, since subtracting from the first would lose its digits.
    costs = np.cumsum([state.distances().sum(), *gains[:0:-1]])[::-1]
    return Partition(state.centres, state.labels, costs.copy(), converged)


def nearest_centres(points: Points, centres: Floats) -> Integers:
    state = _State(points, centres)
    state.assign()
    return state.labels


class _State:
    """The centres, the labels, and the margins that spare most distances."""

    def __init__(self, points: Points, centres: Floats) -> None:
        n_rows, (count, width) = len(points), centres.shape
        self.points, self.centres, self.norms = points, centres.copy(), _norms(centres)
        self.labels = np.full(n_rows, -1, np.int32)
        self.counted = self.labels.copy()  # the labels that `sums` reflects
        self.sums, self.counts = np.zeros((2, count, width)), np.zeros(count, np.int64)
        self.rivals, self.margins = np.zeros((n_rows, 2), np.uint32), np.zeros((n_rows, 3))
        self.steps = np.zeros(count)
        # Screening is in this unit, so that data of any size fits the range of float32.
        typical = 1 if points.rows[0].dtype == np.uint8 else np.sort(self.norms)[count // 2]
        self.unit = float(typical or 1) ** -0.5
        # Sparse rows read a column of all centres at once, in whole vectors.
        shape = (width, count + -count % _LANES) if points.matrix.is_sparse else (count, width)
        self.singles, self.single_norms = np.zeros(shape, np.float32), np.empty(count, np.float32)
        # A cluster's sum runs over its rows in order, however the clusters are shared out.
        self.shares = split(count, -(-count // min(thread_count(), len(points.blocks))))

    def assign(self) -> tuple[int, float]:
        by_centre = self.singles.T if self.points.matrix.is_sparse else self.singles
        narrow(self.centres, self.unit, by_centre, self.single_norms, self.norms)
        centres = (self.centres, self.norms, self.singles, self.single_norms, self.unit, self.steps)
        per_row = (self.labels, self.rivals, self.margins)

        def assign_block(block: slice) -> tuple[int, float]:
            return assign(self.points.rows, block.start, block.stop, *centres, *per_row)

        moved, gains = zip(*map_blocks(assign_block, self.points.blocks), strict=True)
        return sum(moved), sum(gains)

    def update(self, refill: bool) -> float:
        rows, sums, counts = self.points.rows, self.sums, self.counts
        map_blocks(
            lambda share: transfer(
                rows, share.start, share.stop, self.labels, self.counted, sums, counts
            ),
            self.shares,
        )
        self.counted[:] = self.labels
        gain = move_centres(self.centres, sums, counts, self.unit, self.steps)
        if refill and np.count_nonzero(counts) < len(counts):
            empty, self.norms = np.flatnonzero(counts == 0), _norms(self.centres)
            farthest = np.argsort(-self.distances(), kind="stable")[: len(empty)]
            self.centres[empty] = self.points.take(farthest)
            self.margins.fill(0)
        return gain

    def distances(self) -> Floats:
        """Each row's squared distance from its centre."""
        rows, out = self.points.rows, np.empty(len(self.points))
        map_blocks(
            lambda block: own_distances(
                rows, block.start, block.stop, self.centres, self.norms, self.labels, out
            ),
            self.points.blocks,
        )
        return out


def _capped_distances(points: Points, centres: Floats, caps: Floats) -> Floats:
    norms, out = _norms(centres), np.empty((len(centres), len(points)))
    map_blocks(
        lambda block: capped_distances(
            points.rows, block.start, block.stop, centres, norms, caps, out
        ),
        points.blocks,
    )
    return out


def _norms(centres: Floats) -> Floats:
    norms: Floats = np.vecdot(centres, centres)
    return norms
