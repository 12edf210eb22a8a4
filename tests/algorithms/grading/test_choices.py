"""Where the method chose for itself, fields that rest on its choice get no verdict."""

import numpy as np
import pytest
import scipy.linalg

import algorithms
from algorithms.grading.graders import kernel
from algorithms.methods.linear import kernel_pca
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load

IRIS, SPECIES = load("iris")
BLOBS, BLOB = load("blobs")
FEW_DIGITS = tuple(part[:40] for part in load("digits"))


def assert_refused(task, answer, cause, *fields):
    for name in fields:
        with pytest.raises(algorithms.InputError, match=cause) as refusal:
            task.check(answer, points={name: 1})
        assert refusal.value.pointer == f"/points/{name}"


def assert_passes(task, answer, *fields):
    assert task.check(answer, points=dict.fromkeys(fields, 1))["score"] == 1


@pytest.mark.parametrize(
    "data", [FEW_DIGITS, (np.column_stack([IRIS, SPECIES]), SPECIES)], ids=["wide", "label column"]
)
def test_lda_with_a_shrinkage_of_its_own_grades_only_the_scatters(data):
    task, answer = algorithms.fit("lda", *data), s.lda(*data)

    assert_refused(task, answer, "singular", "embedding", "components", "fisher_criterion")
    assert_passes(task, answer, "within_scatter", "between_scatter")


def test_lda_is_graded_where_dependent_columns_change_no_projection():
    rows = np.column_stack([IRIS, IRIS[:, 0] + IRIS[:, 1]])
    task = algorithms.fit("lda", rows, SPECIES)

    assert task["shrinkage"] > 0
    assert task.check(s.lda(rows, SPECIES))["passed"]
    assert task.check(s.sklearn_lda(rows, SPECIES, "svd"))["passed"]


def test_lda_is_graded_with_the_shrinkage_that_the_task_states():
    rows, labels = FEW_DIGITS[0][:, FEW_DIGITS[0].std(axis=0) > 0], FEW_DIGITS[1]
    plain = s.lda(rows, labels)
    shrunk = 0.7 * plain["within_scatter"] + 0.3 * np.diag(plain["within_scatter"].diagonal())
    values, vectors = scipy.linalg.eigh(plain["between_scatter"], shrunk)
    answer = {"eigenvalues": values[:-3:-1], "components": vectors[:, :-3:-1]}

    assert algorithms.fit("lda", rows, labels, shrinkage=0.3).check(answer)["passed"]


def test_an_approximated_kernel_matrix_is_no_reference(monkeypatch):
    for module in (kernel_pca, kernel):
        monkeypatch.setattr(module, "EXACT_ROWS", 100)
    monkeypatch.setattr(kernel_pca, "LANDMARKS", 20)
    task = algorithms.fit("kernel_pca", IRIS, gamma=0.5)

    assert_refused(task, s.kernel_pca(IRIS, 0.5), "approximated", "embedding", "eigenvalues")


@pytest.mark.parametrize("column", [np.ones(len(BLOBS)), BLOBS.sum(axis=1)])
def test_a_mixture_of_flat_rows_is_graded_by_its_clusters_whatever_the_floor(column):
    rows = np.column_stack([BLOBS, column])
    task, answer = algorithms.fit("gmm", rows, n_clusters=4), s.sklearn_gmm(rows, 4, reg_covar=1e-2)

    assert_refused(task, answer, "floor", "covariances", "log_likelihood", "bic")
    assert_passes(task, answer, "labels", "means", "weights", "responsibilities")


def test_a_mixture_whose_floor_favours_one_component_is_no_reference():
    rows = np.column_stack([BLOBS, (BLOB > 0) * np.random.default_rng(0).normal(size=len(BLOB))])
    task = algorithms.fit("gmm", rows, n_clusters=4)

    assert_refused(task, s.sklearn_gmm(rows, 4), "floor", "labels", "means", "log_likelihood")


def test_factors_of_constant_columns_have_no_likelihood_to_grade():
    task = algorithms.fit("factor_analysis", load("digits")[0])

    assert_refused(task, dict(task), "constant column", "log_likelihood")


def test_after_prepare_pca_only_fields_free_of_its_signs_are_graded():
    rows, labels = load("wine")
    scores = algorithms.fit("pca", rows, n_components=3)["embedding"] * [-1, 1, -1]
    clusters = algorithms.fit("kmeans", rows, n_clusters=3, prepare={"pca": 3})
    directions = algorithms.fit("lda", rows, labels, prepare={"pca": 3})

    assert_refused(clusters, s.sklearn_kmeans(scores, 3), "signs", "centers")
    assert_passes(clusters, s.sklearn_kmeans(scores, 3), "labels", "objective")
    assert_refused(directions, s.lda(scores, labels), "signs", "components", "within_scatter")
    assert_passes(directions, s.lda(scores, labels), "embedding", "eigenvalues")


def test_without_a_rubric_the_refusal_points_at_the_answer():
    with pytest.raises(algorithms.InputError, match="singular") as refusal:
        algorithms.fit("lda", *FEW_DIGITS).check(s.lda(*FEW_DIGITS))

    assert refusal.value.pointer == "/answer/embedding"
