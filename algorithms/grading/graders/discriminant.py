"""Grading LDA: each direction up to its sign and length, and any mix among equal eigenvalues."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.grading import mistakes
from algorithms.grading.alignment import TIED, leeway, unit_rows
from algorithms.grading.bases import WHOLE_COLUMNS
from algorithms.grading.case import Case, PreparedRows, spread_of
from algorithms.grading.marks import (
    UNCENTRED_SCORES,
    Given,
    Mark,
    Marks,
    Theory,
    agreeing,
    count_fitting,
    first_fitting,
)
from algorithms.grading.spectra import mark_values
from algorithms.methods.linear.components import reciprocal
from algorithms.numerics import linalg
from algorithms.numerics.within import Classes, Whitener, fit_whitener

# What is only rounding: of the largest √λ, and of the most that a direction could make of a row.
_ZERO, _ROUNDING = 1e-7, 1e-12
# Unit directions repeat each other if their least singular value is under this.
_INDEPENDENT = 1e-2
# Up to this shrinkage, S_W was singular only in directions along which no row varies.
_TOKEN_SHRINKAGE = 1e-6
# The share of the criterion that rounding can put in directions without scatter within classes.
_STRAY = 1e-4
_SCATTERS = {"within_scatter", "between_scatter", "total_scatter"}
_REPEATED = "Some direction is zero, or repeats another."


def theories(case: Case) -> list[Theory]:
    count, n_columns = case["components"].shape
    right, *wrong = (_Scatters(case, space) for space in case.spaces)
    task, unweighted = _Eigenproblem(right), (mistakes.UNWEIGHTED_BETWEEN_SCATTER,)
    if task.rests_on_chosen_shrinkage:
        case.refuse(
            case.asked.keys() - {"mean", "class_means", *_SCATTERS},
            "the within-class scatter is singular, and each way round that gives other directions",
            "Set params.shrinkage and state it in the task, or use fewer columns",
        )
    first, last = np.arange(count), np.arange(n_columns - count, n_columns)
    ways = [
        ((), task, first),
        (unweighted, _Eigenproblem(right, weighted=False), first),
        (unweighted, _Eigenproblem(right, weighted=False, about_classes=True), first),
        *(((mistakes.ASCENDING_ORDER,), task, order) for order in (first[::-1], last, last[::-1])),
        *((each.space.mistakes, _Eigenproblem(each), first) for each in wrong),
    ]
    found = [Theory(slips, partial(_mark, problem, chosen)) for slips, problem, chosen in ways]
    if n_columns <= WHOLE_COLUMNS:
        found.append(Theory((mistakes.EIGH_NOT_SYMMETRIC,), partial(_mark_as_symmetric, task)))
    return found


def with_unweighted_scatter(case: Case) -> dict[str, Any]:
    """The answer of a program that leaves the classes' sizes out of S_B."""
    problem = _Eigenproblem(_Scatters(case, case.spaces[0]), weighted=False)
    values, directions = (part[: len(case["components"])] for part in problem.solution)
    embedding = problem.scatters.classes.matrix.times(directions.T)
    return {"components": directions, "embedding": embedding, "eigenvalues": values**2}


@dataclass(frozen=True)
class _Scatters:
    """The classes of one form of the rows, measured from the rows' mean."""

    case: Case
    space: PreparedRows

    @cached_property
    def classes(self) -> Classes:
        matrix, labels = self.space.matrix, self.space.table.labels
        assert labels is not None
        return Classes.of(matrix.rescaled(matrix.moments.mean), labels.codes)

    @cached_property
    def fitted(self) -> tuple[Floats, Whitener]:
        asked = self.case["shrinkage"] or None
        return fit_whitener(self.classes, asked, self.case.context)

    @property
    def means(self) -> Floats:
        return self.fitted[0]

    @property
    def centre(self) -> Floats:
        return np.average(self.means, axis=0, weights=self.classes.sizes)

    @cached_property
    def within(self) -> Floats:
        return self.classes.scatter(np.empty_like(self.means), self.case.context)


