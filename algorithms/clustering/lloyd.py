"""Lloyd's algorithm and its starts. Importing this module loads Numba."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats, Integers
from algorithms.clustering import kmeans_kernels as kernels
from algorithms.clustering.points import Points
from algorithms.threads import map_blocks, split, thread_count

# Lower bounds may number this many, or as many as the data's cells if that is more.
_BOUNDS = 1 << 24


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
        best = (costs <= costs.min() * (1 + kernels.TIE)).argmax()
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
    cost = float(state.bounds[:, 0] @ state.bounds[:, 0]) / (state.unit * (1 + kernels.SLACK)) ** 2
    gains, converged = [], False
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
    """The centres, the labels, and the bounds that spare most distances (see `kernels.assign`)."""

    def __init__(self, points: Points, centres: Floats) -> None:
        n_rows, count = len(points), len(centres)
        self.points, self.centres, self.norms = points, centres.copy(), _norms(centres)
        self.labels = np.zeros(n_rows, np.int32)
        self.counted = np.full(n_rows, -1, np.int32)  # the labels that `sums` reflects
        self.sums = np.zeros((2, *centres.shape))
        self.counts = np.zeros(count, np.int64)
        self.group_size = -(-count // max(1, max(_BOUNDS, points.rows[0].size) // n_rows))
        self.travelled = np.zeros(-(-count // self.group_size), np.float32)
        self.steps = np.zeros(count)
        self.bounds = np.zeros((n_rows, 2))
        self.lower = np.zeros((n_rows, len(self.travelled)), np.float32)
        # Bounds are in this unit, so that data of any size fits the range of float32.
        self.unit = float(np.sort(self.norms)[count // 2] or 1) ** -0.5
        # A cluster's sum runs over its rows in order, however the clusters are shared out.
        self.shares = split(count, -(-count // min(thread_count(), len(points.blocks))))

    def assign(self) -> tuple[int, float]:
        def assign_block(block: slice) -> tuple[int, float]:
            return kernels.assign(
                self.points.rows,
                block.start,
                block.stop,
                self.centres,
                self.norms,
                self.labels,
                self.bounds,
                self.lower,
                self.steps,
                self.travelled,
                self.group_size,
                self.unit,
            )

        moved, gains = zip(*map_blocks(assign_block, self.points.blocks), strict=True)
        return sum(moved), sum(gains)

    def update(self, refill: bool) -> float:
        rows, sums, counts = self.points.rows, self.sums, self.counts
        map_blocks(
            lambda share: kernels.transfer(
                rows, share.start, share.stop, self.labels, self.counted, sums, counts
            ),
            self.shares,
        )
        self.counted[:] = self.labels
        gain = kernels.move_centres(
            self.centres,
            self.norms,
            sums,
            counts,
            self.steps,
            self.travelled,
            self.group_size,
            self.unit,
        )
        if refill and np.count_nonzero(counts) < len(counts):
            empty = np.flatnonzero(counts == 0)
            farthest = np.argsort(-self.distances(), kind="stable")[: len(empty)]
            self.centres[empty] = self.points.take(farthest)
            self.norms = _norms(self.centres)
            self.bounds[:, 1] = 0
            self.lower[:, empty // self.group_size] = 0
        return gain

    def distances(self) -> Floats:
        """Each row's squared distance from its centre."""
        rows, out = self.points.rows, np.empty(len(self.points))
        map_blocks(
            lambda block: kernels.own_distances(
                rows, block.start, block.stop, self.centres, self.norms, self.labels, out
            ),
            self.points.blocks,
        )
        return out


def _capped_distances(points: Points, centres: Floats, caps: Floats) -> Floats:
    norms, out = _norms(centres), np.empty((len(centres), len(points)))
    map_blocks(
        lambda block: kernels.capped_distances(
            points.rows, block.start, block.stop, centres, norms, caps, out
        ),
        points.blocks,
    )
    return out


def _norms(centres: Floats) -> Floats:
    norms: Floats = np.vecdot(centres, centres)
    return norms
