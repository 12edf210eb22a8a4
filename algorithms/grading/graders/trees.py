"""Grading HDBSCAN and hierarchical clustering, whose results are fixed but for ties.

Programs break ties by the order of the rows, so a task is refused if another order changes it.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.labels import NOISE
from algorithms.data.table import Table
from algorithms.grading.case import Case
from algorithms.grading.clusters import count_clusters
from algorithms.grading.marks import Given, Mark, Marks, Theory
from algorithms.quality.partitions import adjusted_rand

# Under HDBSCAN, a row that links two clusters always ties, and may go to either or to noise.
_SLACK = {"hdbscan": 0.05, "hierarchical": 0.0}
_SHUFFLES = 3
_TIE = 1e-9
_NOISE_MISPLACED = "The groups are right, but noise must have the label −1, and no cluster may."


def theories(case: Case) -> list[Theory]:
    for shuffle in range(_SHUFFLES):
        marks = _mark(case, lambda: case.reference.fields, _shuffled_fit(case, shuffle))
        case.refuse(
            [name for name, mark in marks.items() if not mark.fits],
            "some distances tie, and the result changes with the order of the rows",
            "Use data without ties, or other parameters",
        )
    return [
        Theory((), partial(_mark, case, lambda: case.reference.fields)),
        *(
            Theory(space.mistakes, partial(_mark, case, cache(space.fit)))
            for space in case.spaces[1:]
        ),
    ]


def _shuffled_fit(case: Case, shuffle: int) -> Given:
    """The fields for the rows in another order, with the labels put back. Merges keep only their
    heights."""
    table = case.spaces[0].table
    order = case.context.random("order", shuffle).permutation(case.n_rows)
    matrix = table.matrix.take(order)
    matrix = matrix.take_columns(order) if table.kind == "distances" else matrix
    fit = case.reference.method.fit(Table(matrix, kind=table.kind), case.params, Context())
    fields = {name: np.asarray(value) for name, value in fit.fields.items()}
    fields["labels"] = fields["labels"][order.argsort()]
    if "merges" in fields:
        fields["merges"][:, [0, 1, 3]] = case["merges"][:, [0, 1, 3]]
    return fields


def _mark(case: Case, solve: Callable[[], Mapping[str, Any]], given: Given) -> Marks:
    try:
        known = solve()
    except InputError:  # a mistaken space can be out of the metric's range
        return {}
    marks = {}
    if "labels" in given:
        marks["labels"] = _mark_labels(case, given["labels"], known["labels"])
    if "n_clusters" in given:
        marks["n_clusters"] = case.compare("n_clusters", given["n_clusters"], known["n_clusters"])
    if "merges" in given:
        marks["merges"] = _mark_merges(case, given["merges"], known["merges"])
    return marks


def _mark_labels(case: Case, given: Array, known: Array) -> Mark:
    name = case.reference.method.name
    groups = [np.unique(each, return_inverse=True)[1] for each in (given, known)]
    mark = case.within("labels", 1 - adjusted_rand(*groups), _SLACK[name])
    if not mark.fits or name != "hdbscan":
        return mark
    misplaced = float(np.mean((given == NOISE) != (known == NOISE)))
    is_noise_a_cluster = NOISE not in given and count_clusters(given) == count_clusters(known)
    if (misplaced and is_noise_a_cluster) or not case.within(
        "labels", misplaced, _SLACK[name]
    ).fits:
        return Mark(False, misplaced, _NOISE_MISPLACED)
    return mark


def _mark_merges(case: Case, given: Floats, known: Floats) -> Mark:
    """The heights, and unless some tie, which lets their order differ, the nodes and sizes too."""
    mark = case.compare("merges", given[:, 2], known[:, 2])
    is_tied = np.any(np.diff(known[:, 2]) <= _TIE * known[1:, 2])
    same_nodes = np.array_equal(np.sort(given[:, :2]), known[:, :2])
    if not mark.fits or is_tied or (same_nodes and np.array_equal(given[:, 3], known[:, 3])):
        return mark
    advice = (
        "The heights are right, but not the nodes or their sizes. The n rows are nodes 0 to n − 1, "
        "and merge i, counted from 0, makes node n + i."
    )
    return Mark(False, mark.error, advice)
