"""Grading an autoencoder by the quality of its codes and of what it rebuilds from them."""

from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import reconstruction
from algorithms.grading.case import Case, spread_of
from algorithms.grading.graders.maps import mark_neighbors
from algorithms.grading.marks import Given, Mark, Marks, Theory
from algorithms.grading.mistakes import MEAN_NOT_SUM, NOT_CONVERGED, SUM_NOT_MEAN
from algorithms.quality.anchors import choose_anchors

# Networks trained from other weights differ more than maps do.
_NEIGHBOR_SLACK, _ERROR_SLACK = 0.35, 0.5
# So much less error than the reference's does not come through a code of the same width.
_TOO_GOOD = 10
# Errors are alike once they are under this share of the data's variance.
_NEGLIGIBLE = 0.02
# Thickness is measured on a sample, and only if the rows are this much thicker than decoded ones.
_SAMPLE_ROWS, _PATCHES, _LEAST_CONTRAST = 2000, 200, 0.05
_TOO_THICK = (
    "Near one another, these rows vary in more directions than the code has, so no decoder made "
    "them from it."
)


def theories(case: Case) -> list[Theory]:
    return [Theory((), partial(_mark, case))]


def _mark(case: Case, given: Given) -> Marks:
    marks = {}
    if "embedding" in given:
        marks["embedding"] = mark_neighbors(case, given["embedding"], _NEIGHBOR_SLACK)
    if "reconstruction" in given:
        total = reconstruction.squared_error(case, given["reconstruction"].__getitem__)
        basis = _judge(case, "reconstruction", total)
        if basis.fits and _is_too_thick(case, given["reconstruction"]):
            basis = Mark(False, basis.error, _TOO_THICK)
        marks["reconstruction"] = basis
        stated = reconstruction.mark_errors(case, given, total)
        return marks | {name: m.resting_on(basis, "reconstruction") for name, m in stated.items()}
    slips = {
        "reconstruction_error": (case.n_rows, 1, SUM_NOT_MEAN),
        "reconstruction_error_sum": (1, case.n_rows, MEAN_NOT_SUM),
    }
    for name in given.keys() & slips:
        right, wrong, mistake = slips[name]
        mark, slip = (_judge(case, name, float(given[name]) * each) for each in (right, wrong))
        marks[name] = mark.or_else([] if slip.mistakes else [slip.given_that(mistake)])
    return marks


def _judge(case: Case, name: str, total: float) -> Mark:
    known = case["reconstruction_error_sum"]
    variance = case.n_rows * spread_of(case.in_units.matrix) ** 2
    # Beside the reference's error, or what it explains if that is less, lest the mean row pass.
    size = max(min(known, variance - known), _NEGLIGIBLE * variance) or 1
    error = max(total - known, 0) / size
    if total < 0 or total * _TOO_GOOD < known - 1e-3 * variance:
        return Mark(False, error, "This error is lower than a code of that width can give.")
    unfinished = Mark(total < 0.9 * variance).given_that(NOT_CONVERGED)
    return case.within(name, error, _ERROR_SLACK).or_else([unfinished])


def _is_too_thick(case: Case, rebuilt: Floats) -> bool:
    """Whether the rows are more like the data than like a surface of the code's dimension."""
    sample = choose_anchors(case.n_rows, case.context, _SAMPLE_ROWS)
    codes, width = case["embedding"][sample], case["embedding"].shape[1]
    decoded, data = case.spaces[0].remembered(
        "thickness",
        lambda: [
            _thickness(rows, width)
            for rows in (case.link.decode(codes), case.in_units.matrix.block(sample))
        ],
    )
    return (
        data > decoded + _LEAST_CONTRAST
        and _thickness(rebuilt[sample], width) > (decoded + data) / 2
    )


def _thickness(rows: Floats, width: int) -> float:
    """The usual share of a patch of neighbours' variance that is outside its `width` main axes."""
    rows = rows - rows.mean(axis=0)
    anchors = rows[:: -(-len(rows) // _PATCHES)]
    nearest = np.argsort(np.square(rows).sum(axis=1) / 2 - anchors @ rows.T)[:, : 4 * width + 4]
    shares = []
    for patch in nearest:
        variances = np.linalg.svdvals(rows[patch] - rows[patch].mean(axis=0)) ** 2
        shares.append(variances[width:].sum() / (variances.sum() or 1))
    return float(np.median(shares))
