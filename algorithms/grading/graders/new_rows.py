"""Grading the rows that a fit has transformed or decoded, up to its symmetries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.grading import mistakes
from algorithms.grading.alignment import TIED, ends_in_tie, leeway, nearest_orthonormal
from algorithms.grading.case import Case, spread_of
from algorithms.grading.clusters import cluster_numbers, match_clusters, same_partition
from algorithms.grading.distance import distance, part_sizes
from algorithms.grading.marks import Given, Mark, Marks, Theory, first_fitting

# Programs that stop an iteration at different points differ by this much on new rows.
_ITERATED_SLACK = 0.05


def theories(case: Case) -> list[Theory]:
    fit = case.reference.fit
    if _symmetry(case) == "quality":
        case.refuse(
            case.asked,
            f"every run of {fit.method.name} has coordinates of its own",
            "Grade the fit itself",
        )
    if "spectrum" in fit.fields:
        count = fit.fields["embedding"].shape[1]
        values = np.sqrt(fit.fields["spectrum"][: count + 1])
        if len(values) > count and ends_in_tie(values, count):
            case.refuse(
                case.asked,
                "equal eigenvalues leave a choice of which directions to keep",
                "Use another n_components",
            )
    return [Theory((), partial(_mark, case))]


def _mark(case: Case, given: Given) -> Marks:
    marks = {}
    for name, value in given.items():
        if name == "embedding":
            marks[name] = first_fitting(_mark_embedding(case, value))
        elif name == "reconstruction":
            marks[name] = first_fitting(_mark_decoded(case, value))
        elif name == "labels":
            labels = cluster_numbers(value, len(value))
            marks[name] = Mark(same_partition(labels, case[name] - case[name].min()))
        else:
            # A second axis is that of the clusters, which may be in any order.
            known = case[name]
            expected = known.T[match_clusters(value.T, known.T)].T if value.ndim > 1 else known
            marks[name] = case.within(name, distance(value, expected), _slack(case))
    return marks


def _mark_embedding(case: Case, given: Floats) -> Iterator[Mark]:
    fit, known = case.reference.fit, case["embedding"]
    sizes = part_sizes(fit.fields["embedding"])

    def against(codes: Floats) -> Mark:
        symmetry = _nearest_symmetry(case, codes, given)
        own = sizes @ np.abs(symmetry)
        error = distance(given, codes @ symmetry, own.max(), own)
        # A length is free, but zero is none.
        is_whole = np.abs(symmetry).max(axis=0).all() or not codes.any(axis=0).all()
        return case.within("embedding", error if is_whole else 1, _slack(case))

    yield against(known)
    if case.steps.standardize:
        yield against(known * replace(case, reference=fit).ddof_gain).given_that(mistakes.DDOF)
    if not fit.method.needs_training:  # and so is linear
        uncentred = against(known - _origin(case))
        # Where lengths are free, so is the origin: neither changes which classes lie apart.
        is_free = _symmetry(case) == "scale"
        yield uncentred if is_free else uncentred.given_that(mistakes.NEW_ROWS_NOT_CENTERED)
        if len(known) > 1:
            yield against(known - known.mean(axis=0)).given_that(mistakes.NEW_MEAN)


def _mark_decoded(case: Case, given: Floats) -> Iterator[Mark]:
    """The student's decoder may take the codes in its own signs or rotation."""
    link, codes = case.link, case.reference.inputs.data.table.matrix.dense()
    width = codes.shape[1]
    spread = spread_of(replace(case, reference=case.reference.fit).in_units.matrix)
    centre = link.decode(np.zeros((1, width)))
    directions = link.decode(np.eye(width)) - centre

    def against(rows: Floats) -> Mark:
        used = np.asarray(np.linalg.lstsq(directions.T, (rows - centre).T)[0].T, np.float64)
        expected = link.decode(codes @ _nearest_symmetry(case, codes, used))
        error = distance(rows, expected, spread / 100, spread or None)
        return case.within("reconstruction", error, _slack(case))

    yield against(given)
    yield against(given + centre).given_that(mistakes.MEAN_NOT_RESTORED)


def _nearest_symmetry(case: Case, codes: Floats, given: Floats) -> Floats:
    """The matrix, among those that the fit leaves open, that takes `codes` nearest to `given`."""
    fields, width = case.reference.fit.fields, codes.shape[1]
    if _symmetry(case) == "rotation":
        mixes = np.ones((width, width), bool)
    else:
        mixes = leeway(np.sqrt(np.abs(fields["eigenvalues"])), np.arange(width)) > TIED
    if _symmetry(case) != "scale":
        return nearest_orthonormal(codes.T @ given * mixes)
    symmetry = np.zeros((width, width))
    for column, mixed in enumerate(mixes):
        symmetry[mixed, column] = np.linalg.lstsq(codes[:, mixed], given[:, column])[0]
    return symmetry


def _origin(case: Case) -> Floats:
    """The coordinates of a row of zeros, as the method would be given it."""
    link, rows = case.link, case.reference.fit.prepared
    zeros = replace(rows.take(slice(1)), matrix=Matrix(np.zeros((1, rows.matrix.shape[1]))))
    assert link.method.transform, "the job is a transform"
    return np.asarray(link.method.transform(link.fitted, zeros, case.context)["embedding"])


def _symmetry(case: Case) -> str | None:
    method = case.reference.method
    return method.result_fields[method.output.field].up_to


def _slack(case: Case) -> float:
    is_iterated = "costs" in case.reference.fit.fields
    return _ITERATED_SLACK if is_iterated and not getattr(case.params, "init", None) else 0