@dataclass(frozen=True)
class _Eigenproblem:
    """S_B w = λ S_W w, for one idea of S_B."""

    scatters: _Scatters
    weighted: bool = True
    about_classes: bool = False
    """Whether the classes' means are taken about their own plain mean."""

    @cached_property
    def root(self) -> Floats:
        """S_B = rootᵀ root."""
        means, sizes = self.scatters.means, self.scatters.classes.sizes
        gaps: Floats = means - (means.mean(axis=0) if self.about_classes else self.scatters.centre)
        return gaps * np.sqrt(sizes)[:, None] if self.weighted else gaps

    @cached_property
    def solution(self) -> tuple[Floats, Floats]:
        """√λ for every column, and the directions of those that are not zero."""
        whitener, n_columns = self.scatters.fitted[1], self.root.shape[1]
        _, values, whitened = linalg.svd(whitener.whiten(self.root))
        rank = np.count_nonzero(values > _ZERO * values[0])
        directions = np.zeros((rank, n_columns))
        directions[:, whitener.varying] = whitener.directions(whitened[:rank])
        return np.pad(values[:rank], (0, n_columns - rank)), directions

    @property
    def rests_on_chosen_shrinkage(self) -> bool:
        """Whether the method shrank S_W unasked, and another remedy would have ended elsewhere."""
        case = self.scatters.case
        if case.params.shrinkage != "auto" or not case["shrinkage"]:
            return False
        if case["shrinkage"] > _TOKEN_SHRINKAGE:
            return True
        whitener = self.scatters.fitted[1]
        whitened = whitener.whiten(self.root)
        unscattered = linalg.project_out(whitened, whitener.vectors[whitener.values > 0])
        return bool(np.square(unscattered).sum() > _STRAY * np.square(whitened).sum())

    def nearest(self, given: Floats, basis: Floats, chosen: Integers) -> Floats | None:
        """How to mix `basis`, a row for each direction, into the right rows nearest to `given`.

        None if they are not independent. Rows whose eigenvalue is zero get no mix.
        """
        bounds = leeway(self.solution[0], chosen)[:, : len(basis)]
        mixes = np.zeros(bounds.shape)
        for mix, row, bound in zip(mixes, given, bounds, strict=True):
            if (tied := bound > TIED).any():
                found = np.linalg.lstsq(basis[tied].T, row)[0]
                most = bound[tied] * np.abs(found).max()
                mix[tied] = found.clip(-most, most)
        kept = unit_rows(mixes[chosen < len(basis)])
        return None if len(kept) and linalg.svd(kept)[1][-1] < _INDEPENDENT else mixes


def _mark(problem: _Eigenproblem, chosen: Integers, given: Given) -> Marks:
    marks = _mark_values(problem, chosen, given)
    directions = None
    if (components := given.get("components")) is not None:
        marks["components"], directions = _mark_components(problem, chosen, components)
    if (embedding := given.get("embedding")) is not None:
        marks["embedding"] = _mark_embedding(problem, chosen, embedding)
        if directions is not None and marks["components"].fits:
            case = problem.scatters.case.lenient()
            together = first_fitting(
                _mark_projection(case, problem.scatters, embedding, gain * directions)
                for gain in case.free_gains
            )
            marks["embedding"] = agreeing(marks["embedding"], together, "components")
    return marks


def _mark_as_symmetric(problem: _Eigenproblem, given: Given) -> Marks:
    """What `eigh` makes of S_W⁻¹S_B, of which it reads the lower triangle."""
    scatters, case = problem.scatters, problem.scatters.case
    product = np.linalg.pinv(scatters.within) @ problem.root.T @ problem.root
    values, vectors = np.linalg.eigh(product)

    def marks_for(order: Integers) -> Marks:
        chosen, marks = order[: len(case["components"])], {}
        directions = vectors[:, chosen].T
        if (stated := given.get("eigenvalues")) is not None:
            marks["eigenvalues"] = mark_values(case, "eigenvalues", stated, values[chosen])
        if (components := given.get("components")) is not None:
            signs = np.sign(np.sum(components * directions, axis=1, keepdims=True))
            marks["components"] = case.compare(
                "components", unit_rows(components) * signs, directions
            )
        if (embedding := given.get("embedding")) is not None:
            scores = scatters.classes.matrix.times(directions.T)
            gains = np.sum(scores * (embedding - embedding.mean(axis=0)), 0) / np.sum(scores**2, 0)
            if gains.all():
                marks["embedding"] = _mark_projection(
                    case, scatters, embedding, directions * gains[:, None]
                )
        return marks

    # Some of its eigenvalues are negative, and programs sort them with or without their signs.
    return max(
        map(marks_for, (np.argsort(-values), np.argsort(-np.abs(values)))), key=count_fitting
    )


def _mark_components(
    problem: _Eigenproblem, chosen: Integers, given: Floats
) -> tuple[Mark, Floats | None]:
    scatters, (values, basis) = problem.scatters, problem.solution
    case, moments = scatters.case, scatters.space.matrix.moments
    mixes, sizes = problem.nearest(given, basis, chosen), np.abs(given).max(axis=1, keepdims=True)
    if mixes is None or not sizes.all():
        return Mark(False, remark=_REPEATED), None
    expected, free = mixes @ basis, values[chosen] == 0
    if free.any():  # any direction along which the classes' means coincide
        expected[free] = linalg.project_out(given[free], linalg.svd(problem.root)[2][: len(basis)])
    # A weight on a column of large values is small, but matters as much as any.
    deviations = moments.scale(case.n_rows)
    own = np.abs(given * deviations).max(axis=1, keepdims=True) / deviations / sizes
    mark = case.compare("components", given / sizes, expected / sizes, 1, own)
    if (
        not mark.fits
        and case["shrinkage"] <= _TOKEN_SHRINKAGE
        and (case["shrinkage"] or moments.constant.any())
    ):
        # Weights along which no row varies are free, so only the projections can be compared.
        projected = _mark_embedding(problem, chosen, scatters.classes.matrix.times(given.T), False)
        if projected.fits:
            return projected, given
    return mark, expected


