"""Grading kernel PCA and classical scaling, which is kernel PCA of −D²/2: each coordinate up to its
sign, and any rotation among equal eigenvalues."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.errors import InputError
from algorithms.grading import mistakes
from algorithms.grading.alignment import ends_in_tie, nearest_mix_of_scores, unit_rows
from algorithms.grading.case import Case, PreparedRows
from algorithms.grading.marks import Given, Mark, Marks, Theory, first_fitting
from algorithms.grading.spectra import mark_values
from algorithms.methods.linear.kernel_matrix import KernelMatrix, Similarity
from algorithms.methods.linear.kernel_pca import EXACT_ROWS
from algorithms.numerics import linalg

type Solve = Callable[[], Floats]
"""Gives the coordinates on the leading directions, whose squares sum to the eigenvalues."""

_SPARE_DIRECTIONS = 4


def theories(case: Case) -> list[Theory]:
    if case.n_rows > EXACT_ROWS:
        case.refuse(
            case.asked,
            f"with more than {EXACT_ROWS:,} rows, the kernel matrix was only approximated",
            "Set the task on fewer rows (prepare.rows)",
        )
    right, *wrong = case.spaces
    library = cache(partial(_centred, case, right, gamma=1 / right.matrix.shape[1]))
    task, first = cache(partial(_centred, case, right)), np.arange(len(case["eigenvalues"]))
    ways = [
        ((), task, first),
        ((mistakes.ASCENDING_ORDER,), task, first[::-1]),
        ((mistakes.KERNEL_NOT_CENTERED,), cache(partial(_uncentred, case, right)), first),
        *((space.mistakes, cache(partial(_centred, case, space)), first) for space in wrong),
        ((mistakes.LIBRARY_GAMMA,), library, first),
    ]
    return [Theory(slips, partial(_mark, case, solve, chosen)) for slips, solve, chosen in ways]


def scaling_theories(case: Case) -> list[Theory]:
    first = np.arange(len(case["eigenvalues"]))
    right = cache(partial(_centred, case, case.spaces[0]))
    return [
        Theory((), lambda given: _mark(case, right, first, given) | _mark_shares(case, given)),
        Theory((mistakes.ASCENDING_ORDER,), partial(_mark, case, right, first[::-1])),
        *(
            Theory(each.mistakes, partial(_mark, case, partial(_centred, case, each), first))
            for each in case.spaces[1:]
        ),
    ]


def _mark_shares(case: Case, given: Given) -> Marks:
    if (name := "explained_variance_ratio") not in given:
        return {}
    shares, compare = case[name], partial(mark_values, case, name, given[name])
    slips = [
        (100 * shares, mistakes.PERCENTAGES),
        (shares / (1 - case["negative_ratio"]), mistakes.SHARE_OF_TRACE),
        (shares / shares.sum(), mistakes.SHARE_OF_KEPT),
    ]
    return {name: compare(shares).or_else(compare(form).given_that(slip) for form, slip in slips)}


def _mark(case: Case, solve: Solve, chosen: Integers, given: Given) -> Marks:
    coordinates = solve()
    if coordinates.shape[1] < len(chosen):
        return {}
    lengths, marks = np.linalg.norm(coordinates, axis=0), {}
    if (stated := given.get("eigenvalues")) is not None:
        marks["eigenvalues"] = first_fitting(_mark_eigenvalues(case, stated, lengths[chosen] ** 2))
    if (embedding := given.get("embedding")) is not None:
        cosines = unit_rows(embedding.T) @ (coordinates / lengths)
        expected = coordinates @ nearest_mix_of_scores(cosines, lengths, chosen).T
        unit = mark_values(case, "embedding", embedding, expected / lengths[chosen])
        marks["embedding"] = mark_values(case, "embedding", embedding, expected).or_else(
            [unit.given_that(mistakes.UNIT_EIGENVECTORS)]
        )
    return marks


def _mark_eigenvalues(case: Case, given: Floats, expected: Floats) -> Iterator[Mark]:
    compare = partial(mark_values, case, "eigenvalues", given)
    yield compare(expected)
    yield compare(np.sqrt(expected)).given_that(mistakes.ROOTS)
    for divisor in (case.n_rows, case.n_rows - 1):
        yield compare(expected / divisor).given_that(mistakes.MEAN_NOT_SUM)


def _centred(case: Case, space: PreparedRows, **changes: Any) -> Floats:
    """Past the end of any tie at the cut."""
    count = len(case["eigenvalues"])
    wanted = count + _SPARE_DIRECTIONS
    while True:
        try:
            found = space.fit(n_components=min(wanted, case.n_rows), **changes)
        except InputError:  # a mistaken space can be out of the kernel's range
            return np.empty((case.n_rows, 0))
        values = np.sqrt(found["eigenvalues"])
        if len(values) < wanted or not ends_in_tie(values, count):
            return found["embedding"]  # type: ignore[no-any-return]
        wanted *= 4


def _uncentred(case: Case, space: PreparedRows) -> Floats:
    params, shifted = case.params, case.params.kernel == "rbf"
    origin = space.matrix.moments.mean * shifted
    similarity = Similarity(params.kernel, case["gamma"], params.degree, params.coef0, origin)
    kernel = KernelMatrix.of(similarity.features(space.matrix), similarity, case.context)

    def multiply(rows: Floats) -> Floats:
        # The rbf kernel's values are held less 1.
        return kernel.times(rows) + shifted * rows.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    count = min(len(case["eigenvalues"]) + _SPARE_DIRECTIONS, case.n_rows)
    values, vectors = linalg.leading_eigenpairs(
        multiply, case.n_rows, count, case.context, noise=kernel.noise
    )
    return vectors[values > 0].T * np.sqrt(values[values > 0])
