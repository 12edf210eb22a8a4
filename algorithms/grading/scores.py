"""Marking the scores that any method's result can carry, by measuring the student's own output."""

from dataclasses import replace

import numpy as np

from algorithms.grading.case import Case
from algorithms.grading.distance import distance
from algorithms.grading.marks import Given, Mark, Marks

# These count neighbours, and libraries choose differently among equally distant ones.
_SLACK = {"neighbor_recall": 0.02, "trustworthiness": 0.002}
_NEGLIGIBLE = 1e-2


def mark_scores(case: Case, stated: Given, given: Given, marks: Marks) -> Marks:
    method, output = case.reference.method, case.reference.method.output.field
    values = given.get(output, case[output])
    if method.output.kind == "clustering":
        values = np.unique(values, return_inverse=True)[1]
    context = replace(case.context, extras=frozenset({"quality"}))
    measured = method.output.score(case.reference.prepared, values, context)

    def mark(name: str) -> Mark:
        if name not in measured:
            return Mark(False, remark=f"The task's data has no classes to measure {name} by.")
        size = case.spread if "distortion" in name else 1
        error = distance(stated[name], measured[name], _NEGLIGIBLE * size)
        alone = case.within(name, error, _SLACK.get(name, 0))
        return alone.resting_on(marks[output], output) if output in given else alone

    return {name: mark(name) for name in stated}