def _mark_embedding(
    problem: _Eigenproblem, chosen: Integers, given: Floats, placed: bool = True
) -> Mark:
    """Unless `placed`, where the origin lies is not looked at."""
    scatters, (values, basis) = problem.scatters, problem.solution
    case, rows = scatters.case, scatters.classes.matrix
    centred = given - given.mean(axis=0)
    mixes = problem.nearest(centred.T, rows.times(basis.T).T, chosen)
    if mixes is None:
        return Mark(False, remark=_REPEATED)
    directions, free = mixes @ basis, values[chosen] == 0
    if free.any():
        used, _, rank, _ = np.linalg.lstsq(rows.dense(), centred[:, free])
        if rank <= len(basis) and not free.all():
            # The rows vary in no other direction, so those coordinates are only rounding.
            given, centred = given * ~free, centred * ~free
        elif centred[:, free].any(axis=0).all():
            directions[free] = linalg.project_out(used.T, linalg.svd(problem.root)[2][: len(basis)])
        else:
            return Mark(False, remark=_REPEATED)
    return _mark_projection(
        case, scatters, given if placed else centred - scatters.centre @ directions.T, directions
    )


def _mark_projection(case: Case, scatters: _Scatters, given: Floats, directions: Floats) -> Mark:
    """Each column on its own scale, since that is free."""
    expected = scatters.classes.matrix.times(directions.T) - scatters.centre @ directions.T
    offset = (scatters.space.matrix.moments.mean + scatters.centre) @ directions.T
    gains = reciprocal(np.abs(given).max(axis=0))
    gains[gains == 0] = 1
    reach = np.abs(directions) @ scatters.space.matrix.moments.scale(case.n_rows)
    gains[np.abs(expected).max(axis=0) < _ROUNDING * reach] = 0  # no row varies that way
    own = np.maximum(np.abs(expected).max(axis=0) * gains, 1e-12)
    centred, moved = (
        case.compare("embedding", given * gains, (expected + each) * gains, 1, own)
        for each in (0, offset)
    )
    return centred.or_else([replace(moved, remark=UNCENTRED_SCORES)])


def _mark_values(problem: _Eigenproblem, chosen: Integers, given: Given) -> Marks:
    scatters, eigenvalues = problem.scatters, problem.solution[0] ** 2
    case, matrix, marks = scatters.case, scatters.space.matrix, {}
    total, sizes = eigenvalues.sum(), scatters.classes.sizes
    shares = eigenvalues[chosen] / (total or 1)
    # Dividing S_B by C − 1 and S_W by n − C, as R does, multiplies every eigenvalue by this.
    freedom = (sizes.sum() - len(sizes)) / (len(sizes) - 1)
    spectra = {
        "eigenvalues": (eigenvalues[chosen], eigenvalues[0], freedom, mistakes.MEAN_NOT_SUM),
        "explained_variance_ratio": (shares, 1, 100, mistakes.PERCENTAGES),
        "fisher_criterion": (total[None], 0, freedom, mistakes.MEAN_NOT_SUM),
    }
    for name in given.keys() & spectra:
        expected, first, factor, slip = spectra[name]
        marks[name] = mark_values(case, name, given[name], expected, first).or_else(
            [mark_values(case, name, given[name] / factor, expected).given_that(slip)]
        )
    places = {"mean": scatters.centre, "class_means": scatters.means}
    for name in given.keys() & places:
        expected = matrix.moments.mean + places[name]
        marks[name] = case.compare_place(name, given[name], expected, spread_of(matrix))
    for name in given.keys() & _SCATTERS:
        between = problem.root.T @ problem.root * (name != "within_scatter")
        scatter = between if name == "between_scatter" else between + scatters.within
        marks[name] = first_fitting(_mark_scatter(case, name, given[name], scatter, sizes))
    return marks


def _mark_scatter(
    case: Case, name: str, given: Floats, expected: Floats, sizes: Integers
) -> Iterator[Mark]:
    yield case.compare(name, given, expected, 1e-9 * case.spread**2)
    n_rows = int(sizes.sum())
    for divisor in (n_rows, n_rows - 1, n_rows - len(sizes)):
        yield case.compare(name, given * divisor, expected).given_that(mistakes.MEAN_NOT_SUM)
