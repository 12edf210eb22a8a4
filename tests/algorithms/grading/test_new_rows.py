"""Checks on a transform or a reconstruction."""

import numpy as np
import pytest
from sklearn import cluster, decomposition, discriminant_analysis

import algorithms
from algorithms.solution import as_data, operate
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load, reference, rotation

IRIS, SPECIES = load("iris")
NEW = IRIS[40:120:7] * 1.1


def check(fit, operation, rows, answer, **options):
    job = operate(fit.run, operation, as_data(rows), 1)
    checks = operate(job, "check", job, 1, answer=answer, **options).fields["checks"]
    return {(each["passed"], each["diagnosis"]) for each in checks}


@pytest.mark.parametrize("rows", [NEW, NEW[:1]], ids=["several", "one"])
@pytest.mark.parametrize(
    ("method", "params", "model"),
    [
        ("pca", {}, decomposition.PCA(2)),
        ("lda", {}, discriminant_analysis.LinearDiscriminantAnalysis()),
        ("kernel_pca", {"gamma": 0.5}, decomposition.KernelPCA(2, kernel="rbf", gamma=0.5)),
    ],
)
def test_another_programs_transform_passes_with_any_signs(method, params, model, rows):
    embedding = model.fit(IRIS, SPECIES).transform(rows) * [1, -1]

    fit = reference(method, "iris", **params)
    assert check(fit, "transform", rows, {"embedding": embedding}) == {(True, None)}
    if len(rows) > 1:
        assert check(fit, "transform", rows, {"embedding": embedding[:, ::-1]}) == {(False, None)}


def test_only_a_method_that_is_free_to_rotate_passes_rotated():
    for method, passed in {"dro": True, "pca": False}.items():
        fit = reference(method, "iris")
        answer = {"embedding": fit.transform(NEW) @ rotation(2)}
        assert check(fit, "transform", NEW, answer) == {(passed, None)}


@pytest.mark.parametrize(("mean", "diagnosis"), [(0, "not_centered"), (NEW.mean(0), "new_mean")])
def test_new_rows_must_be_centred_on_the_training_mean(mean, diagnosis):
    answer = {"embedding": (NEW - mean) @ s.pca(IRIS)["components"].T}

    assert check(reference("pca", "iris"), "transform", NEW, answer) == {(False, diagnosis)}


def test_labels_of_new_rows_pass_in_any_numbering():
    fit = reference("kmeans", "iris", n_clusters=3)
    labels = cluster.KMeans(3, init=fit["centers"][::-1], n_init=1).fit(IRIS).predict(NEW)

    assert check(fit, "transform", NEW, {"labels": labels}) == {(True, None)}
    assert check(fit, "transform", NEW, {"labels": np.roll(labels, 1)}) == {(False, None)}


def test_decoded_rows_pass_with_the_students_own_signs():
    codes, fit = np.array([[1.0, 2], [-3, 0.5], [0, 1]]), reference("pca", "iris")
    directions, mean = s.pca(IRIS)["components"] * [[-1], [1]], IRIS.mean(axis=0)

    def outcome(rows):
        return check(fit, "reconstruct", codes, {"reconstruction": rows})

    assert outcome(codes @ directions + mean) == {(True, None)}
    assert outcome(codes @ directions) == {(False, "not_centered")}
    assert outcome(2 * codes @ directions + mean) == {(False, None)}


@pytest.mark.parametrize(
    ("method", "data", "cause"), [("tsne", "iris", "of its own"), ("pca", "tied", "equal eigen")]
)
def test_coordinates_that_no_symmetry_relates_are_refused(method, data, cause):
    rows = load(data)[0][:5]

    with pytest.raises(algorithms.InputError, match=cause):
        check(reference(method, data), "transform", rows, {"embedding": np.ones((5, 2))})


def test_a_rubric_may_name_only_what_the_job_returns():
    with pytest.raises(algorithms.InputError, match="pca's transform; use embedding"):
        check(reference("pca", "iris"), "transform", NEW, {}, points={"components": 1})
