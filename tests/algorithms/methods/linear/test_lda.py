import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from algorithms import InputError, fit
from algorithms.numerics import linalg


def test_the_example_worked_by_hand():
    rows = [[1, 2], [3, 4], [2, 3], [5, 5], [7, 7], [6, 8]]
    result = fit("lda", rows, list("aaabbb"), extras=["scatter"])
    assert_allclose(result["within_scatter"], [[4, 4], [4, 20 / 3]])
    assert_allclose(result["between_scatter"], [[24, 22], [22, 121 / 6]])
    assert_allclose(result["components"], [np.array([9, -1]) / np.sqrt(82)])
    assert_allclose(result["eigenvalues"], [97 / 16])


def test_iris_scaled_as_in_r():
    result = fit("lda", *load_iris(return_X_y=True), scaling="within")
    assert_allclose(result["components"][0], [-0.8293776, -1.5344731, 2.2012117, 2.8104603], 1e-6)


def test_large_small_and_single_classes_agree_with_scikit_learn():
    labels = np.repeat(range(4), [2500, 300, 40, 1])
    random = np.random.default_rng(0)
    rows = random.integers(100, size=(len(labels), 6)) + random.integers(50, size=(4, 6))[labels]
    theirs = linalg.signed(LinearDiscriminantAnalysis().fit(rows, labels).scalings_.T)
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    assert_allclose(fit("lda", rows, labels, n_components=3)["components"], theirs, atol=1e-9)


def test_a_column_equal_to_the_label_is_the_direction():
    labels = np.arange(40) % 2
    rows = np.column_stack([labels, np.random.default_rng(0).normal(size=40)])
    assert_allclose(fit("lda", rows, labels)["components"], [[1, 0]], atol=1e-9)
    with pytest.raises(InputError, match="singular"):
        fit("lda", rows, labels, shrinkage=0.0)


def test_more_columns_than_rows_are_shrunk():
    rows, labels = np.random.default_rng(0).normal(size=(40, 100)), np.arange(40) % 2
    assert "shrunk" in fit("lda", rows, labels).warnings[0]
    result = fit("lda", rows, labels, shrinkage=0.3, extras=["scatter"])
    within = result["within_scatter"]
    shrunk = 0.7 * within + 0.3 * np.diag(within.diagonal())
    expected = np.trace(np.linalg.solve(shrunk, result["between_scatter"]))
    assert_allclose(result["fisher_criterion"], expected)


def test_unlabelled_rows_and_constant_columns_change_nothing():
    rows, labels = load_iris(return_X_y=True)
    padded = np.pad(np.vstack([rows[:5] * 1e6, rows]), [(0, 0), (0, 1)], constant_values=0.1)
    result = fit("lda", padded, [None] * 5 + labels.tolist())
    assert_allclose(result["embedding"][5:], fit("lda", rows, labels)["embedding"], atol=1e-12)
    assert result["shrinkage"] == 0


@pytest.mark.parametrize("far", [1e7, 1e9, 1e11])
def test_a_far_row_does_not_make_the_scatter_singular(far):
    labels = np.arange(600) % 3
    rows = np.random.default_rng(0).normal(size=(600, 5)) + 6 * np.eye(5)[labels]
    near, distant = (fit("lda", np.vstack([rows[:-1], [v] * 5]), labels) for v in (1e5, far))
    assert distant["shrinkage"] == 0
    np.testing.assert_allclose(distant["eigenvalues"], near["eigenvalues"], rtol=1e-3)


@pytest.mark.parametrize("factors", [[1, 3], [1, 3, -0.7, 1e6]])
def test_copies_of_one_column_are_singular(factors):
    labels = np.arange(600) % 3
    column = np.random.default_rng(0).normal(size=(600, 1)) + labels[:, None]
    alone, copied = (fit("lda", each, labels) for each in (column, column * factors))
    assert copied["shrinkage"] > 0
    assert copied["fisher_criterion"] == pytest.approx(alone["fisher_criterion"])
