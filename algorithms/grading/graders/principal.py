"""Grading PCA: each direction up to its sign, and any rotation among equal eigenvalues."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes, reconstruction
from algorithms.grading.bases import Basis, Factorisation
from algorithms.grading.case import Case
from algorithms.grading.distance import part_sizes
from algorithms.grading.marks import UNCENTRED_SCORES, Given, Mark, Marks, Theory, agreeing
from algorithms.grading.spectra import mark_spectrum
from algorithms.methods.linear.components import reciprocal
from algorithms.numerics.scatter import column_products

_UNCENTRED = (mistakes.NOT_CENTERED,)


def theories(case: Case) -> list[Theory]:
    found = [
        Theory(each.mistakes + basis.mistakes, partial(_mark, case, basis))
        for each in _factorisations(case)
        for basis in each.bases(case["components"].shape[1])
    ]
    return sorted(found, key=lambda theory: len(theory.mistakes))


def _factorisations(case: Case) -> Iterator[Factorisation]:
    right, *wrong = case.spaces
    variant, ddof = case.params.variant, case.params.ddof
    task = Factorisation(
        right,
        len(case["components"]),
        centre=variant != "buggy",
        divisor=case.n_rows - ddof if variant == "normalized" else None,
    )
    yield task
    if variant == "normalized":
        yield replace(task, divisor=case.n_rows - 1 + ddof, mistakes=(mistakes.DDOF,))
        yield replace(task, divisor=None, mistakes=(mistakes.NOT_STANDARDIZED,))
        yield replace(task, space=right.divided(case["scale"]), centre=False, mistakes=_UNCENTRED)
        yield replace(task, centre=False, mistakes=(*_UNCENTRED, mistakes.NOT_STANDARDIZED))
        return
    yield replace(
        task, centre=not task.centre, mistakes=_UNCENTRED if task.centre else (mistakes.CENTERED,)
    )
    yield from (replace(task, space=space, mistakes=space.mistakes) for space in wrong)


def _mark(case: Case, basis: Basis, given: Given) -> Marks:
    marks = mark_spectrum(case, basis, given, case.params.ddof) | _mark_moments(case, basis, given)
    # The first field that is right settles the signs and ties for those after it.
    settled: Floats | None = None
    if (components := given.get("components")) is not None:
        directions = basis.near_directions(components)
        marks["components"] = case.compare("components", components, directions)
        settled = directions if marks["components"].fits else None
    if (embedding := given.get("embedding")) is not None:
        directions = basis.near_scores(embedding)
        marks["embedding"] = _mark_embedding(case, basis, embedding, directions)
        if settled is not None:
            together = _mark_embedding(case.lenient(), basis, embedding, settled)
            marks["embedding"] = agreeing(marks["embedding"], together, "components")
        elif marks["embedding"].fits:
            settled = directions
    if given.keys() & reconstruction.NAMES:
        marks |= reconstruction.mark_projection(case, basis, given, settled)
    return marks


def _mark_embedding(case: Case, basis: Basis, given: Floats, directions: Floats) -> Mark:
    axes, ddof = basis.axes, case.params.ddof
    scores = basis.matrix.times(directions.T)
    offset = axes.mean / axes.scale @ directions.T
    values = basis.values[basis.chosen]
    size = basis.values[0] / np.sqrt(case.n_rows)

    def against(gains: Floats | float, floor: float) -> Mark:
        expected = scores * gains
        # Whitening a direction without variance divides by zero, so any column may result.
        value = given * np.not_equal(gains, 0)
        centred = case.compare("embedding", value, expected, floor, part_sizes(expected, floor))
        if centred.fits:
            return centred
        moved = expected + offset * gains
        mark = case.compare("embedding", value, moved, floor, part_sizes(expected, floor))
        return replace(mark, remark=UNCENTRED_SCORES) if mark.fits else centred

    def plain() -> Mark:
        return against(1.0, 0 if values.any() else size / 1000)

    def whitened(divisor: int) -> Mark:
        return against(np.sqrt(divisor) * reciprocal(values), 0) if values.any() else plain()

    def slips() -> Iterator[Mark]:
        if case.params.whiten:
            yield whitened(case.n_rows - 1 + ddof).given_that(mistakes.DDOF)
            yield plain().given_that(mistakes.NOT_WHITENED)
        elif not (basis.mistakes or basis.factorisation.mistakes):
            for divisor in (1, case.n_rows - 1, case.n_rows):
                yield whitened(divisor).given_that(mistakes.WHITENED)

    return (whitened(case.n_rows - ddof) if case.params.whiten else plain()).or_else(slips())


def _mark_moments(case: Case, basis: Basis, given: Given) -> Marks:
    axes, marks, ddof = basis.axes, {}, case.params.ddof
    if basis.mistakes:
        return {}
    if "mean" in given:
        spread = float(np.sqrt(axes.squares @ axes.scale**2 / case.n_rows))
        marks["mean"] = case.compare_place("mean", given["mean"], axes.mean, spread)
    if "scale" in given:
        # A constant column has no deviation to divide by, and 0 says so as well as 1.
        scale = np.where((axes.squares == 0) & (given["scale"] == 0), 1, given["scale"])
        marks["scale"] = case.compare("scale", scale, axes.scale, own=axes.scale)
    if "covariance" in given:
        products = column_products(axes.matrix, case.context)

        def over(divisor: int) -> Mark:
            return case.compare("covariance", given["covariance"], products / divisor)

        marks["covariance"] = over(case.n_rows - ddof).or_else(
            [
                over(case.n_rows - 1 + ddof).given_that(mistakes.DDOF),
                over(1).given_that(mistakes.SUM_NOT_MEAN),
            ]
        )
    return marks
