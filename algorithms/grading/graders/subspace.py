"""Grading DRO: Z and A up to one rotation of the latent space."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes, reconstruction
from algorithms.grading.alignment import nearest_rotated_mix
from algorithms.grading.bases import Basis, Factorisation, RowsBasis
from algorithms.grading.case import Case
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing
from algorithms.grading.spectra import mark_spectrum
from algorithms.methods.linear.components import reciprocal
from algorithms.numerics import linalg

_SPECTRUM_DDOF = 1


def theories(case: Case) -> list[Theory]:
    n_columns, count = case["A"].shape
    right, *wrong = case.spaces
    factorisations = [
        Factorisation(right, count),
        Factorisation(right, count, centre=False, mistakes=(mistakes.NOT_CENTERED,)),
        *(Factorisation(space, count, mistakes=space.mistakes) for space in wrong),
    ]
    # What ZᵀZ is divided by to give the identity.
    divisors = {case.n_rows - 1: (mistakes.DDOF,), 1: (mistakes.UNIT_CODES,), case.n_rows: ()}
    found = [
        Theory(each.mistakes + basis.mistakes + slip, partial(_mark, case, basis, divisor))
        for each in factorisations
        for basis in each.bases(n_columns)
        for divisor, slip in divisors.items()
        if divisor and not isinstance(basis, RowsBasis)
    ]
    plain = next(factorisations[0].bases(n_columns))
    found.append(Theory((mistakes.PLAIN_PCA,), partial(_mark_as_pca, case, plain)))
    return sorted(found, key=lambda theory: len(theory.mistakes))


def _mark(case: Case, basis: Basis, divisor: int, given: Given) -> Marks:
    marks = mark_spectrum(case, basis, given, _SPECTRUM_DDOF)
    if "b" in given:
        marks["b"] = case.compare_place("b", given["b"], basis.axes.mean, case.spread)
    root = np.sqrt(divisor)
    scaled = basis.directions * basis.values[:, None] / root
    # Z comes first, since its columns are all of one size and so show the rotation best.
    settled: Floats | None = None
    if (codes := given.get("embedding")) is not None:
        mix = _nearest_mix(basis, basis.overlap_of_scores(codes.T / root))
        marks["embedding"] = case.compare("embedding", codes, _codes(basis, mix, codes, root))
        settled = mix if marks["embedding"].fits else None
    if (loadings := given.get("A")) is not None:
        mix = _nearest_mix(basis, loadings.T @ basis.directions.T * root * reciprocal(basis.values))
        marks["A"] = case.compare("A", loadings, (mix @ scaled).T).or_else(
            _mark_by_products(case, basis, loadings, scaled)
        )
        if settled is not None:
            together = case.lenient().compare("A", loadings, (settled @ scaled).T)
            marks["A"] = agreeing(marks["A"].or_else([together]), together, "embedding")
        elif marks["A"].fits:
            settled = mix
    if given.keys() & reconstruction.NAMES:
        directions = None if settled is None else settled @ basis.directions
        marks |= reconstruction.mark_projection(case, basis, given, directions)
    return marks


def _mark_as_pca(case: Case, basis: Basis, given: Given) -> Marks:
    marks: Marks = {}
    if (loadings := given.get("A")) is not None:
        directions = basis.near_directions(loadings.T)
        marks["A"] = case.compare("A", loadings, directions.T)
    if (codes := given.get("embedding")) is not None:
        if "A" not in marks or not marks["A"].fits:
            directions = basis.near_scores(codes)
        marks["embedding"] = case.compare("embedding", codes, basis.matrix.times(directions.T))
    return marks


def _nearest_mix(basis: Basis, overlap: Floats) -> Floats:
    return nearest_rotated_mix(overlap, basis.values, basis.chosen)


def _mark_by_products(case: Case, basis: Basis, given: Floats, scaled: Floats) -> Iterator[Mark]:
    """Rounding A blurs its small directions, so fit the rotation to the large ones instead."""
    expected = scaled[basis.chosen]
    left, _, right = linalg.svd(given.T @ expected.T)
    yield case.compare("A", given, (left @ right @ expected).T)


def _codes(basis: Basis, mix: Floats, given: Floats, root: float) -> Floats:
    """The right Z for that mix. Beyond the data's rank nothing decides it, so any will do."""
    rank = np.count_nonzero(basis.values[basis.chosen])
    codes = root * basis.matrix.times((mix * reciprocal(basis.values) @ basis.directions).T)
    if rank < len(mix) and not basis.mistakes:
        codes += linalg.project_out(given, linalg.svd(codes)[2][:rank])
    return codes
