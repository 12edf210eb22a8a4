"""Grading a random projection: any linear map that keeps distances as well as a fair draw does."""

from dataclasses import replace
from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.grading.case import Case
from algorithms.grading.linearity import linear_fit
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing, first_fitting
from algorithms.numerics import linalg

_PAIRS = 200
# The bar is this many times the worst distortion among so many draws, fewer where they are large.
_MARGIN, _DRAWS, _FEWEST_DRAWS, _DRAWN_ENTRIES = 1.5, 100, 10, 2_000_000
# Standard deviations of a fair draw's mean squared entry.
_UNLIKELY = 5
_SHRUNK = 1e-3
_DISTORTS = (
    "This changes distances more than a fair draw does. Check the scale of the entries, and that "
    "the rows are in the data's order."
)


def theories(case: Case) -> list[Theory]:
    return [Theory((), partial(_mark, case))]


def _mark(case: Case, given: Given) -> Marks:
    matrix, marks = case.reference.prepared.matrix, {}
    firsts, seconds = case.context.random("pairs").integers(case.n_rows, size=(2, _PAIRS))
    gaps = matrix.block(firsts) - matrix.block(seconds)
    lengths = np.linalg.norm(gaps, axis=1)

    def distortion(mapped: Floats) -> float:
        return float(np.abs(np.linalg.norm(mapped, axis=1) - lengths).mean())

    draws = _draws(case, gaps)
    bar = _MARGIN * max(map(distortion, draws)) + 1e-6 * lengths.mean()

    def judge(name: str, mapped: Floats) -> Mark:
        if np.abs(mapped).max() < _SHRUNK * min(np.abs(each).max() for each in draws):
            return Mark(False, remark="This puts every row at nearly the same place.")
        mark = case.mark(name, max(distortion(mapped) - bar, 0) / (bar or 1))
        return mark if mark.fits else replace(mark, remark=_DISTORTS)

    if (components := given.get("components")) is not None:
        mark = _mark_entries(case, components)
        marks["components"] = judge("components", gaps @ components.T) if mark.fits else mark
    if (embedding := given.get("embedding")) is not None:
        mark = judge("embedding", embedding[firsts] - embedding[seconds])
        marks["embedding"] = _mark_linear(case, embedding) if mark.fits else mark
        if components is not None and marks["components"].fits:
            mapped = matrix.times(components.T)
            together = first_fitting(
                case.lenient().compare("embedding", embedding, gain * mapped)
                for gain in case.free_gains
            )
            marks["embedding"] = agreeing(marks["embedding"], together, "components")
    return marks


def _draws(case: Case, gaps: Floats) -> list[Floats]:
    """The differences between rows, under the reference and under other seeds."""
    method, table = case.reference.method, Table(Matrix(gaps))
    count = int(np.clip(_DRAWN_ENTRIES // case["components"].size, _FEWEST_DRAWS, _DRAWS))
    contexts = (replace(case.context, seed=seed) for seed in range(count))
    others = [method.fit(table, case.params, each).fields["embedding"] for each in contexts]
    return [gaps @ case["components"].T, *others]


def _mark_entries(case: Case, components: Floats) -> Mark:
    if not components.any(axis=1).all():
        return Mark(False, remark="Some direction is zero.")
    count, n_columns = components.shape
    # Few columns of ±1 repeat a direction by chance.
    if n_columns >= 4 * count + 16 and (values := linalg.svd(components)[1])[-1] < 1e-3 * values[0]:
        return Mark(False, remark="Some direction repeats the others.")
    wanted = 1 / (n_columns if case.params.distribution == "orthonormal" else count)
    # The cube root of a mean of squared normals is nearly normal itself.
    error = abs(np.cbrt(np.mean(components**2) / wanted) - 1)
    mark = case.within("components", error, _UNLIKELY * np.sqrt(2 / (9 * components.size)))
    return (
        mark if mark.fits else replace(mark, remark="The entries are not scaled as the task asks.")
    )


def _mark_linear(case: Case, embedding: Floats) -> Mark:
    if (found := linear_fit(case, embedding)) is None:
        return Mark(True, 0.0)
    mark = case.lenient().compare("embedding", *found)
    return mark if mark.fits else replace(mark, remark="No matrix maps the rows to these.")
