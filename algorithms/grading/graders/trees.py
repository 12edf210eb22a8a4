"""Grading HDBSCAN and hierarchical clustering, whose results are fixed but for ties.

Programs break ties by the order of the rows, so a task is refused if another order changes it.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, get_args

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.labels import NOISE
from algorithms.data.table import Table
from algorithms.grading.case import Case
from algorithms.grading.clusters import count_clusters
from algorithms.grading.distance import forgivable_rounding
from algorithms.grading.marks import Given, Mark, Marks, Theory
from algorithms.grading.mistakes import NOISE_LABEL, WRONG_LINKAGE
from algorithms.methods.clustering.hierarchical import FEW_ROWS, HierarchicalParams
from algorithms.quality.partitions import adjusted_rand

# Under HDBSCAN, a row that links two clusters always ties, and may go to either or to noise.
_NOISE_SLACK = 0.05
# One order in ten may show a tie that matters, so a small table is shuffled many times.
_SHUFFLED_ROWS, _SHUFFLED_CELLS = 40_000, 40_000_000
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 3, 40
_TIE = 1e-9
_LINKAGES = get_args(HierarchicalParams.model_fields["linkage"].annotation)


def theories(case: Case) -> list[Theory]:
    right, *wrong = case.spaces
    case.refuse(
        _fields_resting_on_ties(case),
        "some distances tie, and the result changes with the order of the rows",
        "Use data without ties, or other parameters",
    )
    return [
        Theory((), partial(_mark, case, lambda: case.reference.fields)),
        *(Theory(space.mistakes, partial(_mark, case, cache(space.fit))) for space in wrong),
        *(
            Theory((WRONG_LINKAGE,), partial(_mark, case, cache(partial(right.fit, linkage=each))))
            for each in _other_linkages(case)
        ),
    ]


def _other_linkages(case: Case) -> list[str]:
    """None on many rows, where some linkages are far slower than the task's."""
    if not isinstance(case.params, HierarchicalParams) or case.n_rows > FEW_ROWS:
        return []
    others = [each for each in _LINKAGES if each != case.params.linkage]
    return [each for each in others if each != "ward" or case.params.metric == "euclidean"]


def _fields_resting_on_ties(case: Case) -> set[str]:
    """Those for which the method's own result would fail, with the rows in another order."""
    n_cells = case.spaces[0].table.matrix.cells.size or 1
    affordable = min(_SHUFFLED_ROWS // case.n_rows, _SHUFFLED_CELLS // n_cells)
    count = min(max(affordable, _FEWEST_SHUFFLES), _MOST_SHUFFLES)
    fits = case.spaces[0].remembered(
        "shuffled fits", lambda: [_shuffled_fit(case, shuffle) for shuffle in range(count)]
    )
    marked = (_mark(case, lambda: case.reference.fields, fit) for fit in fits)
    return {name for marks in marked for name, mark in marks.items() if not mark.fits}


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
    has_noise = not isinstance(case.params, HierarchicalParams)
    groups = [np.unique(each, return_inverse=True)[1] for each in (given, known)]
    mark = case.within("labels", 1 - adjusted_rand(*groups), _NOISE_SLACK if has_noise else 0)
    if not (mark.fits and has_noise):
        return mark
    misplaced = float(np.mean((given == NOISE) != (known == NOISE)))
    is_noise_a_cluster = NOISE not in given and count_clusters(given) == count_clusters(known)
    is_slight = case.within("labels", misplaced, _NOISE_SLACK).fits
    if misplaced and (is_noise_a_cluster or not is_slight):
        return Mark(True, misplaced).given_that(NOISE_LABEL)
    return mark


def _mark_merges(case: Case, given: Floats, known: Floats) -> Mark:
    """The heights, and unless some tie, which lets their order differ, the nodes and sizes too."""
    heights = given[:, 2]
    case = replace(case, rounding={"merges": forgivable_rounding(heights)})
    mark = case.compare("merges", heights, known[:, 2])
    is_tied = np.any(np.diff(known[:, 2]) <= _TIE * known[1:, 2])
    same_nodes = np.array_equal(np.sort(given[:, :2]), known[:, :2])
    if not mark.fits or is_tied or (same_nodes and np.array_equal(given[:, 3], known[:, 3])):
        return mark
    advice = (
        "The heights are right, but not the nodes or their sizes. The n rows are nodes 0 to n − 1, "
        "and merge i, counted from 0, makes node n + i."
    )
    return Mark(False, mark.error, advice)
