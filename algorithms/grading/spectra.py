"""Marking eigenvalues and their relatives, which no sign or rotation changes."""

from collections.abc import Iterator

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading.bases import Basis, RowsBasis
from algorithms.grading.case import Case
from algorithms.grading.distance import part_sizes
from algorithms.grading.marks import Given, Mark, Marks, first_fitting
from algorithms.grading.mistakes import (
    ASCENDING_ORDER,
    DDOF,
    PERCENTAGES,
    ROOTS,
    SHARE_OF_KEPT,
    SINGULAR_VALUES,
    SUM_NOT_MEAN,
    Mistake,
)


def mark_values(case: Case, name: str, given: Floats, expected: Floats, first: float = 0) -> Mark:
    """One value a component. `first` is the spectrum's largest, to measure mere zeros on."""
    floor = 0 if expected.any() else first / 1000
    return case.compare(name, given, expected, floor, part_sizes(expected, floor))


def mark_spectrum(case: Case, basis: Basis, given: Given, ddof: int) -> Marks:
    if isinstance(basis, RowsBasis):
        return {}
    marks = {}
    for name in given.keys() & {"eigenvalues", "singular_values", "explained_variance_ratio"}:
        marks[name] = _mark(case, basis, name, given[name], basis.values[basis.chosen], ddof)
    if basis.mistakes:
        return marks
    if (spectrum := given.get("spectrum")) is not None:
        values = basis.factorisation.singular_values(len(spectrum))
        falling = _mark(case, basis, "spectrum", spectrum, values, ddof)
        rising = _mark(case, basis, "spectrum", spectrum[::-1], values, ddof)
        marks["spectrum"] = falling.or_else([rising.given_that(ASCENDING_ORDER)])
    if "knee" in given and not basis.factorisation.mistakes:
        marks["knee"] = case.compare("knee", given["knee"], case["knee"])
    return marks


def _mark(case: Case, basis: Basis, name: str, given: Floats, values: Floats, ddof: int) -> Mark:
    # The largest value leads, so that each formula also yields the size to measure zeros on.
    forms = _forms(name, np.append(basis.values[0], values), basis, case.n_rows, ddof)
    return first_fitting(
        mark_values(case, name, given, form[1:], form[0]).given_that(*slips)
        for form, *slips in forms
    )


def _forms(
    name: str, singular: Floats, basis: Basis, n_rows: int, ddof: int
) -> Iterator[tuple[Floats, *tuple[Mistake, ...]]]:
    """The field from the singular values: rightly, and then by each known slip."""
    squares, divisor, other = singular**2, n_rows - ddof, n_rows - 1 + ddof
    if name == "singular_values":
        yield (singular,)
        for each in (1, divisor, other):
            yield squares / each, SINGULAR_VALUES
    elif name == "explained_variance_ratio":
        shares = squares / (basis.axes.squares.sum() or 1)
        yield (shares,)
        yield 100 * shares, PERCENTAGES
        yield singular / basis.axes.singular_values.sum(), SINGULAR_VALUES
        yield squares / squares[1:].sum(), SHARE_OF_KEPT
    else:
        yield (squares / divisor,)
        yield squares / other, DDOF
        yield singular, SINGULAR_VALUES
        yield singular / divisor, SINGULAR_VALUES
        yield singular / np.sqrt(divisor), ROOTS
        yield squares, SUM_NOT_MEAN
