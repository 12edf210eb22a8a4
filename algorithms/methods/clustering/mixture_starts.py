"""The k-means partitions from which a mixture's EM starts."""

from operator import itemgetter

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.methods.clustering.points import Points
from algorithms.methods.clustering.restarts import numbering

_ITERATIONS, _ROUGH_ITERATIONS = 100, 10
# Two clusters are twins if they share more than this of their rows.
_ALIKE = 0.99


def distinct_starts(
    matrix: Matrix, units: Floats, count: int, restarts: int, context: Context, *, is_rough: bool
) -> list[Integers]:
    """k-means partitions, alternately of the columns as given and standardised, without repeats.

    The tighter ones of each kind come first. Rough ones stop early, and leave the rest to EM.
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
        found = lloyd(points, centres, _ROUGH_ITERATIONS if is_rough else _ITERATIONS, tick)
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


def _are_alike(first: Integers, second: Integers, count: int) -> bool:
    """Whether every cluster has its twin. On many rows, k-means seldom repeats itself exactly."""
    pairs, shared = np.unique(first.astype(np.int64) * count + second, return_counts=True)
    larger = np.maximum(np.bincount(first)[pairs // count], np.bincount(second)[pairs % count])
    return bool(np.count_nonzero(shared > _ALIKE * larger) == len(np.unique(first)))
