"""Grading a map by the neighbours that it keeps, since no two runs agree on places."""

from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.grading.case import Case
from algorithms.grading.linearity import linear_fit
from algorithms.grading.marks import Given, Mark, Marks, Theory
from algorithms.methods.method import job_metric
from algorithms.quality.neighborhoods import NEIGHBORS, embedding_scores

_SLACK = 0.15
# Programs estimate the divergence differently: within this factor, give or take a little.
_DIVERGENCE_FACTOR, _DIVERGENCE_MARGIN = 1.5, 0.1
# Shares of a map's spread that no matrix gives: the most for a projection, rounded coarsely, and
# the least for a reference that shows runs on this data to end far from any.
_LINEAR, _BENT = 0.005, 0.05
_PROJECTED = (
    "This is a linear projection of the rows, such as PCA gives. That can be the starting map, "
    "but the optimisation must then move it."
)


def theories(case: Case) -> list[Theory]:
    return [Theory((), partial(_mark, case))]


def mark_neighbours(case: Case, rows: Matrix, embedding: Floats, slack: float) -> Mark:
    """The error is the share of the reference's quality, above chance, that the map lacks."""
    chance = {"neighbor_recall": NEIGHBORS / max(case.n_rows - 1, 1), "trustworthiness": 0.5}
    known, own = (_scores(case, rows, each) for each in (case["embedding"], embedding))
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


def _mark(case: Case, given: Given) -> Marks:
    marks = {}
    if "embedding" in given:
        rows, embedding = case.reference.prepared.matrix, given["embedding"]
        mark = mark_neighbours(case, rows, embedding, _SLACK)
        projected = mark.fits and _is_projection(case, rows, embedding)
        marks["embedding"] = Mark(False, mark.error, _PROJECTED) if projected else mark
    if "kl_divergence" in given:
        stated, known = float(given["kl_divergence"]), case["kl_divergence"]
        error = max(abs(stated - known) - _DIVERGENCE_MARGIN, 0) / max(min(stated, known), 1e-9)
        mark = case.within("kl_divergence", error, _DIVERGENCE_FACTOR - 1)
        mark = mark if stated >= 0 else Mark(False, error, "A divergence is never negative.")
        marks["kl_divergence"] = mark.resting_on(marks["embedding"], "embedding") if marks else mark
    return marks


def _is_projection(case: Case, rows: Matrix, embedding: Floats) -> bool:
    """On easy data a projection keeps neighbours as well as t-SNE, but no run would end at one."""
    return (
        _bend(case, embedding) < _LINEAR
        and _bend(case, case["embedding"]) > _BENT
        # Symmetric data, such as a ring, can have a linear optimum, which loses no neighbour.
        and _scores(case, rows, embedding)["neighbor_recall"] < 1
    )


def _bend(case: Case, embedding: Floats) -> float:
    """The share of a map's spread that no linear map gives; 1 where that cannot be told."""
    if (found := linear_fit(case, embedding)) is None:
        return 1.0
    sample, fitted = found
    return float(np.linalg.norm(sample - fitted) / np.linalg.norm(sample - sample.mean(axis=0)))


def _scores(case: Case, rows: Matrix, embedding: Floats) -> dict[str, float]:
    metric = job_metric(case.params, case.reference.prepared)
    return embedding_scores(rows, embedding, case.context, metric)
