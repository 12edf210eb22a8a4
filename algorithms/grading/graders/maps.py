"""Grading a map by the neighbours that it keeps, since no two runs agree on places."""

from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading.case import Case
from algorithms.grading.linearity import linear_fit
from algorithms.grading.marks import Given, Mark, Marks, Theory
from algorithms.methods.method import job_metric
from algorithms.quality.neighborhoods import N_NEIGHBORS, embedding_scores

_SLACK = 0.15
# Shares of a map's spread that no matrix gives: the most for a projection, rounded coarsely, and
# the least for a reference that shows runs on this data to end far from any.
_LINEAR, _BENT = 0.005, 0.05
_PROJECTED = (
    "This is a linear projection of the rows, such as PCA gives. That can be the starting map, "
    "but the optimisation must then move it."
)


def theories(case: Case) -> list[Theory]:
    return [Theory((), partial(mark_map, case))]


def mark_map(case: Case, given: Given) -> Marks:
    if (embedding := given.get("embedding")) is None:
        return {}
    mark = mark_neighbors(case, embedding, _SLACK)
    projected = mark.fits and _is_projection(case, embedding)
    return {"embedding": Mark(False, mark.error, _PROJECTED) if projected else mark}


def mark_neighbors(case: Case, embedding: Floats, slack: float) -> Mark:
    """The error is the share of the reference's quality, above chance, that the map lacks."""
    chance = {"neighbor_recall": N_NEIGHBORS / max(case.n_rows - 1, 1), "trustworthiness": 0.5}
    known = case.spaces[0].remembered("scores", lambda: _scores(case, case["embedding"]))
    own = _scores(case, embedding)
    error = max(
        max(known[name] - own[name], 0) / max(known[name] - level, slack)
        for name, level in chance.items()
    )
    if not (embedding != embedding[0]).any(axis=0).all() and case["embedding"].std(axis=0).all():
        return Mark(False, error, "Some coordinate is the same for every row.")
    if (mark := case.within("embedding", error, slack)).fits:
        return mark
    advice = (
        "This keeps too few of each row's nearest neighbours near it. Check that the rows are in "
        "the data's order, and that the optimisation has run to its end."
    )
    return Mark(False, error, advice)


def _scores(case: Case, embedding: Floats) -> dict[str, float]:
    rows = case.reference.prepared
    return embedding_scores(rows.matrix, embedding, case.context, job_metric(case.params, rows))


def _is_projection(case: Case, embedding: Floats) -> bool:
    """On easy data a projection keeps neighbours as well as t-SNE, but no run would end at one."""
    return (
        _bend(case, embedding) < _LINEAR
        and _bend(case, case["embedding"]) > _BENT
        # Symmetric data, such as a ring, can have a linear optimum, which loses no neighbour.
        and _scores(case, embedding)["neighbor_recall"] < 1
    )


def _bend(case: Case, embedding: Floats) -> float:
    """The share of a map's spread that no linear map gives; 1 where that cannot be told."""
    if (found := linear_fit(case, embedding)) is None:
        return 1.0
    sample, fitted = found
    return float(np.linalg.norm(sample - fitted) / np.linalg.norm(sample - sample.mean(axis=0)))
