"""Marking the scores that any method's result can carry, by measuring the student's own output."""

from dataclasses import replace

import numpy as np

from algorithms.data.labels import NOISE
from algorithms.grading.case import Case
from algorithms.grading.distance import distance
from algorithms.grading.marks import Given, Mark, Marks
from algorithms.methods.method import job_metric

# These count neighbours, and libraries choose differently among equally distant ones.
_SLACK = {"neighbor_recall": 0.02, "trustworthiness": 0.002}
_NEGLIGIBLE = 1e-2


def mark_scores(case: Case, stated: Given, given: Given, marks: Marks) -> Marks:
    method, output = case.reference.method, case.reference.method.output.field
    values = given.get(output, case[output])
    if method.output.kind == "clustering":
        is_noise = (values == NOISE) & (case[output] == NOISE).any()
        values = np.where(is_noise, NOISE, np.unique(values, return_inverse=True)[1])
    context = replace(case.context, extras=frozenset({"quality"}))
    rows = case.reference.prepared
    measured = method.output.score(rows, values, job_metric(case.params, rows), context)

    def mark(name: str) -> Mark:
        if name not in measured:
            return Mark(False, remark=f"The task's data has no classes to measure {name} by.")
        size = case.spread if "distortion" in name else 1
        error = distance(stated[name], measured[name], _NEGLIGIBLE * size)
        alone = case.within(name, error, _SLACK.get(name, 0))
        return alone.resting_on(marks[output], output) if output in given else alone

    return {name: mark(name) for name in stated}
