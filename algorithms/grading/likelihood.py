"""Marking a stated log-likelihood."""

from dataclasses import replace

from algorithms.core.arrays import Floats
from algorithms.grading.case import Case
from algorithms.grading.marks import Mark
from algorithms.grading.mistakes import MEAN_NOT_SUM, NEGATED


def mark_likelihood(case: Case, name: str, stated: Floats, total: float, slack: float) -> Mark:
    """`slack` is the difference allowed per row, where the answer does not fix the parameters."""

    def against(expected: float, rows: int) -> Mark:
        # The data's unit can put a log-likelihood at zero, so one per row is the least size.
        mark = case.compare(name, stated, expected, floor=rows)
        return replace(mark, fits=mark.fits or bool(abs(stated - expected) <= slack * rows))

    return against(total, case.n_rows).or_else(
        [
            against(total / case.n_rows, 1).given_that(MEAN_NOT_SUM),
            against(-total, case.n_rows).given_that(NEGATED),
            against(-total / case.n_rows, 1).given_that(NEGATED, MEAN_NOT_SUM),
        ]
    )
