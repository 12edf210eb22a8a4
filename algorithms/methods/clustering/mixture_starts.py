"""Where a mixture's EM starts, and the sample of rows on which its starts can be compared."""

from operator import itemgetter

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.methods.clustering.points import Points
from algorithms.methods.clustering.restarts import numbering

_START_ITERATIONS = 100
# Two clusters are twins if they share more than this of their rows.
_ALIKE = 0.99
_LEAST_SAMPLE, _ROWS_PER_COLUMN, _SPARE_ROWS = 5000, 6, 60


def distinct_starts(
    matrix: Matrix, units: Floats, count: int, restarts: int, context: Context
) -> list[Integers]:
    """k-means partitions, alternately of the columns as given and standardised, without repeats.

    The tighter ones of each kind come first.
    """
    from algorithms.methods.clustering.lloyd import lloyd, starting_centres

    starts: dict[int, Integers] = {}

    def partition(points: Points, restart: int) -> tuple[float, Integers]:
        def tick(*_: object) -> None:
            context.report("k-means starts", len(starts) + restart // 2, restarts)

        centres = starting_centres(points, count, context.random("gmm", restart), True, tick)
        if len(centres) < count:
            raise InputError(
                f"n_clusters is {count:,}, but must be from 1 to {len(centres):,}, the number of "
                "distinct rows.",
                "/params/n_clusters",
            )
        found = lloyd(points, centres, _START_ITERATIONS, tick)
        numbers = numbering(found.labels, count).astype(np.min_scalar_type(count))
        return found.costs[-1], numbers[found.labels]

    # One form of the rows at a time, since each is a copy.
    for first, form in enumerate([matrix, matrix.rescaled(None, units)][:restarts]):
        points, turns = Points.of(form), range(first, restarts, 2)
        ranked = sorted((partition(points, restart) for restart in turns), key=itemgetter(0))
        starts |= {turn: labels for turn, (_, labels) in zip(turns, ranked, strict=True)}
        del points
    distinct: list[Integers] = []
    for _, labels in sorted(starts.items()):
        if not any(_are_alike(labels, other, count) for other in distinct):
            distinct.append(labels)
    return distinct


def trial_rows(starts: list[Integers], count: int, width: int, context: Context) -> Integers | None:
    """A sample that holds enough of every start's smallest cluster to estimate its covariance.

    None where that takes most of the rows, as a rare cluster does, or there is only one start.
    """
    if len(starts) < 2:
        return None
    n_rows = len(starts[0])
    smallest = min(int(np.bincount(labels, minlength=count).min()) for labels in starts)
    needed = _ROWS_PER_COLUMN * width + _SPARE_ROWS
    size = max(_LEAST_SAMPLE, needed * n_rows // max(smallest, 1))
    if 2 * size > n_rows:
        return None
    return np.sort(context.random("trial").choice(n_rows, size, replace=False))


def _are_alike(first: Integers, second: Integers, count: int) -> bool:
    """Whether every cluster has its twin. On many rows, k-means seldom repeats itself exactly."""
    pairs, shared = np.unique(first.astype(np.int64) * count + second, return_counts=True)
    larger = np.maximum(np.bincount(first)[pairs // count], np.bincount(second)[pairs % count])
    return bool(np.count_nonzero(shared > _ALIKE * larger) == len(np.unique(first)))
